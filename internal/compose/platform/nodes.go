package platform

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// As in kubeadm.go, any change to what this file renders replaces the machines that have the setting.

const (
	nodeDir      = "/etc/kubernetes/node"
	patchesDir   = "/etc/kubernetes/patches"
	mirrorsDir   = "/etc/containerd/certs.d"
	proxyFile    = nodeDir + "/proxy.env"
	trustedCADir = nodeDir + "/trusted-cas"

	dataDiskLabel = "data"
	// bootstrapped is written by Cluster API once kubeadm has succeeded.
	bootstrapped = "/run/cluster-api/bootstrap-success.complete"

	// trustCAs knows the trust stores of Red Hat's systems, of Debian's and of Flatcar.
	trustCAs = "if command -v update-ca-trust >/dev/null; then cp " + trustedCADir + "/* /etc/pki/ca-trust/source/anchors/ && update-ca-trust; " +
		"elif [ -d /usr/local/share/ca-certificates ]; then cp " + trustedCADir + "/* /usr/local/share/ca-certificates/ && update-ca-certificates; " +
		`else for ca in ` + trustedCADir + `/*; do cp "$ca" "/etc/ssl/certs/$(basename "$ca" .crt).pem"; done && update-ca-certificates; fi || exit 1`
)

// addNodeSettings gives a machine what the profile sets up.
func (b *blueprint) addNodeSettings(config *bootstrapv1.KubeadmConfigSpec, cluster string, p pool) {
	nodes := b.Nodes
	before := func(commands ...string) { config.PreKubeadmCommands = append(config.PreKubeadmCommands, commands...) }
	write := func(files ...bootstrapv1.File) { config.Files = append(config.Files, files...) }

	for _, mirror := range nodes.RegistryMirrors {
		write(mirrorFiles(mirror, cluster)...)
	}
	if nodes.Proxy != nil {
		write(fileFromSecret(proxyFile, nodeFilesSecret(cluster), b.proxyEnvironment(p.role()).Key))
		for _, service := range []string{"containerd", "kubelet"} {
			write(file("/etc/systemd/system/"+service+".service.d/50-proxy.conf", readable, "[Service]\nEnvironmentFile="+proxyFile+"\n"))
		}
		// kubeadm passes its own environment's proxy on to the control plane.
		before("set -a; . "+proxyFile+"; set +a", "systemctl daemon-reload")
	}
	for i, ca := range certificates(nodes.TrustedCAs) {
		write(file(fmt.Sprintf("%s/cloud-profile-%d.crt", trustedCADir, i), readable, ca))
	}
	if nodes.TrustedCAs != "" {
		before(trustCAs)
	}
	if disk := p.Size.DataDisk; disk != nil {
		addDataDisk(config, *disk, p.Image.Format)
		if p.Setup >= setupDisksAndMetadata {
			before(copyHidden(disk.MountPath))
		}
	}
	if nodes.Proxy != nil || nodes.TrustedCAs != "" || p.Size.DataDisk != nil {
		before("systemctl restart containerd")
	}

	if len(nodes.NTPServers) > 0 {
		config.NTP.Enabled = new(true)
		for _, server := range nodes.NTPServers {
			config.NTP.Servers = append(config.NTP.Servers, string(server))
		}
	}
	if nodes.Kubelet != nil {
		write(file(patchesDir+"/kubeletconfiguration+merge.json", readable, string(encode(nodes.Kubelet))+"\n"))
		config.JoinConfiguration.Patches.Directory = patchesDir
	}
	for _, f := range nodes.Files {
		if f.Only == "" || f.Only == p.role() {
			write(profileFile(f, cluster))
		}
	}
	// As scripts, the profile's commands are out of the reach of cloud-init's templates, and stop at an error.
	if script := nodeDir + "/pre-kubeadm.sh"; len(nodes.PreKubeadmCommands) > 0 {
		write(scriptOf(script, nodes.PreKubeadmCommands))
		before("bash -e " + script + " || exit 1")
	}
	if script := nodeDir + "/post-kubeadm.sh"; len(nodes.PostKubeadmCommands) > 0 {
		write(scriptOf(script, nodes.PostKubeadmCommands))
		config.PostKubeadmCommands = append(config.PostKubeadmCommands, "[ ! -f "+bootstrapped+" ] || bash -e "+script)
	}
}

func scriptOf(path string, commands []string) bootstrapv1.File {
	return file(path, private, strings.TrimSpace(strings.Join(commands, "\n"))+"\n")
}

func mirrorDir(mirror platformv1.RegistryMirror) string {
	return path.Join(mirrorsDir, strings.ReplaceAll(mirror.Registry, "*", "_default"))
}

func mirrorFiles(mirror platformv1.RegistryMirror, cluster string) []bootstrapv1.File {
	hosts := path.Join(mirrorDir(mirror), "hosts.toml")
	files := []bootstrapv1.File{file(hosts, readable, mirrorHosts(mirror))}
	if mirror.SecretRef != nil {
		files[0] = fileFromSecret(hosts, nodeFilesSecret(cluster), mirrorWithLogin(mirror).Key)
	}
	if mirror.CA != "" {
		files = append(files, certificateFile(path.Join(mirrorDir(mirror), "ca.crt"), mirror.CA))
	}
	return files
}

func mirrorURL(mirror platformv1.RegistryMirror) string {
	return strings.TrimRight(string(mirror.URL), "/")
}

// mirrorHosts is containerd's hosts.toml. The schema lets no character into a URL that TOML would quote differently from Go.
func mirrorHosts(mirror platformv1.RegistryMirror) string {
	hosts := fmt.Sprintf("[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", mirrorURL(mirror))
	if hasPath := strings.Count(mirrorURL(mirror), "/") > 2; hasPath {
		hosts += "override_path = true\n"
	}
	if mirror.CA != "" {
		hosts += fmt.Sprintf("ca = %q\n", path.Join(mirrorDir(mirror), "ca.crt"))
	}
	return hosts
}

func addDataDisk(config *bootstrapv1.KubeadmConfigSpec, disk platformv1.DataDisk, format platformv1.Format) {
	device := cmp.Or(disk.Device, "/dev/vdb")
	filesystem := bootstrapv1.Filesystem{Device: device, Filesystem: cmp.Or(disk.Filesystem, "ext4"), Label: dataDiskLabel, Overwrite: new(false)}
	source := dataDiskLabel
	if format != platformv1.FormatIgnition {
		// Without a partition, Cluster API writes a disk_setup that cloud-init's schema refuses.
		config.DiskSetup.Partitions = []bootstrapv1.Partition{{Device: device, Layout: new(true), Overwrite: new(false), TableType: "mbr"}}
		filesystem.Device, source = device+"1", "LABEL="+dataDiskLabel
	}
	config.DiskSetup.Filesystems = []bootstrapv1.Filesystem{filesystem}
	config.Mounts = []bootstrapv1.MountPoints{{source, disk.MountPath}}
	// A machine must not fill its root disk instead, and kubeadm wants etcd's folder empty.
	config.PreKubeadmCommands = append(config.PreKubeadmCommands, "mountpoint -q "+disk.MountPath+" || exit 1", "rm -df "+disk.MountPath+"/lost+found")
}

// copyHidden puts onto a new disk what its mount hides, such as the container images that a node without a registry needs.
// A bind mount of the parent shows what lies below the mounts in it.
func copyHidden(mountPath string) string {
	const view = "/run/image"
	hidden := path.Join(view, path.Base(mountPath))
	return fmt.Sprintf("systemctl stop containerd && mkdir -p %[1]s && mount --bind %[2]s %[1]s && cp -a %[3]s/. %[4]s/ && umount %[1]s || exit 1",
		view, path.Dir(mountPath), hidden, mountPath)
}
