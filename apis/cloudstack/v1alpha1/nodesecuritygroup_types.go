package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeSecurityGroupParameters are the settings of a NodeSecurityGroup.
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)",message="name cannot be changed; replace the resource"
type NodeSecurityGroupParameters struct {
	// Name is the group's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Ingress is what others may send to the members. New rules are added before old ones are removed.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	Ingress []Opening `json:"ingress,omitempty"`
}

// Opening is traffic that a security group admits.
// +kubebuilder:validation:XValidation:rule="(self.protocol == 'all') != has(self.port)",message="tcp and udp need a port, and all takes none"
type Opening struct {
	// Protocol is the protocol to admit.
	// +kubebuilder:validation:Enum=tcp;udp;all
	Protocol string `json:"protocol"`

	// Port is the port to admit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// CIDRs are the sources. They default to 0.0.0.0/0.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	CIDRs []CIDR `json:"cidrs,omitempty"`
}

// NodeSecurityGroupObservation is what CloudStack reports of a NodeSecurityGroup.
type NodeSecurityGroupObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`
}

// NodeSecurityGroupSpec is the desired state of a NodeSecurityGroup.
type NodeSecurityGroupSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider NodeSecurityGroupParameters `json:"forProvider"`
}

// NodeSecurityGroupStatus is the observed state of a NodeSecurityGroup.
type NodeSecurityGroupStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider NodeSecurityGroupObservation `json:"atProvider,omitzero"`
}

// A NodeSecurityGroup is a security group whose members may send each other anything. It has no
// rules but those that this object asks for.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="NAME-IN-CLOUD",type="string",JSONPath=".status.atProvider.name"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type NodeSecurityGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec NodeSecurityGroupSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status NodeSecurityGroupStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *NodeSecurityGroup) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// NodeSecurityGroupList is a list of NodeSecurityGroup objects.
// +kubebuilder:object:root=true
type NodeSecurityGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeSecurityGroup `json:"items"`
}
