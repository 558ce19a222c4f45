package managed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// These tests look at the router, since CloudStack lists what it has stored, whether or not the router has it.

// site is a network with a router, an address and a VM.
type site struct {
	*world
	networkID, ipID, vmID string
}

func newSite(t *testing.T) site {
	s := site{world: newWorld(t)}
	s.networkID = s.foreignIsolated("net")
	s.ipID, s.vmID = s.foreignIP(s.networkID, ""), s.foreignVM(s.networkID, "vm")
	return s
}

func (s site) router() simulator.Router { return s.server.Topology().Routers[0] }

// balanced describes each listener of the router as "port algorithm sources members".
func (s site) balanced() string {
	var all []string
	for _, b := range s.router().Balancers {
		all = append(all, fmt.Sprint(b.Public.Port(), " ", b.Algorithm, " ", b.Sources, " ", len(b.Members)))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func (s site) awaitBalanced(want string) {
	s.Helper()
	s.eventually(func() string {
		if got := s.balanced(); got != want {
			return fmt.Sprintf("the router has %q, want %q", got, want)
		}
		return ""
	})
}

func (s site) balancer(port int32) *v1alpha1.LoadBalancerRule {
	mg := newBalancer(s.ipID)
	mg.Spec.ForProvider.PublicPort, mg.Spec.ForProvider.Members = port, &v1alpha1.Members{VirtualMachineIDs: []string{s.vmID}}
	return mg
}

func (s site) member(ruleID string) *v1alpha1.LoadBalancerMember {
	mg := &v1alpha1.LoadBalancerMember{}
	mg.Spec.ForProvider.LoadBalancerRuleID, mg.Spec.ForProvider.VirtualMachineID = ruleID, s.vmID
	return mg
}

// failed makes a call as somebody else, and waits for its job to fail.
func (w *world) failed(started cloudstack.Started, err error) string {
	w.Helper()
	w.must(err)
	w.eventually(func() string {
		job, err := w.outside.Job(w.ctx, started.JobID)
		if w.must(err); job.State != cloudstack.JobFailed {
			return "the job is " + string(job.State)
		}
		return ""
	})
	return started.ID
}

func (w *world) once(command string, effect simulator.Effect) {
	w.Helper()
	w.fault(simulator.Fault{Command: command, Effect: effect, Times: 1})
}

func TestARuleIsReadyOnlyOnceTheRouterHasIt(t *testing.T) {
	t.Parallel()
	for command, tc := range map[string]struct {
		object  func(site) v1alpha1.Managed
		inForce func(simulator.Router) int
	}{
		"createFirewallRule": {func(s site) v1alpha1.Managed {
			mg := &v1alpha1.FirewallRule{}
			mg.Spec.ForProvider.PublicIPID, mg.Spec.ForProvider.Traffic = s.ipID, https
			return mg
		}, func(r simulator.Router) int { return len(r.Ingress) }},
		"createEgressFirewallRule": {func(s site) v1alpha1.Managed {
			mg := &v1alpha1.EgressRule{}
			mg.Spec.ForProvider.NetworkID, mg.Spec.ForProvider.Traffic = s.networkID, https
			return mg
		}, func(r simulator.Router) int { return len(r.Egress) }},
		"createPortForwardingRule": {func(s site) v1alpha1.Managed {
			mg := &v1alpha1.PortForwardRule{}
			p := &mg.Spec.ForProvider
			p.PublicIPID, p.VirtualMachineID, p.PublicPort, p.PrivatePort = s.ipID, s.vmID, 2200, 22
			return mg
		}, func(r simulator.Router) int { return len(r.Forwards) }},
	} {
		for _, effect := range []simulator.Effect{simulator.EffectFailJob, simulator.EffectCancelJob} {
			t.Run(command+"/"+string(effect), func(t *testing.T) {
				s := newSite(t)
				s.once(command, effect)
				mg := tc.object(s)
				s.owned(subject, mg)
				s.equal("rules in force", 1, tc.inForce(s.router()))

				s.once(strings.Replace(command, "create", "delete", 1), effect)
				s.delete(mg)
				s.equal("rules in force afterwards", 0, tc.inForce(s.router()))
			})
		}
	}
}

func TestASharedRuleThatWasRevokedIsMadeAgain(t *testing.T) {
	s := newSite(t)
	owner := &v1alpha1.FirewallRule{}
	owner.Spec.ForProvider.PublicIPID, owner.Spec.ForProvider.Traffic = s.ipID, https
	user := owner.DeepCopy()
	id := s.owned("owner", owner)
	s.create("user", user)
	s.ready(user, v1alpha1.Shared)
	s.once("deleteFirewallRule", simulator.EffectFailJob)
	s.failed(s.outside.DeleteFirewallRule(s.ctx, id))
	for _, mg := range []*v1alpha1.FirewallRule{owner, user} {
		s.await(mg, "made again", func() bool {
			return isReady(mg) && mg.Observed().ID != id && mg.Observed().State == cloudstack.RuleActive
		})
	}
	s.equal("rules in force", 1, len(s.router().Ingress))
}

func TestAnothersRevokedRuleIsNotBorrowed(t *testing.T) {
	s := newSite(t)
	s.once("createFirewallRule", simulator.EffectFailJob)
	s.failed(s.outside.CreateFirewallRule(s.ctx, cloudstack.FirewallRule{PublicIPID: s.ipID, Traffic: cloudHTTPS}))
	mg := &v1alpha1.FirewallRule{}
	mg.Spec.ForProvider.PublicIPID, mg.Spec.ForProvider.Traffic = s.ipID, https
	s.owned(subject, mg)
	s.equal("rules in force", 1, len(s.router().Ingress))
}

func TestAMemberIsReadyOnlyOnceTheRouterHasIt(t *testing.T) {
	t.Parallel()
	for _, known := range []bool{true, false} {
		t.Run(fmt.Sprint("its job is known: ", known), func(t *testing.T) {
			s := newSite(t)
			ruleID := s.foreignBalancer(s.ipID)
			vm := newVM()
			vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: s.networkID}}
			s.vmID = s.owned("ours", vm)
			if s.once("assignToLoadBalancerRule", simulator.EffectCancelJob); !known {
				s.failed(s.outside.AssignToLoadBalancer(s.ctx, ruleID, s.vmID))
			}
			mg := s.member(ruleID)
			s.owned(subject, mg)
			s.equal("the router", "443 roundrobin [] 1", s.balanced())
			s.equal("assignments", 1, s.calls()["assignToLoadBalancerRule"])
			s.quiet("listLoadBalancerRuleInstances")

			s.once("removeFromLoadBalancerRule", simulator.EffectCancelJob)
			s.delete(mg)
			s.equal("the router afterwards", false, strings.HasSuffix(s.balanced(), " 1"))
		})
	}
}

func TestARuleThatIsLeftUnappliedIsAppliedAgainWithoutACut(t *testing.T) {
	s := newSite(t)
	rule := newBalancer(s.ipID)
	id := s.owned("rule", rule)
	s.quiet("listLoadBalancerRules")
	first := s.member(id)
	s.owned("first", first)

	second := s.foreignVM(s.networkID, "second")
	s.once("assignToLoadBalancerRule", simulator.EffectCancelJob)
	s.fault(simulator.Fault{Command: "removeFromLoadBalancerRule", Effect: simulator.EffectFailJob})
	s.failed(s.outside.AssignToLoadBalancer(s.ctx, id, second))
	s.await(rule, "not ready", func() bool { return !isReady(rule) && blockedReason(rule) != "" })
	s.ready(first, v1alpha1.Owned)
	s.equal("the router meanwhile", "443 roundrobin [] 1", s.balanced())

	s.must(s.control.ClearFaults(s.ctx))
	s.equal("ID", id, s.ready(rule, v1alpha1.Owned))
	s.equal("the router", "443 roundrobin [] 2", s.balanced())
	s.equal("assignments", 2, s.calls()["assignToLoadBalancerRule"])
}

func TestARuleReportsOnlyWhatTheRouterHas(t *testing.T) {
	s := newSite(t)
	rule := s.balancer(443)
	s.once("assignToLoadBalancerRule", simulator.EffectCancelJob)
	s.create(subject, rule)
	s.await(rule, "with its member", func() bool { return len(rule.Status.AtProvider.Members.IDs()) == 1 })
	s.equal("the router", "443 roundrobin [] 1", s.balanced())

	s.once("updateLoadBalancerRule", simulator.EffectCancelJob)
	s.edit(rule, func() { rule.Spec.ForProvider.Algorithm = "source" })
	s.await(rule, "with its algorithm", func() bool { return rule.Status.AtProvider.Algorithm == "source" })
	s.equal("the router afterwards", "443 source [] 1", s.balanced())
}

func TestAChangeIsInForceAlthoughOtherRulesHaveItsLines(t *testing.T) {
	s := newSite(t)
	const narrow, other = "192.0.2.0/24", "198.51.100.0/24"
	rules := []*v1alpha1.LoadBalancerRule{s.balancer(80), s.balancer(443), s.balancer(6443)}
	for i, rule := range rules {
		rule.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{narrow}
		s.owned(fmt.Sprint("rule", i), rule)
	}
	want := func(a, b string) string {
		return fmt.Sprintf("443 %s 1, 6443 roundrobin [%s] 1, 80 %s 1", b, narrow, a)
	}
	was := "roundrobin [" + narrow + "]"
	s.awaitBalanced(want(was, was))
	for _, cidr := range []v1alpha1.CIDR{narrow, other} {
		is := fmt.Sprintf("source [%s]", cidr)
		change := func(p *v1alpha1.LoadBalancerRuleParameters) { p.Algorithm, p.CIDRs = "source", []v1alpha1.CIDR{cidr} }
		s.edit(rules[0], func() { change(&rules[0].Spec.ForProvider) })
		s.awaitBalanced(want(is, was))
		s.edit(rules[1], func() { change(&rules[1].Spec.ForProvider) })
		s.awaitBalanced(want(is, is))
		was = is
	}
	s.equal("assignments", len(rules), s.calls()["assignToLoadBalancerRule"])
}

func TestARuleThatCouldNotBeReplacedKeepsItsMembers(t *testing.T) {
	s := newSite(t)
	rule := s.balancer(443)
	id := s.owned(subject, rule)
	s.awaitBalanced("443 roundrobin [] 1")
	s.fault(simulator.Fault{Command: "deleteLoadBalancerRule", Effect: simulator.EffectFailJob})
	s.edit(rule, func() { rule.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{"192.0.2.0/24", "198.51.100.0/24"} })
	s.awaitCalls("deleteLoadBalancerRule", 2)
	s.edit(rule, func() { rule.Spec.ForProvider.CIDRs = nil })
	s.equal("ID", id, s.ready(rule, v1alpha1.Owned))
	// The members that the failed delete has revoked would drop out with another rule's job.
	s.owned("other", s.balancer(80))
	s.awaitBalanced("443 roundrobin [] 1, 80 roundrobin [] 1")
}

func TestACancelledChangeOfAnACLIsAppliedAgain(t *testing.T) {
	w := newWorld(t)
	vpcID := w.foreignVPC("vpc")
	open, closed, tier := w.foreignACL(vpcID, "open"), w.foreignACL(vpcID, "closed"), newTier(vpcID, "")
	item := func(name, listID, action string, number int32) {
		mg := &v1alpha1.NetworkACLRule{}
		p := &mg.Spec.ForProvider
		p.ACLID, p.Protocol, p.Direction, p.Action = listID, "all", v1alpha1.Egress, action
		p.Number = number
		w.owned(name, mg)
	}
	item("allow", open, "Allow", 1)
	tier.Spec.ForProvider.ACLID = open
	vmID := w.foreignVM(w.owned("tier", tier), "vm")

	w.edit(tier, func() { tier.Spec.ForProvider.ACLID = closed })
	w.blocked(tier, v1alpha1.ReasonInvalidParameter, `"closed" has no rule yet`)
	w.once("replaceNetworkACLList", simulator.EffectCancelJob)
	item("deny", closed, "Deny", 2)
	w.await(tier, "on the other list", func() bool { return isReady(tier) && isSettled(tier) && tier.Status.AtProvider.ACLID == closed })
	w.equal("traffic leaves", false, w.server.AllowsEgress(vmID))

	w.once("createNetworkACL", simulator.EffectCancelJob)
	item("exception", closed, "Allow", 1)
	w.equal("traffic leaves afterwards", true, w.server.AllowsEgress(vmID))
	w.equal("items deleted", 0, w.calls()["deleteNetworkACL"])
}

func TestAClusterIsNotToldOfAnOpeningThatIsNotInForce(t *testing.T) {
	w := newWorld(t)
	vpcID := w.foreignVPC("vpc")
	listID, tier := w.foreignACL(vpcID, "theirs"), newTier(vpcID, "")
	allow := func(port int) (cloudstack.Started, error) {
		return w.outside.CreateACLItem(w.ctx, listID, cloudstack.ACLItemSpec{
			Number: port, Action: "Allow", TrafficType: cloudstack.Ingress,
			Traffic: cloudstack.Traffic{Protocol: "tcp", StartPort: cloudstack.Port(port), EndPort: cloudstack.Port(port)},
		})
	}
	inForce := w.done(allow(22))
	w.once("createNetworkACL", simulator.EffectCancelJob)
	w.failed(allow(6443))

	tier.Spec.ForProvider.ACLID = listID
	tier.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "v1", Kind: "ConfigMap", Name: "cluster", UID: "cluster", Controller: new(true)},
	}
	w.create("tier", tier)
	w.await(tier, "told of a rule", func() bool { return len(tier.Status.ForeignRules) > 0 })
	w.equal("the number of rules", 1, len(tier.Status.ForeignRules))
	w.equal("the rule", inForce, tier.Status.ForeignRules[0].ID)
}
