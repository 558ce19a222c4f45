package adopt

import (
	"slices"
	"strings"
	"testing"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// forbidChanges fails the test if anything is written from now on.
func (f *fixture) forbidChanges() {
	f.source.beforeWrite = func(write string) error { f.t.Errorf("unwanted write: %s", write); return nil }
	f.target.beforeWrite = f.source.beforeWrite
	before := must(f.control.MutatingCalls(f.ctx))
	f.t.Cleanup(func() { expect(f.t, "the changes in CloudStack", before, must(f.control.MutatingCalls(f.ctx))) })
}

func TestPlanSaysWhatIsTakenOver(t *testing.T) {
	always := []string{
		"create EgressRule", "create FirewallRule", "take over LoadBalancerMember", "take over LoadBalancerRule", "take over PublicIP",
		"take over VirtualMachine",
	}
	for name, tc := range map[string]struct {
		stage func(*fixture)
		want  string
	}{
		"a network that CAPC made for the cluster": {func(*fixture) {}, "take over Network"},
		"even with the tag of a cluster that is gone": {func(f *fixture) {
			f.tag(cloudstack.ResourceNetwork, f.network, "CAPC_cluster_source-CloudStackCluster-test")
		}, "take over Network"},
		"but not while another cluster in the source uses it": {func(f *fixture) {
			f.tag(cloudstack.ResourceNetwork, f.network, "CAPC_cluster_source-CloudStackCluster-test")
			f.source.store("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta3, kind: CloudStackCluster, metadata: {name: test}}")
		}, "borrow Network"},
		"nor one that CAPC did not make": {func(f *fixture) {
			f.done(f.cloud.DeleteTags(f.ctx, cloudstack.ResourceNetwork, f.network, map[string]string{"created_by_CAPC": "1"}))
		}, "borrow Network"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			tc.stage(f)
			f.forbidChanges()
			plan := f.plan(Adopt)
			var actions []string
			for _, r := range plan.Resources {
				actions = append(actions, r.Action+" "+r.Kind)
			}
			expect(t, "the problems", nil, plan.Problems)
			expect(t, "the actions", slices.Sorted(slices.Values(append(always, tc.want))), slices.Compact(slices.Sorted(slices.Values(actions))))
			expect(t, "the objects", []string{
				"Cluster prod", "CloudStackCluster prod", "Machine cp", "CloudStackMachine cp", "Secret team/keys",
			}, plan.Objects)
			expect(t, "the installations", []string{"default"}, plan.Installations)
		})
	}
}

func TestRightsToOtherResources(t *testing.T) {
	made := cloudstack.Tags{"created_by_CAPC": "1"}
	egress := preview.Finding{Object: &cloudv1.EgressRule{}}
	r := &importRules{hosts: []string{"192.0.2.1"}, networks: func(preview.Finding) []cloudstack.Network {
		return []cloudstack.Network{
			{ID: "made", VPCID: "plain", Tags: made}, {ID: "given", VPCID: "mixed"}, {VPCID: "guarded", ACLID: "list", Tags: made},
		}
	}}
	for name, tc := range map[string]struct {
		resource any
		want     bool
	}{
		"a VPC is taken over with its tiers":         {cloudstack.VPC{ID: "plain", Tags: made}, true},
		"but not with a tier that CAPC did not make": {cloudstack.VPC{ID: "mixed", Tags: made}, false},
		"nor with a tier that has an ACL list":       {cloudstack.VPC{ID: "guarded", Tags: made}, false},
		"and such a tier is borrowed itself":         {cloudstack.Network{ACLID: "list", Tags: made}, false},
		"so is another cluster's endpoint":           {cloudstack.PublicIP{Address: "192.0.2.1", Tags: made}, false},
		"and a VM that no machine has":               {cloudstack.VM{ID: "other"}, false},
		"an egress rule goes with its network":       {cloudstack.FirewallRule{NetworkID: "made"}, true},
		"and stays with one that is borrowed":        {cloudstack.FirewallRule{NetworkID: "given"}, false},
	} {
		t.Run(name, func(t *testing.T) { expect(t, "taken over", tc.want, r.imports(egress, tc.resource)) })
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	patch := func(description, patch string) func(*fixture) {
		return func(f *fixture) { f.source.patch(description, patch) }
	}
	// adopted leaves the two Clusters as a migration does. Without a stage the target has none.
	adopted := func(source, target stage) func(*fixture) {
		return func(f *fixture) {
			f.source.patch("Cluster prod", "{spec: {paused: true}, metadata: {annotations: {"+annotationTarget+": target-Namespace-kube-system, "+
				annotationStage+": "+string(source)+"}}}")
			if target != "" {
				f.target.store("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: prod, annotations: {" +
					annotationSource + ": source-Cluster-prod, " + annotationStage + ": " + string(target) + "}}}")
			}
		}
	}
	for name, tc := range map[string]struct {
		run   command
		stage func(*fixture)
		want  string
	}{
		"the import must be granted":   {Adopt, patch("Secret keys", "metadata: {annotations: null}"), "has not let namespace team import"},
		"syncWithACS must be off":      {Adopt, patch("CloudStackCluster prod", "spec: {syncWithACS: true}"), "syncWithACS is on"},
		"a topology is not adopted":    {Adopt, patch("Cluster prod", "spec: {topology: {version: v1.33.5}}"), "no topology"},
		"the cluster must be ready":    {Adopt, patch("CloudStackCluster prod", "status: {ready: false}"), "not ready in the source"},
		"every machine must have a VM": {Adopt, patch("CloudStackMachine cp", "spec: {providerID: null}"), "has no VM yet"},
		"which must run":               {Adopt, func(f *fixture) { must(0, f.control.SetVMState(f.ctx, f.vm, "Stopped")) }, "is Stopped"},
		"nothing may be being deleted": {
			Adopt, func(f *fixture) { must(0, f.source.Delete(f.ctx, f.source.objects()["CloudStackMachine cp"])) }, "is being deleted",
		},
		"the network must be there": {
			Adopt,
			patch("CloudStackCluster prod",
				"spec: {failureDomains: [{name: a, acsEndpoint: {name: keys}, zone: {name: zone1, network: {name: typo}}}]}"),
			"typo",
		},
		"another target must undo first": {
			Adopt, patch("Cluster prod", "metadata: {annotations: {"+annotationTarget+": elsewhere}}"), "another management cluster",
		},
		"the load balancer rule must have CAPC's name": {Adopt, func(f *fixture) {
			f.done(f.cloud.UpdateLoadBalancerRule(f.ctx, f.rule, cloudstack.LoadBalancerRuleUpdate{Name: "renamed"}))
		}, "renamed"},
		"the target's own Secret decides on the grant": {Adopt, func(f *fixture) {
			keys := graph.Portable(f.source.objects()["Secret keys"])
			keys.SetAnnotations(nil)
			must(0, f.target.Create(f.ctx, keys))
		}, "has not let namespace team import"},
		"a namesake of the Cluster is not overwritten": {Adopt, func(f *fixture) {
			f.target.store("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: prod}}")
		}, "another Cluster of that name"},
		"nor one of another object": {Adopt, func(f *fixture) {
			f.target.store("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: cp}}")
		}, "already has a Machine cp"},
		"an undo must be finished before adopting again":  {Adopt, adopted(leaving, leaving), "an undo was interrupted"},
		"what the target has deleted is not adopted anew": {Adopt, adopted(running, ""), "has left the target"},

		"nor is it handed back":                     {Undo, adopted(running, ""), "CAPC would deploy its VMs anew"},
		"there is no undo once a release has begun": {Undo, adopted(forgetting, running), "has been released"},
		"nor once a machine has come or gone":       {Undo, adopted(running, running), "lose the new ones"},
		"nor once a VM has gone": {Undo, func(f *fixture) {
			f.execute(Adopt)
			f.done(f.cloud.DestroyVM(f.ctx, f.vm, cloudstack.DestroyOptions{Expunge: true}))
		}, "CAPC would deploy it anew"},

		"there is no release before the target runs the cluster": {Release, adopted("", arriving), "adopt it first"},
		"nor of a source that was unpaused": {Release, func(f *fixture) {
			adopted(running, running)(f)
			f.source.patch("Cluster prod", "spec: {paused: null}")
		}, "is not paused"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			tc.stage(f)
			f.forbidChanges()
			if plan := must(tc.run(f.ctx, f.options(true))); plan.Done || !strings.Contains(strings.Join(plan.Problems, "\n"), tc.want) {
				t.Errorf("done is %t, and the problems are %q; want one with %q", plan.Done, plan.Problems, tc.want)
			}
		})
	}
}

func TestSourceAndTargetMustDiffer(t *testing.T) {
	kube := newFakeKube("only")
	if _, err := Adopt(t.Context(), Options{
		Source: kube.open("source"), Target: kube.open("target"),
	}); err == nil || !strings.Contains(err.Error(), "the same management cluster") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestPrintSaysWhetherAnythingChanged(t *testing.T) {
	steps := []string{"pause"}
	for name, tc := range map[string]struct {
		plan Plan
		want string
	}{
		"a plan asks for --execute": {
			Plan{Steps: steps, Resources: []preview.Resource{{Action: "take over", Kind: "Network", Summary: "net", ID: "1"}}},
			"In CloudStack\n  take over  Network  net  1\nSteps\n  pause\nNothing was changed. To take these steps, add --execute.\n",
		},
		"a refusal does not":      {Plan{Problems: []string{"no grant"}}, "Problems\n  no grant\nNothing was changed.\n"},
		"steps taken are done":    {Plan{Steps: steps, Done: true}, "Steps\n  pause\nDone.\n"},
		"a second run takes none": {Plan{Done: true}, "There is nothing to do.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			out := &strings.Builder{}
			tc.plan.Cluster = "team/prod"
			must(0, output.Write(out, "", tc.plan))
			expect(t, "the text", "Cluster team/prod\n"+tc.want, out.String())
		})
	}
}
