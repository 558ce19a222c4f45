package adapter

import (
	"fmt"
	"strings"
	"testing"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestWhereTheAPIServersRunAndListen(t *testing.T) {
	kubeadm := func(port int32) objects {
		controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: metadata("cp")}
		controlPlane.Spec.KubeadmConfigSpec.InitConfiguration.LocalAPIEndpoint.BindPort = port
		return objects{controlPlane}
	}
	for name, tc := range map[string]struct {
		kind   string
		others objects
		want   string
	}{
		"kubeadm goes by its own setting":               {kubeadmControlPlane, kubeadm(9443), "9443"},
		"and ignores the Cluster's":                     {kubeadmControlPlane, kubeadm(0), "0"},
		"so its object is waited for":                   {kubeadmControlPlane, nil, "WaitingForOwner: waiting for KubeadmControlPlane cp, which says on which port the API servers listen"},
		"as is the one that a topology has yet to make": {"", nil, "WaitingForOwner: waiting for the topology of Cluster prod to make its control plane"},
		"another kind goes by the Cluster's":            {"TalosControlPlane", nil, "8443"},
		"a hosted one is known by its kind":             {"KamajiControlPlane", nil, "8443 Hosted"},
		"and an unknown kind may run anywhere":          {"OwnControlPlane", nil, "8443 Unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, xr := newCluster(), newInfrastructure("a")
			cluster.Spec.ClusterNetwork.APIServerPort = 8443
			if cluster.Spec.Topology.Version = "v1.34.3"; tc.kind != "" {
				cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{Kind: tc.kind, Name: "cp"}
			}
			w := newWorld(t, append(tc.others, cluster, xr)...)
			w.reconcile(xr)
			got := reportOf(xr)
			if binding := xr.Spec.Binding; binding != nil {
				got = strings.TrimSpace(fmt.Sprint(binding.APIServerPort, " ", binding.ControlPlane))
			}
			w.expect(tc.want, got)
		})
	}
}
