package blueprint

import (
	"slices"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// The function only names the add-ons, and the provider reads and applies them. Crossplane
// takes no answer above 4 MB, and the function must see no Secret.

// An AddOn is a reference to an add-on's source, or a manifest that is known by its digest.
type AddOn struct {
	Name         platformv1.Name         `json:"name"`
	Digest       string                  `json:"digest,omitempty"`
	SecretName   string                  `json:"secretName,omitempty"`
	ConfigMapRef *platformv1.AddOnSource `json:"configMapRef,omitempty"`
	SecretRef    *platformv1.AddOnSource `json:"secretRef,omitempty"`
	// Edits counts the edits to the source that the cluster has taken.
	Edits int `json:"edits,omitempty"`
	// Removed asks for its objects to be deleted.
	Removed bool `json:"removed,omitempty"`
}

// BindingsAddOn is the name of the add-on that delivers the groups' rights.
const BindingsAddOn = "oidc-bindings"

// Pin returns what a cluster keeps of a profile's add-on.
func Pin(offered platformv1.AddOn) AddOn {
	pinned := AddOn{Name: offered.Name, SecretName: offered.SecretName, ConfigMapRef: offered.ConfigMapRef, SecretRef: offered.SecretRef}
	if offered.Manifest != "" {
		pinned.Digest = Digest(offered)
	}
	return pinned
}

// Source returns what the add-on names for a cluster in a namespace. An inline one names nothing.
func (a AddOn) Source(namespace string) (source addon.Source, ok bool) {
	return addon.SourceOf(platformv1.AddOn{SecretName: a.SecretName, ConfigMapRef: a.ConfigMapRef, SecretRef: a.SecretRef}, namespace)
}

// AddOn returns the one of a name, or nil.
func (b *Blueprint) AddOn(name platformv1.Name) *AddOn {
	if i := slices.IndexFunc(b.AddOns, func(a AddOn) bool { return a.Name == name }); i >= 0 {
		return &b.AddOns[i]
	}
	return nil
}

// CountEdits has an add-on that was just taken from the profile take its source's edit too, if the provider has seen one.
func (b *Blueprint) CountEdits(taken AddOn, states []platformv1.AddOnStatus) AddOn {
	last := b.AddOn(taken.Name)
	if last == nil {
		return taken
	}
	taken.Edits = last.Edits
	if b.StateOf(*last, states).Edited {
		taken.Edits++
	}
	return taken
}

// AllAddOns has the profile's, then the cluster's own, and then the removed ones.
func (b *Blueprint) AllAddOns() []AddOn {
	all := slices.Clone(b.AddOns)
	if b.Bindings != nil {
		all = append(all, AddOn{Name: BindingsAddOn, Digest: Digest(b.Bindings)})
	}
	return append(all, b.RemovedAddOns...)
}

// RequestFor changes whenever the provider is to read an add-on's source anew. A revision or an upgrade thus brings an
// edit that the provider has not told of yet.
func (b *Blueprint) RequestFor(a AddOn) string {
	return Digest([]any{a, b.Revision, b.ControlPlane.Image.Version})
}

// StateOf returns what the provider says of this very add-on. It is empty until that has been said.
func (b *Blueprint) StateOf(a AddOn, states []platformv1.AddOnStatus) platformv1.AddOnStatus {
	request := b.RequestFor(a)
	for _, state := range states {
		if state.Name == a.Name && state.Request == request {
			return state
		}
	}
	return platformv1.AddOnStatus{Name: a.Name}
}
