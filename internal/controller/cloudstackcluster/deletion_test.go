package cloudstackcluster_test

import (
	"errors"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster/cleanup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

// started returns a world with a cluster whose API has answered.
func started(t *testing.T, others ...client.Object) (*fixture.World, *clusterv1.Cluster, *infrav1.CloudStackCluster, *fixture.Cleaner) {
	cluster, xr := fixture.NewCluster(), fixture.NewInfrastructure("a")
	cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
	cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	w := fixture.NewWorld(t, append(others, cluster, xr)...)
	w.Reconcile(xr)
	w.Expect([]string{infrav1.FinalizerTeardown, infrav1.FinalizerInventory, infrav1.FinalizerVolumes}, xr.Finalizers)
	return w, cluster, xr, w.Clusters.Cleaner.(*fixture.Cleaner)
}

func TestTheOrderOfAClustersDeletion(t *testing.T) {
	machine := fixture.BoundMachine("w1", "workers", "a")
	machine.Finalizers = nil
	w, cluster, xr, cleaner := started(t, machine, fixture.ChildOf(fixture.NewInfrastructure(), "network", &cloudv1.Network{}))
	step := func(finalizers int, asked ...string) {
		t.Helper()
		cleaner.Asked = nil
		w.Reconcile(xr)
		w.Expect([]any{finalizers, asked, 0}, []any{len(xr.Finalizers), cleaner.Asked, len(w.Children(fixture.MayGo))})
	}
	step(3)

	t.Log("The inventory begins with the Cluster's deletion, and shows what blocks it")
	w.Must(w.Kube.Delete(t.Context(), cluster))
	cleaner.Inventory.Blocked = problem.New(cloudv1.ReasonPermissionDenied, "no tags")
	step(3, "inventory")
	w.Expect("no tags", xr.GetCondition(infrav1.TypeSwept).Message)
	cleaner.Inventory = cleanup.Outcome{Done: true}
	step(2, "inventory")
	w.Expect(corev1.ConditionTrue, xr.GetCondition(infrav1.TypeSwept).Status)

	t.Log("The volumes wait for the machines, and the children for the volumes")
	step(2)
	w.Must(errors.Join(w.Kube.Delete(t.Context(), machine), w.Kube.Delete(t.Context(), xr)))
	step(2, "volumes")
	cleaner.Volumes.Done = true
	step(1, "volumes")

	t.Log("They also wait until a missing one has been made again, and has looked for its resource")
	for _, child := range w.Children(fixture.IsHeld) {
		child.(cloudv1.Managed).SetConditions(xpv2.ReconcileSuccess())
		w.Must(w.Kube.Update(t.Context(), child))
	}
	w.Reconcile(xr)
	w.Expect([]string{"network"}, fixture.NamesOf(w.Children(fixture.MayGo)))
}

func TestALivingClusterIsNotCleanedUp(t *testing.T) {
	w, _, xr, cleaner := started(t, fixture.BoundMachine("w1", "workers", "a"))
	w.Must(w.Kube.Delete(t.Context(), xr))
	w.Reconcile(xr)
	w.Expect([]string{}, cleaner.Asked)
}

func TestTheCleanupDoesNotWaitForCrossplane(t *testing.T) {
	w, cluster, xr, cleaner := started(t)
	meta.AddFinalizer(xr, fixture.CrossplaneFinalizer)
	w.Must(errors.Join(w.Kube.Update(t.Context(), xr), w.Kube.Delete(t.Context(), cluster), w.Kube.Delete(t.Context(), xr)))
	cleaner.Inventory.Done, cleaner.Volumes.Done = true, true
	w.Reconcile(xr)
	w.Expect([]string{infrav1.FinalizerTeardown, fixture.CrossplaneFinalizer}, xr.Finalizers)
}

func TestAPauseThatNoClusterCanEndSkipsTheCleanup(t *testing.T) {
	xr := fixture.Deleted(fixture.NewInfrastructure())
	xr.Finalizers = append(xr.Finalizers, infrav1.FinalizerInventory, infrav1.FinalizerVolumes)
	xr.Spec.Paused = true
	w := fixture.NewWorld(t, xr)
	w.Expect(false, w.Reconcile(xr))
	w.Expect([]string{}, w.Clusters.Cleaner.(*fixture.Cleaner).Asked)
}
