package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// The function only names the add-ons, and the provider makes each cluster's copies. Crossplane
// takes no answer above 4 MB, and the function must see no Secret.

// addOn is a reference to an add-on's source, or a manifest that is known by its digest.
type addOn struct {
	Name         platformv1.Name         `json:"name"`
	Digest       string                  `json:"digest,omitempty"`
	SecretName   string                  `json:"secretName,omitempty"`
	ConfigMapRef *platformv1.AddOnSource `json:"configMapRef,omitempty"`
	SecretRef    *platformv1.AddOnSource `json:"secretRef,omitempty"`
	// Copied is false where the ClusterResourceSet names the source itself.
	Copied bool `json:"copied,omitempty"`
}

func pin(offered platformv1.AddOn) addOn {
	pinned := addOn{Name: offered.Name, SecretName: offered.SecretName, ConfigMapRef: offered.ConfigMapRef, SecretRef: offered.SecretRef, Copied: true}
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

// withCopiedAddOns returns the blueprint as any new revision would leave it, whether or not the profile has changed.
func (b *blueprint) withCopiedAddOns() *blueprint {
	next := *b
	next.AddOns = slices.Clone(b.AddOns)
	for i := range next.AddOns {
		next.AddOns[i].Copied = true
	}
	return &next
}

// allAddOns has the cluster's own after the profile's.
func (b *blueprint) allAddOns() []addOn {
	if b.Bindings == nil {
		return b.AddOns
	}
	return append(slices.Clone(b.AddOns), bindingsAddOn)
}

// A Delivery is the way of one add-on into one cluster.
type Delivery struct {
	Name   platformv1.Name
	Source addon.Source
	// Applied is what the ClusterResourceSet names: a copy for the provider to make, or the source.
	Applied addon.Source
	// Inline sources are composed from the profile, and may come a moment after the blueprint.
	Inline bool
}

// Copied reports whether the provider has to make a copy.
func (d Delivery) Copied() bool { return d.Applied != d.Source }

// Deliveries returns the add-ons of a Cluster that was rendered here.
func Deliveries(cluster *clusterv1.Cluster) ([]Delivery, error) {
	b, err := storedBlueprint(cluster)
	if b == nil {
		return nil, err
	}
	var deliveries []Delivery
	for _, a := range b.allAddOns() {
		deliveries = append(deliveries, a.delivery(cluster))
	}
	return deliveries, nil
}

// source returns what the add-on names for a cluster in a namespace. An inline one names nothing.
func (a addOn) source(namespace string) (source addon.Source, ok bool) {
	return addon.SourceOf(platformv1.AddOn{SecretName: a.SecretName, ConfigMapRef: a.ConfigMapRef, SecretRef: a.SecretRef}, namespace)
}

func (a addOn) delivery(cluster metav1.Object) Delivery {
	local := func(kind string, content any) addon.Source {
		source := addon.Source{Kind: kind}
		source.Namespace, source.Name = cluster.GetNamespace(), childName(cluster.GetName(), string(a.Name), content)
		return source
	}
	source, ok := a.source(cluster.GetNamespace())
	if !ok {
		source = local(addon.KindConfigMap, a.Digest)
	}
	d := Delivery{Name: a.Name, Source: source, Applied: source, Inline: !ok}
	if a.Copied {
		d.Applied = local(source.Kind, a)
	}
	return d
}

func (r *renderer) addAddOns() {
	var resources []addonsv1.ResourceRef
	for _, a := range r.allAddOns() {
		d := a.delivery(r.xr)
		resources = append(resources, addonsv1.ResourceRef{Kind: d.Applied.Kind, Name: d.Applied.Name})
		if !d.Inline {
			continue
		}
		key := "add-on." + d.Source.Name
		if manifest := r.manifest(a, key); manifest != "" {
			r.add(partAddOns, key, d.Source.Name, &corev1.ConfigMap{Data: map[string]string{addon.InlineKey: manifest}})
		}
	}
	if len(resources) > 0 {
		r.add(partAddOns, partAddOns, r.xr.Name, &addonsv1.ClusterResourceSet{Spec: addonsv1.ClusterResourceSetSpec{
			ClusterSelector: metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.ClusterNameLabel: r.xr.Name}},
			Strategy:        string(addonsv1.ClusterResourceSetStrategyReconcile),
			Resources:       resources,
		}})
	}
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
	if a == bindingsAddOn {
		return r.bindingsManifest()
	}
	if offered, ok := r.offered(a.Name); ok && digest(offered) == a.Digest {
		return offered.Manifest
	}
	return observedAs[corev1.ConfigMap](r, key).Data[addon.InlineKey]
}

// stateOf returns what the provider says of this very add-on. It is empty until that has been said.
func (r *renderer) stateOf(a addOn) platformv1.AddOnStatus {
	applied := a.delivery(r.xr).Applied.Name
	for _, state := range r.xr.Status.AddOns {
		if state.Name == a.Name && state.Resource == applied {
			return state
		}
	}
	return platformv1.AddOnStatus{}
}

// mendAddOns lets an add-on that is at fault follow the profile at once, so that the platform team
// can correct it without an edit to every claim.
func (r *renderer) mendAddOns() {
	open := r.profile != nil && r.profile.Admits(r.xr.Namespace)
	var mended []addOn
	for _, a := range r.AddOns {
		switch offered, ok := r.offered(a.Name); {
		case !r.stateOf(a).AtFault():
			mended = append(mended, a)
		case !open:
			// A source of the wrong type would stop the whole ClusterResourceSet.
			a.Copied = true
			mended = append(mended, a)
		case ok:
			mended = append(mended, pin(offered))
		}
	}
	r.AddOns = mended
}

// awaitedAddOn names the first add-on that is still on its way, or returns "". Once a cluster has
// been ready, it is not kept waiting by one that is at fault.
func (r *renderer) awaitedAddOn() string {
	for _, a := range r.allAddOns() {
		switch state := r.stateOf(a); {
		case state.Reason == platformv1.ReasonReady, state.AtFault() && r.xr.Status.Provisioned, state.Reason == "" && !a.Copied:
		case state.Message != "":
			return "waiting for add-on " + string(a.Name) + ": " + state.Message
		default:
			return "waiting for add-on " + string(a.Name)
		}
	}
	return ""
}

// addOnFault names every add-on that is at fault, under the reason of the first.
func (r *renderer) addOnFault() *refusal {
	var fault *refusal
	var messages []string
	for _, a := range r.allAddOns() {
		if state := r.stateOf(a); state.AtFault() {
			if fault == nil {
				fault = &refusal{reason: state.Reason}
			}
			messages = append(messages, "add-on "+string(a.Name)+": "+state.Message)
		}
	}
	if fault != nil {
		fault.message = strings.Join(messages, "; ")
	}
	return fault
}
