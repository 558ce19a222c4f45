package kinds

import (
	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

var staticRoute = Kind{
	Name: "StaticRoute", Terraform: "cloudstack_static_route",
	Description: "It sends a VPC's traffic for an address range through one of its private gateways.",
	Fields: map[string]string{
		"cidr":       "The address range.",
		"gateway_id": "The ID of the private gateway.",
	},
	Key: []string{"gateway_id", "cidr"}, Find: findStaticRoute,
	Salvage: salvageStaticRoute, Read: readStaticRoute,
}

func findStaticRoute(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().VPC.NewListStaticRoutesParams()
	p.SetGatewayid(text(want, "gateway_id"))
	list, err := s.sdk().VPC.ListStaticRoutes(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.StaticRoutes, func(r *sdk.StaticRoute) (string, bool) { return r.Id, r.Cidr == text(want, "cidr") }), nil
}

// routeState returns the state of a route, or "" if it is gone. Its states are those of a rule.
func routeState(s *Session, id string) (string, error) {
	route, count, err := s.sdk().VPC.GetStaticRouteByID(id)
	if err != nil {
		if count == 0 {
			err = nil
		}
		return "", err
	}
	return route.State, nil
}

// salvageStaticRoute removes a route whose job was cancelled before it told the router.
func salvageStaticRoute(s *Session, id string) (kept bool, err error) {
	state, err := routeState(s, id)
	if err != nil || state == "" || state == cloudstack.RuleActive {
		return state == cloudstack.RuleActive, err
	}
	_, err = s.sdk().VPC.DeleteStaticRoute(s.sdk().VPC.NewDeleteStaticRouteParams(id))
	return false, err
}

func readStaticRoute(s *Session, d *schema.ResourceData, upstream func() error) error {
	if err := upstream(); err != nil || d.Id() == "" {
		return err
	}
	state, err := routeState(s, d.Id())
	if err == nil && state != cloudstack.RuleActive {
		s.Pending = "the route is in state " + state + ", and not in force"
	}
	return err
}
