// Package xrd turns the CRDs that controller-gen makes from our Go types into what Crossplane
// and Cluster API need: XRDs and Compositions for composites, and labelled CRDs for templates.
package xrd

import (
	"encoding/json"
	"fmt"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Composite wraps a namespaced CRD of one version as an XRD. Its labels reach the CRD that
// Crossplane derives.
func Composite(crd *extv1.CustomResourceDefinition) (*xpextv2.CompositeResourceDefinition, error) {
	version := crd.Spec.Versions[0]
	schema, err := compositeSchema(crd)
	if err != nil {
		return nil, err
	}
	xrd := &xpextv2.CompositeResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: crd.Name},
		Spec: xpextv2.CompositeResourceDefinitionSpec{
			Group: crd.Spec.Group,
			Names: crd.Spec.Names,
			Scope: xpextv2.CompositeResourceScopeNamespaced,
			// Without a default, Crossplane picks at random among Compositions that match.
			DefaultCompositionRef: &xpextv2.CompositionReference{Name: crd.Name},
			Versions: []xpextv2.CompositeResourceDefinitionVersion{{
				Name:                     version.Name,
				Served:                   true,
				Referenceable:            true,
				Schema:                   &xpextv2.CompositeResourceValidation{OpenAPIV3Schema: schema},
				AdditionalPrinterColumns: version.AdditionalPrinterColumns,
			}},
		},
	}
	if len(crd.Labels) > 0 {
		xrd.Spec.Metadata = &xpextv2.CompositeResourceDefinitionSpecMetadata{Labels: crd.Labels}
	}
	xrd.SetGroupVersionKind(xpextv2.CompositeResourceDefinitionGroupVersionKind)
	return xrd, nil
}

// Claim wraps the CRDs of a claim and of its cluster-scoped composite as one XRD, of the older
// version that alone has claims.
func Claim(
	claim, composite *extv1.CustomResourceDefinition, columns []extv1.CustomResourceColumnDefinition,
) (*xpextv1.CompositeResourceDefinition, error) {
	schema, err := compositeSchema(claim)
	if err != nil {
		return nil, err
	}
	xrd := &xpextv1.CompositeResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: composite.Name},
		Spec: xpextv1.CompositeResourceDefinitionSpec{
			Group:      composite.Spec.Group,
			Names:      composite.Spec.Names,
			ClaimNames: &claim.Spec.Names,
			Scope:      new(xpextv1.CompositeResourceScopeLegacyCluster),
			// This composite may write to any namespace, so no claim may pick another Composition.
			EnforcedCompositionRef: &xpextv1.CompositionReference{Name: composite.Name},
			// A deleted claim then stays until all that it led to is gone.
			DefaultCompositeDeletePolicy: new(xpv2.CompositeDeleteForeground),
			Versions: []xpextv1.CompositeResourceDefinitionVersion{{
				Name:                     claim.Spec.Versions[0].Name,
				Served:                   true,
				Referenceable:            true,
				Schema:                   &xpextv1.CompositeResourceValidation{OpenAPIV3Schema: schema},
				AdditionalPrinterColumns: columns,
			}},
		},
	}
	xrd.SetGroupVersionKind(xpextv1.CompositeResourceDefinitionGroupVersionKind)
	return xrd, nil
}

// compositeSchema returns a CRD's schema without the parts that Crossplane supplies.
func compositeSchema(crd *extv1.CustomResourceDefinition) (runtime.RawExtension, error) {
	if len(crd.Spec.Versions) != 1 {
		return runtime.RawExtension{}, fmt.Errorf("%s has %d versions, and only one can be wrapped", crd.Name, len(crd.Spec.Versions))
	}
	schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.DeepCopy()
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		delete(schema.Properties, field)
	}
	delete(schema.Properties["spec"].Properties, "crossplane")
	delete(schema.Properties["status"].Properties, "conditions")
	raw, err := json.Marshal(schema)
	return runtime.RawExtension{Raw: raw}, err
}

// Composition returns the Composition that hands a CRD's kind to a function.
func Composition(crd *extv1.CustomResourceDefinition, function string) *xpextv1.Composition {
	composition := &xpextv1.Composition{
		ObjectMeta: metav1.ObjectMeta{Name: crd.Name},
		Spec: xpextv1.CompositionSpec{
			CompositeTypeRef: xpextv1.TypeReference{
				APIVersion: crd.Spec.Group + "/" + crd.Spec.Versions[0].Name,
				Kind:       crd.Spec.Names.Kind,
			},
			Mode:     xpextv1.CompositionModePipeline,
			Pipeline: []xpextv1.PipelineStep{{Step: "render", FunctionRef: &xpextv1.FunctionReference{Name: function}}},
		},
	}
	composition.SetGroupVersionKind(xpextv1.CompositionGroupVersionKind)
	return composition
}
