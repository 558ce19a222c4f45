package cloudstackcluster_test

import (
	"fmt"
	"strings"
	"testing"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func TestWhereTheAPIServersRunAndListen(t *testing.T) {
	kubeadm := func(port int32) fixture.Objects {
		controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: fixture.Metadata("cp")}
		controlPlane.Spec.KubeadmConfigSpec.InitConfiguration.LocalAPIEndpoint.BindPort = port
		return fixture.Objects{controlPlane}
	}
	for name, tc := range map[string]struct {
		kind   string
		others fixture.Objects
		want   string
	}{
		"kubeadm goes by its own setting": {"KubeadmControlPlane", kubeadm(9443), "9443"},
		"and ignores the Cluster's":       {"KubeadmControlPlane", kubeadm(0), "0"},
		"so its object is waited for": {
			"KubeadmControlPlane", nil, "WaitingForOwner: waiting for KubeadmControlPlane cp, which says on which port the API servers listen",
		},
		"as is the one that a topology has yet to make": {
			"", nil, "WaitingForOwner: waiting for the topology of Cluster prod to make its control plane",
		},
		"another kind goes by the Cluster's":   {"TalosControlPlane", nil, "8443"},
		"a hosted one is known by its kind":    {"KamajiControlPlane", nil, "8443 Hosted"},
		"and an unknown kind may run anywhere": {"OwnControlPlane", nil, "8443 Unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, xr := fixture.NewCluster(), fixture.NewInfrastructure("a")
			cluster.Spec.ClusterNetwork.APIServerPort = 8443
			cluster.Spec.Topology.Version = "v1.34.3"
			if tc.kind != "" {
				cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{Kind: tc.kind, Name: "cp"}
			}
			w := fixture.NewWorld(t, append(tc.others, cluster, xr)...)
			w.Reconcile(xr)
			got := fixture.ReportOf(xr)
			if binding := xr.Spec.Binding; binding != nil {
				got = strings.TrimSpace(fmt.Sprint(binding.APIServerPort, " ", binding.ControlPlane))
			}
			w.Expect(tc.want, got)
		})
	}
}
