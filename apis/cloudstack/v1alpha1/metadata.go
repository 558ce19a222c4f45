package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AnnotationMayExist says that an object's resource may be older than the object, as after a restore.
// If it is deleted, the object then stays until it has been able to look.
const AnnotationMayExist = "cloudstack.crossplane.io/may-exist"

// MayExist reports whether an object has AnnotationMayExist.
func MayExist(o metav1.Object) bool { return o.GetAnnotations()[AnnotationMayExist] == "true" }

// SetMayExist gives an object AnnotationMayExist.
func SetMayExist(o metav1.Object) {
	meta.AddAnnotations(o, map[string]string{AnnotationMayExist: "true"})
}

// AnnotationPinned narrows the management policy "*" to Observe and Delete. A change to the spec would do the
// same, at the price of a new status and a new look at CloudStack.
const AnnotationPinned = "cloudstack.crossplane.io/pinned"

// AnnotationEndpointAddress tells a Network in preflight which address its cluster names as the endpoint.
const AnnotationEndpointAddress = "cloudstack.crossplane.io/endpoint-address"

const (
	// LabelPart says which part of its composite a composed resource belongs to.
	LabelPart = "cloudstack.crossplane.io/part"

	// PartEndpoint is the part that holds a cluster's public address and the rules on it.
	PartEndpoint = "endpoint"
)
