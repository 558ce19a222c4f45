package resolve

import (
	"cmp"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

// A Source is a Secret or a ConfigMap that a cluster's settings name.
type Source struct {
	Kind      string
	Namespace string
	Name      string
}

// SourcesOffered returns those that a profile would give a new cluster in a namespace.
func SourcesOffered(offer platformv1.CloudProfileSpec, namespace string) []Source {
	b := sampleOf(offer)
	b.Infrastructure.FailureDomains = []infrav1.FailureDomain{{ACSEndpoint: offer.Credentials}}
	return Sources(b.Blueprint, namespace)
}

// Sources returns those of a blueprint. It gives the cluster's namespace to those that name none.
func Sources(b *blueprint.Blueprint, namespace string) (all []Source) {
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

func credentialSources(b *blueprint.Blueprint) (all []Source) {
	for _, domain := range b.Infrastructure.FailureDomains {
		all = append(all, Source{addon.KindSecret, domain.ACSEndpoint.Namespace, domain.ACSEndpoint.Name})
	}
	return all
}

func addOnSources(b *blueprint.Blueprint) (all []Source) {
	for _, a := range b.AddOns {
		if source, ok := a.Source(""); ok {
			all = append(all, Source{source.Kind, source.Namespace, source.Name})
		}
	}
	return all
}

func mirrorSources(b *blueprint.Blueprint) (all []Source) {
	for _, mirror := range b.Nodes.RegistryMirrors {
		all = appendSecret(all, mirror.SecretRef)
	}
	return all
}

func proxySources(b *blueprint.Blueprint) []Source {
	if b.Nodes.Proxy == nil {
		return nil
	}
	return appendSecret(nil, b.Nodes.Proxy.SecretRef)
}

func fileSources(b *blueprint.Blueprint) (all []Source) {
	for _, f := range b.Nodes.Files {
		if f.SecretRef != nil {
			all = appendSecret(all, &f.SecretRef.SecretReference)
		}
	}
	return all
}

func appendSecret(all []Source, ref *platformv1.SecretReference) []Source {
	if ref == nil {
		return all
	}
	return append(all, Source{addon.KindSecret, ref.Namespace, ref.Name})
}
