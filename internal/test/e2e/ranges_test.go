package e2e

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestOverlappingRanges checks that a claim and a plain Cluster are refused with nothing made, until they are mended.
func TestOverlappingRanges(t *testing.T) {
	e := newEnv(t)
	wanted := e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) { p.Spec.PodCIDR = "10.0.0.0/8" }))
	const each = "the Pod range 10.0.0.0/8 overlaps the Service range 10.96.0.0/12"
	e.expectProblems(e.textOf(wanted), map[string]string{"KubernetesClusterClaim/demo spec.profile RangesOverlap": each})
	e.create(wanted)

	_, err := e.cs.AddSharedNetwork(e.ctx, simulator.SharedNetwork{Name: "nodes", Zone: "zone1", CIDR: "127.252.0.0/24"})
	e.must(err)
	e.markBaseline()
	const nodes = `the Pod range 127.252.0.0/16 overlaps 127.252.0.0/24, where the nodes of network "nodes"`
	manifest := e.generate(e.example("cluster-template-shared.yaml"), "plain", 1, 0,
		"CLOUDSTACK_NETWORK_NAME=nodes", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1), "KUBE_VIP_IMAGE=kube-vip", "POD_CIDR=127.252.0.0/16")
	e.expectProblems(manifest, map[string]string{"CloudStackCluster/plain spec.failureDomains RangesOverlap": nodes})
	settings := isolated("nodes")
	settings.ControlPlaneEndpoint.Host = e.virtualIP(1)
	cluster := &clusterv1.Cluster{
		ObjectMeta: e.meta("plain"),
		Spec:       clusterv1.ClusterSpec{InfrastructureRef: infraRef(infrav1.ClusterKind, "plain")},
	}
	cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"127.252.0.0/16"}
	e.create(&infrav1.CloudStackCluster{ObjectMeta: e.meta("plain"), Spec: infrav1.CloudStackClusterSpec{ClusterSettings: settings}}, cluster)

	awaitReason[claim](e, "demo", platformv1.TypeAccepted, infrav1.ReasonRangesOverlap, each)
	e.awaitCluster("plain", infrav1.ReasonRangesOverlap, nodes)
	e.must(equal("the number of mutating calls", e.mutations(), 0))
	edit(e, "plain", func(c *clusterv1.Cluster) { c.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"192.168.0.0/16"} })
	e.awaitCluster("plain", infrav1.ReasonReady)
	remove[claim](e, "demo")
	e.tearDown("plain")
}
