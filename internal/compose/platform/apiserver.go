package platform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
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

// EncryptionStage is how far a control plane uses its key. It names a key of the Secret too.
type EncryptionStage string

// An API server cannot read what another has encrypted with a key that it lacks. So a running control
// plane is rolled once to get the key and again to use it, and never gives it up.
const (
	EncryptionReading EncryptionStage = "reading"
	EncryptionWriting EncryptionStage = "writing"
)

func (r *renderer) followEncryption() {
	encryption := &r.Encryption
	encryption.KeyMade = encryption.KeyMade || encryption.Stage != "" && r.xr.Status.Supplies.EncryptionKey != ""
	switch wanted := r.APIServer.EncryptSecrets; {
	case wanted && encryption.Stage == "", !wanted && encryption.Stage == EncryptionWriting:
		encryption.Stage = EncryptionReading
	case wanted && r.Sleep == "" && r.controlPlaneRolledOut() && count(r.controlPlane().Status.ReadyReplicas) == r.ControlPlane.Replicas:
		encryption.Stage = EncryptionWriting
	}
}

// apiServerSetup returns the flags and files of the settings that have fields of their own.
func (b *blueprint) apiServerSetup(cluster string) (flags map[string]string, files []bootstrapv1.File) {
	flags = map[string]string{}
	withFile := func(flag string, f bootstrapv1.File) { flags[flag], files = f.Path, append(files, f) }
	if oidc := b.APIServer.OIDC; oidc != nil {
		flags["oidc-issuer-url"], flags["oidc-client-id"] = string(oidc.IssuerURL), string(oidc.ClientID)
		flags["oidc-username-claim"], flags["oidc-username-prefix"] = string(cmp.Or(oidc.UsernameClaim, "sub")), oidcPrefix
		flags["oidc-groups-claim"], flags["oidc-groups-prefix"] = string(cmp.Or(oidc.GroupsClaim, "groups")), oidcPrefix
		if oidc.CA != "" {
			withFile("oidc-ca-file", certificateFile(apiServerDir+"/oidc-ca.crt", oidc.CA))
		}
	}
	if audit := b.APIServer.Audit; audit != nil {
		withFile("audit-policy-file", file(apiServerDir+"/audit-policy.yaml", readable, cmp.Or(audit.Policy, defaultAuditPolicy)))
		flags["audit-log-path"] = auditLogDir + "/audit.log"
		flags["audit-log-maxsize"] = fmt.Sprint(cmp.Or(audit.MaxSizeInMB, 100))
		flags["audit-log-maxbackup"] = fmt.Sprint(cmp.Or(audit.MaxBackups, 10))
		flags["audit-log-maxage"] = fmt.Sprint(cmp.Or(audit.MaxAgeInDays, 30))
	}
	if stage := b.Encryption.Stage; stage != "" {
		withFile("encryption-provider-config", fileFromSecret(apiServerDir+"/encryption.yaml", encryptionSecret(cluster), string(stage)))
	}
	return flags, files
}

func (b *blueprint) addAPIServerSettings(config *bootstrapv1.KubeadmConfigSpec, cluster string) {
	flags, files := b.apiServerSetup(cluster)
	config.Files = append(config.Files, files...)
	for name, value := range b.APIServer.ExtraArgs {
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
	if b.APIServer.Audit != nil {
		mount("audit-log", auditLogDir, false)
	}
}
