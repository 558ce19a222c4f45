package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// The function only names the add-ons, and the provider reads and applies them. Crossplane
// takes no answer above 4 MB, and the function must see no Secret.

// addOn is a reference to an add-on's source, or a manifest that is known by its digest.
type addOn struct {
	Name         platformv1.Name         `json:"name"`
	Digest       string                  `json:"digest,omitempty"`
	SecretName   string                  `json:"secretName,omitempty"`
	ConfigMapRef *platformv1.AddOnSource `json:"configMapRef,omitempty"`
	SecretRef    *platformv1.AddOnSource `json:"secretRef,omitempty"`
	// Edits counts the edits to the source that the cluster has taken.
	Edits int `json:"edits,omitempty"`
}

func pin(offered platformv1.AddOn) addOn {
	pinned := addOn{Name: offered.Name, SecretName: offered.SecretName, ConfigMapRef: offered.ConfigMapRef, SecretRef: offered.SecretRef}
	if offered.Manifest != "" {
		pinned.Digest = digest(offered)
	}
	return pinned
}

func addOns(offered []platformv1.AddOn) []addOn {
	var all []addOn
	for _, a := range offered {
		all = append(all, pin(a))
	}
	return all
}

// countEdits has an add-on that was just taken from the profile take its source's edit too, if the provider has seen one.
func (b *blueprint) countEdits(taken addOn, states []platformv1.AddOnStatus) addOn {
	last := b.addOn(taken.Name)
	if last == nil {
		return taken
	}
	taken.Edits = last.Edits
	if b.stateOf(*last, states).Edited {
		taken.Edits++
	}
	return taken
}

// allAddOns has the cluster's own after the profile's.
func (b *blueprint) allAddOns() []addOn {
	if b.Bindings == nil {
		return b.AddOns
	}
	return append(slices.Clone(b.AddOns), addOn{Name: bindingsAddOn, Digest: digest(b.Bindings)})
}

// requestFor changes whenever the provider is to read an add-on's source anew. A revision or an upgrade thus brings an
// edit that the provider has not told of yet.
func (b *blueprint) requestFor(a addOn) string {
	return digest([]any{a, b.Revision, b.ControlPlane.Image.Version})
}

// stateOf returns what the provider says of this very add-on. It is empty until that has been said.
func (b *blueprint) stateOf(a addOn, states []platformv1.AddOnStatus) platformv1.AddOnStatus {
	request := b.requestFor(a)
	for _, state := range states {
		if state.Request == request {
			return state
		}
	}
	return platformv1.AddOnStatus{Name: a.Name}
}

// A Delivery asks the provider to put one add-on into one cluster.
type Delivery struct {
	Name platformv1.Name
	// Request changes whenever the source is to be read anew.
	Request string
	// Manifest is the content of an add-on that has no Source.
	Manifest string
	Source   addon.Source
	// Inline sources are composed from the profile, and may come a moment after the blueprint.
	Inline bool
	// FormerCopy is where an earlier release kept what the cluster's ClusterResourceSet has applied.
	FormerCopy addon.Source
}

// Deliveries returns the add-ons of a Cluster that was rendered here.
func Deliveries(cluster *clusterv1.Cluster) ([]Delivery, error) {
	b, err := storedBlueprint(cluster)
	if b == nil {
		return nil, err
	}
	var deliveries []Delivery
	for _, a := range b.allAddOns() {
		deliveries = append(deliveries, b.delivery(a, cluster))
	}
	return deliveries, nil
}

// source returns what the add-on names for a cluster in a namespace. An inline one names nothing.
func (a addOn) source(namespace string) (source addon.Source, ok bool) {
	return addon.SourceOf(platformv1.AddOn{SecretName: a.SecretName, ConfigMapRef: a.ConfigMapRef, SecretRef: a.SecretRef}, namespace)
}

func (b *blueprint) delivery(a addOn, cluster metav1.Object) Delivery {
	d := Delivery{Name: a.Name, Request: b.requestFor(a)}
	if a.Name == bindingsAddOn {
		d.Manifest = b.bindingsManifest()
		return d
	}
	local := func(kind string, content any) addon.Source {
		name := childName(cluster.GetName(), string(a.Name), content)
		return addon.Source{Kind: kind, ObjectKey: types.NamespacedName{Namespace: cluster.GetNamespace(), Name: name}}
	}
	source, named := a.source(cluster.GetNamespace())
	if !named {
		source = local(addon.KindConfigMap, a.Digest)
	}
	d.Source = source
	d.Inline = !named
	d.FormerCopy = local(source.Kind, struct {
		addOn
		Copied bool `json:"copied"`
	}{a, true})
	return d
}

func (r *renderer) addAddOns() {
	for _, a := range r.AddOns {
		d := r.delivery(a, r.xr)
		key := "add-on." + d.Source.Name
		if manifest := r.manifest(a, key); d.Inline && manifest != "" {
			r.add(partAddOns, key, d.Source.Name, &corev1.ConfigMap{Data: map[string]string{addon.InlineKey: manifest}})
		}
	}
	if r.takingOverAddOns() {
		r.add(partAddOns, partAddOns, r.xr.Name, compose.Bare(r.observed[partAddOns]))
	}
}

// takingOverAddOns is true while an earlier release's ClusterResourceSet must stay, because it owns the only copies of
// what the cluster runs.
func (r *renderer) takingOverAddOns() bool {
	return r.observed[partAddOns] != nil && slices.ContainsFunc(r.allAddOns(), func(a addOn) bool {
		return r.stateOf(a, r.xr.Status.AddOns).Resource == ""
	})
}

func (r *renderer) offered(name platformv1.Name) (platformv1.AddOn, bool) {
	if r.profile != nil {
		if i := slices.IndexFunc(r.profile.Spec.AddOns, func(o platformv1.AddOn) bool { return o.Name == name }); i >= 0 {
			return r.profile.Spec.AddOns[i], true
		}
	}
	return platformv1.AddOn{}, false
}

// manifest takes an add-on from the profile while that has this very one, and else from its ConfigMap.
func (r *renderer) manifest(a addOn, key string) string {
	if offered, ok := r.offered(a.Name); ok && digest(offered) == a.Digest {
		return offered.Manifest
	}
	return observedAs[corev1.ConfigMap](r, key).Data[addon.InlineKey]
}

// mendAddOns lets an add-on that is at fault follow the profile at once, so that the platform team can correct it without
// an edit to every claim. One that merely does not run waits for its rollout, since a node that is down causes that too.
// One that has ever been applied is never dropped this way, since that would delete its objects.
func (r *renderer) mendAddOns() {
	if r.profile == nil || !r.profile.Admits(r.xr.Namespace) {
		return
	}
	var mended []addOn
	for _, a := range r.AddOns {
		state := r.stateOf(a, r.xr.Status.AddOns)
		offered, stillOffered := r.offered(a.Name)
		switch {
		case !state.AtFault(), state.Reason == platformv1.ReasonAddOnUnhealthy && r.xr.Status.Provisioned:
			mended = append(mended, a)
		case stillOffered:
			mended = append(mended, r.countEdits(pin(offered), r.xr.Status.AddOns))
		case state.Resource != "" && r.xr.Status.Provisioned, r.takingOverAddOns():
			mended = append(mended, a)
		}
	}
	r.AddOns = mended
}

// addOnStates has those of the blueprint's add-ons, and of the former ones whose objects are still there.
func (r *renderer) addOnStates() (states []platformv1.AddOnStatus) {
	for _, a := range r.allAddOns() {
		states = append(states, r.stateOf(a, r.xr.Status.AddOns))
	}
	for _, state := range r.xr.Status.AddOns {
		if slices.ContainsFunc(states, func(s platformv1.AddOnStatus) bool { return s.Name == state.Name }) {
			continue
		}
		if !state.Removed {
			// The provider has not seen the removal yet.
			state = platformv1.AddOnStatus{Name: state.Name, Message: "removing its objects"}
		}
		states = append(states, state)
	}
	return states
}

// awaitedAddOn names the first add-on that is still on its way, or returns "". Once a cluster has
// been ready, it is not kept waiting by one that is at fault.
func (r *renderer) awaitedAddOn() string {
	for _, state := range r.addOnStates() {
		switch {
		case state.Reason == platformv1.ReasonReady, state.AtFault() && r.xr.Status.Provisioned:
		case state.Message != "":
			return "waiting for add-on " + string(state.Name) + ": " + state.Message
		default:
			return "waiting for add-on " + string(state.Name)
		}
	}
	return ""
}

// addOnFault names every add-on that is at fault, under the reason of the first.
func (r *renderer) addOnFault() *refusal {
	var fault *refusal
	var messages []string
	for _, state := range r.addOnStates() {
		if state.AtFault() {
			if fault == nil {
				fault = &refusal{reason: state.Reason}
			}
			messages = append(messages, "add-on "+string(state.Name)+": "+state.Message)
		}
	}
	if fault != nil {
		fault.message = strings.Join(messages, "; ")
	}
	return fault
}
