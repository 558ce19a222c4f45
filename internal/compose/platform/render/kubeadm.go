package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

// Any change to what this file renders replaces the machines of every cluster. Put new behaviour
// behind a setting, or a new blueprint.Setup.

const (
	sshUser = "ops"

	stockRepository = "registry.k8s.io"

	adminConf      = "/etc/kubernetes/admin.conf"
	superAdminConf = "/etc/kubernetes/super-admin.conf"
	kubeVIPPod     = "/etc/kubernetes/manifests/kube-vip.yaml"
)

// Setter is who may put a label on a Node.
type Setter int

// The setters.
const (
	ByKubelet Setter = iota
	ByClusterAPI
	ByNobody
)

// IsUnder reports whether a label's prefix is one of some domains, or below one.
func IsUnder(label string, domains ...string) bool {
	prefix, _, prefixed := strings.Cut(label, "/")
	return prefixed && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
}

// SetterOf goes by what the NodeRestriction admission plugin lets a kubelet do.
func SetterOf(label string) Setter {
	switch {
	case strings.HasPrefix(label, clusterv1.NodeRoleLabelPrefix+"/"),
		IsUnder(label, clusterv1.NodeRestrictionLabelDomain, clusterv1.ManagedNodeLabelDomain):
		return ByClusterAPI
	case IsUnder(label, "node.kubernetes.io", "kubelet.kubernetes.io"), !IsUnder(label, "kubernetes.io", "k8s.io"):
		return ByKubelet
	}
	return ByNobody
}

func labelsSetBy(who Setter, labels map[string]platformv1.LabelValue) map[string]string {
	chosen := Plain(labels)
	maps.DeleteFunc(chosen, func(key, _ string) bool { return SetterOf(key) != who })
	return chosen
}

func joinLabels(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

// registration names a Node after its VM and gives it the VM's provider ID, from CloudStack's
// metadata. Cluster API and the cloud controller each find it by one of those.
func (c Cluster) registration(p blueprint.Pool) bootstrapv1.NodeRegistrationOptions {
	own := dialectOf(p.Image.Format)
	options := bootstrapv1.NodeRegistrationOptions{Name: own.hostname}
	arg := func(name, value string) {
		options.KubeletExtraArgs = append(options.KubeletExtraArgs, bootstrapv1.Arg{Name: name, Value: &value})
	}
	if c.ExternalCloudProvider {
		arg("cloud-provider", "external")
	}
	if p.Setup >= blueprint.SetupNodeIP {
		// Without it a Node has no address until a cloud controller runs, or may take the virtual IP for its own.
		arg("node-ip", own.address)
	}
	if labels := c.withTopology(labelsSetBy(ByKubelet, p.Labels), p, cloudv1.ZoneLabelPlaceholder); len(labels) > 0 {
		arg("node-labels", joinLabels(labels))
	}
	arg("provider-id", infrav1.ProviderIDPrefix+own.instanceID)
	if len(p.Taints) > 0 {
		options.Taints = new(taints(p))
	}
	return options
}

// withTopology adds the labels that a cloud controller would. The zone may be unknown, and the pool's own labels win.
func (c Cluster) withTopology(labels map[string]string, p blueprint.Pool, zone string) map[string]string {
	if !c.TopologyLabels {
		return labels
	}
	all := map[string]string{corev1.LabelInstanceTypeStable: string(p.Size.Name)}
	if zone != "" {
		all[corev1.LabelTopologyZone] = zone
	}
	maps.Copy(all, labels)
	return all
}

func taints(p blueprint.Pool) []corev1.Taint {
	all := make([]corev1.Taint, len(p.Taints))
	for i, taint := range p.Taints {
		all[i] = corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}
	}
	return all
}

func joinTaints(p blueprint.Pool) string {
	var all []string
	for _, taint := range taints(p) {
		all = append(all, taint.ToString())
	}
	return strings.Join(all, ",")
}

// MachineConfig is all that a worker gets, and what a control-plane machine has in common with it.
func (c Cluster) MachineConfig(p blueprint.Pool) bootstrapv1.KubeadmConfigSpec {
	config := bootstrapv1.KubeadmConfigSpec{
		JoinConfiguration:  bootstrapv1.JoinConfiguration{NodeRegistration: c.registration(p)},
		PreKubeadmCommands: []string{"swapoff -a"},
	}
	if len(c.AuthorizedKeys) > 0 {
		user := bootstrapv1.User{Name: sshUser, Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: c.AuthorizedKeys}
		config.Users = []bootstrapv1.User{user}
	}
	if p.Image.Format == platformv1.FormatIgnition {
		useIgnition(&config, p.Setup)
	}
	c.addNodeSettings(&config, p)
	return config
}

// ControlPlaneConfig is all that a control-plane machine gets.
func (c Cluster) ControlPlaneConfig() bootstrapv1.KubeadmConfigSpec {
	config := c.MachineConfig(c.ControlPlane)
	config.InitConfiguration.NodeRegistration = c.registration(c.ControlPlane)
	config.InitConfiguration.Patches = config.JoinConfiguration.Patches
	config.ClusterConfiguration.ImageRepository = c.Nodes.ImageRepository
	if c.NamesStockRepository {
		config.ClusterConfiguration.ImageRepository = stockRepository
	}
	config.ClusterConfiguration.CertificateValidityPeriodDays = c.APIServer.CertificateValidityDays
	c.addAPIServerSettings(&config)
	if c.WithoutKubeProxy {
		config.InitConfiguration.SkipPhases = []string{"addon/kube-proxy"}
	}
	if c.ExternalCloudProvider {
		config.ClusterConfiguration.ControllerManager.ExtraArgs = []bootstrapv1.Arg{{Name: "cloud-provider", Value: new("external")}}
	}
	address := c.Infrastructure.ControlPlaneEndpoint.Host
	if address == "" {
		return config
	}
	pod := bootstrapv1.File{Path: kubeVIPPod, Owner: "root:root", Permissions: private, Content: kubeVIP(c.KubeVIPImage, address)}
	config.Files = append(config.Files, pod)
	// Until kubeadm init has finished, only super-admin.conf lets kube-vip take its lease.
	swap := func(from, to string) string {
		return fmt.Sprintf("sed -i 's|path: %s|path: %s|' %s", from, to, kubeVIPPod)
	}
	isFirst := dialectOf(c.ControlPlane.Image.Format).isFirst
	config.PreKubeadmCommands = append(config.PreKubeadmCommands, "if "+isFirst+"; then "+swap(adminConf, superAdminConf)+"; fi")
	config.PostKubeadmCommands = slices.Insert(config.PostKubeadmCommands, 0, swap(superAdminConf, adminConf))
	return config
}

// kubeVIPs spares a quarter of a rendering's time, in which the control plane's settings are compared many times.
var kubeVIPs = lru.New(1024)

func kubeVIP(image, address string) string {
	key := [2]string{image, address}
	if manifest, known := kubeVIPs.Get(key); known {
		return manifest.(string)
	}
	kubeconfig := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: adminConf}}
	// A typed Pod always marshals.
	manifest, _ := yaml.Marshal(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kube-vip"},
		Spec: corev1.PodSpec{
			HostNetwork: true,
			HostAliases: []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{"kubernetes"}}},
			Containers: []corev1.Container{{
				Name: "kube-vip", Image: image, Args: []string{"manager"},
				Env: []corev1.EnvVar{
					{Name: "address", Value: address},
					{Name: "port", Value: fmt.Sprint(infrav1.DefaultAPIServerPort)},
					{Name: "cp_enable", Value: "true"},
					{Name: "vip_arp", Value: "true"},
					{Name: "vip_leaderelection", Value: "true"},
				},
				SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
				VolumeMounts:    []corev1.VolumeMount{{Name: "kubeconfig", MountPath: adminConf}},
			}},
			Volumes: []corev1.Volume{{Name: "kubeconfig", VolumeSource: kubeconfig}},
		},
	})
	kubeVIPs.Add(key, string(manifest))
	return string(manifest)
}

// dialect is how one format of user data says what only the machine knows.
type dialect struct {
	hostname, address, instanceID string
	// isFirst is a command that succeeds on the machine that runs kubeadm init.
	isFirst string
}

const ignitionKubeadmConfig = "/etc/kubeadm.yml"

func dialectOf(format platformv1.Format) dialect {
	if format == platformv1.FormatIgnition {
		return dialect{
			hostname: "${COREOS_CLOUDSTACK_LOCAL_HOSTNAME}", address: "${COREOS_CLOUDSTACK_IPV4_LOCAL}",
			instanceID: "${COREOS_CLOUDSTACK_INSTANCE_ID}", isFirst: "grep -q '^kind: InitConfiguration' " + ignitionKubeadmConfig,
		}
	}
	return dialect{
		hostname: "{{ local_hostname }}", address: "{{ ds.meta_data.local_ipv4 }}", instanceID: "{{ ds.meta_data.instance_id }}",
		isFirst: "[ -f /run/kubeadm/kubeadm.yaml ]",
	}
}

// kubeadmAfterNetwork is a Container Linux Config. Cluster API's unit waits for neither an address nor the disks.
const kubeadmAfterNetwork = `systemd:
  units:
    - name: kubeadm.service
      enabled: true
      dropins:
        - name: 10-cloudstack.conf
          contents: |
            [Unit]
            Wants=network-online.target containerd.service
            After=network-online.target containerd.service local-fs.target
`

// useIgnition fills the metadata into kubeadm's configuration by command, since Ignition has no templates.
func useIgnition(config *bootstrapv1.KubeadmConfigSpec, setup blueprint.Setup) {
	const metadata = "/run/metadata/cloudstack"
	d := dialectOf(platformv1.FormatIgnition)
	config.Format = bootstrapv1.Ignition
	config.Ignition.ContainerLinuxConfig.AdditionalConfig = kubeadmAfterNetwork
	// The file's values have no quotes, and one of them is the offering's description.
	read := `for key in LOCAL_HOSTNAME IPV4_LOCAL INSTANCE_ID; do ` +
		`export "COREOS_CLOUDSTACK_$key=$(sed -n "/^COREOS_CLOUDSTACK_$key=/{s///p;q}" ` + metadata + `)"; done`
	if setup < blueprint.SetupDisksAndMetadata {
		read = "set -a; . " + metadata + "; set +a"
	}
	config.PreKubeadmCommands = append(config.PreKubeadmCommands,
		"coreos-metadata --provider=cloudstack-metadata --attributes="+metadata,
		// The agent's newer name is Afterburn.
		"sed -i 's/^AFTERBURN_/COREOS_/' "+metadata,
		read,
		// Only these variables, so that other text stays as it is.
		`config=$(envsubst '`+strings.Join([]string{d.hostname, d.address, d.instanceID}, " ")+`' <`+ignitionKubeadmConfig+`)`,
		`printf '%s\n' "$config" >`+ignitionKubeadmConfig)
}
