package resolve

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// SourcesOffered returns the Secrets and ConfigMaps that a profile would give a new cluster in a namespace.
func SourcesOffered(offer platformv1.CloudProfileSpec, namespace string) []addon.Source {
	b := sampleOf(offer)
	b.Infrastructure.FailureDomains = []infrav1.FailureDomain{{ACSEndpoint: offer.Credentials}}
	return Sources(b.Blueprint, namespace)
}

// Sources returns those of a blueprint. It gives the cluster's namespace to those that name none.
func Sources(b *blueprint.Blueprint, namespace string) (all []addon.Source) {
	for _, s := range Settings {
		if s.sources == nil {
			continue
		}
		for _, source := range s.sources(b) {
			source.Namespace = cmp.Or(source.Namespace, namespace)
			all = append(all, source)
		}
	}
	return all
}

func credentialSources(b *blueprint.Blueprint) (all []addon.Source) {
	for _, domain := range b.Infrastructure.FailureDomains {
		all = append(all, secret(domain.ACSEndpoint.Namespace, domain.ACSEndpoint.Name))
	}
	return all
}

func addOnSources(b *blueprint.Blueprint) (all []addon.Source) {
	for _, a := range b.AddOns {
		if source, ok := a.Source(""); ok {
			all = append(all, source)
		}
	}
	return all
}

// nodeSources returns the Secrets that machines' files are made of.
func nodeSources(b *blueprint.Blueprint) (all []addon.Source) {
	for _, f := range (render.Cluster{Blueprint: b}).NodeFiles() {
		if f.Source != nil {
			all = append(all, secret(f.Source.Namespace, f.Source.Name))
		}
	}
	return all
}

func secret(namespace, name string) addon.Source {
	return addon.Source{Kind: addon.KindSecret, ObjectKey: types.NamespacedName{Namespace: namespace, Name: name}}
}
