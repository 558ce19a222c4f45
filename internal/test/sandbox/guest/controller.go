package guest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const byNode = "node"

// nodeController does for a whole cluster what its kubelets, node lifecycle
// controller and Pod garbage collector would. It writes only upon a change.
type nodeController struct {
	cluster *cluster
	client  kubernetes.Interface
	// queue holds node names.
	queue     workqueue.TypedRateLimitingInterface[string]
	nodes     cache.Indexer
	pods      cache.Indexer
	informers []cache.Controller
}

func newNodeController(c *cluster, client kubernetes.Interface) *nodeController {
	n := &nodeController{
		cluster: c,
		client:  client,
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, lastRetry)),
	}
	n.nodes = n.watch("nodes", &corev1.Node{})
	n.pods = n.watch("pods", &corev1.Pod{})
	return n
}

func (n *nodeController) watch(resource string, kind runtime.Object) cache.Indexer {
	enqueue := func(object any) { n.queue.Add(nodeNameOf(object)) }
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		Indexers:      cache.Indexers{byNode: func(object any) ([]string, error) { return []string{nodeNameOf(object)}, nil }},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    enqueue,
			UpdateFunc: func(_, object any) { enqueue(object) },
			DeleteFunc: enqueue,
		},
	})
	n.informers = append(n.informers, informer)
	return store.(cache.Indexer)
}

func nodeNameOf(object any) string {
	switch o := object.(type) {
	case *corev1.Node:
		return o.Name
	case *corev1.Pod:
		return o.Spec.NodeName
	case cache.DeletedFinalStateUnknown:
		return nodeNameOf(o.Obj)
	}
	return ""
}

func (n *nodeController) run(ctx context.Context) {
	// The informers would otherwise complain on standard error whenever a cluster loses power.
	ctx = klog.NewContext(ctx, klog.Logger{})
	var informers sync.WaitGroup
	defer informers.Wait()
	context.AfterFunc(ctx, n.queue.ShutDown)
	for _, informer := range append(n.informers, workloadReporters(ctx, n.client)...) {
		informers.Go(func() { informer.RunWithContext(ctx) })
	}
	for {
		name, shutDown := n.queue.Get()
		if shutDown {
			return
		}
		if err := n.sync(ctx, name); err != nil {
			n.queue.AddRateLimited(name)
		} else {
			n.queue.Forget(name)
		}
		n.queue.Done(name)
	}
}

func (n *nodeController) sync(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	bound, err := n.pods.ByIndex(byNode, name)
	if err != nil {
		return err
	}
	pods := make([]*corev1.Pod, len(bound))
	for i, object := range bound {
		pods[i] = object.(*corev1.Pod)
	}
	object, exists, err := n.nodes.GetByKey(name)
	if err != nil {
		return err
	}
	if !exists {
		return n.collectPods(ctx, name, pods)
	}
	m := n.cluster.member(name)
	if m == nil || !m.hasRegistered() {
		return nil
	}

	node, ready := object.(*corev1.Node), m.ready()
	errs := []error{syncNode(ctx, n.client, node, ready)}
	for _, pod := range pods {
		errs = append(errs, syncPod(ctx, n.client, pod, ready))
	}
	for _, static := range staticPods(m, node) {
		if ready && !slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Namespace == static.Namespace && p.Name == static.Name }) {
			errs = append(errs, create(ctx, n.client.CoreV1().Pods(static.Namespace), static))
		}
	}
	return errors.Join(errs...)
}

// collectPods removes the Pods of a Node that is gone, and not merely too new for the cache.
func (n *nodeController) collectPods(ctx context.Context, nodeName string, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		return nil
	}
	if _, err := n.client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	var errs []error
	for _, pod := range pods {
		errs = append(errs, removePod(ctx, n.client, pod))
	}
	return errors.Join(errs...)
}
