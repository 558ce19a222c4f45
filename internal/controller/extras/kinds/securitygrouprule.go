package kinds

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

var securityGroupRule = Kind{
	Name: "SecurityGroupRule", Terraform: "cloudstack_security_group_rule",
	Description: "It holds some of a security group's rules, and leaves the others alone. Its external name is the group's ID.",
	Fields: map[string]string{
		"security_group_id":             "The ID of the security group.",
		"rule":                          "The rules. Each becomes one in CloudStack for every source and port.",
		"rule.protocol":                 "One of tcp, udp and icmp.",
		"rule.traffic_type":             "Either ingress, the default, or egress.",
		"rule.cidr_list":                "The address ranges at the other end.",
		"rule.user_security_group_list": "The names of the security groups at the other end.",
		"rule.ports":                    "For tcp and udp, ports such as 80 or ranges such as 8000-8080.",
		"rule.icmp_type":                "For icmp, the type, or -1 for all.",
		"rule.icmp_code":                "For icmp, the code, or -1 for all.",
	},
	Links: map[string]string{"security_group_id": "extras/v1alpha1.SecurityGroup"},
	Key:   []string{"security_group_id"}, Find: findRules, HasParts: true,
	Create: changeRules, Read: readRules, Update: changeRules,
	Delete: func(_ *Session, d *schema.ResourceData, upstream func() error) error {
		// Terraform's workers share their results without a lock.
		set(d, "parallelism", 1)
		return upstream()
	},
}

// incomplete stands among the ports of a rule that CloudStack has only in part. The rule then differs
// from the spec, so that an update removes the rest and makes it anew.
const incomplete = "incomplete"

// groupRule is one entry of the field rule.
type groupRule map[string]any

func rulesOf(d *schema.ResourceData) []groupRule {
	var rules []groupRule
	for _, rule := range d.Get("rule").(*schema.Set).List() {
		rules = append(rules, rule.(map[string]any))
	}
	return rules
}

func (r groupRule) list(field string) []string {
	var values []string
	for _, value := range r[field].(*schema.Set).List() {
		values = append(values, value.(string))
	}
	return values
}

func (r groupRule) direction() string { return cmp.Or(r["traffic_type"].(string), "ingress") }

func (r groupRule) peers() []string {
	return slices.Concat(r.list("cidr_list"), r.list("user_security_group_list"))
}

// ports has one entry for icmp, under which Terraform files such a rule's ID.
func (r groupRule) ports() []string {
	if r["protocol"] == "icmp" {
		return []string{"icmp"}
	}
	return r.list("ports")
}

func portRange(ports string) (first, last int, valid bool) {
	from, to, isRange := strings.Cut(ports, "-")
	if !isRange {
		to = from
	}
	start, startErr := strconv.ParseUint(from, 10, 16)
	end, endErr := strconv.ParseUint(to, 10, 16)
	return int(start), int(end), startErr == nil && endErr == nil && start <= end
}

// check refuses what Terraform's code would skip without a word, or hang on.
func (r groupRule) check() error {
	switch {
	case !slices.Contains([]any{"tcp", "udp", "icmp"}, r["protocol"]):
		return lifecycle.Invalid("a rule's protocol must be tcp, udp or icmp, not %q", r["protocol"])
	case r.direction() != "ingress" && r.direction() != "egress":
		return lifecycle.Invalid("a rule's trafficType must be ingress or egress, not %q", r.direction())
	case len(r.peers()) == 0:
		return lifecycle.Invalid("a rule needs cidrList or userSecurityGroupList")
	case len(r.ports()) == 0:
		return lifecycle.Invalid("a %s rule needs ports", r["protocol"])
	}
	for _, ports := range r.list("ports") {
		if _, _, valid := portRange(ports); !valid {
			return lifecycle.Invalid("ports must be like 80 or 8000-8080, not %q", ports)
		}
	}
	return nil
}

// find returns the IDs of the rule's parts in a group, keyed as Terraform's delete expects.
func (r groupRule) find(group *sdk.SecurityGroup) map[string]any {
	live := group.Ingressrule
	if r.direction() == "egress" {
		live = group.Egressrule
	}
	ids := map[string]any{}
	for _, part := range live {
		peer := cmp.Or(part.Cidr, part.Securitygroupname)
		if part.Protocol != r["protocol"] || !slices.Contains(r.peers(), peer) {
			continue
		}
		for _, ports := range r.ports() {
			first, last, valid := portRange(ports)
			if valid && first == part.Startport && last == part.Endport ||
				part.Protocol == "icmp" && r["icmp_type"] == part.Icmptype && r["icmp_code"] == part.Icmpcode {
				ids[peer+ports] = part.Ruleid
			}
		}
	}
	return ids
}

// groupByID returns a group without rules if there is none.
func groupByID(s *Session, id string) (*sdk.SecurityGroup, error) {
	group, count, err := s.sdk().SecurityGroup.GetSecurityGroupByID(id)
	if count == 0 {
		return &sdk.SecurityGroup{}, nil
	}
	return group, err
}

func ruleIDs(present []any) []string {
	var ids []string
	for _, rule := range present {
		for _, id := range rule.(map[string]any)["uuids"].(map[string]any) {
			ids = append(ids, id.(string))
		}
	}
	return slices.Sorted(slices.Values(ids))
}

// presentRules returns those of the rules that a group has, each with its IDs.
func presentRules(group *sdk.SecurityGroup, rules []groupRule) []any {
	var present []any
	for _, rule := range rules {
		ids := rule.find(group)
		if len(ids) == 0 {
			continue
		}
		state := maps.Clone(rule)
		state["uuids"], state["traffic_type"] = ids, rule.direction()
		ports := schema.CopySet(rule["ports"].(*schema.Set))
		ports.Remove(incomplete)
		state["ports"] = ports
		if len(ids) < len(state.peers())*len(state.ports()) {
			ports.Add(incomplete)
		}
		present = append(present, map[string]any(state))
	}
	return present
}

func findRules(s *Session, want *schema.ResourceData) ([]string, error) {
	groupID := text(want, "security_group_id")
	if groupID == "" {
		return nil, lifecycle.Invalid("set securityGroupId, securityGroupIdRef or securityGroupIdSelector")
	}
	if group, err := groupByID(s, groupID); err != nil || len(presentRules(group, rulesOf(want))) == 0 {
		return nil, err
	}
	return []string{groupID}, nil
}

// readRules replaces a read that keeps nothing of what it finds, and knows rules only by remembered IDs.
func readRules(s *Session, d *schema.ResourceData, _ func() error) error {
	group, err := groupByID(s, d.Id())
	if err != nil {
		return err
	}
	present, wanted := presentRules(group, rulesOf(d)), presentRules(group, rulesOf(s.Want))
	if s.TakesParts {
		present = append(present, wanted...)
	}
	own := ruleIDs(present)
	foreign := slices.DeleteFunc(ruleIDs(wanted), func(id string) bool { return slices.Contains(own, id) })
	if len(foreign) > 0 && !s.Deleting {
		return lifecycle.Blocked(cloudv1.ReasonConflict,
			"the group already has some of these rules, which this object did not make: %s", lifecycle.Listed(foreign))
	}
	if len(present) == 0 {
		d.SetId("")
		return nil
	}
	set(d, "security_group_id", d.Id())
	set(d, "rule", present)
	return nil
}

func changeRules(s *Session, d *schema.ResourceData, upstream func() error) error {
	for _, rule := range rulesOf(s.Want) {
		if err := rule.check(); err != nil {
			return err
		}
	}
	set(d, "parallelism", 1)
	return upstream()
}
