package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Links use local references, so none can reach into another namespace. An ID
// that a reference filled in may change: a parent that was lost and made again
// has a new one.

// NetworkLink names a network by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(oldSelf.networkRef) ? (has(self.networkRef) && self.networkRef.name == oldSelf.networkRef.name) : (!has(oldSelf.networkID) || (has(self.networkID) && self.networkID == oldSelf.networkID))",message="networkID and networkRef cannot be changed; replace the resource"
type NetworkLink struct {
	// NetworkID is the CloudStack ID of a network.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	NetworkID string `json:"networkID,omitempty"`

	// NetworkRef names a Network in this namespace, which fills in networkID.
	// +optional
	NetworkRef *xpv2.Reference `json:"networkRef,omitempty"`

	// NetworkSelector picks a Network in this namespace, which fills in networkRef.
	// +optional
	NetworkSelector *xpv2.Selector `json:"networkSelector,omitempty"`
}

// VPCLink names a VPC by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(oldSelf.vpcRef) ? (has(self.vpcRef) && self.vpcRef.name == oldSelf.vpcRef.name) : (!has(oldSelf.vpcID) || (has(self.vpcID) && self.vpcID == oldSelf.vpcID))",message="vpcID and vpcRef cannot be changed; replace the resource"
type VPCLink struct {
	// VPCID is the CloudStack ID of a VPC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	VPCID string `json:"vpcID,omitempty"`

	// VPCRef names a VPC in this namespace, which fills in vpcID.
	// +optional
	VPCRef *xpv2.Reference `json:"vpcRef,omitempty"`

	// VPCSelector picks a VPC in this namespace, which fills in vpcRef.
	// +optional
	VPCSelector *xpv2.Selector `json:"vpcSelector,omitempty"`
}

// ACLLink names an ACL list by ID, reference or selector.
type ACLLink struct {
	// ACLID is the CloudStack ID of an ACL list.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ACLID string `json:"aclID,omitempty"`

	// ACLRef names a NetworkACL in this namespace, which fills in aclID.
	// +optional
	ACLRef *xpv2.Reference `json:"aclRef,omitempty"`

	// ACLSelector picks a NetworkACL in this namespace, which fills in aclRef.
	// +optional
	ACLSelector *xpv2.Selector `json:"aclSelector,omitempty"`
}

// PublicIPLink names a public IP address by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(self.publicIPID) || has(self.publicIPRef) || has(self.publicIPSelector)",message="set publicIPID, publicIPRef or publicIPSelector"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.publicIPRef) ? (has(self.publicIPRef) && self.publicIPRef.name == oldSelf.publicIPRef.name) : (!has(oldSelf.publicIPID) || (has(self.publicIPID) && self.publicIPID == oldSelf.publicIPID))",message="publicIPID and publicIPRef cannot be changed; replace the resource"
type PublicIPLink struct {
	// PublicIPID is the CloudStack ID of a public IP address.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	PublicIPID string `json:"publicIPID,omitempty"`

	// PublicIPRef names a PublicIP in this namespace, which fills in publicIPID.
	// +optional
	PublicIPRef *xpv2.Reference `json:"publicIPRef,omitempty"`

	// PublicIPSelector picks a PublicIP in this namespace, which fills in publicIPRef.
	// +optional
	PublicIPSelector *xpv2.Selector `json:"publicIPSelector,omitempty"`
}

// LoadBalancerRuleLink names a load balancer rule by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(self.loadBalancerRuleID) || has(self.loadBalancerRuleRef) || has(self.loadBalancerRuleSelector)",message="set loadBalancerRuleID, loadBalancerRuleRef or loadBalancerRuleSelector"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.loadBalancerRuleRef) ? (has(self.loadBalancerRuleRef) && self.loadBalancerRuleRef.name == oldSelf.loadBalancerRuleRef.name) : (!has(oldSelf.loadBalancerRuleID) || (has(self.loadBalancerRuleID) && self.loadBalancerRuleID == oldSelf.loadBalancerRuleID))",message="loadBalancerRuleID and loadBalancerRuleRef cannot be changed; replace the resource"
type LoadBalancerRuleLink struct {
	// LoadBalancerRuleID is the CloudStack ID of a load balancer rule.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	LoadBalancerRuleID string `json:"loadBalancerRuleID,omitempty"`

	// LoadBalancerRuleRef names a LoadBalancerRule in this namespace, which fills in loadBalancerRuleID.
	// +optional
	LoadBalancerRuleRef *xpv2.Reference `json:"loadBalancerRuleRef,omitempty"`

	// LoadBalancerRuleSelector picks a LoadBalancerRule in this namespace, which fills in loadBalancerRuleRef.
	// +optional
	LoadBalancerRuleSelector *xpv2.Selector `json:"loadBalancerRuleSelector,omitempty"`
}

// VirtualMachineLink names a VM by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(self.virtualMachineID) || has(self.virtualMachineRef) || has(self.virtualMachineSelector)",message="set virtualMachineID, virtualMachineRef or virtualMachineSelector"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.virtualMachineRef) ? (has(self.virtualMachineRef) && self.virtualMachineRef.name == oldSelf.virtualMachineRef.name) : (!has(oldSelf.virtualMachineID) || (has(self.virtualMachineID) && self.virtualMachineID == oldSelf.virtualMachineID))",message="virtualMachineID and virtualMachineRef cannot be changed; replace the resource"
type VirtualMachineLink struct {
	// VirtualMachineID is the CloudStack ID of a VM.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	VirtualMachineID string `json:"virtualMachineID,omitempty"`

	// VirtualMachineRef names a VirtualMachine in this namespace, which fills in virtualMachineID.
	// +optional
	VirtualMachineRef *xpv2.Reference `json:"virtualMachineRef,omitempty"`

	// VirtualMachineSelector picks a VirtualMachine in this namespace, which fills in virtualMachineRef.
	// +optional
	VirtualMachineSelector *xpv2.Selector `json:"virtualMachineSelector,omitempty"`
}

// CKSClusterLink names a CKS cluster by ID, reference or selector.
// +kubebuilder:validation:XValidation:rule="has(self.cksClusterID) || has(self.cksClusterRef) || has(self.cksClusterSelector)",message="set cksClusterID, cksClusterRef or cksClusterSelector"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.cksClusterRef) ? (has(self.cksClusterRef) && self.cksClusterRef.name == oldSelf.cksClusterRef.name) : (!has(oldSelf.cksClusterID) || (has(self.cksClusterID) && self.cksClusterID == oldSelf.cksClusterID))",message="cksClusterID and cksClusterRef cannot be changed; replace the resource"
type CKSClusterLink struct {
	// CKSClusterID is the CloudStack ID of a CKS cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	CKSClusterID string `json:"cksClusterID,omitempty"`

	// CKSClusterRef names a CKSCluster in this namespace, which fills in cksClusterID.
	// +optional
	CKSClusterRef *xpv2.Reference `json:"cksClusterRef,omitempty"`

	// CKSClusterSelector picks a CKSCluster in this namespace, which fills in cksClusterRef.
	// +optional
	CKSClusterSelector *xpv2.Selector `json:"cksClusterSelector,omitempty"`
}
