package v1beta3

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Machinery says how Crossplane renders a composite, and what it has composed.
type Machinery struct {
	// CompositionRef names the Composition.
	// +optional
	CompositionRef *corev1.LocalObjectReference `json:"compositionRef,omitempty"`

	// CompositionSelector chooses the Composition by its labels.
	// +optional
	CompositionSelector *metav1.LabelSelector `json:"compositionSelector,omitempty"`

	// CompositionRevisionRef names the Composition's revision.
	// +optional
	CompositionRevisionRef *corev1.LocalObjectReference `json:"compositionRevisionRef,omitempty"`

	// CompositionRevisionSelector chooses the revision by its labels.
	// +optional
	CompositionRevisionSelector *metav1.LabelSelector `json:"compositionRevisionSelector,omitempty"`

	// CompositionUpdatePolicy says whether the composite follows new revisions.
	// +optional
	CompositionUpdatePolicy xpv2.UpdatePolicy `json:"compositionUpdatePolicy,omitempty"`

	// ResourceRefs are the children.
	// +optional
	ResourceRefs []corev1.ObjectReference `json:"resourceRefs,omitempty"`
}
