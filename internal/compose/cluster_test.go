package compose_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

func TestRefusedClusterCreatesNothing(t *testing.T) {
	balanced := func(network string, balancer infrav1.LoadBalancer) *infrav1.CloudStackCluster {
		xr := newCluster(virtualIP, network)
		xr.Spec.LoadBalancer = balancer
		return xr
	}
	const (
		incompatible = infrav1.ReasonNetworksIncompatible
		invalid      = infrav1.ReasonEndpointInvalid
		unsupported  = infrav1.ReasonUnsupportedOnNetwork
	)
	for name, tc := range map[string]struct {
		xr      *infrav1.CloudStackCluster
		reason  xpv2.ConditionReason
		message string
	}{
		"two isolated networks": {
			newCluster("", "isolated", "isolated-b"), incompatible, `cannot share one endpoint with network "isolated-b"`,
		},
		"shared and isolated": {
			newCluster(virtualIP, "shared", "isolated"), incompatible, `network "isolated" of failure domain isolated is behind NAT`,
		},
		"tier and routed":         {newCluster("", "tier", "routed"), incompatible, `network "tier" of failure domain tier is behind NAT`},
		"shared without host":     {newCluster("", "shared"), invalid, "set controlPlaneEndpoint.host"},
		"routed without host":     {newCluster("", "routed"), invalid, "set controlPlaneEndpoint.host"},
		"DNS name behind NAT":     {newCluster("api.example.com", "isolated"), invalid, `not "api.example.com"`},
		"IPv6 behind NAT":         {newCluster("2001:db8::1", "isolated"), invalid, `not "2001:db8::1"`},
		"address in use":          {newCluster(takenAddress, "isolated"), infrav1.ReasonEndpointInUse, takenAddress + " is in use"},
		"address in use, for VPC": {newCluster(takenAddress, "tier"), infrav1.ReasonEndpointInUse, takenAddress + " is in use"},
		"SSH on routed":           {restricted(newCluster(virtualIP, "routed")), unsupported, "ssh.enabled cannot"},
		"allow-list on shared": {
			balanced("shared", infrav1.LoadBalancer{AllowedCIDRs: []infrav1.CIDR{"192.0.2.0/24"}}), unsupported, "allowedCIDRs cannot",
		},
		"further port on shared": {
			balanced("shared", infrav1.LoadBalancer{AdditionalPorts: []infrav1.Port{{Port: 443}}}), unsupported, "additionalPorts cannot",
		},
		"target port on routed": {
			balanced("routed", infrav1.LoadBalancer{AdditionalPorts: []infrav1.Port{{Port: 443, TargetPort: 8443}}}), unsupported,
			"targetPort cannot",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.xr).settle()
			w.wantCondition(tc.reason, tc.message)
			equal(t, "created", nil, keys(w.cloud.made))
			equal(t, "placements", nil, tc.xr.Status.Placements)
			equal(t, "ready or provisioned", false, w.result.Ready || tc.xr.Status.Initialization.Provisioned)
			equal(t, "failure domains", len(tc.xr.Spec.FailureDomains), len(tc.xr.Status.FailureDomains))
		})
	}
}

func TestPreflightWaitsForEveryAnswer(t *testing.T) {
	for _, kind := range []string{"VPC", "PublicIP"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, newCluster(freeAddress, "tier"))
			w.cloud.faults[kind] = "CloudStack's own words"
			w.settle().wantCondition(cloudv1.ReasonNotFound, ": CloudStack's own words")
			equal(t, "created", nil, keys(w.cloud.made))

			clear(w.cloud.faults)
			w.settle().wantCondition(infrav1.ReasonReady, "")
		})
	}
}

func TestUnconfirmedEndpointCreatesNothing(t *testing.T) {
	w := newWorld(t, newCluster(freeAddress, "isolated"))
	for range 5 {
		w.step()
		w.cluster().Spec.Binding.Endpoint = infrav1.Endpoint{}
	}
	equal(t, "created", nil, keys(w.cloud.made))
	equal(t, "reason, which is the controller's to give", "", condition(w.result, infrav1.TypeResourcesReady).Reason)
}

func TestProvisionedComesLastAndStays(t *testing.T) {
	xr := newCluster("", "isolated")
	w := newWorld(t, xr)
	w.cloud.faults["FirewallRule"] = "refused"
	w.settle()
	equal(t, "provisioned behind a closed firewall", false, xr.Status.Initialization.Provisioned)

	clear(w.cloud.faults)
	w.settle()
	w.cloud.faults["Network"] = "gone"
	w.settle().wantCondition(cloudv1.ReasonNotFound, "gone")
	equal(t, "provisioned", true, xr.Status.Initialization.Provisioned)
	equal(t, "ready", false, w.result.Ready)
	equal(t, "pinned address", freeAddress, all[cloudv1.PublicIP](w.observed)[0].Spec.ForProvider.Address)
}

func TestPause(t *testing.T) {
	xr := restricted(newCluster("", "isolated"))
	w := newWorld(t, xr).settle()
	children, made := keys(w.observed), keys(w.cloud.made)

	xr.Spec.Paused = true
	xr.Spec.LoadBalancer.AdditionalPorts = []infrav1.Port{{Port: 8132}}
	w.settle()
	equal(t, "children", children, keys(w.observed))
	equal(t, "resources", made, keys(w.cloud.made))
	equal(t, "Paused", infrav1.ReasonPaused, condition(w.result, infrav1.TypePaused).Reason)
	for key, child := range w.observed {
		equal(t, key+" is observe-only", true, compose.ObserveOnly(child))
	}

	// What was edited out meanwhile must leave CloudStack too.
	xr.Spec.Paused = false
	w.settle()
	fresh := newWorld(t, clone(xr)).settle()
	equal(t, "children after the pause", fresh.observed, w.observed)
	equal(t, "resources after the pause", keys(fresh.cloud.made), keys(w.cloud.made))
}

func TestExternallyManaged(t *testing.T) {
	mark := map[string]string{clusterv1.ManagedByAnnotation: ""}
	t.Run("annotation, and a missing network", func(t *testing.T) {
		xr := newCluster(freeAddress, "isolated")
		xr.Annotations = mark
		w := newWorld(t, xr).settle()
		w.wantCondition(infrav1.ReasonNetworkMissing, `network "isolated"`)
		equal(t, "created", nil, keys(w.cloud.made))
	})
	t.Run("label, and an existing network", func(t *testing.T) {
		xr := newCluster(freeAddress, "isolated")
		xr.Labels = mark
		w := newWorld(t, xr)
		w.cloud.networks["isolated"] = cloudv1.NetworkObservation{Type: cloudv1.NetworkIsolated, Observation: borrowed("id-theirs")}
		w.settle().wantCondition(infrav1.ReasonProvisioning, "external manager")
		equal(t, "created", nil, keys(w.cloud.made))
		equal(t, "placements", 1, len(xr.Status.Placements))
		equal(t, "provisioned", false, xr.Status.Initialization.Provisioned)

		xr.Status.Ready = true
		w.step()
		equal(t, "ready and provisioned", true, w.result.Ready && xr.Status.Initialization.Provisioned)
	})
}

func TestRemovedFailureDomain(t *testing.T) {
	xr := newCluster(virtualIP, "routed", "routed-b")
	xr.Spec.FailureDomains[1].Project = "other"
	xr.Spec.Binding.FailureDomains = slices.Clone(xr.Spec.FailureDomains)
	w := newWorld(t, xr).settle()
	made := keys(w.cloud.made)

	xr.Spec.FailureDomains = xr.Spec.FailureDomains[:1]
	w.settle()
	equal(t, "resources while it has machines", made, keys(w.cloud.made))
	equal(t, "removed", []string{"routed-b"}, xr.Status.RemovedFailureDomains)
	equal(t, "domains and placements", []int{1, 1}, []int{len(xr.Status.FailureDomains), len(xr.Status.Placements)})

	xr.Spec.Binding.FailureDomains = xr.Spec.FailureDomains
	w.step()
	for _, key := range w.result.Retired {
		if strings.HasPrefix(key, "config-") {
			t.Errorf("%s was retired together with its users", key)
		}
	}
	w.settle()
	fresh := newWorld(t, newCluster(virtualIP, "routed")).settle()
	equal(t, "children", keys(fresh.observed), keys(w.observed))
	equal(t, "resources", keys(fresh.cloud.made), keys(w.cloud.made))
}

func TestRefusedDomainLeavesALiveClusterAlone(t *testing.T) {
	xr := newCluster("", "isolated")
	w := newWorld(t, xr).settle()
	made, status := keys(w.cloud.made), xr.Status

	xr.Spec.FailureDomains = append(xr.Spec.FailureDomains, domain("isolated-b"))
	w.settle().wantCondition(infrav1.ReasonNetworksIncompatible, "isolated-b")
	equal(t, "resources", made, keys(w.cloud.made))
	equal(t, "status", status, xr.Status)
	equal(t, "ready", true, w.result.Ready)
}

func TestDomainsShareOneNetwork(t *testing.T) {
	xr := newCluster("", "isolated", "isolated")
	xr.Spec.FailureDomains[1].Name, xr.Spec.FailureDomains[1].ACSEndpoint.Namespace = "second", xr.Namespace
	w := newWorld(t, xr).settle()
	equal(t, "networks and placements", []int{1, 2}, []int{len(all[cloudv1.Network](w.observed)), len(xr.Status.Placements)})
}

// openSources lists whom the firewall lets in at this moment.
func openSources(w *world) []string {
	var sources []string
	for _, rule := range all[cloudv1.FirewallRule](w.observed) {
		if w.cloud.made[rule.Name] {
			sources = append(sources, fmt.Sprint(rule.Spec.ForProvider.CIDRs[0]))
		}
	}
	slices.Sort(sources)
	return sources
}

func TestAllowListChanges(t *testing.T) {
	const nodes, router, office, home = "10.1.0.0/24", sourceNATAddress + "/32", "192.0.2.0/24", "198.51.100.0/24"
	for name, tc := range map[string]struct {
		from, to []infrav1.CIDR
		want     []string
	}{
		"restrict": {nil, []infrav1.CIDR{office}, []string{nodes, office, router}},
		"open":     {[]infrav1.CIDR{office}, nil, []string{"0.0.0.0/0"}},
		"replace":  {[]infrav1.CIDR{office}, []infrav1.CIDR{home}, []string{nodes, home, router}},
		"respell":  {[]infrav1.CIDR{office, home}, []infrav1.CIDR{home, "192.0.2.7/24", home}, []string{nodes, office, home, router}},
	} {
		t.Run(name, func(t *testing.T) {
			xr := newCluster("", "isolated")
			xr.Spec.LoadBalancer.AllowedCIDRs = tc.from
			w := newWorld(t, xr).settle()
			before, public := openSources(w), xr.Status.PublicEndpoint

			xr.Spec.LoadBalancer.AllowedCIDRs = tc.to
			w.settle(func() {
				now := openSources(w)
				closed := func(source string) bool { return !slices.Contains(now, source) }
				if slices.ContainsFunc(before, closed) && slices.ContainsFunc(tc.want, closed) {
					t.Errorf("neither the old list nor the new one is in place: %v", now)
				}
				equal(t, "ready", true, w.result.Ready)
			})
			equal(t, "sources", tc.want, openSources(w))
			equal(t, "endpoint", public, xr.Status.PublicEndpoint)
		})
	}
}

func TestAllowListOnATierThatLetsAllIn(t *testing.T) {
	for name, tc := range map[string]struct {
		tier   cloudv1.NetworkType
		host   string
		ssh    bool
		reason xpv2.ConditionReason
		words  string
	}{
		"load balancer": {tier: cloudv1.NetworkVPCTier, reason: infrav1.ReasonReady},
		"ssh":           {tier: cloudv1.NetworkVPCTier, ssh: true, reason: infrav1.ReasonUnsupportedOnNetwork, words: "of SSH"},
		"routed":        {tier: cloudv1.NetworkRouted, host: "203.0.113.5", reason: infrav1.ReasonUnsupportedOnNetwork, words: "of the endpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			xr := newCluster(tc.host, "isolated")
			xr.Spec.SSH.Enabled, xr.Spec.LoadBalancer.AllowedCIDRs = tc.ssh, []infrav1.CIDR{"198.51.100.0/24"}
			w := newWorld(t, xr)
			w.cloud.networks["isolated"] = cloudv1.NetworkObservation{
				Observation: borrowed("id-tier"), Type: tc.tier, CIDR: "10.0.0.0/24", VPCID: "id-vpc", ACLID: "id-list",
				ACLName: cloudv1.ACLDefaultAllow,
			}
			w.settle().wantCondition(tc.reason, tc.words)
		})
	}
}

// Where egress is allowed by default, CloudStack's egress rules block.
func TestOpenEgressGetsNoRules(t *testing.T) {
	w := newWorld(t, newCluster("", "isolated"))
	w.cloud.networks["isolated"] = cloudv1.NetworkObservation{Type: cloudv1.NetworkIsolated, EgressAllowedByDefault: true}
	w.settle().wantCondition(infrav1.ReasonReady, "")
	equal(t, "egress rules", nil, all[cloudv1.EgressRule](w.observed))
}

// CloudStack admits no other protocol, so the docs ask for an encapsulation over UDP.
func TestPodsCrossRoutedNetworksOverUDP(t *testing.T) {
	w := newWorld(t, newCluster("api.example.com", "routed", "routed-b")).settle()
	var admitted []string
	for _, rule := range all[cloudv1.RoutingFirewallRule](w.observed) {
		if p := rule.Spec.ForProvider; p.Direction == cloudv1.Ingress && p.StartPort == 0 && p.CIDRs[0] == "10.5.0.0/24" {
			admitted = append(admitted, p.Protocol)
		}
	}
	equal(t, "what one network admits from the other", []string{"icmp", "tcp", "udp"}, slices.Sorted(slices.Values(admitted)))
	equal(t, "the docs name VXLAN", true, strings.Contains(string(must(os.ReadFile("../../docs/networks.md"))), "VXLAN"))
}
