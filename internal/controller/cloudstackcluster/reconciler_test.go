package cloudstackcluster_test

import (
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func writesResourcesReady(result compose.Result) bool {
	return slices.ContainsFunc(result.Conditions, func(c xpv2.Condition) bool { return c.Type == infrav1.TypeResourcesReady })
}

func TestTheFunctionLeavesARefusedEndpointToTheController(t *testing.T) {
	for name, next := range map[string]clusterv1.APIEndpoint{
		"until the Cluster has another": {Host: "192.0.2.11", Port: 6443},
		"or none":                       {},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, xr, user := fixture.NewCluster(), fixture.NewInfrastructure("a"), fixture.NewInfrastructure()
			user.ObjectMeta = fixture.Metadata("first")
			user.Spec.Binding = &infrav1.ClusterBinding{Endpoint: infrav1.Endpoint{Host: "192.0.2.10", Port: 6443}}
			w := fixture.NewWorld(t, cluster, xr, user)
			ask := func(endpoint clusterv1.APIEndpoint) (functionWrites bool) {
				w.Must(w.Kube.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster))
				cluster.Spec.ControlPlaneEndpoint = endpoint
				w.Must(w.Kube.Update(t.Context(), cluster))
				w.Reconcile(xr)
				return writesResourcesReady(compose.Cluster(xr, nil))
			}
			w.Expect(true, ask(clusterv1.APIEndpoint{}))
			w.Expect(false, ask(clusterv1.APIEndpoint{Host: "192.0.2.10", Port: 6443}))
			w.Expect("EndpointInUse: endpoint 192.0.2.10:6443 is in use by CloudStackCluster first", fixture.ReportOf(xr))
			w.Expect(true, ask(next))
		})
	}
}

func TestTheFunctionLeavesCAPCsObjectsToTheController(t *testing.T) {
	xr, machine := fixture.NewInfrastructure("a"), fixture.BoundMachine("w1", "workers", "a")
	xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: fixture.Cluster}
	meta.AddFinalizer(xr, "cloudstackcluster.infrastructure.cluster.x-k8s.io")
	meta.AddFinalizer(machine, "cloudstackmachine.infrastructure.cluster.x-k8s.io")
	w := fixture.NewWorld(t, xr, machine)
	w.Reconcile(xr)
	w.Reconcile(machine)
	w.Expect(infrav1.ReasonManagedByCAPC, xr.GetCondition(infrav1.TypeResourcesReady).Reason)
	w.Expect(infrav1.ReasonManagedByCAPC, machine.GetCondition(infrav1.TypeResourcesReady).Reason)
	w.Expect(false, writesResourcesReady(compose.Cluster(xr, nil)))
	w.Expect(false, writesResourcesReady(compose.Machine(machine, nil)))
}
