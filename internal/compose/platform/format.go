package platform

import (
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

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
			hostname: "${COREOS_CLOUDSTACK_LOCAL_HOSTNAME}", address: "${COREOS_CLOUDSTACK_IPV4_LOCAL}", instanceID: "${COREOS_CLOUDSTACK_INSTANCE_ID}",
			isFirst: "grep -q '^kind: InitConfiguration' " + ignitionKubeadmConfig,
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
func useIgnition(config *bootstrapv1.KubeadmConfigSpec, setup nodeSetup) {
	const metadata = "/run/metadata/cloudstack"
	d := dialectOf(platformv1.FormatIgnition)
	config.Format, config.Ignition.ContainerLinuxConfig.AdditionalConfig = bootstrapv1.Ignition, kubeadmAfterNetwork
	// The file's values have no quotes, and one of them is the offering's description.
	read := `for key in LOCAL_HOSTNAME IPV4_LOCAL INSTANCE_ID; do ` +
		`export "COREOS_CLOUDSTACK_$key=$(sed -n "/^COREOS_CLOUDSTACK_$key=/{s///p;q}" ` + metadata + `)"; done`
	if setup < setupDisksAndMetadata {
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
