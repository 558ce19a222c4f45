package resolve

import (
	"cmp"
	"slices"
	"strings"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

// These keep the rows of the table short.
type (
	profileSpec       = platformv1.CloudProfileSpec
	nodeSettings      = platformv1.NodeSettings
	apiServerSettings = platformv1.APIServerSettings
)

// An Occasion is when a cluster takes a setting from its profile. Each includes those before it.
type Occasion int

// The occasions.
const (
	AtOnce Occasion = iota
	// WithVersion is for what goes with the nodes' image.
	WithVersion
	// WithRevision is for what an upgrade alone must not bring: the workers would be replaced for it while
	// they still wait for the control plane, and then again.
	WithRevision
	AtCreation
)

// Impact says which machines a change to a setting replaces.
type Impact int

// The impacts.
const (
	NoMachine Impact = iota
	ControlPlaneMachines
	AllMachines
)

// A Setting is one field of a profile, with all that depends on which field it is.
type Setting struct {
	// Field is the path below the profile's spec.
	Field    string
	Taken    Occasion
	Replaces Impact
	// Note is for the docs, where the two above are not the whole story.
	Note string

	// take copies it into a blueprint. A setting that can be refused, or is taken at once, has a function of its own instead.
	take func(*blueprint.Blueprint, profileSpec)
	// changes describes, for status.pending, how two blueprints differ in it.
	changes func(from, to *blueprint.Blueprint) []string
	// feature is what a team's CloudOffer says of it, if the profile has offered it.
	feature string
	offered func(profileSpec) bool
	// sources returns the Secrets and ConfigMaps that it names, which a backup must hold.
	sources func(*blueprint.Blueprint) []addon.Source
}

const (
	noteOfAccounts = "A zone that is added later gets the new value. To rotate keys, edit the Secret."
	noteOfRanges   = "A cluster that could not start because of `RangesOverlap` takes it at once."
)

// Settings has every field of a profile. Tests hold it to the API type, to what clusters do, and to the docs.
var Settings = []Setting{
	{Field: "allowedNamespaces", Taken: AtOnce},
	{Field: "credentials", Taken: AtCreation, Note: noteOfAccounts, sources: credentialSources},
	{Field: "account", Taken: AtCreation, Note: noteOfAccounts},
	{Field: "domain", Taken: AtCreation, Note: noteOfAccounts},
	{Field: "project", Taken: AtCreation, Note: noteOfAccounts},
	{Field: "podCIDR", Taken: AtCreation, Note: noteOfRanges},
	{Field: "serviceCIDR", Taken: AtCreation, Note: noteOfRanges},
	{
		Field: "externalCloudProvider", Taken: AtCreation,
		take:    func(b *blueprint.Blueprint, p profileSpec) { b.ExternalCloudProvider = p.ExternalCloudProvider },
		feature: "ExternalCloudProvider", offered: func(p profileSpec) bool { return p.ExternalCloudProvider },
	},
	{
		Field: "withoutKubeProxy", Taken: AtCreation,
		take:    func(b *blueprint.Blueprint, p profileSpec) { b.WithoutKubeProxy = p.WithoutKubeProxy },
		feature: "NoKubeProxy", offered: func(p profileSpec) bool { return p.WithoutKubeProxy },
	},

	{
		Field: "versions[].version", Taken: WithVersion, Replaces: AllMachines, changes: versionChange,
		Note: "A cluster that [follows patches](../fleet.md#versions) takes a new patch in its window.",
	},
	{Field: "versions[].template", Taken: WithVersion, Replaces: AllMachines, changes: imageChange},
	{Field: "versions[].format", Taken: WithVersion, Replaces: AllMachines, changes: imageChange},
	{Field: "versions[].stage", Taken: AtOnce},
	{Field: "versions[].expires", Taken: AtOnce},
	{
		Field: "sizes", Taken: WithRevision, Replaces: AllMachines, changes: sizeChanges,
		Note: "Only the machines of the changed size are replaced. A pool that switches to a size takes it as it is then.",
	},
	{
		Field: "addOns", Taken: WithVersion, changes: addOnChanges, sources: addOnSources,
		take: takeAddOns,
		Note: "An edit to a source comes in the same way. A [failing add-on](../add-ons.md#when-an-add-on-fails) takes it at once.",
	},

	nodeSetting("imageRepository", func(n *nodeSettings) *string { return &n.ImageRepository }).
		replacing(ControlPlaneMachines),
	nodeSetting("registryMirrors", func(n *nodeSettings) *[]platformv1.RegistryMirror { return &n.RegistryMirrors }).
		offeredAs("RegistryMirrors", func(p profileSpec) bool { return len(p.Nodes.RegistryMirrors) > 0 }),
	nodeSetting("proxy", func(n *nodeSettings) **platformv1.Proxy { return &n.Proxy }).
		offeredAs("Proxy", func(p profileSpec) bool { return p.Nodes.Proxy != nil }),
	nodeSetting("trustedCAs", func(n *nodeSettings) *platformv1.Certificates { return &n.TrustedCAs }),
	nodeSetting("ntpServers", func(n *nodeSettings) *[]platformv1.Host { return &n.NTPServers }),
	nodeSetting("kubelet", func(n *nodeSettings) **platformv1.Kubelet { return &n.Kubelet }),
	nodeSetting("files", func(n *nodeSettings) *[]platformv1.File { return &n.Files }),
	nodeSetting("preKubeadmCommands", func(n *nodeSettings) *[]string { return &n.PreKubeadmCommands }),
	nodeSetting("postKubeadmCommands", func(n *nodeSettings) *[]string { return &n.PostKubeadmCommands }),

	{Field: "versions[].coreDNS", Taken: WithVersion, changes: coreDNSChange},

	{
		Field: "apiServer.oidc", Taken: WithRevision, Replaces: ControlPlaneMachines, take: takeOIDC,
		changes: changeOf(apiServerChange, func(b *blueprint.Blueprint) any { return b.APIServer.OIDC }),
		feature: "OIDC", offered: func(p profileSpec) bool { return p.APIServer.OIDC != nil },
	},
	{Field: "apiServer.oidc.bindings", Taken: AtOnce},
	apiServerSetting("audit", func(a *apiServerSettings) **platformv1.Audit { return &a.Audit }).
		offeredAs("AuditLog", func(p profileSpec) bool { return p.APIServer.Audit != nil }),
	apiServerSetting("encryptSecrets", func(a *apiServerSettings) *bool { return &a.EncryptSecrets }).
		offeredAs("EncryptedSecrets", func(p profileSpec) bool { return p.APIServer.EncryptSecrets }),
	apiServerSetting("certificateValidityDays", func(a *apiServerSettings) *int32 { return &a.CertificateValidityDays }),
	apiServerSetting("extraArgs", func(a *apiServerSettings) *map[string]platformv1.Scalar { return &a.ExtraArgs }),

	{
		Field: "virtualIP.kubeVIPImage", Taken: WithVersion, Replaces: ControlPlaneMachines, take: takeKubeVIP,
		changes: changeOf("kube-vip", func(b *blueprint.Blueprint) any { return b.KubeVIPImage }),
	},
	{Field: "virtualIP.cidrs", Taken: AtCreation},
	{
		Field: "zones", Taken: WithRevision,
		changes: changeOf("zones", func(b *blueprint.Blueprint) any { return b.Infrastructure.FailureDomains }),
		Note: "Only a cluster with a virtual IP gains or loses zones. It keeps at least one, and never takes new settings for one " +
			"that it has. If it has a proxy and gains a zone, its control plane is replaced.",
	},
	{
		Field: "allowedCIDRs", Taken: WithRevision,
		changes: changeOf("allow-list", func(b *blueprint.Blueprint) any { return b.Infrastructure.LoadBalancer }),
		Note:    "It also applies when the team changes its allow-list.",
	},
	{Field: "managementCIDRs", Taken: AtOnce},
	{
		Field: "deletionProtection", Taken: AtOnce,
		feature: "DeletionProtection", offered: func(p profileSpec) bool { return p.Protects() },
	},
	{Field: "limits", Taken: AtOnce, Note: "A cluster keeps what it has beyond a lowered limit."},
}

// take copies the settings that are due on an occasion.
func take(b *blueprint.Blueprint, offer profileSpec, now Occasion) {
	offer.Nodes, offer.APIServer = blueprint.AsStored(offer.Nodes), blueprint.AsStored(offer.APIServer)
	for _, s := range Settings {
		if s.take != nil && s.Taken <= now {
			s.take(b, offer)
		}
	}
}

const apiServerChange = "API server settings"

// nodeSetting is the row of a field of nodes.
func nodeSetting[T any](name string, field func(*nodeSettings) *T) Setting {
	return Setting{
		Field: "nodes." + name, Taken: WithRevision, Replaces: AllMachines,
		take:    func(b *blueprint.Blueprint, p profileSpec) { *field(&b.Nodes) = *field(&p.Nodes) },
		changes: changeOf("node settings", func(b *blueprint.Blueprint) any { return field(&b.Nodes) }),
		sources: func(b *blueprint.Blueprint) []addon.Source {
			alone := &blueprint.Blueprint{}
			*field(&alone.Nodes) = *field(&b.Nodes)
			return nodeSources(alone)
		},
	}
}

// apiServerSetting is the row of a field of apiServer.
func apiServerSetting[T any](name string, field func(*apiServerSettings) *T) Setting {
	return Setting{
		Field: "apiServer." + name, Taken: WithRevision, Replaces: ControlPlaneMachines,
		take:    func(b *blueprint.Blueprint, p profileSpec) { *field(&b.APIServer) = *field(&p.APIServer) },
		changes: changeOf(apiServerChange, func(b *blueprint.Blueprint) any { return field(&b.APIServer) }),
	}
}

func (s Setting) replacing(machines Impact) Setting {
	s.Replaces = machines
	return s
}

func (s Setting) offeredAs(name string, offered func(profileSpec) bool) Setting {
	s.feature, s.offered = name, offered
	return s
}

func takeAddOns(b *blueprint.Blueprint, offer profileSpec) {
	b.AddOns = nil
	for _, offered := range offer.AddOns {
		b.AddOns = append(b.AddOns, blueprint.Pin(offered))
	}
}

// takeOIDC leaves out the bindings, which are followed at once.
func takeOIDC(b *blueprint.Blueprint, offer profileSpec) {
	b.APIServer.OIDC = offer.APIServer.OIDC.DeepCopy()
	if b.APIServer.OIDC != nil {
		b.APIServer.OIDC.Bindings = nil
	}
}

func takeKubeVIP(b *blueprint.Blueprint, offer profileSpec) {
	if offer.VirtualIP != nil && b.Infrastructure.ControlPlaneEndpoint.Host != "" {
		b.KubeVIPImage = offer.VirtualIP.KubeVIPImage
	}
}

// Differences puts into words what sets two blueprints apart.
func Differences(from, to *blueprint.Blueprint) string {
	var parts []string
	for _, s := range Settings {
		if s.changes == nil {
			continue
		}
		for _, part := range s.changes(from, to) {
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "settings")
}

// changeOf describes a setting by a name, if what a blueprint holds of it has changed.
func changeOf(name string, held func(*blueprint.Blueprint) any) func(from, to *blueprint.Blueprint) []string {
	return func(from, to *blueprint.Blueprint) []string { return ifChanged(held(from), held(to), name) }
}

func ifChanged(before, after any, description string) []string {
	if blueprint.Digest(before) == blueprint.Digest(after) {
		return nil
	}
	return []string{description}
}

func versionChange(from, to *blueprint.Blueprint) []string {
	version := to.ControlPlane.Image.Version
	return ifChanged(from.ControlPlane.Image.Version, version, "version "+string(version))
}

func imageChange(from, to *blueprint.Blueprint) []string {
	before, after := from.ControlPlane.Image, to.ControlPlane.Image
	return ifChanged([]any{before.Template, before.Format}, []any{after.Template, after.Format}, "image "+after.Template)
}

func coreDNSChange(from, to *blueprint.Blueprint) []string {
	tag := blueprint.CoreDNSOf(to.ControlPlane.Image)
	return ifChanged(blueprint.CoreDNSOf(from.ControlPlane.Image), tag, "CoreDNS "+string(tag))
}

func sizeChanges(from, to *blueprint.Blueprint) []string {
	changes := ifChanged(from.ControlPlane.Size, to.ControlPlane.Size, "size "+string(to.ControlPlane.Size.Name))
	for _, p := range to.Workers {
		changes = append(changes, ifChanged(cmp.Or(from.Pool(p.Name), &p).Size, p.Size, "size "+string(p.Size.Name))...)
	}
	return changes
}

func addOnChanges(from, to *blueprint.Blueprint) (changes []string) {
	for _, a := range slices.Concat(to.AddOns, from.AddOns) {
		changes = append(changes, ifChanged(from.AddOn(a.Name), to.AddOn(a.Name), "add-on "+string(a.Name))...)
	}
	return changes
}
