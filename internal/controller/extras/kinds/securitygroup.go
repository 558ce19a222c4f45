package kinds

import (
	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

var securityGroup = Kind{
	Name: "SecurityGroup", Terraform: "cloudstack_security_group",
	Description: "It is a set of rules for VMs in zones that use security groups.",
	Fields: map[string]string{
		"name":        "Its name.",
		"description": "A description. It defaults to the name.",
	},
	Lengths: map[string]int{"name": maxText, "description": maxText},
	Key:     []string{"name"}, Find: findSecurityGroup,
}

func findSecurityGroup(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().SecurityGroup.NewListSecurityGroupsParams()
	p.SetSecuritygroupname(text(want, "name"))
	list, err := s.sdk().SecurityGroup.ListSecurityGroups(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.SecurityGroups, func(g *sdk.SecurityGroup) (string, bool) { return g.Id, named(want, g.Name) }), nil
}
