package e2e

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestExtrasDeleteTheirOwnAndNothingElse(t *testing.T) {
	e := newExtrasEnv(t)
	const taken = "name: foreign"
	e.change("createSecurityGroup", "name", "foreign")
	foreign := e.idOf("listSecurityGroups", "foreign")
	named := func(name, policies string) string {
		return fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}},"spec":{"managementPolicies":%s}}`,
			meta.AnnotationKeyExternalName, name, policies)
	}

	// Having observed a resource gives no right to it.
	watcher := e.applyExtra("SecurityGroup", "watcher", taken)
	e.awaitBlockedExtra(watcher, cloudv1.ReasonConflict)
	e.patchExtra(watcher, named(`"`+foreign+`"`, `["Observe"]`))
	e.awaitExtras(watcher)
	e.patchExtra(watcher, named("null", `["*"]`))
	e.awaitBlockedExtra(watcher, cloudv1.ReasonConflict)

	// The ID is saved without LateInitialize too, and outweighs an external name that was never granted.
	own := e.applyExtra("SecurityGroup", "own", taken)
	e.patchExtra(own, `{"spec":{"managementPolicies":["Observe","Create","Update","Delete"],"forProvider":{"name":"own"}}}`)
	e.eventually("the ID to be saved", func() error {
		return equal("whether it is", e.extra(own).GetAnnotations()[lifecycle.AnnotationFoundID] != "", true)
	})
	e.patchExtra(own, named(`"`+foreign+`"`, `["*"]`))
	e.awaitBlockedExtra(own, cloudv1.ReasonNotGranted)

	// An edit does not take over a rule that is there already.
	ports := func(list string) string {
		return `{"protocol": "tcp", "cidrList": ["127.0.0.0/8"], "ports": [` + list + `]}`
	}
	others := e.applyExtra("SecurityGroupRule", "others", fmt.Sprintf("securityGroupId: %s, rule: [%s]", foreign, ports(`"443"`)))
	rules := e.applyExtra("SecurityGroupRule", "rules", fmt.Sprintf("securityGroupId: %s, rule: [%s]", foreign, ports(`"80"`)))
	e.awaitExtras(others, rules)
	e.patchExtra(rules, `{"spec":{"forProvider":{"rule":[`+ports(`"80", "443"`)+`]}}}`)
	e.awaitBlockedExtra(rules, cloudv1.ReasonConflict, "did not make")
	e.deleteExtras(watcher, own, rules)
	e.must(equal("the number of rules revoked", e.calls()["revokeSecurityGroupIngress"], 1))
	groups := e.made(simulator.KindSecurityGroup)
	e.must(equal("the groups that are left", fmt.Sprint(len(groups), groups[0].ID), fmt.Sprint(1, foreign)))

	e.deleteExtras(others)
	e.change("deleteSecurityGroup", "id", foreign)
	e.expectBaseline()
}
