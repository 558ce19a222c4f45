package testcloud

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestOnlyTheUserIsHeldToItsRole(t *testing.T) {
	ctx := t.Context()
	cloud, err := Start(ctx, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer cloud.Close()
	if err := cloud.SetRole(ctx, simulator.Owner{Account: simulator.UserAccount}, []string{"listZones"}); err != nil {
		t.Fatal(err)
	}
	operator, err := cloud.Operator(ctx)
	if err != nil {
		t.Fatal(err)
	}
	apis := map[string]cloudserver.API{
		"user":          {URL: cloud.URL(), Keys: cloud.User()},
		"operator":      operator,
		"administrator": cloud.Administrator(),
	}
	for name, api := range apis {
		if _, err := api.Call(ctx, "listZones"); err != nil {
			t.Errorf("the %s's call within the role gave %v", name, err)
		}
		if _, err := api.Call(ctx, "listNetworks"); (err != nil) != (name == "user") {
			t.Errorf("the %s's call beyond the role gave %v", name, err)
		}
	}
}
