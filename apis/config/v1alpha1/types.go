package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SecretReference names a Secret with the keys api-url, api-key and secret-key, and optionally
// verify-ssl, ca.crt and installation.
type SecretReference struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Namespace is the Secret's namespace. It defaults to a ProviderConfig's own; any other
	// needs the Secret's allowed-namespaces annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
}

// ProviderConfigSpec says whose keys to use, and where in CloudStack to work. Only the Secret
// can be changed: under another scope, existing resources would look as if they were gone.
// +kubebuilder:validation:XValidation:rule="!has(self.domain) || has(self.account)",message="domain is used only with account; set account or remove domain"
// +kubebuilder:validation:XValidation:rule="has(self.account) == has(oldSelf.account) && (!has(self.account) || self.account == oldSelf.account) && has(self.domain) == has(oldSelf.domain) && (!has(self.domain) || self.domain == oldSelf.domain) && has(self.project) == has(oldSelf.project) && (!has(self.project) || self.project == oldSelf.project)",message="account, domain and project cannot be changed; make another config"
type ProviderConfigSpec struct {
	// SecretRef names the Secret that holds the API URL and keys.
	SecretRef SecretReference `json:"secretRef"`

	// Account is another account to act as, which needs an administrator's keys. A
	// ProviderConfig also needs the Secret's allowed-accounts annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Account string `json:"account,omitempty"`

	// Domain is the path of the account's domain. ROOT/ may be left out.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Domain string `json:"domain,omitempty"`

	// Project is the name of the project to work in.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Project string `json:"project,omitempty"`

	// AllowImport lets a managed resource take over the existing resource that its external
	// name points to. For a Secret in another namespace, a ProviderConfig needs the Secret's
	// allow-import annotation instead.
	// +optional
	AllowImport bool `json:"allowImport,omitempty"`
}

// ProviderConfigStatus says whether a config is usable, and how many resources use it.
type ProviderConfigStatus struct {
	xpv2.ProviderConfigStatus `json:",inline"`
}

// A ProviderConfig gives the managed resources of its namespace access to CloudStack.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,provider,cloudstack}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SECRET",type="string",JSONPath=".spec.secretRef.name"
// +kubebuilder:printcolumn:name="PROJECT",type="string",JSONPath=".spec.project"
// +kubebuilder:printcolumn:name="USERS",type="integer",JSONPath=".status.users"
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec ProviderConfigSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status ProviderConfigStatus `json:"status,omitzero"`
}

// ClusterProviderConfigSpec is a ProviderConfigSpec that several namespaces may use.
// +kubebuilder:validation:XValidation:rule="has(self.secretRef.__namespace__) && size(self.secretRef.__namespace__) > 0",message="set secretRef.namespace"
type ClusterProviderConfigSpec struct {
	ProviderConfigSpec `json:",inline"`

	// AllowedNamespaces lists the namespaces that may use this config; "*" allows all. An
	// empty list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNamespaces []string `json:"allowedNamespaces,omitempty"`
}

// A ClusterProviderConfig gives the managed resources of the namespaces it lists access to
// CloudStack.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,provider}
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="SECRET",type="string",JSONPath=".spec.secretRef.name"
// +kubebuilder:printcolumn:name="PROJECT",type="string",JSONPath=".spec.project"
// +kubebuilder:printcolumn:name="USERS",type="integer",JSONPath=".status.users"
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type ClusterProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec ClusterProviderConfigSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status ProviderConfigStatus `json:"status,omitzero"`
}
