package render

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/client-go/util/cert"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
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
	trustCAs = "if command -v update-ca-trust >/dev/null; then " +
		"cp " + trustedCADir + "/* /etc/pki/ca-trust/source/anchors/ && update-ca-trust; " +
		"elif [ -d /usr/local/share/ca-certificates ]; then " +
		"cp " + trustedCADir + "/* /usr/local/share/ca-certificates/ && update-ca-certificates; " +
		`else for ca in ` + trustedCADir + `/*; do cp "$ca" "/etc/ssl/certs/$(basename "$ca" .crt).pem"; done && ` +
		"update-ca-certificates; fi || exit 1"
)

// addNodeSettings gives a machine what the profile sets up.
func (c Cluster) addNodeSettings(config *bootstrapv1.KubeadmConfigSpec, p blueprint.Pool) {
	nodes := c.Nodes
	before := func(commands ...string) { config.PreKubeadmCommands = append(config.PreKubeadmCommands, commands...) }
	write := func(files ...bootstrapv1.File) { config.Files = append(config.Files, files...) }

	for _, mirror := range nodes.RegistryMirrors {
		write(c.mirrorFiles(mirror)...)
	}
	if nodes.Proxy != nil {
		write(fileFromSecret(proxyFile, c.NodeFilesSecret(), c.proxyEnvironment(p.Role()).Key))
		for _, service := range []string{"containerd", "kubelet"} {
			write(file("/etc/systemd/system/"+service+".service.d/50-proxy.conf", readable, "[Service]\nEnvironmentFile="+proxyFile+"\n"))
		}
		// kubeadm passes its own environment's proxy on to the control plane.
		before("set -a; . "+proxyFile+"; set +a", "systemctl daemon-reload")
	}
	cas, _ := SplitCertificates(nodes.TrustedCAs) // They have been checked.
	for i, ca := range cas {
		write(file(fmt.Sprintf("%s/cloud-profile-%d.crt", trustedCADir, i), readable, ca))
	}
	if nodes.TrustedCAs != "" {
		before(trustCAs)
	}
	if disk := p.Size.DataDisk; disk != nil {
		addDataDisk(config, *disk, p.Image.Format)
		if p.Setup >= blueprint.SetupDisksAndMetadata {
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
		write(file(patchesDir+"/kubeletconfiguration+merge.json", readable, string(blueprint.Encode(nodes.Kubelet))+"\n"))
		config.JoinConfiguration.Patches.Directory = patchesDir
	}
	for _, f := range nodes.Files {
		if f.Only == "" || f.Only == p.Role() {
			write(c.profileFile(f))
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

func (c Cluster) mirrorFiles(mirror platformv1.RegistryMirror) []bootstrapv1.File {
	hosts := path.Join(mirrorDir(mirror), "hosts.toml")
	files := []bootstrapv1.File{file(hosts, readable, mirrorHosts(mirror))}
	if mirror.SecretRef != nil {
		files[0] = fileFromSecret(hosts, c.NodeFilesSecret(), mirrorWithLogin(mirror).Key)
	}
	if mirror.CA != "" {
		files = append(files, file(path.Join(mirrorDir(mirror), "ca.crt"), readable, Bundle(mirror.CA)))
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
	kind := cmp.Or(disk.Filesystem, "ext4")
	filesystem := bootstrapv1.Filesystem{Device: device, Filesystem: kind, Label: dataDiskLabel, Overwrite: new(false)}
	source := dataDiskLabel
	if format != platformv1.FormatIgnition {
		// Without a partition, Cluster API writes a disk_setup that cloud-init's schema refuses.
		config.DiskSetup.Partitions = []bootstrapv1.Partition{{Device: device, Layout: new(true), Overwrite: new(false), TableType: "mbr"}}
		filesystem.Device, source = device+"1", "LABEL="+dataDiskLabel
	}
	config.DiskSetup.Filesystems = []bootstrapv1.Filesystem{filesystem}
	config.Mounts = []bootstrapv1.MountPoints{{source, disk.MountPath}}
	// A machine must not fill its root disk instead, and kubeadm wants etcd's folder empty.
	config.PreKubeadmCommands = append(config.PreKubeadmCommands,
		"mountpoint -q "+disk.MountPath+" || exit 1", "rm -df "+disk.MountPath+"/lost+found")
}

// copyHidden puts onto a new disk what its mount hides, such as the container images that a node without a registry needs.
// A bind mount of the parent shows what lies below the mounts in it.
func copyHidden(mountPath string) string {
	const view = "/run/image"
	hidden := path.Join(view, path.Base(mountPath))
	return fmt.Sprintf("systemctl stop containerd && mkdir -p %[1]s && mount --bind %[2]s %[1]s && "+
		"cp -a %[3]s/. %[4]s/ && umount %[1]s || exit 1", view, path.Dir(mountPath), hidden, mountPath)
}

const (
	readable = "0644"
	private  = "0600"
)

var (
	// yamlBlock matches the text that Cluster API's way of writing a file leaves as it is.
	yamlBlock = regexp.MustCompile(`\A[!-~][\n -~]*[!-~]\n\z`)
	// TemplateSyntax matches what cloud-init or the provider would replace.
	TemplateSyntax = regexp.MustCompile(`\{[{%#]|` + cloudv1.ZoneLabelPlaceholder)
)

// file writes exactly the given content. It is encoded only where it must be, because that compresses badly.
func file(path, permissions, content string) bootstrapv1.File {
	f := bootstrapv1.File{Path: path, Owner: "root:root", Permissions: permissions, Content: content}
	if !yamlBlock.MatchString(content) || TemplateSyntax.MatchString(content) {
		f.Encoding, f.Content = bootstrapv1.Base64, base64.StdEncoding.EncodeToString([]byte(content))
	}
	return f
}

func fileFromSecret(path, secret, key string) bootstrapv1.File {
	return bootstrapv1.File{
		Path: path, Owner: "root:root", Permissions: private,
		ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: secret, Key: key}},
	}
}

func (c Cluster) profileFile(f platformv1.File) bootstrapv1.File {
	if f.SecretRef == nil {
		return file(string(f.Path), cmp.Or(f.Permissions, readable), f.Content)
	}
	written := fileFromSecret(string(f.Path), c.NodeFilesSecret(), secretFile(*f.SecretRef).Key)
	written.Encoding = bootstrapv1.Base64
	written.Permissions = cmp.Or(f.Permissions, private)
	return written
}

// SplitCertificates returns each certificate in its usual form, however the bundle was saved.
func SplitCertificates(bundle platformv1.Certificates) (all []string, err error) {
	if bundle == "" {
		return nil, nil
	}
	if strings.Contains(string(bundle), "PRIVATE KEY") {
		return nil, errors.New("it holds a private key, which every team could read; give only certificates")
	}
	parsed, err := cert.ParseCertsPEM([]byte(strings.TrimSpace(strings.TrimPrefix(string(bundle), "\ufeff"))))
	if err != nil {
		return nil, err
	}
	if len(parsed) != max(strings.Count(string(bundle), "-BEGIN "), strings.Count(string(bundle), "-END ")) {
		return nil, errors.New("one of its parts is no plain certificate, or is cut short, or its lines are indented or joined")
	}
	for _, certificate := range parsed {
		all = append(all, string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Raw})))
	}
	return all, nil
}

// Bundle returns certificates that have been checked, in their usual form.
func Bundle(bundle platformv1.Certificates) string {
	all, _ := SplitCertificates(bundle)
	return strings.Join(all, "")
}
