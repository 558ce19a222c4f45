package cloudstackcluster

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster/cleanup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
)

// deletionSteps are all that the provider does to delete a cluster, in order. They begin when the Cluster or the
// CloudStackCluster is deleted. Each reconcile runs them from the top, as far as the first that has to wait.
//
// A finalizer is the record that a step is still to do: FinalizerInventory, FinalizerVolumes and FinalizerTeardown.
var deletionSteps = []composite.Step[*deletion]{
	{Name: "wait for a pause to end", Run: (*deletion).AwaitUnpause},
	// The next three may need those children, as after a restore. They do not wait for them.
	{Name: "start to find the children", Run: (*deletion).startSearch},
	// The machines' own deletion waits for this, so that the cluster can still answer.
	{Name: "take the inventory and remove the load balancers", Run: (*deletion).takeInventory},
	{Name: "wait for the machines to go", Run: (*deletion).awaitMachines},
	{Name: "delete the volumes", Run: (*deletion).deleteVolumes},
	// This also waits for Cluster API to delete the CloudStackCluster.
	{Name: "finish finding the children", Run: (*deletion).awaitSearch},
	{Name: "delete the children, stage by stage", Run: (*deletion).DeleteChildren},
	{Name: "let the CloudStackCluster go", Run: (*deletion).Release},
}

// A Cleaner deals with what a cluster's own software has made. It works in the background, and asks for a reconcile when it has news.
type Cleaner interface {
	TakeInventory(*infrav1.CloudStackCluster, []*infrav1.CloudStackMachine) cleanup.Outcome
	DeleteVolumes(*infrav1.CloudStackCluster, []*infrav1.CloudStackMachine) cleanup.Outcome
	Forget(client.ObjectKey)
}

type deletion struct {
	*scope
	*composite.Teardown
	// search and searchErr are how far the search for the children has come.
	search    *composite.Wait
	searchErr error
}

func (s *scope) delete(ctx context.Context) (retry time.Duration, err error) {
	d := &deletion{scope: s, Teardown: &composite.Teardown{
		Kube: s.Kube, Live: s.Live, Composite: s.xr, Kinds: composite.ClusterChildren, Progress: s.teardowns.Of(s.xr),
		Paused: s.paused, ClusterExists: s.referenced, Chained: true,
		Render: func(observed compose.Children) compose.Result {
			live := s.xr.DeepCopy()
			live.Spec.Paused = false
			return compose.Cluster(live, observed)
		},
	}}
	wait, err := composite.RunSteps(ctx, d, deletionSteps)
	if err := cmp.Or(err, d.searchErr); err != nil {
		return 0, err
	}
	retry, err = d.Report(ctx, cmp.Or(d.search, wait))
	if len(d.machines) > 0 {
		// A machine that was removed by force may still be among our own writes, and its end there brings no event.
		retry = cmp.Or(retry, time.Minute)
	}
	return retry, err
}

func (d *deletion) startSearch(ctx context.Context) (*composite.Wait, error) {
	d.search, d.searchErr = d.FindChildren(ctx)
	return nil, nil
}

func (d *deletion) awaitSearch(context.Context) (*composite.Wait, error) {
	return d.search, d.searchErr
}

func (d *deletion) takeInventory(ctx context.Context) (*composite.Wait, error) {
	// If somebody has deleted the CloudStackCluster alone, the cluster lives on for as long as it has machines.
	if d.cluster != nil && !meta.WasDeleted(d.cluster) && len(d.machines) > 0 {
		return d.forMachinesAndVolumes(), nil
	}
	return d.cleanUp(ctx, infrav1.FinalizerInventory, d.Cleaner.TakeInventory)
}

func (d *deletion) awaitMachines(context.Context) (*composite.Wait, error) {
	if len(d.machines) > 0 {
		return d.forMachinesAndVolumes(), nil
	}
	return nil, nil
}

func (d *deletion) deleteVolumes(ctx context.Context) (*composite.Wait, error) {
	return d.cleanUp(ctx, infrav1.FinalizerVolumes, d.Cleaner.DeleteVolumes)
}

func (d *deletion) forMachinesAndVolumes() *composite.Wait {
	wait := &composite.Wait{What: "the cluster's volumes to be dealt with"}
	for _, machine := range d.machines {
		wait.Objects = append(wait.Objects, machine)
	}
	return wait
}

type cleanupWork func(*infrav1.CloudStackCluster, []*infrav1.CloudStackMachine) cleanup.Outcome

// cleanUp removes a finalizer once its work is done, and meanwhile shows in Swept what blocks that.
func (d *deletion) cleanUp(ctx context.Context, finalizer string, work cleanupWork) (*composite.Wait, error) {
	if !meta.FinalizerExists(d.xr, finalizer) {
		return nil, nil
	}
	// An adoption lets the composite run although its Cluster is paused, but not the cleanup.
	if pause.Is(d.cluster) {
		return d.forMachinesAndVolumes(), nil
	}
	outcome := work(d.xr, d.machines)
	if blocked := outcome.Blocked; blocked != nil {
		swept := xpv2.Condition{Type: infrav1.TypeSwept, Status: corev1.ConditionFalse, Reason: blocked.Reason, Message: blocked.Message}
		return d.forMachinesAndVolumes(), workload.Report(ctx, d.Kube, d.xr, swept)
	}
	if !outcome.Done {
		return d.forMachinesAndVolumes(), nil
	}
	if d.xr.GetCondition(infrav1.TypeSwept).Status == corev1.ConditionFalse {
		swept := xpv2.Condition{Type: infrav1.TypeSwept, Status: corev1.ConditionTrue, Reason: infrav1.ReasonReady}
		if err := composite.Report(ctx, d.Kube, d.xr, swept); err != nil {
			return nil, err
		}
	}
	return nil, kubeapi.RemoveFinalizers(ctx, d.Kube, d.xr, finalizer)
}
