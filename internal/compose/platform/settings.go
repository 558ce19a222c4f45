package platform

import (
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// These keep the rows of the table short.
type (
	profileSpec       = platformv1.CloudProfileSpec
	nodeSettings      = platformv1.NodeSettings
	apiServerSettings = platformv1.APIServerSettings
)

// An occasion is when a cluster takes a setting from its profile. Each includes those before it.
type occasion int

const (
	atOnce occasion = iota
	// withVersion is for what goes with the nodes' image.
	withVersion
	// withRevision is for what an upgrade alone must not bring: the workers would be replaced for it while
	// they still wait for the control plane, and then again.
	withRevision
	atCreation
)

// impact says which machines a change to a setting replaces.
type impact int

const (
	noMachine impact = iota
	controlPlaneMachines
	allMachines
)

// A setting is one field of a profile, with all that depends on which field it is.
type setting struct {
	// field is the path below the profile's spec.
	field    string
	taken    occasion
	replaces impact
	// note is for the docs, where the two above are not the whole story.
	note string

	// take copies it into a blueprint. A setting that can be refused, or is taken at once, has a function of its own instead.
	take func(*blueprint, profileSpec)
	// changes describes, for status.pending, how two blueprints differ in it.
	changes func(from, to *blueprint) []string
	// feature is what a team's CloudOffer says of it.
	feature *feature
	// sources returns the Secrets and ConfigMaps that it names, which a backup must hold.
	sources func(*blueprint) []Source
}

type feature struct {
	name    string
	offered func(profileSpec) bool
}

const (
	noteOfAccounts = "A zone that is added later gets the new value. To rotate keys, edit the Secret."
	noteOfRanges   = "A cluster that could not start because of `RangesOverlap` takes it at once."
)

// profileSettings has every field of a profile. Tests hold it to the API type, to what clusters do, and to the docs.
var profileSettings = []setting{
	{field: "allowedNamespaces", taken: atOnce},
	{field: "credentials", taken: atCreation, note: noteOfAccounts, sources: credentialSources},
	{field: "account", taken: atCreation, note: noteOfAccounts},
	{field: "domain", taken: atCreation, note: noteOfAccounts},
	{field: "project", taken: atCreation, note: noteOfAccounts},
	{field: "podCIDR", taken: atCreation, note: noteOfRanges},
	{field: "serviceCIDR", taken: atCreation, note: noteOfRanges},
	{
		field: "externalCloudProvider", taken: atCreation,
		take:    func(b *blueprint, p profileSpec) { b.ExternalCloudProvider = p.ExternalCloudProvider },
		feature: &feature{"ExternalCloudProvider", func(p profileSpec) bool { return p.ExternalCloudProvider }},
	},
	{
		field: "withoutKubeProxy", taken: atCreation,
		take:    func(b *blueprint, p profileSpec) { b.WithoutKubeProxy = p.WithoutKubeProxy },
		feature: &feature{"NoKubeProxy", func(p profileSpec) bool { return p.WithoutKubeProxy }},
	},

	{
		field: "versions[].version", taken: withVersion, replaces: allMachines, changes: versionChange,
		note: "A cluster that [follows patches](../fleet.md#versions) takes a new patch in its window.",
	},
	{field: "versions[].template", taken: withVersion, replaces: allMachines, changes: imageChange},
	{field: "versions[].format", taken: withVersion, replaces: allMachines, changes: imageChange},
	{field: "versions[].stage", taken: atOnce},
	{field: "versions[].expires", taken: atOnce},
	{
		field: "sizes", taken: withRevision, replaces: allMachines, changes: sizeChanges,
		note: "Only the machines of the changed size are replaced. A pool that switches to a size takes it as it is then.",
	},
	{
		field: "addOns", taken: withVersion, changes: addOnChanges, sources: addOnSources,
		take: func(b *blueprint, p profileSpec) { b.AddOns = addOns(p.AddOns) },
		note: "An edit to a source comes in the same way. A [failing add-on](../add-ons.md#when-an-add-on-fails) takes it at once.",
	},

	nodeSetting("imageRepository", func(n *nodeSettings) *string { return &n.ImageRepository }).
		replacing(controlPlaneMachines),
	nodeSetting("registryMirrors", func(n *nodeSettings) *[]platformv1.RegistryMirror { return &n.RegistryMirrors }).
		offeredAs("RegistryMirrors", func(p profileSpec) bool { return len(p.Nodes.RegistryMirrors) > 0 }).
		naming(mirrorSources),
	nodeSetting("proxy", func(n *nodeSettings) **platformv1.Proxy { return &n.Proxy }).
		offeredAs("Proxy", func(p profileSpec) bool { return p.Nodes.Proxy != nil }).
		naming(proxySources),
	nodeSetting("trustedCAs", func(n *nodeSettings) *platformv1.Certificates { return &n.TrustedCAs }),
	nodeSetting("ntpServers", func(n *nodeSettings) *[]platformv1.Host { return &n.NTPServers }),
	nodeSetting("kubelet", func(n *nodeSettings) **platformv1.Kubelet { return &n.Kubelet }),
	nodeSetting("files", func(n *nodeSettings) *[]platformv1.File { return &n.Files }).
		naming(fileSources),
	nodeSetting("preKubeadmCommands", func(n *nodeSettings) *[]string { return &n.PreKubeadmCommands }),
	nodeSetting("postKubeadmCommands", func(n *nodeSettings) *[]string { return &n.PostKubeadmCommands }),

	{field: "versions[].coreDNS", taken: withVersion, changes: coreDNSChange},

	{
		field: "apiServer.oidc", taken: withRevision, replaces: controlPlaneMachines, take: takeOIDC,
		changes: changeOf(apiServerChange, func(b *blueprint) any { return b.APIServer.OIDC }),
		feature: &feature{"OIDC", func(p profileSpec) bool { return p.APIServer.OIDC != nil }},
	},
	{field: "apiServer.oidc.bindings", taken: atOnce},
	apiServerSetting("audit", func(a *apiServerSettings) **platformv1.Audit { return &a.Audit }).
		offeredAs("AuditLog", func(p profileSpec) bool { return p.APIServer.Audit != nil }),
	apiServerSetting("encryptSecrets", func(a *apiServerSettings) *bool { return &a.EncryptSecrets }).
		offeredAs("EncryptedSecrets", func(p profileSpec) bool { return p.APIServer.EncryptSecrets }),
	apiServerSetting("certificateValidityDays", func(a *apiServerSettings) *int32 { return &a.CertificateValidityDays }),
	apiServerSetting("extraArgs", func(a *apiServerSettings) *map[string]platformv1.Scalar { return &a.ExtraArgs }),

	{
		field: "virtualIP.kubeVIPImage", taken: withVersion, replaces: controlPlaneMachines, take: takeKubeVIP,
		changes: changeOf("kube-vip", func(b *blueprint) any { return b.KubeVIPImage }),
	},
	{field: "virtualIP.cidrs", taken: atCreation},
	{
		field: "zones", taken: withRevision,
		changes: changeOf("zones", func(b *blueprint) any { return b.Infrastructure.FailureDomains }),
		note: "Only a cluster with a virtual IP gains or loses zones. It keeps at least one, and never takes new settings for one " +
			"that it has. If it has a proxy and gains a zone, its control plane is replaced.",
	},
	{
		field: "allowedCIDRs", taken: withRevision,
		changes: changeOf("allow-list", func(b *blueprint) any { return b.Infrastructure.LoadBalancer }),
		note:    "It also applies when the team changes its allow-list.",
	},
	{field: "managementCIDRs", taken: atOnce},
	{
		field: "deletionProtection", taken: atOnce,
		feature: &feature{"DeletionProtection", func(p profileSpec) bool { return p.Protects() }},
	},
	{field: "limits", taken: atOnce, note: "A cluster keeps what it has beyond a lowered limit."},
}

// take copies the settings that are due on an occasion.
func (b *blueprint) take(offer profileSpec, now occasion) {
	offer.Nodes, offer.APIServer = asStored(offer.Nodes), asStored(offer.APIServer)
	for _, s := range profileSettings {
		if s.take != nil && s.taken <= now {
			s.take(b, offer)
		}
	}
}

const apiServerChange = "API server settings"

// nodeSetting is the row of a field of nodes.
func nodeSetting[T any](name string, field func(*nodeSettings) *T) setting {
	return setting{
		field: "nodes." + name, taken: withRevision, replaces: allMachines,
		take:    func(b *blueprint, p profileSpec) { *field(&b.Nodes) = *field(&p.Nodes) },
		changes: changeOf("node settings", func(b *blueprint) any { return field(&b.Nodes) }),
	}
}

// apiServerSetting is the row of a field of apiServer.
func apiServerSetting[T any](name string, field func(*apiServerSettings) *T) setting {
	return setting{
		field: "apiServer." + name, taken: withRevision, replaces: controlPlaneMachines,
		take:    func(b *blueprint, p profileSpec) { *field(&b.APIServer) = *field(&p.APIServer) },
		changes: changeOf(apiServerChange, func(b *blueprint) any { return field(&b.APIServer) }),
	}
}

func (s setting) replacing(machines impact) setting {
	s.replaces = machines
	return s
}

func (s setting) offeredAs(name string, offered func(profileSpec) bool) setting {
	s.feature = &feature{name, offered}
	return s
}

func (s setting) naming(sources func(*blueprint) []Source) setting {
	s.sources = sources
	return s
}

// takeOIDC leaves the bindings to followBindings.
func takeOIDC(b *blueprint, offer profileSpec) {
	b.APIServer.OIDC = offer.APIServer.OIDC.DeepCopy()
	if b.APIServer.OIDC != nil {
		b.APIServer.OIDC.Bindings = nil
	}
}

func takeKubeVIP(b *blueprint, offer profileSpec) {
	if offer.VirtualIP != nil && b.Infrastructure.ControlPlaneEndpoint.Host != "" {
		b.KubeVIPImage = offer.VirtualIP.KubeVIPImage
	}
}
