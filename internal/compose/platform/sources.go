package platform

import (
	"cmp"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// A Source is a Secret or a ConfigMap that a cluster's settings name.
type Source struct {
	Kind      string
	Namespace string
	Name      string
}

// SourcesOf returns those of a Cluster that was rendered here. Its profile may no longer name them.
func SourcesOf(cluster *clusterv1.Cluster) ([]Source, error) {
	b, err := storedBlueprint(cluster)
	if b == nil {
		return nil, err
	}
	return b.sources(cluster.Namespace), nil
}

// SourcesOffered returns those that a profile would give a new cluster in a namespace.
func SourcesOffered(offer platformv1.CloudProfileSpec, namespace string) []Source {
	b := sampleOf(offer)
	b.Infrastructure.FailureDomains = []infrav1.FailureDomain{{ACSEndpoint: offer.Credentials}}
	return b.sources(namespace)
}

// sources gives the cluster's namespace to those that name none.
func (b *blueprint) sources(namespace string) (all []Source) {
	for _, s := range profileSettings {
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

func credentialSources(b *blueprint) (all []Source) {
	for _, domain := range b.Infrastructure.FailureDomains {
		all = append(all, Source{addon.KindSecret, domain.ACSEndpoint.Namespace, domain.ACSEndpoint.Name})
	}
	return all
}

func addOnSources(b *blueprint) (all []Source) {
	for _, a := range b.AddOns {
		if source, ok := a.source(""); ok {
			all = append(all, Source{source.Kind, source.Namespace, source.Name})
		}
	}
	return all
}

func mirrorSources(b *blueprint) (all []Source) {
	for _, mirror := range b.Nodes.RegistryMirrors {
		all = appendSecret(all, mirror.SecretRef)
	}
	return all
}

func proxySources(b *blueprint) []Source {
	if b.Nodes.Proxy == nil {
		return nil
	}
	return appendSecret(nil, b.Nodes.Proxy.SecretRef)
}

func fileSources(b *blueprint) (all []Source) {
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
