package guest

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// NeverReady in the name of an image keeps its workload from becoming ready.
const NeverReady = "never-ready"

// workloadReporters give each workload the status that its controller would, at once and without Pods.
func workloadReporters(ctx context.Context, client kubernetes.Interface) []cache.Controller {
	apps := client.AppsV1().RESTClient()
	return []cache.Controller{
		reporter(ctx, apps, "deployments", &appsv1.Deployment{}, func(d *appsv1.Deployment) {
			n, ready := *d.Spec.Replicas, readyOf(*d.Spec.Replicas, d.Spec.Template)
			d.Status = appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: ready, AvailableReplicas: ready,
				Conditions: []appsv1.DeploymentCondition{
					{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
					{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
				},
			}
		}),
		reporter(ctx, apps, "daemonsets", &appsv1.DaemonSet{}, func(d *appsv1.DaemonSet) {
			ready := readyOf(1, d.Spec.Template)
			d.Status = appsv1.DaemonSetStatus{
				ObservedGeneration: d.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1, UpdatedNumberScheduled: 1,
				NumberReady: ready, NumberAvailable: ready,
			}
		}),
		reporter(ctx, apps, "statefulsets", &appsv1.StatefulSet{}, func(s *appsv1.StatefulSet) {
			n, ready := *s.Spec.Replicas, readyOf(*s.Spec.Replicas, s.Spec.Template)
			s.Status = appsv1.StatefulSetStatus{
				ObservedGeneration: s.Generation, Replicas: n, CurrentReplicas: n, UpdatedReplicas: n, ReadyReplicas: ready,
			}
		}),
		reporter(ctx, client.BatchV1().RESTClient(), "jobs", &batchv1.Job{}, func(j *batchv1.Job) {
			if readyOf(1, j.Spec.Template) > 0 {
				j.Status.StartTime = &j.CreationTimestamp
			}
		}),
	}
}

func readyOf(replicas int32, pods corev1.PodTemplateSpec) int32 {
	if slices.ContainsFunc(pods.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, NeverReady) }) {
		return 0
	}
	return replicas
}

type workloadObject interface {
	runtime.Object
	metav1.Object
}

func reporter[T workloadObject](ctx context.Context, client rest.Interface, resource string, kind T, setStatus func(T)) cache.Controller {
	report := func(object any) {
		next := object.(T).DeepCopyObject().(T)
		setStatus(next)
		if equality.Semantic.DeepEqual(object, next) {
			return
		}
		// A newer version of the workload is reported after this one, so the write needs no lock.
		next.SetResourceVersion("")
		_ = retry.OnError(retry.DefaultBackoff, func(error) bool { return ctx.Err() == nil }, func() error {
			return client.Put().Namespace(next.GetNamespace()).Resource(resource).Name(next.GetName()).SubResource("status").
				Body(next).Do(ctx).Error()
		})
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: report, UpdateFunc: func(_, object any) { report(object) }},
	})
	return informer
}
