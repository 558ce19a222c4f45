package cloudstackmachine

import (
	"context"
	"maps"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// cacheTimeout bounds the wait for a cache that may never fill, as without the role that clusters need.
const cacheTimeout = 30 * time.Second

// deletionSteps are all that the provider does to delete a machine, in order.
var deletionSteps = []composite.Step[*deletion]{
	{Name: "wait for a pause to end", Run: (*deletion).AwaitUnpause},
	{Name: "find the children", Run: (*deletion).FindChildren},
	{Name: "wait for the Machine to be deleted", Run: (*deletion).awaitMachine},
	{Name: "wait for a deleted cluster's inventory", Run: (*deletion).awaitInventory},
	{Name: "delete the attachments, and then the VM", Run: (*deletion).DeleteChildren},
	{Name: "let the CloudStackMachine go", Run: (*deletion).Release},
}

type deletion struct {
	composite.Teardown
	machineOwners
	bound bool
}

func (r *Reconciler) delete(ctx context.Context, xr *infrav1.CloudStackMachine, owners machineOwners, paused bool) (time.Duration, error) {
	d := &deletion{machineOwners: owners, bound: xr.Spec.Binding != nil, Teardown: composite.Teardown{
		Kube: r.Kube, Live: r.Live, Composite: xr, Kinds: composite.MachineChildren, Progress: r.teardowns.Of(xr),
		Paused: paused, ClusterExists: owners.cluster != nil,
		// What is attached to a VM goes with it, so only the VM is worth finding again.
		Render: func(observed compose.Children) compose.Result {
			live := xr.DeepCopy()
			live.Spec.Paused = false
			result := compose.Machine(live, observed)
			maps.DeleteFunc(result.Children, func(_ string, child compose.Object) bool { return compose.PartOf(child) != compose.PartVM })
			return result
		},
	}}
	wait, err := composite.RunSteps(ctx, d, deletionSteps)
	if err != nil {
		return 0, err
	}
	return d.Report(ctx, wait)
}

// awaitMachine lets only the deletion of its Machine remove a VM.
func (d *deletion) awaitMachine(context.Context) (*composite.Wait, error) {
	if d.bound && d.machine != nil && !meta.WasDeleted(d.machine) {
		return &composite.Wait{Objects: []client.Object{d.machine}}, nil
	}
	return nil, nil
}

func (d *deletion) awaitInventory(ctx context.Context) (*composite.Wait, error) {
	if what := d.awaitedInventory(ctx, d.Kube); what != "" {
		return &composite.Wait{What: what}, nil
	}
	return nil, nil
}

// awaitedInventory is not empty while a deleted cluster's machines must run, so that it can name what it has made.
func (o *machineOwners) awaitedInventory(ctx context.Context, kube client.Reader) string {
	if o.infrastructure != nil && meta.FinalizerExists(o.infrastructure, infrav1.FinalizerInventory) && kubeapi.Going(ctx, kube, o.cluster) {
		return "the cluster's load balancers and volumes to be looked for"
	}
	return ""
}

// DeletionAwaits keeps a machine's resources for the inventory when the garbage collector deletes their objects
// ahead of the teardown. A hold on each would cost a write for every machine that goes.
func DeletionAwaits(kube client.Reader) func(context.Context, metav1.Object) string {
	return func(ctx context.Context, mg metav1.Object) string {
		if owner := metav1.GetControllerOfNoCopy(mg); owner == nil || owner.Kind != infrav1.MachineKind {
			return ""
		}
		ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
		defer cancel()
		var owners machineOwners
		// A cluster that cannot be read has no inventory taken either.
		_ = owners.readCluster(ctx, kube, mg.GetNamespace(), mg.GetLabels()[clusterv1.ClusterNameLabel])
		return owners.awaitedInventory(ctx, kube)
	}
}
