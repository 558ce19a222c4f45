package check

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func addBoundedOffering(f *fixture) {
	bounds := simulator.Constraints{MinCores: 1, MaxCores: 4, MinMemoryMiB: 1024, MaxMemoryMiB: 4096}
	must(f.control.AddServiceOffering(f.t.Context(), simulator.ServiceOffering{Name: "bounded", Constraints: bounds}))
}

func addNarrowNetwork(f *fixture) {
	must(f.control.AddSharedNetwork(f.t.Context(), simulator.SharedNetwork{Name: "narrow", Zone: "zone1", CIDR: "127.252.0.0/25"}))
}

func TestWhatCloudStackWouldRefuse(t *testing.T) {
	const (
		worker  = "error CloudStackMachineTemplate/demo-workers spec.template.spec."
		refused = "error CloudStackCluster/demo spec.failureDomains InvalidParameter"
		warned  = "warning CloudStackCluster/demo spec.failureDomains InvalidParameter"
	)
	sized := func(details string) string {
		return edit(cluster, "large", "bounded", "sshKey: ops", "details: {"+details+"}")
	}
	network := func(settings string) string { return edit(cluster, "demo-net", "demo-net, "+settings) }
	expectFindings(t, map[string]scenario{
		"a size within an offering's bounds": {manifests: sized(`cpuNumber: "2", memory: "2048"`), stage: addBoundedOffering},
		"a speed that the offering fixes": {
			manifests: sized(`cpuNumber: "2", memory: "2048", cpuSpeed: "2000"`), stage: addBoundedOffering,
			want: findings{worker + "offering InvalidParameter": "fixes cpuSpeed"},
		},
		"a forbidden detail": {
			manifests: edit(cluster, "sshKey: ops", "details: {extraconfig: x}"), want: findings{worker + "details InvalidParameter": "extraconfig"},
		},
		"a data disk above the cloud's limit": {
			manifests: edit(cluster, "sshKey: ops", "diskOffering: {name: disk-custom, customSizeInGB: 2000}"),
			want:      findings{worker + "diskOffering InvalidParameter": "1 to 1024 GiB"},
		},
		"a private range": {manifests: network("gateway: 10.1.0.1, netmask: 255.255.252.0")},
		"a wide range":    {manifests: network("gateway: 10.1.0.1, netmask: 255.255.248.0"), want: findings{warned: "network.guest.cidr.limit"}},
		"a public range": {manifests: network("gateway: 198.51.100.1, netmask: 255.255.255.0"),
			want: findings{warned: "gateway of failure domain a"}},
		"a public VPC": {manifests: network("vpc: {name: v, cidr: 198.51.100.0/22}"), want: findings{warned: "RFC 1918"}},
		"a wide VPC":   {manifests: network("vpc: {name: v, cidr: 10.8.0.0/16}")},
		"a tier without conserve mode, with SSH": {
			manifests: edit(network("offering: "+simulator.NoConserveTierOffering+", vpc: {name: v, cidr: 10.8.0.0/16}"), "port: 6443}",
				"port: 6443}\n  ssh: {enabled: true}"),
		},
		"a netmask with a hole": {manifests: network("gateway: 10.1.0.1, netmask: 255.0.255.0"), want: findings{refused: "no netmask"}},
		"a gateway at the end":  {manifests: network("gateway: 10.1.0.255, netmask: 255.255.255.0"), want: findings{refused: "broadcast"}},
		"a tier outside its VPC": {
			manifests: network("gateway: 10.1.0.1, netmask: 255.255.255.0, vpc: {name: v, cidr: 10.8.0.0/16}"),
			want:      findings{refused: "not within"},
		},
		"a profile's size above the bounds": {
			manifests: edit(profile, "offering: large", `offering: bounded, details: {cpuNumber: "8", memory: "2048"}`), stage: addBoundedOffering,
			want: findings{"error CloudProfile/default spec.sizes[1].details InvalidParameter": "at most 4"},
		},
		"a profile's public VPC": {
			manifests: edit(profile, "{name: zone1}", "{name: zone1, network: {vpc: {name: v, cidr: 198.51.100.0/22}}}"),
			want:      findings{"warning CloudProfile/default spec.zones[0].network.vpc.cidr InvalidParameter": "RFC 1918"},
		},
	})
}

func TestVirtualIPsThatANetworkUsesItself(t *testing.T) {
	const invalid = "error CloudStackCluster/demo spec.controlPlaneEndpoint EndpointInvalid"
	announcing := func(host string) string {
		return edit(cluster, "demo-net", "narrow", `host: "", port: 6443}`, "host: "+host+", port: 6443}\n  loadBalancer: {type: VirtualIP}")
	}
	offering := func(cidr string) string {
		return edit(profile, "{name: zone1}]",
			"{name: zone1, network: {name: narrow}}]\n  virtualIP: {cidrs: ["+cidr+"], kubeVIPImage: kube-vip}")
	}
	expectFindings(t, map[string]scenario{
		"a free address":      {manifests: announcing("127.252.0.100"), stage: addNarrowNetwork},
		"the gateway":         {manifests: announcing("127.252.0.1"), stage: addNarrowNetwork, want: findings{invalid: "the gateway"}},
		"the network address": {manifests: announcing("127.252.0.0"), stage: addNarrowNetwork, want: findings{invalid: "the network address"}},
		"the broadcast address": {manifests: announcing("127.252.0.127"), stage: addNarrowNetwork,
			want: findings{invalid: "the broadcast address"}},
		"one that a hidden router may have": {
			manifests: announcing("127.252.0.100"), stage: func(f *fixture) { addNarrowNetwork(f); f.showSharedAddresses(false) },
			want: findings{
				"warning CloudStackCluster/demo spec.failureDomains EndpointInUse": "127.252.0.100",
				"warning Cluster/demo NotChecked":                                  "free addresses",
			},
		},
		"a profile passes over the gateway": {manifests: join(claim, offering("127.252.0.0/30")), stage: addNarrowNetwork},
		"and refuses it to a claim": {
			manifests: join(claim+"  api: {virtualIP: 127.252.0.1}", offering("127.252.0.0/30")), stage: addNarrowNetwork,
			want: findings{"error KubernetesClusterClaim/demo spec.api.virtualIP SpecInvalid": "api.virtualIP 127.252.0.1"},
		},
	})
}

func TestRootDisksThatCannotBeExpungedCountInARollout(t *testing.T) {
	limited := func(expunges bool, limits simulator.Limits) func(*fixture) {
		return func(f *fixture) {
			must(0, f.control.UpdateSettings(f.t.Context(), simulator.Settings{AllowExpunge: &expunges}))
			must(0, f.control.SetLimits(f.t.Context(), user, limits))
		}
	}
	const exceeded = "error Cluster/demo QuotaExceeded"
	volumes := simulator.Limits{simulator.ResourceVolume: 9}
	expectFindings(t, map[string]scenario{
		"keys that expunge need only the surge": {manifests: cluster, stage: limited(true, volumes)},
		"others need every disk twice": {manifests: cluster, stage: limited(false, volumes),
			want: findings{exceeded: "need 10 (5, and 5 "}},
		"and their storage": {
			manifests: edit(cluster, "template: {name: kube}", "template: {name: kube}, rootDiskSizeInGB: 30"),
			stage:     limited(false, simulator.Limits{simulator.ResourcePrimaryStorage: 299}),
			want:      findings{exceeded: "primary storage: the quota leaves 299, and the manifests need 300 "},
		},
	})
}
