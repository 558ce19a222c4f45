package rules

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func ports(t cloudstack.Traffic) (first, last cloudstack.Port) {
	return max(t.StartPort, 1), cmp.Or(t.EndPort, t.StartPort, lastPort)
}

func orAnywhere(cidrs []string) []string {
	if len(cidrs) == 0 {
		return []string{anywhere}
	}
	return cidrs
}

// includes reports whether a rule matches all that a spec asks for. Incoming traffic must have the same
// sources: a narrower rule of ours has to stand by itself once the wider one is removed.
func includes(rule cloudstack.Traffic, farSide []string, direction v1alpha1.Direction, spec v1alpha1.Traffic) bool {
	want, far := Traffic(spec), orAnywhere(farSide)
	first, last := ports(rule)
	wantFirst, wantLast := ports(want)
	switch protocol := strings.ToLower(rule.Protocol); {
	case protocol == "all":
	case protocol != want.Protocol, first > wantFirst, last < wantLast, protocol == "icmp" && orAny(rule.ICMPType) != anyICMP:
		return false
	}
	return sets.New(far...).HasAll(FarSide(spec.CIDRs)...) || direction == v1alpha1.Egress && slices.Contains(far, anywhere)
}

// LetAllOut reports whether some egress rules let TCP and UDP out to anywhere.
func LetAllOut(outward []cloudstack.FirewallRule) bool {
	opens := func(protocol string) bool {
		return slices.ContainsFunc(outward, func(r cloudstack.FirewallRule) bool {
			return includes(r.Traffic, r.DestinationCIDRs, v1alpha1.Egress, v1alpha1.Traffic{Protocol: protocol})
		})
	}
	return opens("tcp") && opens("udp")
}

// Find returns the candidates for a rule that is known by its natural key. Where no rule is the one that the spec
// asks for, somebody else's that includes it will do: CloudStack would refuse ours, or ours would add nothing.
// farSide says whether a rule is in the spec's place, and with what ranges.
func Find(ctx context.Context, env *lifecycle.Env, mg v1alpha1.Managed, all *cloudstack.Collection[cloudstack.FirewallRule],
	direction v1alpha1.Direction, spec v1alpha1.Traffic, farSide func(cloudstack.FirewallRule) (cidrs []string, inPlace bool),
) ([]lifecycle.Candidate[cloudstack.FirewallRule], error) {
	type candidate = lifecycle.Candidate[cloudstack.FirewallRule]
	wanted := Wanted(spec)
	candidates, err := lifecycle.Candidates(ctx, env, all, func(r cloudstack.FirewallRule) candidate {
		far, inPlace := farSide(r)
		exact := inPlace && Describe(r.Traffic, far) == wanted
		marks := lifecycle.MarksOf("", r.Tags)
		// During a create, an unmarked rule at the key is taken for ours.
		serves := inPlace && !marks.Marked() && mg.Observed().Claiming == "" && r.State == cloudstack.RuleActive &&
			includes(r.Traffic, far, direction, spec)
		return candidate{ID: r.ID, Marks: marks, AtKey: serves || exact, Differs: !exact}
	})
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return OthersRevoked(env, mg, c.Resource.State, c.Marks) })
	best := slices.IndexFunc(candidates, func(c candidate) bool { return !c.Differs })
	if best < 0 {
		best = slices.IndexFunc(candidates, func(c candidate) bool { return c.AtKey })
	}
	for i, c := range candidates {
		candidates[i].AtKey = !c.Differs || i == best
	}
	return candidates, err
}

// Foreign collects the rules for TCP that are not a cluster's own, for it to judge.
type Foreign struct {
	Rules []v1alpha1.ForeignRule
	// own is a marker of the cluster's namespace, and neighbours are those of the rule objects there that are not the cluster's.
	own        marker.Marker
	neighbours []marker.Marker
}

// NewForeign starts a collection of rules of one kind, for the cluster that an object is a part of.
func NewForeign(ctx context.Context, env *lifecycle.Env, part client.Object, kind string) (*Foreign, error) {
	const clusterLabel = "cluster.x-k8s.io/cluster-name"
	var names []string
	others, err := labels.Parse(clusterLabel + "!=" + part.GetLabels()[clusterLabel])
	if err == nil {
		names, err = env.ObjectNames(ctx, kind, client.InNamespace(part.GetNamespace()), client.MatchingLabelsSelector{Selector: others})
	}
	// Whoever asks for a preview may not be allowed to list them.
	if err != nil && !env.Previewing {
		return nil, err
	}
	f := &Foreign{own: env.Marker}
	for _, name := range names {
		f.neighbours = append(f.neighbours, marker.For(env.Installation, part.GetNamespace(), kind, name))
	}
	return f, nil
}

// Add considers one rule, of which it fills in the traffic.
func (f *Foreign) Add(marks marker.Marks, rule v1alpha1.ForeignRule, t cloudstack.Traffic, farSide []string) {
	first, last := ports(t)
	rule.Protocol, rule.StartPort, rule.EndPort = strings.ToLower(t.Protocol), int32(first), int32(last)
	rule.CIDRs = orAnywhere(farSide)
	rule.Managed = marks.Marked()
	if rule.Protocol == "6" { // An ACL item may give the number.
		rule.Protocol = "tcp"
	}
	foreign := !marks.KeptInNamespace(f.own) || slices.ContainsFunc(f.neighbours, marks.KeptBy)
	if foreign && (rule.Protocol == "tcp" || rule.Protocol == "all") {
		f.Rules = append(f.Rules, rule)
		slices.SortFunc(f.Rules, func(a, b v1alpha1.ForeignRule) int {
			return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
		})
	}
}
