package sandbox

import (
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// BareCRD serves one of our kinds without a schema, under a version of Cluster API's contract. It is for
// those who stand in for another provider.
func BareCRD(kind, contract string) *extv1.CustomResourceDefinition {
	plural, version := strings.ToLower(kind)+"s", infrav1.GroupVersion.Version
	return &extv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name:   plural + "." + infrav1.GroupVersion.Group,
			Labels: map[string]string{clusterv1.GroupVersion.Group + "/" + contract: version},
		},
		Spec: extv1.CustomResourceDefinitionSpec{
			Group: infrav1.GroupVersion.Group,
			Names: extv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Scope: extv1.NamespaceScoped,
			Versions: []extv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &extv1.CustomResourceValidation{
					OpenAPIV3Schema: &extv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
				Subresources: &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}
