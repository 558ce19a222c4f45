package platform

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
)

// What the provider and the plugin read from the blueprint of a Cluster that was rendered here.

// A Delivery asks the provider to put one add-on into one cluster, or to take it out.
type Delivery struct {
	Name platformv1.Name
	// Request changes whenever the source is to be read anew.
	Request string
	Removed bool
	// Manifest is the content of an add-on that has no Source.
	Manifest string
	Source   addon.Source
	// Inline sources are composed from the profile, and may come a moment after the blueprint.
	Inline bool
	// FormerCopy is where an earlier release kept what the cluster's ClusterResourceSet has applied.
	FormerCopy addon.Source
}

// Deliveries returns a Cluster's add-ons.
func Deliveries(cluster *clusterv1.Cluster) (deliveries []Delivery, err error) {
	b, err := blueprint.Of(cluster)
	if b == nil {
		return nil, err
	}
	local := func(kind, name string) addon.Source {
		return addon.Source{Kind: kind, ObjectKey: types.NamespacedName{Namespace: cluster.Namespace, Name: name}}
	}
	for i, a := range b.AllAddOns() {
		d := Delivery{Name: a.Name, Request: b.RequestFor(a), Removed: a.Removed}
		source, named := a.Source(cluster.Namespace)
		if !named {
			_, name := render.InlineAddOn(cluster.Name, a)
			source = local(addon.KindConfigMap, name)
		}
		d.FormerCopy = local(source.Kind, formerCopy(cluster.Name, a))
		if i < len(b.AddOns) {
			d.Source, d.Inline = source, !named
		} else if !a.Removed {
			d.Manifest = render.Cluster{Blueprint: b}.BindingsManifest()
		}
		deliveries = append(deliveries, d)
	}
	return deliveries, nil
}

// formerCopy names a copy after the add-on as release 263b07e stored it, which counted no edits and removed nothing.
func formerCopy(cluster string, a blueprint.AddOn) string {
	a.Edits, a.Removed = 0, false
	return render.ChildName(cluster, string(a.Name), struct {
		blueprint.AddOn
		Copied bool `json:"copied"`
	}{a, true})
}

// SourcesOf returns the Secrets and ConfigMaps that a Cluster's settings name. Its profile may no longer name them.
func SourcesOf(cluster *clusterv1.Cluster) ([]addon.Source, error) {
	b, err := blueprint.Of(cluster)
	if b == nil {
		return nil, err
	}
	return resolve.Sources(b, cluster.Namespace), nil
}

// Woken returns a Cluster's blueprint as it is at the start of a waking. From there a cluster finds the state that its
// spec asks for, whether its VMs run or not.
func Woken(cluster *clusterv1.Cluster, now time.Time) (string, error) {
	b, err := blueprint.Of(cluster)
	if b == nil {
		return "", err
	}
	b.Wake(now)
	return b.Stored(), nil
}

// PickVirtualIP returns the first free address of a profile's ranges, or "". One that ends in 0 or 255 may be the own
// address of a network that is yet to be made.
func PickVirtualIP(profile *platformv1.CloudProfile, taken sets.Set[string]) string {
	taken = taken.Clone().Insert(profile.Status.UnusableVirtualIPs...)
	for _, cidr := range profile.Spec.VirtualIP.CIDRs {
		prefix := compose.Prefix(cidr)
		for address := prefix.Masked().Addr(); prefix.Contains(address); address = address.Next() {
			if last := address.As4()[3]; last != 0 && last != 255 && !taken.Has(address.String()) {
				return address.String()
			}
		}
	}
	return ""
}
