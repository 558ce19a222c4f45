package managed_test

import (
	"testing"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// These tests are about networks, lists and rules that are other people's.

func newNamedNetwork(name string) *v1alpha1.Network {
	mg := newNetwork()
	mg.Spec.ForProvider.Name, mg.Spec.ForProvider.UseExisting = name, true
	return mg
}

func TestAnAdministratorDoesNotBorrowAStrangersNetwork(t *testing.T) {
	w := newWorld(t)
	theirs := w.foreignIsolated("prod")
	w.useKeys(w.server.Admin())
	w.equal("has the stranger's network", false, w.owned(subject, newNamedNetwork("prod")) == theirs)
}

func TestNothingIsAddedToANetworkThatIsOnlyLent(t *testing.T) {
	w := newWorld(t)
	theirs, networks := w.foreignIsolated("prod"), w.sdk(w.server.User()).Network
	permission := networks.NewCreateNetworkPermissionsParams(theirs)
	permission.SetAccounts([]string{simulator.AdminAccount})
	_, err := networks.CreateNetworkPermissions(permission)
	w.must(err)
	w.useKeys(w.server.Admin())

	network, egress, changes := newNamedNetwork("prod"), &v1alpha1.EgressRule{}, w.changes()
	egress.Spec.ForProvider.NetworkID, egress.Spec.ForProvider.Traffic = theirs, https
	w.create("net", network)
	w.equal("ID", theirs, w.ready(network, v1alpha1.Borrowed))
	for _, mg := range []v1alpha1.Managed{egress, newIP(theirs, "")} {
		w.create(subject, mg)
		w.blocked(mg, v1alpha1.ReasonPermissionDenied, "another account")
	}
	w.equal("mutating calls", changes, w.changes())
}

func TestAGlobalACLListIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	lists := w.sdk(w.server.Admin()).NetworkACL
	global := &sdk.CreateNetworkACLListParams{}
	global.SetName("global")
	list, err := lists.CreateNetworkACLList(global)
	w.must(err)
	w.useKeys(w.server.Admin())

	mg, changes := &v1alpha1.NetworkACLRule{}, w.changes()
	p := &mg.Spec.ForProvider
	p.ACLID, p.Traffic, p.Direction = list.Id, https, v1alpha1.Ingress
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonInvalidParameter, `"global" is global`)
	w.equal("mutating calls", changes, w.changes())
}

func TestAWiderRuleServesUntilItIsRemoved(t *testing.T) {
	w := newWorld(t)
	ipID := w.foreignIP(w.foreignIsolated("net"), "")
	wide := w.done(w.outside.CreateFirewallRule(w.ctx, cloudstack.FirewallRule{
		PublicIPID: ipID, Traffic: cloudstack.Traffic{Protocol: "tcp", StartPort: 1, EndPort: 65535}, CIDRs: []string{"0.0.0.0/0"},
	}))
	mg := &v1alpha1.FirewallRule{}
	mg.Spec.ForProvider.PublicIPID, mg.Spec.ForProvider.Traffic = ipID, https
	w.create(subject, mg)
	w.equal("ID", wide, w.ready(mg, v1alpha1.Borrowed))

	w.done(w.outside.DeleteFirewallRule(w.ctx, wide))
	w.equal("its own rule's port", cloudstack.Port(443), current(w, w.outside.FirewallRules, w.ready(mg, v1alpha1.Owned)).StartPort)
}
