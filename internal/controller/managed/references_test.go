package managed_test

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func newEgress(link v1alpha1.NetworkLink, protocol string) *v1alpha1.EgressRule {
	mg := &v1alpha1.EgressRule{}
	mg.Spec.ForProvider.NetworkLink, mg.Spec.ForProvider.Protocol = link, protocol
	// With no poll to come, only a change of the target can wake it.
	mg.Annotations = map[string]string{meta.AnnotationKeyPollInterval: "8760h"}
	return mg
}

func (w *world) awaiting(mg v1alpha1.Managed, what string) {
	w.Helper()
	w.await(mg, "waiting for "+what, func() bool {
		return isSettled(mg) && strings.Contains(mg.GetCondition(xpv2.TypeReady).Message, what)
	})
}

func TestReferences(t *testing.T) {
	w := newWorld(t)
	always := &xpv2.Policy{Resolve: new(xpv2.ResolvePolicyAlways)}
	follower := newEgress(v1alpha1.NetworkLink{NetworkRef: &xpv2.Reference{Name: "net", Policy: always}}, "tcp")
	settler := newEgress(v1alpha1.NetworkLink{NetworkRef: &xpv2.Reference{Name: "net"}}, "udp")
	w.neighbour(plain).owned("net", newNetwork())
	w.create("follower", follower)
	w.create("settler", settler)
	w.awaiting(follower, "Network net")

	network := newNetwork()
	first := w.owned("net", network)
	w.ready(follower, v1alpha1.Owned)
	w.ready(settler, v1alpha1.Owned)
	w.delete(network)
	w.blocked(follower, v1alpha1.ReasonNotFound, first)

	second := w.owned("net", newNetwork())
	w.await(follower, "on the new network", func() bool { return follower.Spec.ForProvider.NetworkID == second && isReady(follower) })
	w.blocked(settler, v1alpha1.ReasonNotFound, first)
	w.delete(follower, settler)
}

func TestSelectors(t *testing.T) {
	w := newWorld(t)
	labels := map[string]string{"tier": "web"}
	controlled := func(mg v1alpha1.Managed, by string) v1alpha1.Managed {
		mg.SetLabels(labels)
		mg.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: by, UID: types.UID(by), Controller: new(true)}})
		return mg
	}
	rule := newEgress(v1alpha1.NetworkLink{NetworkSelector: &xpv2.Selector{MatchLabels: labels, MatchControllerRef: new(true)}}, "tcp")
	w.owned("a-theirs", controlled(newNetwork(), "them"))
	w.create("rule", controlled(rule, "us"))
	w.awaiting(rule, "selector")
	id := w.owned("b-ours", controlled(newNetwork(), "us"))
	w.ready(rule, v1alpha1.Owned)
	w.equal("link", []string{"b-ours", id}, []string{rule.Spec.ForProvider.NetworkRef.Name, rule.Spec.ForProvider.NetworkID})

	group, selecting, optional := &v1alpha1.AffinityGroup{}, newVM(), newVM()
	group.Spec.ForProvider.Type = v1alpha1.HostAffinity
	selecting.Spec.ForProvider.AffinityGroupSelector = &xpv2.Selector{MatchLabels: labels}
	optional.Spec.ForProvider.AffinityGroupRefs = []xpv2.Reference{
		{Name: "none", Policy: &xpv2.Policy{Resolution: new(xpv2.ResolutionPolicyOptional)}},
	}
	w.create("selecting", selecting)
	w.owned("optional", optional)
	groupID := w.owned("group", controlled(group, "us"))
	w.equal("group", groupID, current(w, w.outside.VMs, w.ready(selecting, v1alpha1.Owned)).AffinityGroups[0].ID)
}
