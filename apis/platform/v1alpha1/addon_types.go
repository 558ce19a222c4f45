package v1alpha1

// AddOn is a set of objects for each cluster. The team that owns a cluster can read all of it. Its
// text may use variables, such as ${{ cluster.podCIDR }}.
// +kubebuilder:validation:XValidation:rule="[has(self.manifest), has(self.secretName), has(self.configMapRef), has(self.secretRef)].exists_one(given, given)",message="set manifest or secretName or configMapRef or secretRef, and only one of them"
type AddOn struct {
	// Name tells the add-ons apart.
	Name Name `json:"name"`

	// Manifest holds the objects, as YAML.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1000000
	Manifest string `json:"manifest,omitempty"`

	// SecretName names a Secret of type addons.cluster.x-k8s.io/resource-set that holds the
	// objects, in the namespace of each cluster.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName,omitempty"`

	// ConfigMapRef names a ConfigMap of the platform team's that holds the objects. An edit to it
	// reaches a cluster with a rollout, a revision or an upgrade.
	// +optional
	ConfigMapRef *AddOnSource `json:"configMapRef,omitempty"`

	// SecretRef names a Secret of the platform team's that holds the objects, of type Opaque or
	// addons.cluster.x-k8s.io/resource-set. An edit to it comes in the same way.
	// +optional
	SecretRef *AddOnSource `json:"secretRef,omitempty"`
}

// AddOnSource names the ConfigMap or Secret that holds an add-on.
type AddOnSource struct {
	// Namespace is its namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is its name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key chooses one of its keys. By default all are applied, in the order of their names.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}
