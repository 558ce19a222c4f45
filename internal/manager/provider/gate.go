package provider

import (
	"context"
	"slices"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// A controller starts once its own CRDs and rights are there, whatever the others lack. A watch without them would
// fail, and end the provider.
type controller struct {
	// name says what it serves.
	name string
	// kinds are those that it watches, or reads from the cache.
	kinds []watched
	// rights are what it needs besides.
	rights manager.Rights
	setup  func(context.Context, *provider) error
}

type right = authorizationv1.ResourceAttributes

// watched is a kind with a CRD. Its resource is empty if Crossplane grants the right to watch it.
type watched struct {
	kind     schema.GroupVersionKind
	resource string
}

func withManagedKinds(kinds ...watched) []watched {
	for _, kind := range cloudv1.Kinds() {
		kinds = append(kinds, watched{kind: cloudv1.GroupVersion.WithKind(kind.Name)})
	}
	return kinds
}

// rightsOf returns all that some controllers need from the prerequisites.
func rightsOf(all ...controller) (rights manager.Rights) {
	add := func(needed right) {
		if needed.Resource != "" && !slices.Contains(rights, needed) {
			rights = append(rights, needed)
		}
	}
	for _, c := range all {
		for _, w := range c.kinds {
			add(right{Verb: "watch", Group: w.kind.Group, Resource: w.resource})
		}
		for _, needed := range c.rights {
			add(needed)
		}
	}
	return rights
}

// await reports whether the controller can start, which it cannot once the context has ended.
func (c controller) await(ctx context.Context, crds xpcontroller.Gate, kube client.Client, logger logr.Logger) bool {
	var kinds []schema.GroupVersionKind
	for _, w := range c.kinds {
		kinds = append(kinds, w.kind)
	}
	established := make(chan struct{})
	crds.Register(func() { close(established) }, kinds...)
	reminder := time.AfterFunc(time.Minute, func() {
		logger.Info("Still waiting for CRDs. " + c.name + " need Cluster API, configuration-cloudstack and prerequisites.yaml")
	})
	select {
	case <-ctx.Done():
	case <-established:
	}
	reminder.Stop()

	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: 30 * time.Second}
	return ctx.Err() == nil && backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := rightsOf(c).Check(ctx, kube)
		if err != nil {
			logger.Info(c.name+" are not being served", "cause", err.Error())
		}
		return err == nil, nil
	}) == nil
}
