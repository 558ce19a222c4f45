package extras

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	extrasv1 "github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// refusal has CloudStack turn down the next call of a command.
func refusal(command string) simulator.Fault {
	return simulator.Fault{Command: command, Effect: simulator.EffectError, Code: 431, Text: "not today", Times: 1}
}

func TestChanges(t *testing.T) {
	describe := func(w *world) {
		w.edit(func() { w.mg.(*extrasv1.Project).Spec.ForProvider.Displaytext = new("edited") })
	}
	drift := func(w *world) {
		p := w.somebody.SDK.Project.NewUpdateProjectParams(w.foundID())
		p.SetDisplaytext("drifted")
		_, err := w.somebody.SDK.Project.UpdateProject(p)
		w.must(err)
	}
	quiet, updated := state{Ready: true, Owns: "THEIRS"}, state{Ready: true, Owns: "THEIRS", Changes: "updateProject"}

	for name, tc := range map[string]struct {
		event func(*world)
		want  state
	}{
		"a settled object only reads, also after a restart": {func(w *world) { w.restart(time.Hour) }, quiet},
		"an edit is applied once":                           {describe, updated},
		"drift is repaired":                                 {drift, updated},
		"but not without the policy": {
			func(w *world) {
				w.edit(func() { w.mg.SetManagementPolicies(xpv2.ManagementPolicies{mayObserve, mayCreate, mayDelete}) })
				drift(w)
			},
			quiet,
		},
		"a refused update shows its cause until one succeeds": {
			func(w *world) {
				w.fault(refusal("updateProject"))
				describe(w)
				w.reconcile(2)
				w.expect(state{
					Ready: true, Owns: "THEIRS", Blocked: "InvalidParameter: updateProject: not today (error 431)", Changes: "updateProject",
				})
			},
			updated,
		},
		"a refused delete keeps the object, and is tried again": {
			func(w *world) {
				w.fault(refusal("deleteProject"))
				w.delete()
				w.reconcile(2)
				w.expect(state{Owns: "THEIRS", Blocked: "InvalidParameter: deleteProject: not today (error 431)", Changes: "deleteProject"})
			},
			state{Gone: true, Changes: "deleteProject"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			project := &extrasv1.Project{}
			project.Spec.ForProvider = extrasv1.ProjectParameters{Name: new("web"), Displaytext: new("web")}
			w := newWorld(t, project, allowImport)
			// Imported, since the SDK would wait a second for a create's job.
			var err error
			w.theirs, err = w.control.AddProject(t.Context(), simulator.Project{
				Name: "web", Members: []simulator.Owner{{Account: simulator.UserAccount}},
			})
			w.must(err)
			w.edit(func() { meta.SetExternalName(project, w.theirs) })
			w.settle()
			w.expect(quiet)
			tc.event(w)
			w.settle()
			w.expect(tc.want)
		})
	}
}

func TestWhatCannotBeChangedIsNotReplaced(t *testing.T) {
	for name, tc := range map[string]struct {
		then func(*world, *extrasv1.SecurityGroup)
		want state
	}{
		"undoing the edit ends the block": {
			func(w *world, group *extrasv1.SecurityGroup) {
				w.edit(func() { group.Spec.ForProvider.Name = new("nodes") })
			},
			state{Ready: true, Owns: "nodes"},
		},
		"a deletion makes no replacement either": {func(w *world, _ *extrasv1.SecurityGroup) { w.delete() }, groupDeleted},
	} {
		t.Run(name, func(t *testing.T) {
			group := newGroup("nodes")
			w := newWorld(t, group, nil)
			w.settle()
			w.expect(groupMade)
			w.edit(func() { group.Spec.ForProvider.Name = new("renamed") })
			w.settle()
			w.expect(state{Ready: true, Owns: "nodes",
				Blocked: "InvalidParameter: async update failed: refuse to update the external resource because " +
					`the following update requires replacing it: cannot change the value of the argument "name" from "nodes" to "renamed"`})
			tc.then(w, group)
			w.settle()
			w.expect(tc.want)
		})
	}
}

func TestAnErrorIsNeverReadAsGone(t *testing.T) {
	w := newWorld(t, newGroup("nodes"), nil)
	w.settle()
	w.expect(groupMade)
	w.fault(simulator.Fault{Command: "listSecurityGroups", Effect: simulator.EffectError, Text: "database is down"})
	blocked := state{Ready: true, Owns: "nodes", Blocked: "CloudStackError: listSecurityGroups: database is down (error 530)"}
	w.settle()
	w.expect(blocked)
	w.delete()
	w.settle()
	w.expect(blocked)
	w.must(w.control.ClearFaults(t.Context()))
	w.settle()
	w.expect(groupDeleted)
}

func TestNothingStartsBesideARunningChange(t *testing.T) {
	w := newWorld(t, newGroup("nodes"), nil)
	w.record(func() {
		w.fault(simulator.Fault{Command: "createSecurityGroup", Effect: simulator.EffectHang})
		w.pass()
		w.pass()
		w.delete()
		w.pass()
		w.must(w.control.ClearFaults(t.Context()))
		w.awaitEnd()
	})
	w.expect(state{Changes: "createSecurityGroup"})
	w.settle()
	w.expect(groupDeleted)
}

func TestAnExpressionIsRefused(t *testing.T) {
	w := newWorld(t, newGroup(`${upper("a")}`), nil)
	w.settle()
	w.expect(state{Blocked: `InvalidParameter: name must not contain "${upper(", which would be run as a function`})
}

func TestAnAddedRule(t *testing.T) {
	const authorize, anywhere = "authorizeSecurityGroupIngress", "0.0.0.0/0"
	rule := func(port string) extrasv1.RuleParameters {
		return extrasv1.RuleParameters{Protocol: new("tcp"), Ports: []*string{&port}, CidrList: []*string{new(anywhere)}}
	}
	for name, tc := range map[string]struct {
		interfere func(*world)
		want      state
	}{
		"is a conflict if it exists already": {
			func(w *world) {
				p := w.somebody.SDK.SecurityGroup.NewAuthorizeSecurityGroupIngressParams()
				p.SetSecuritygroupid(w.theirs)
				p.SetProtocol("tcp")
				p.SetStartport(443)
				p.SetEndport(443)
				p.SetCidrlist([]string{anywhere})
				_, err := w.somebody.SDK.SecurityGroup.AuthorizeSecurityGroupIngress(p)
				w.must(err)
			},
			state{Ready: true, Owns: "THEIRS", Blocked: "Conflict: the group already has some of these rules, which this object did not make: ID"},
		},
		"is the object's after a restart in the middle of the update": {
			func(w *world) { w.reconcile(1); w.restart(time.Hour) },
			state{Ready: true, Owns: "THEIRS", Changes: authorize},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rules := &extrasv1.SecurityGroupRule{}
			w, spec := newWorld(t, rules, nil), &rules.Spec.ForProvider
			w.makeTheirGroup("nodes")
			w.edit(func() { spec.SecurityGroupID, spec.Rule = new(w.theirs), []extrasv1.RuleParameters{rule("80")} })
			w.settle()
			w.expect(state{Ready: true, Owns: "THEIRS", Changes: authorize})
			w.edit(func() { spec.Rule = append(spec.Rule, rule("443")) })
			tc.interfere(w)
			w.settle()
			w.expect(tc.want)
			if _, stays := rules.Annotations[annotationUpdating]; stays {
				t.Error("the object would go on taking any rule that its spec lists")
			}
		})
	}
}
