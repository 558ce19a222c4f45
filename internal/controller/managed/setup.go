// Package managed starts the controllers of the managed kinds.
package managed

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/affinitygroup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/ckscluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/cksmember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/egressrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/firewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/loadbalancermember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/loadbalancerrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/network"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/networkacl"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/networkaclrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/nodesecuritygroup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/portforwardrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/publicip"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/routingfirewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/virtualmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/vpc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/pendingdeletion"
)

// kind is a lifecycle.Kind of any type.
type kind interface {
	Setup(*lifecycle.Runtime) error
	Handles(v1alpha1.Managed) bool
	Preview(context.Context, lifecycle.Previewer, v1alpha1.Managed) (lifecycle.PreviewResult, error)
	Runner(client.Client, event.Recorder, lifecycle.Options) lifecycle.Runner
}

var kinds = []kind{
	affinitygroup.Kind,
	ckscluster.Kind,
	cksmember.Kind,
	egressrule.Kind,
	firewallrule.Kind,
	loadbalancermember.Kind,
	loadbalancerrule.Kind,
	network.Kind,
	networkacl.Kind,
	networkaclrule.Kind,
	nodesecuritygroup.Kind,
	portforwardrule.Kind,
	publicip.Kind,
	routingfirewallrule.Kind,
	virtualmachine.Kind,
	vpc.Kind,
}

// Setup adds a controller for each managed kind to the manager, and the one that finishes their deletions.
func Setup(mgr ctrl.Manager, o lifecycle.Options) error {
	var err error
	if o.Postpone, err = pendingdeletion.Setup(mgr, o.WithDefaults()); err != nil {
		return err
	}
	runtime := lifecycle.NewRuntime(mgr, o)
	for _, kind := range kinds {
		if err := kind.Setup(runtime); err != nil {
			return err
		}
	}
	return nil
}

// Preview shows what an object's controller would do, and changes nothing but the object's status.
func Preview(ctx context.Context, p lifecycle.Previewer, mg v1alpha1.Managed) (lifecycle.PreviewResult, error) {
	for _, kind := range kinds {
		if kind.Handles(mg) {
			return kind.Preview(ctx, p, mg)
		}
	}
	return lifecycle.PreviewResult{}, fmt.Errorf("%T has no controller", mg)
}

// NewRunner returns a reconciler of its own for an object's kind.
func NewRunner(mg v1alpha1.Managed, kube client.Client, record event.Recorder, o lifecycle.Options) lifecycle.Runner {
	return kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.Handles(mg) })].Runner(kube, record, o)
}
