package provider

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestTheCacheKeepsThatAClusterHasATopology(t *testing.T) {
	cluster := &clusterv1.Cluster{}
	cluster.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "class"}, Version: "v1.33.5"}
	Trim(cluster)
	if !cluster.Spec.Topology.IsDefined() {
		t.Error("it would be bound without its control plane")
	}
}
