// Package rules holds what the kinds of network rule have in common.
package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

const (
	anywhere = string(v1alpha1.Anywhere)
	lastPort = 65535
	anyICMP  = -1
)

// Traffic converts the traffic in a spec, but for its CIDRs.
func Traffic(t v1alpha1.Traffic) cloudstack.Traffic {
	traffic := cloudstack.Traffic{
		Protocol: t.Protocol, StartPort: cloudstack.Port(t.StartPort), EndPort: cloudstack.Port(cmp.Or(t.EndPort, t.StartPort)),
	}
	if t.Protocol == "icmp" {
		traffic.ICMPType, traffic.ICMPCode = new(orAny(t.ICMPType)), new(orAny(t.ICMPCode))
	}
	return traffic
}

func orAny[N int | int32](n *N) int {
	if n == nil {
		return anyICMP
	}
	return int(*n)
}

// CIDRs converts the ranges in a spec. None stays none.
func CIDRs(cidrs []v1alpha1.CIDR) []string {
	var out []string
	for _, cidr := range cidrs {
		out = append(out, string(cidr))
	}
	return slices.Compact(slices.Sorted(slices.Values(out)))
}

// FarSide converts the ranges in a spec, and spells out the default.
func FarSide(cidrs []v1alpha1.CIDR) []string {
	return orAnywhere(CIDRs(cidrs))
}

// Describe returns one text for all the ways to write the same traffic.
func Describe(t cloudstack.Traffic, farSide []string) string {
	what := strings.ToLower(t.Protocol)
	switch what {
	case "tcp", "udp":
		first, last := ports(t)
		what += fmt.Sprintf(" %d-%d", first, last)
	case "icmp":
		what += fmt.Sprintf(" %d/%d", orAny(t.ICMPType), orAny(t.ICMPCode))
	}
	return what + " " + cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(farSide))), ","), anywhere)
}

// Wanted describes the traffic in a spec.
func Wanted(t v1alpha1.Traffic) string { return Describe(Traffic(t), CIDRs(t.CIDRs)) }

// Covers reports whether a rule's near side is the whole of its network.
func Covers(nearSide []string, network cloudstack.Network) bool {
	return len(nearSide) == 0 || slices.Contains(nearSide, anywhere) || slices.Contains(nearSide, network.CIDR)
}

// WithPorts spells out that tcp or udp without ports means all of them.
func WithPorts(t cloudstack.Traffic) cloudstack.Traffic {
	if (t.Protocol == "tcp" || t.Protocol == "udp") && t.StartPort == 0 {
		t.StartPort, t.EndPort = 1, lastPort
	}
	return t
}

// InZone returns a spec's traffic as a zone takes it. With NSX, CloudStack would fail the job without a reason.
func InZone(ctx context.Context, env *lifecycle.Env, zoneID string, spec v1alpha1.Traffic) (cloudstack.Traffic, error) {
	t := Traffic(spec)
	zone, err := env.Cloud.LookupZone(ctx, cloudstack.Ref{ID: zoneID})
	switch {
	case err != nil || !zone.NSX:
		return t, err
	case t.Protocol == "icmp" && min(*t.ICMPType, *t.ICMPCode) == anyICMP:
		return t, lifecycle.Blocked(v1alpha1.ReasonUnsupported, "zone %s uses NSX, where a rule for icmp needs icmpType and icmpCode", zone.Name)
	}
	return WithPorts(t), nil
}

// Tier checks that the object may attach to an address, and returns the ID of
// the network that a rule on it has to name, if any.
func Tier(ctx context.Context, env *lifecycle.Env, publicIPID string, link *v1alpha1.NetworkLink) (string, error) {
	ip, err := env.PublicIP(ctx, publicIPID)
	switch {
	case err != nil:
		return "", err
	case link.NetworkID != "" || (ip.VPCID != "" && reference.To(link).Unresolved()):
		_, err = env.OwnNetwork(ctx, link.NetworkID)
	case ip.VPCID != "" && ip.NetworkID == "":
		err = lifecycle.Invalid("address %s belongs to a VPC; name the tier as the network", ip.Address)
	}
	return link.NetworkID, err
}

// Health judges a rule by its state, while no job of the object's is running. Only Active is in force: a job that
// succeeds leaves a rule so even if the network has no router yet, since a new router is told of every rule.
func Health(env *lifecycle.Env, state string) lifecycle.Health {
	switch {
	case state == cloudstack.RuleActive:
		return lifecycle.Health{}
	case state != cloudstack.RuleDeleting && env.Creating:
		return lifecycle.Health{Waiting: true}
	}
	return lifecycle.Health{
		Problem: lifecycle.Blocked(v1alpha1.ReasonCloudStackError, "the rule is in state %s, and not in force", state),
		Discard: env.MayCreate, Broken: true,
	}
}

// OthersRevoked reports whether a rule is being deleted, and is not the object's to finish. CloudStack lets another take its place.
func OthersRevoked(env *lifecycle.Env, mg v1alpha1.Managed, state string, marks marker.Marks) bool {
	ours := marks.KeptBy(env.Marker) || !marks.Marked() && (mg.Observed().Claiming != "" || mg.Observed().Ownership == v1alpha1.Owned)
	return state == cloudstack.RuleDeleting && !ours
}

// CheckMember refuses a VM that cannot be behind a rule. CloudStack's job would fail without saying why.
func CheckMember(rule cloudstack.LoadBalancerRule, vm cloudstack.VM) error {
	if rule.NetworkID == "" || vm.IsOn(rule.NetworkID) {
		return nil
	}
	return lifecycle.Invalid("VM %s is not on the network of load balancer rule %q", vm.Name, rule.Name)
}

// CheckEgress refuses a rule that is meant to let traffic out of a network where the router would drop what it matches.
func CheckEgress(network cloudstack.Network) error {
	if !network.EgressDefaultPolicy {
		return nil
	}
	return lifecycle.Invalid(
		"network %q lets all traffic out by default, so an egress rule would block what it matches", network.Name)
}

// EgressHealth is Health for a rule that lets traffic out. One that exists and blocks is reported, and left to its user.
func EgressHealth(env *lifecycle.Env, state string, network cloudstack.Network) lifecycle.Health {
	health := Health(env, state)
	health.Problem = cmp.Or(health.Problem, CheckEgress(network))
	return health
}
