package xrd

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// LabelForClusterAPI tells Cluster API which version keeps its contract, and lets clusterctl
// move the kind's objects.
func LabelForClusterAPI(crd *extv1.CustomResourceDefinition) {
	meta.AddLabels(crd, map[string]string{
		"cluster.x-k8s.io/v1beta2":    crd.Spec.Versions[0].Name,
		"cluster.x-k8s.io/provider":   "infrastructure-cloudstack",
		"clusterctl.cluster.x-k8s.io": "",
	})
}

// PauseClones makes a template's clones start with Crossplane's pause annotation. Cluster API
// edits a new clone under an optimistic lock, and gives up if Crossplane wrote to it first. The
// provider removes the annotation once a Machine owns the clone.
func PauseClones(crd *extv1.CustomResourceDefinition) {
	empty := &extv1.JSON{Raw: []byte("{}")}
	template := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["template"]
	metadata := template.Properties["metadata"]
	metadata.Default = empty
	// A default for the whole map would miss templates with annotations of their own, so the
	// one key is declared as a field and the others are let through.
	metadata.Properties["annotations"] = extv1.JSONSchemaProps{
		Type:                   "object",
		Description:            metadata.Properties["annotations"].Description,
		Default:                empty,
		XPreserveUnknownFields: new(true),
		Properties: map[string]extv1.JSONSchemaProps{meta.AnnotationKeyReconciliationPaused: {
			Type:        "string",
			Description: "Keeps Crossplane off a new machine until Cluster API has finished creating it.",
			Default:     &extv1.JSON{Raw: []byte(`"true"`)},
		}},
	}
	template.Properties["metadata"] = metadata
}
