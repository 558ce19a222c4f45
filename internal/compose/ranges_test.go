package compose_test

import (
	"testing"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func withRanges(xr *infrav1.CloudStackCluster, pods, services string) *infrav1.CloudStackCluster {
	xr.Spec.Binding.Ranges = &infrav1.ClusterRanges{Pods: []string{"2001:db8::/56", pods}, Services: []string{services}}
	return xr
}

func TestOverlappingRangesCreateNothing(t *testing.T) {
	const pods, services = "192.168.0.0/16", "10.96.0.0/12"
	given := newCluster("", "isolated")
	network := &given.Spec.FailureDomains[0].Zone.Network
	network.Gateway, network.Netmask, given.Spec.Binding.FailureDomains = "192.168.7.1", "255.255.255.0", nil
	for message, xr := range map[string]*infrav1.CloudStackCluster{
		"the Pod range 10.0.0.0/8 overlaps the Service range 10.96.0.0/12":    withRanges(newCluster("", "isolated"), "10.0.0.0/8", services),
		"the Service range 10.6.0.0/28 holds the endpoint's address 10.6.0.5": withRanges(newCluster(virtualIP, "routed"), pods, "10.6.0.0/28"),
		`10.7.0.128/25 overlaps 10.7.0.0/24, where the nodes of network "shar`: withRanges(newCluster(virtualIP, "routed", "shared-b"),
			"10.7.0.128/25", services),
		"the Pod range 10.2.0.0/15 overlaps 10.3.0.0/16":       withRanges(newCluster("", "tier"), "10.2.0.0/15", services),
		"the Pod range 192.168.0.0/16 overlaps 192.168.7.0/24": withRanges(given, pods, services),
	} {
		t.Run(message, func(t *testing.T) {
			w := newWorld(t, xr).settle()
			w.wantCondition(infrav1.ReasonRangesOverlap, message)
			equal(t, "created", nil, keys(w.cloud.made))

			withRanges(xr, "172.16.0.0/16", services)
			w.settle().wantCondition(infrav1.ReasonReady, "")
		})
	}
}

func TestRangeThatCloudStackChoosesGetsNoMachine(t *testing.T) {
	xr := withRanges(newCluster("", "isolated"), "10.1.0.0/16", "10.96.0.0/12")
	w := newWorld(t, xr)
	w.settle(func() { equal(t, "provisioned", false, xr.Status.Initialization.Provisioned) })
	w.wantCondition(infrav1.ReasonRangesOverlap, "overlaps 10.1.0.0/24")
}

func TestOverlapLeavesARunningClusterAlone(t *testing.T) {
	xr := newCluster(virtualIP, "shared")
	w := newWorld(t, xr).settle()
	withRanges(xr, "10.0.0.0/8", "10.96.0.0/12")
	w.settle().wantCondition(infrav1.ReasonReady, "")

	// A move keeps the binding, and neither the status nor the children.
	xr.Spec.Binding.OccupiedParts, xr.Status = []string{xr.Status.Placements[0].Part}, infrav1.CloudStackClusterStatus{}
	w = newWorld(t, xr).settle()
	w.wantCondition(infrav1.ReasonReady, "")

	xr.Spec.FailureDomains = append(xr.Spec.FailureDomains, domain("shared-b"))
	w.settle().wantCondition(infrav1.ReasonRangesOverlap, `"shared-b"`)
	equal(t, "placements", 1, len(xr.Status.Placements))
	equal(t, "ready", true, w.result.Ready)
}
