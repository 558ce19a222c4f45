package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

const (
	apiServerDir = "/etc/kubernetes/apiserver"
	auditLogDir  = "/var/log/kubernetes/audit"

	oidcPrefix = "oidc:"

	// defaultAuditPolicy leaves out only what machines ask every few seconds.
	defaultAuditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*, /version]
  - level: None
    userGroups: [system:nodes, system:serviceaccounts:kube-system]
    verbs: [get, list, watch]
  - level: None
    userGroups: [system:nodes]
    resources: [{group: coordination.k8s.io, resources: [leases]}]
  - level: None
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
    verbs: [get, list, watch, update]
  - level: Metadata
`
)

// APIServerSetup returns the flags and files of the settings that have fields of their own.
func (c Cluster) APIServerSetup() (flags map[string]string, files []bootstrapv1.File) {
	flags = map[string]string{}
	withFile := func(flag string, f bootstrapv1.File) { flags[flag], files = f.Path, append(files, f) }
	if oidc := c.APIServer.OIDC; oidc != nil {
		flags["oidc-issuer-url"], flags["oidc-client-id"] = string(oidc.IssuerURL), string(oidc.ClientID)
		flags["oidc-username-claim"], flags["oidc-username-prefix"] = string(cmp.Or(oidc.UsernameClaim, "sub")), oidcPrefix
		flags["oidc-groups-claim"], flags["oidc-groups-prefix"] = string(cmp.Or(oidc.GroupsClaim, "groups")), oidcPrefix
		if oidc.CA != "" {
			withFile("oidc-ca-file", file(apiServerDir+"/oidc-ca.crt", readable, Bundle(oidc.CA)))
		}
	}
	if audit := c.APIServer.Audit; audit != nil {
		withFile("audit-policy-file", file(apiServerDir+"/audit-policy.yaml", readable, cmp.Or(audit.Policy, defaultAuditPolicy)))
		flags["audit-log-path"] = auditLogDir + "/audit.log"
		flags["audit-log-maxsize"] = fmt.Sprint(cmp.Or(audit.MaxSizeInMB, 100))
		flags["audit-log-maxbackup"] = fmt.Sprint(cmp.Or(audit.MaxBackups, 10))
		flags["audit-log-maxage"] = fmt.Sprint(cmp.Or(audit.MaxAgeInDays, 30))
	}
	if stage := c.Encryption.Stage; stage != "" {
		withFile("encryption-provider-config", fileFromSecret(apiServerDir+"/encryption.yaml", c.EncryptionSecret(), string(stage)))
	}
	return flags, files
}

func (c Cluster) addAPIServerSettings(config *bootstrapv1.KubeadmConfigSpec) {
	flags, files := c.APIServerSetup()
	config.Files = append(config.Files, files...)
	for name, value := range c.APIServer.ExtraArgs {
		flags[name] = cmp.Or(flags[name], string(value))
	}
	server := &config.ClusterConfiguration.APIServer
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		server.ExtraArgs = append(server.ExtraArgs, bootstrapv1.Arg{Name: name, Value: new(flags[name])})
	}
	mount := func(name, dir string, readOnly bool) {
		server.ExtraVolumes = append(server.ExtraVolumes,
			bootstrapv1.HostPathMount{Name: name, HostPath: dir, MountPath: dir, ReadOnly: &readOnly, PathType: corev1.HostPathDirectoryOrCreate})
	}
	if slices.ContainsFunc(config.Files, func(f bootstrapv1.File) bool { return strings.HasPrefix(f.Path, apiServerDir+"/") }) {
		mount("settings", apiServerDir, true)
	}
	if c.APIServer.Audit != nil {
		mount("audit-log", auditLogDir, false)
	}
}

// BindingsManifest gives the groups their rights.
func (c Cluster) BindingsManifest() string {
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, role := range slices.Sorted(maps.Keys(c.Bindings)) {
		binding := rbacv1.ClusterRoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding"},
			ObjectMeta: metav1.ObjectMeta{Name: oidcPrefix + role},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		}
		for _, group := range c.Bindings[role] {
			binding.Subjects = append(binding.Subjects,
				rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: oidcPrefix + group})
		}
		list.Items = append(list.Items, runtime.RawExtension{Raw: blueprint.Encode(binding)})
	}
	return string(blueprint.Encode(list))
}
