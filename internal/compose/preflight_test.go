package compose_test

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func announcing(host string, networks ...string) *infrav1.CloudStackCluster {
	xr := newCluster(host, networks...)
	xr.Spec.LoadBalancer.Type = infrav1.EndpointVirtualIP
	return xr
}

func TestWhatCannotWorkOnANetworkIsRefused(t *testing.T) {
	const invalid, unsupported = infrav1.ReasonEndpointInvalid, infrav1.ReasonUnsupportedOnNetwork
	existing := func(kind cloudv1.NetworkType, services string) cloudv1.NetworkObservation {
		return cloudv1.NetworkObservation{Observation: borrowed("id-net"), Type: kind, CIDR: "10.9.0.0/24", Services: services}
	}
	for name, tc := range map[string]struct {
		xr      *infrav1.CloudStackCluster
		network cloudv1.NetworkObservation
		reason  xpv2.ConditionReason
		words   string
	}{
		"no load balancer or firewall": {
			newCluster("", "net"), cloudv1.NetworkObservation{Type: cloudv1.NetworkIsolated, Services: "UserData"}, unsupported, "Firewall, Lb",
		},
		"no forwarding for SSH": {
			restricted(newCluster("", "net")), existing(cloudv1.NetworkIsolated, "Firewall,Lb,UserData"), unsupported, "PortForwarding",
		},
		"no user data": {newCluster(virtualIP, "net"), existing(cloudv1.NetworkL2, ""), unsupported, "UserData"},
		"a basic zone": {
			newCluster(virtualIP, "net"), cloudv1.NetworkObservation{Type: cloudv1.NetworkShared, ZoneNetworking: cloudv1.ZoneBasic}, unsupported,
			"basic networking",
		},

		"a virtual IP with security groups": {
			announcing("10.9.0.5", "net"), existing(cloudv1.NetworkShared, "SecurityGroup,UserData"), invalid, "security groups",
		},
		"one on a routed network yet to come": {
			announcing("10.9.0.5", "net"), cloudv1.NetworkObservation{Type: cloudv1.NetworkRouted}, invalid, "create the network first",
		},
		"one outside its routed network": {
			announcing("10.8.0.5", "net"), existing(cloudv1.NetworkRouted, "UserData"), invalid, "outside routed network",
		},
		"one in neither of two shared networks": {
			announcing("10.8.0.5", "shared", "net"), existing(cloudv1.NetworkShared, "UserData"), invalid, "ARP cannot announce",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.xr)
			w.cloud.networks["net"] = tc.network
			w.settle().wantCondition(tc.reason, tc.words)
			equal(t, "created", nil, keys(w.cloud.made))
		})
	}
}

func TestAnEndpointWithoutATypeIsOnlyWarnedOf(t *testing.T) {
	w, warnings := newWorld(t, newCluster("10.8.0.5", "shared", "shared-b")), ""
	w.settle(func() { warnings += fmt.Sprint(w.result.Warnings) }).wantCondition(infrav1.ReasonReady, "")
	equal(t, "warned", true, strings.Contains(warnings, "if the endpoint is a virtual IP, it will not work"))
}

func TestTheControlPlaneStaysWithItsVirtualIP(t *testing.T) {
	xr := announcing(virtualIP, "shared", "shared-b")
	newWorld(t, xr).settle().wantCondition(infrav1.ReasonReady, "")
	domains := xr.Status.FailureDomains
	equal(t, "suits the control plane", []bool{true, false}, []bool{*domains[0].ControlPlane, *domains[1].ControlPlane})
}

func TestAnEndpointThatIsServedElsewhereGetsNoAddress(t *testing.T) {
	hosted, external := newCluster("", "isolated"), newCluster("api.example.com", "isolated")
	hosted.Spec.Binding.ControlPlane, external.Spec.LoadBalancer.Type = infrav1.ControlPlaneHosted, infrav1.EndpointExternal
	for _, xr := range []*infrav1.CloudStackCluster{hosted, external} {
		w := newWorld(t, xr).settle()
		w.wantCondition(infrav1.ReasonReady, "")
		equal(t, "provisioned", true, xr.Status.Initialization.Provisioned)
		equal(t, "addresses and egress rules",
			[]int{0, 3}, []int{len(all[cloudv1.PublicIP](w.observed)), len(all[cloudv1.EgressRule](w.observed))})
	}
}
