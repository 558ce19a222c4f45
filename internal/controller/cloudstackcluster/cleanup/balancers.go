package cleanup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// address is a public address with the rules that the cluster's cloud controller has made on it.
type address struct {
	cloudstack.PublicIP
	rules []cloudstack.LoadBalancerRule
	// shared is true if it has another use, so that it must stay.
	shared bool
}

// addresses returns those that have such rules, that were tagged to go, or that were abandoned.
func (w *account) addresses(ctx context.Context) (found []address, err error) {
	balancers, err := w.cloud.LoadBalancerRules.List(ctx, cloudstack.Fresh())
	if err != nil {
		return nil, err
	}
	ips, err := w.cloud.PublicIPs.List(ctx, cloudstack.Fresh())
	if err != nil {
		return nil, err
	}
	for _, ip := range ips.Items {
		a := address{PublicIP: ip, shared: ip.SourceNAT || ip.StaticNAT || lifecycle.AddressMarks(ip).Marked()}
		for _, rule := range balancers.Filter(func(r cloudstack.LoadBalancerRule) bool { return r.PublicIPID == ip.ID }) {
			if ours, err := w.madeByCloudController(ctx, rule, ip); err != nil {
				return nil, err
			} else if ours {
				a.rules = append(a.rules, rule)
			} else {
				a.shared = true
			}
		}
		if len(a.rules) == 0 && ip.Tags[w.discard()] == "" && !w.isAbandoned(ip) {
			continue
		}
		forwards, err := w.cloud.PortForwardRules.Find(ctx, cloudstack.Fresh(),
			func(r cloudstack.PortForwardRule) bool { return r.PublicIPID == ip.ID })
		if err != nil {
			return nil, err
		}
		a.shared = a.shared || len(forwards) > 0
		found = append(found, a)
	}
	return found, nil
}

func (w *account) isAbandoned(ip cloudstack.PublicIP) bool {
	return !ip.SourceNAT && slices.ContainsFunc(w.abandoned, lifecycle.AddressMarks(ip).OwnedBy)
}

// madeByCloudController goes by a rule's members, which the cluster cannot forge, and which tell even if it does not answer.
func (w *account) madeByCloudController(ctx context.Context, rule cloudstack.LoadBalancerRule, ip cloudstack.PublicIP) (bool, error) {
	name := incluster.BalancerOf(rule.Name)
	if name == "" || !w.networks.Has(rule.NetworkID) || lifecycle.MarksOf(rule.Description, rule.Tags).Marked() {
		return false, nil
	}
	members, err := w.cloud.LoadBalancerMembers(rule.ID).List(ctx, cloudstack.Fresh())
	if err != nil {
		return false, err
	}
	// After a restart the Service may be gone, and the tag is what remembers it.
	if _, named := w.balancers[name]; len(members.Items) == 0 {
		return named || ip.Tags[w.discard()] != "", nil
	}
	return !slices.ContainsFunc(members.Items, func(vm cloudstack.LoadBalancerMember) bool { return !w.vms.Has(vm.ID) }), nil
}

// balancerRemovals is the plan that releases an address with all that is on it, or else takes the cluster's rules off it.
func (w *account) balancerRemovals(ctx context.Context) (changes []lifecycle.Change, err error) {
	addresses, err := w.addresses(ctx)
	for _, a := range addresses {
		if a.Tags[w.discard()] != "" && !a.shared || w.isAbandoned(a.PublicIP) {
			changes = append(changes, lifecycle.Call(w.cloud.DisassociatePublicIP, a.ID))
			continue
		}
		for _, rule := range a.rules {
			// Only the load balancer rule leads to its firewall rules, so it goes last.
			openings, err := w.cloud.FirewallRules.Find(ctx, cloudstack.Fresh(), func(r cloudstack.FirewallRule) bool {
				return r.PublicIPID == a.ID && r.StartPort == rule.PublicPort && cmp.Or(r.EndPort, r.StartPort) == r.StartPort &&
					strings.Contains(rule.Name, "-"+strings.ToLower(r.Protocol)+"-") && !lifecycle.MarksOf("", r.Tags).Marked()
			})
			if err != nil {
				return nil, err
			}
			for _, opening := range openings {
				changes = append(changes, lifecycle.Call(w.cloud.DeleteFirewallRule, opening.ID))
			}
			if len(openings) == 0 {
				changes = append(changes, lifecycle.Call(w.cloud.DeleteLoadBalancerRule, rule.ID))
			}
		}
	}
	return changes, err
}
