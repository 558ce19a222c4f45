package v1alpha1

import (
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// APIServerSettings say how a profile's API servers run.
type APIServerSettings struct {
	// OIDC lets people sign in with their organisation's identity provider.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`

	// Audit writes a log of requests on each control-plane machine, in /var/log/kubernetes/audit.
	// +optional
	Audit *Audit `json:"audit,omitempty"`

	// EncryptSecrets encrypts Secrets in etcd, with a key that is made for each cluster.
	// +optional
	EncryptSecrets bool `json:"encryptSecrets,omitempty"`

	// CertificateValidityDays is how long the control plane's certificates last. It defaults to 365, and needs Kubernetes v1.31.
	// +optional
	// +kubebuilder:validation:Minimum=21
	// +kubebuilder:validation:Maximum=1095
	CertificateValidityDays int32 `json:"certificateValidityDays,omitempty"`

	// ExtraArgs are further flags, without their dashes. The API server sees the files in /etc/kubernetes/apiserver.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	ExtraArgs map[string]Scalar `json:"extraArgs,omitempty"`
}

// Word is a name in a token.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.:/@-]+$')",message="may have only letters, digits and _ . : / @ -"
type Word string

// OIDC is an OpenID Connect issuer. Its users and groups have the prefix "oidc:" in a cluster, so none can be one of Kubernetes' own.
type OIDC struct {
	// IssuerURL is the issuer, exactly as its tokens name it.
	// +kubebuilder:validation:XValidation:rule="self.startsWith('https://')",message="must begin with https://"
	IssuerURL URL `json:"issuerURL"`

	// ClientID is the audience of the tokens. It must be a public client, which has no secret.
	ClientID Word `json:"clientID"`

	// CA is what the issuer's certificate is checked against, if it is not a public one.
	// +optional
	CA Certificates `json:"ca,omitempty"`

	// UsernameClaim defaults to sub.
	// +optional
	UsernameClaim Word `json:"usernameClaim,omitempty"`

	// GroupsClaim defaults to groups.
	// +optional
	GroupsClaim Word `json:"groupsClaim,omitempty"`

	// Scopes are asked for beside openid, such as email and groups.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Scopes []Word `json:"scopes,omitempty"`

	// Bindings give groups their rights. A change reaches the clusters that have OIDC at once.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Bindings []GroupBinding `json:"bindings,omitempty"`
}

// GroupBinding gives a group a ClusterRole in the whole cluster.
type GroupBinding struct {
	// Group is the name that tokens have. It may use an add-on's variables, such as ${{ cluster.namespace }}.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Group string `json:"group"`

	// ClusterRole is a role of the workload cluster, such as view or cluster-admin.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_.:-]*$')",message="must be the name of a ClusterRole"
	ClusterRole string `json:"clusterRole"`
}

// Audit is the API server's audit log.
type Audit struct {
	// Policy is an audit Policy, as YAML. By default, who did what to which object is logged, but no object's content.
	// +optional
	// +kubebuilder:validation:MaxLength=10240
	Policy string `json:"policy,omitempty"`

	// MaxSizeInMB is the size at which the log is rotated. It defaults to 100.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxSizeInMB int32 `json:"maxSizeInMB,omitempty"`

	// MaxBackups is how many old logs are kept. It defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxBackups int32 `json:"maxBackups,omitempty"`

	// MaxAgeInDays is how long they are kept. It defaults to 30.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxAgeInDays int32 `json:"maxAgeInDays,omitempty"`
}

// AllowListPolicy governs who may be let in to a cluster's API and its SSH ports.
type AllowListPolicy struct {
	// Default is the allow-list of a cluster that gives none. It defaults to within.
	// +optional
	// +kubebuilder:validation:MaxItems=48
	Default []infrav1.CIDR `json:"default,omitempty"`

	// Within is the upper bound: each range of a cluster's must lie in one of these.
	// +optional
	// +kubebuilder:validation:MaxItems=48
	Within []infrav1.CIDR `json:"within,omitempty"`
}
