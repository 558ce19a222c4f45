package manager

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	roleInterval = 5 * time.Second
	roleTimeout  = 10 * time.Second

	reasonRuntimeConfigMissed = "RuntimeConfigMissed"
)

// A Role is what the prerequisites grant a program, beyond what Crossplane grants every provider.
type Role struct {
	// NeededWith are the kinds that, once all are served, make the role necessary. With none it
	// always is.
	NeededWith []schema.GroupVersionKind
	Rights     Rights
}

// Rights are things that a program must be allowed to do.
type Rights []authorizationv1.ResourceAttributes

// Check names the first of the rights that the program lacks.
func (r Rights) Check(ctx context.Context, kube client.Client) error {
	for _, needed := range r {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &needed}}
		if err := kube.Create(ctx, review); err != nil {
			return fmt.Errorf("cannot check the provider's permissions: %w", err)
		}
		if !review.Status.Allowed {
			return fmt.Errorf("the provider may not %s %s.%s; apply prerequisites.yaml, which grants that",
				needed.Verb, needed.Resource, needed.Group)
		}
	}
	return nil
}

// A roleWatch keeps a program that needs its role, and lacks it, from looking healthy. It asks only
// what any user may ask, so it does not depend on the RBAC manager's grants, which arrive late.
type roleWatch struct {
	Program
	kube      client.Client
	discovery discovery.ServerResourcesInterface
	log       logr.Logger

	lack    atomic.Pointer[error]
	granted bool
}

func newRoleWatch(mgr ctrl.Manager, p Program) (*roleWatch, error) {
	config, httpClient := mgr.GetConfig(), *mgr.GetHTTPClient()
	httpClient.Timeout = roleTimeout // Discovery takes no context.
	kinds, err := discovery.NewDiscoveryClientForConfigAndClient(config, &httpClient)
	if err != nil {
		return nil, fmt.Errorf("cannot create a discovery client: %w", err)
	}
	return &roleWatch{Program: p, kube: mgr.GetClient(), discovery: kinds, log: mgr.GetLogger()}, nil
}

// NeedLeaderElection implements manager.LeaderElectionRunnable. One ready standby would make the
// whole Deployment check available.
func (*roleWatch) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable. The kinds that make the role necessary may arrive at any time.
func (w *roleWatch) Start(ctx context.Context) error {
	for !w.granted {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(roleInterval):
		}
		if err := w.check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ready is a healthz.Checker.
func (w *roleWatch) ready(*http.Request) error {
	if lack := w.lack.Load(); lack != nil {
		return *lack
	}
	return nil
}

// check returns an error if the program must end: a Pod that missed the runtime config has no
// probes either, so Crossplane calls it healthy for as long as it runs.
func (w *roleWatch) check(parent context.Context) error {
	ctx, cancel := context.WithTimeout(parent, roleTimeout)
	defer cancel()
	needed, err := w.needed()
	if err != nil {
		w.log.Info("Cannot tell whether the prerequisites' role is needed", "cause", err.Error())
		return nil
	}
	var lack error
	if needed {
		lack = w.Role.Rights.Check(ctx, w.kube)
	}
	if lack == nil {
		w.granted = needed
		w.lack.Store(nil)
		return nil
	}
	// With a part of the role, the controllers that need no more go on.
	if account := w.serviceAccount(ctx); account != "" && account != w.Name && w.Role.Rights[:1].Check(ctx, w.kube) != nil {
		missed := fmt.Errorf("the DeploymentRuntimeConfig %[1]s was not applied: the Pod runs as the ServiceAccount %[2]s, not %[1]s. "+
			"It is attached by an ImageConfig, which must match the image after any mirror rule has rewritten it; "+
			`see "Mirrors and private registries" in docs/install.md. As it is, %[3]w`, w.Name, account, lack)
		w.recordOnRevision(ctx, missed)
		return missed
	}
	if before := w.lack.Swap(&lack); before == nil {
		w.log.Info("Not ready", "cause", lack.Error())
	}
	return nil
}

func (w *roleWatch) needed() (bool, error) {
	for _, kind := range w.Role.NeededWith {
		served, err := w.discovery.ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if err != nil || !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }) {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}

// serviceAccount is empty if the program runs as something else, or the API server does not say.
func (w *roleWatch) serviceAccount(ctx context.Context) string {
	review := &authenticationv1.SelfSubjectReview{}
	if err := w.kube.Create(ctx, review); err != nil {
		return ""
	}
	qualified, isAccount := strings.CutPrefix(review.Status.UserInfo.Username, "system:serviceaccount:")
	if _, name, _ := strings.Cut(qualified, ":"); isAccount {
		return name
	}
	return ""
}

// recordOnRevision puts the cause where kubectl describe shows it, since Crossplane's condition says
// only that the Deployment is unavailable. An event recorder would not have sent it before the exit.
func (w *roleWatch) recordOnRevision(ctx context.Context, cause error) {
	// Crossplane sets both in every provider's Pod.
	name, uid := os.Getenv("REVISION_NAME"), os.Getenv("REVISION_UID")
	if name == "" {
		return
	}
	now := metav1.Now()
	err := w.kube.Create(ctx, &corev1.Event{
		// Events about cluster-scoped objects are kept in the default namespace.
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: name + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "pkg.crossplane.io/v1", Kind: "ProviderRevision", Name: name, UID: types.UID(uid)},
		Source:         corev1.EventSource{Component: w.Name},
		Type:           corev1.EventTypeWarning, Reason: reasonRuntimeConfigMissed, Message: cause.Error(),
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil {
		w.log.Info("Cannot record an event", "cause", err.Error())
	}
}
