package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PendingDeletionKind is the name of that kind.
const PendingDeletionKind = "PendingDeletion"

// The reasons of a PendingDeletion. It can also have one of the Blocked condition's.
const (
	// ReasonAwaitingExpunge means that CloudStack still keeps destroyed VMs that use the resource.
	ReasonAwaitingExpunge = "AwaitingExpunge"
	// ReasonDeleted means that the resource has gone, and the provider may not delete the PendingDeletion.
	ReasonDeleted = "Deleted"
)

// DeletedObject names a managed resource that has gone.
type DeletedObject struct {
	// Kind is its kind.
	// +kubebuilder:validation:Enum=Network;VPC;NodeSecurityGroup
	Kind string `json:"kind"`

	// Namespace is the namespace that it was in.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is its name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// PendingDeletionSpec says what is to be deleted, and with which keys.
type PendingDeletionSpec struct {
	// Object is the managed resource that left it.
	Object DeletedObject `json:"object"`

	// ID is the resource's ID in CloudStack.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id"`

	// Config is the provider config that the object had.
	Config ProviderConfigSpec `json:"config"`

	// SecretUID tells the config's Secret from a later one of its name.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	// +optional
	SecretUID types.UID `json:"secretUID,omitempty"`

	// SecretCopyRef names the provider's copy of that Secret, which serves once the original has gone.
	SecretCopyRef SecretReference `json:"secretCopyRef"`
}

// PendingDeletionStatus says why the resource is still there.
type PendingDeletionStatus struct {
	// Reason is AwaitingExpunge while all is well, and otherwise a reason of the Blocked condition.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message says what is awaited, or what has failed.
	// +optional
	Message string `json:"message,omitempty"`
}

// A PendingDeletion stands for a network, VPC or security group that CloudStack will not delete before it
// has expunged some destroyed VMs. The provider makes it, deletes the resource when it can, and removes it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane}
// +kubebuilder:printcolumn:name="KIND",type="string",JSONPath=".spec.object.kind"
// +kubebuilder:printcolumn:name="FROM",type="string",JSONPath=".spec.object.namespace"
// +kubebuilder:printcolumn:name="OBJECT",type="string",JSONPath=".spec.object.name"
// +kubebuilder:printcolumn:name="REASON",type="string",JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="ID",type="string",JSONPath=".spec.id",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type PendingDeletion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec PendingDeletionSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status PendingDeletionStatus `json:"status,omitzero"`
}
