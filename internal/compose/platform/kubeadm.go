package platform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Any change to what this file renders replaces the machines of every cluster. Put new behaviour
// behind a setting, or a new nodeSetup.

const (
	sshUser = "ops"

	stockRepository = "registry.k8s.io"

	adminConf      = "/etc/kubernetes/admin.conf"
	superAdminConf = "/etc/kubernetes/super-admin.conf"
	kubeVIPPod     = "/etc/kubernetes/manifests/kube-vip.yaml"
)

// setter is who may put a label on a Node.
type setter int

const (
	byKubelet setter = iota
	byClusterAPI
	byNobody
)

// isUnder reports whether a label's prefix is one of some domains, or below one.
func isUnder(label string, domains ...string) bool {
	prefix, _, prefixed := strings.Cut(label, "/")
	return prefixed && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
}

func setterOf(label string) setter {
	switch {
	case strings.HasPrefix(label, clusterv1.NodeRoleLabelPrefix+"/"),
		isUnder(label, clusterv1.NodeRestrictionLabelDomain, clusterv1.ManagedNodeLabelDomain):
		return byClusterAPI
	case isUnder(label, "node.kubernetes.io", "kubelet.kubernetes.io"), !isUnder(label, "kubernetes.io", "k8s.io"):
		return byKubelet
	}
	return byNobody
}

func labelsSetBy(who setter, labels map[string]platformv1.LabelValue) map[string]string {
	chosen := map[string]string{}
	for key, value := range labels {
		if setterOf(key) == who {
			chosen[key] = string(value)
		}
	}
	return chosen
}

func joinLabels[V ~string](labels map[string]V) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+string(labels[key]))
	}
	return strings.Join(pairs, ",")
}

// registration names a Node after its VM and gives it the VM's provider ID, from CloudStack's
// metadata. Cluster API and the cloud controller each find it by one of those.
func (b *blueprint) registration(p pool) bootstrapv1.NodeRegistrationOptions {
	own := dialectOf(p.Image.Format)
	options := bootstrapv1.NodeRegistrationOptions{Name: own.hostname}
	arg := func(name, value string) {
		options.KubeletExtraArgs = append(options.KubeletExtraArgs, bootstrapv1.Arg{Name: name, Value: &value})
	}
	if b.ExternalCloudProvider {
		arg("cloud-provider", "external")
	}
	if p.Setup >= setupNodeIP {
		// Without it a Node has no address until a cloud controller runs, or may take the virtual IP for its own.
		arg("node-ip", own.address)
	}
	if labels := b.withTopology(labelsSetBy(byKubelet, p.Labels), p, cloudv1.ZoneLabelPlaceholder); len(labels) > 0 {
		arg("node-labels", joinLabels(labels))
	}
	arg("provider-id", infrav1.ProviderIDPrefix+own.instanceID)
	if len(p.Taints) > 0 {
		options.Taints = new(taints(p))
	}
	return options
}

// withTopology adds the labels that a cloud controller would. The zone may be unknown, and the pool's own labels win.
func (b *blueprint) withTopology(labels map[string]string, p pool, zone string) map[string]string {
	if !b.TopologyLabels {
		return labels
	}
	all := map[string]string{corev1.LabelInstanceTypeStable: string(p.Size.Name)}
	if zone != "" {
		all[corev1.LabelTopologyZone] = zone
	}
	maps.Copy(all, labels)
	return all
}

func taints(p pool) []corev1.Taint {
	all := make([]corev1.Taint, len(p.Taints))
	for i, taint := range p.Taints {
		all[i] = corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}
	}
	return all
}

func joinTaints(p pool) string {
	var all []string
	for _, taint := range taints(p) {
		all = append(all, taint.ToString())
	}
	return strings.Join(all, ",")
}

// machineConfig is all that a worker gets, and what a control-plane machine has in common with it.
func (b *blueprint) machineConfig(cluster string, p pool) bootstrapv1.KubeadmConfigSpec {
	config := bootstrapv1.KubeadmConfigSpec{
		JoinConfiguration:  bootstrapv1.JoinConfiguration{NodeRegistration: b.registration(p)},
		PreKubeadmCommands: []string{"swapoff -a"},
	}
	if len(b.AuthorizedKeys) > 0 {
		config.Users = []bootstrapv1.User{{Name: sshUser, Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL", SSHAuthorizedKeys: b.AuthorizedKeys}}
	}
	if p.Image.Format == platformv1.FormatIgnition {
		useIgnition(&config, p.Setup)
	}
	b.addNodeSettings(&config, cluster, p)
	return config
}

func (b *blueprint) controlPlaneConfig(cluster string) bootstrapv1.KubeadmConfigSpec {
	config := b.machineConfig(cluster, b.ControlPlane)
	config.InitConfiguration.NodeRegistration, config.InitConfiguration.Patches = b.registration(b.ControlPlane), config.JoinConfiguration.Patches
	if config.ClusterConfiguration.ImageRepository = b.Nodes.ImageRepository; b.NamesStockRepository {
		config.ClusterConfiguration.ImageRepository = stockRepository
	}
	config.ClusterConfiguration.CertificateValidityPeriodDays = b.APIServer.CertificateValidityDays
	b.addAPIServerSettings(&config, cluster)
	if b.WithoutKubeProxy {
		config.InitConfiguration.SkipPhases = []string{"addon/kube-proxy"}
	}
	if b.ExternalCloudProvider {
		config.ClusterConfiguration.ControllerManager.ExtraArgs = []bootstrapv1.Arg{{Name: "cloud-provider", Value: new("external")}}
	}
	address := b.Infrastructure.ControlPlaneEndpoint.Host
	if address == "" {
		return config
	}
	config.Files = append(config.Files, bootstrapv1.File{Path: kubeVIPPod, Owner: "root:root", Permissions: private, Content: kubeVIP(b.KubeVIPImage, address)})
	// Until kubeadm init has finished, only super-admin.conf lets kube-vip take its lease.
	swap := func(from, to string) string {
		return fmt.Sprintf("sed -i 's|path: %s|path: %s|' %s", from, to, kubeVIPPod)
	}
	config.PreKubeadmCommands = append(config.PreKubeadmCommands, "if "+dialectOf(b.ControlPlane.Image.Format).isFirst+"; then "+swap(adminConf, superAdminConf)+"; fi")
	config.PostKubeadmCommands = slices.Insert(config.PostKubeadmCommands, 0, swap(superAdminConf, adminConf))
	return config
}

func kubeVIP(image, address string) string {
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
			Volumes: []corev1.Volume{{Name: "kubeconfig", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: adminConf}}}},
		},
	})
	return string(manifest)
}
