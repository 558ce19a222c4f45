package v1alpha1

// The owner of a credentials Secret grants its use with these annotations. Each holds a
// comma-separated list, in which "*" matches anything.
const (
	// AnnotationAllowedNamespaces lists the other namespaces whose ProviderConfigs may use
	// the Secret.
	AnnotationAllowedNamespaces = "cloudstack.crossplane.io/allowed-namespaces"

	// AnnotationAllowedAccounts lists the accounts that a ProviderConfig may act as, each as
	// its domain path and name: ROOT/engineering/ci.
	AnnotationAllowedAccounts = "cloudstack.crossplane.io/allowed-accounts"

	// AnnotationAllowedProjects lists the projects that a ProviderConfig may work in. Without
	// it, only the Secret's own namespace may name a project.
	AnnotationAllowedProjects = "cloudstack.crossplane.io/allowed-projects"

	// AnnotationAllowImport lists the namespaces that may take over existing resources.
	AnnotationAllowImport = "cloudstack.crossplane.io/allow-import"
)

// KeyInstallation is the optional key of a credentials Secret that names this installation.
// Management clusters that share a CloudStack account need different names; the two sides of
// a move or a restore need the same one.
const KeyInstallation = "installation"
