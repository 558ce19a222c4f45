package providerconfig

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/apis/extras"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// userKind is a kind whose objects name a provider config.
type userKind struct {
	schema.GroupVersionKind
	empty client.Object
}

func userKinds() []userKind {
	var kinds []userKind
	for _, kind := range cloudv1.Kinds() {
		kinds = append(kinds, userKind{cloudv1.GroupVersion.WithKind(kind.Name), kind.New()})
	}
	for _, name := range extras.Kinds() {
		kinds = append(kinds, untyped(schema.GroupVersionKind{Group: extras.Group, Version: extras.Version, Kind: name}))
	}
	return kinds
}

// untyped serves the extras, whose Go types would link Terraform into this program.
func untyped(gvk schema.GroupVersionKind) userKind {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	return userKind{gvk, empty}
}

func configOf(user client.Object) types.NamespacedName {
	if mg, typed := user.(resource.ModernManaged); typed {
		return credentials.ConfigKey(user.GetNamespace(), mg.GetProviderConfigReference())
	}
	// The schema gives the reference a default, so it is always there.
	ref, _, _ := unstructured.NestedStringMap(user.(*unstructured.Unstructured).Object, "spec", "providerConfigRef")
	return credentials.ConfigKey(user.GetNamespace(), &xpv2.ProviderConfigReference{Kind: ref["kind"], Name: ref["name"]})
}
