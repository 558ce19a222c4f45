package xrd_test

import (
	"maps"
	"strings"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const (
	domainA = "{name: a, acsEndpoint: {name: keys}, zone: {name: z, network: {name: net}}}"
	domainB = "{name: b, acsEndpoint: {name: keys}, zone: {name: z, network: {name: net}}}"

	clusterSpec = "failureDomains: [" + domainA + "]"
	machineSpec = "offering: {name: medium}, template: {name: ubuntu}"

	endpoint     = "controlPlaneEndpoint: {host: 203.0.113.10, port: 6443}"
	boundCluster = endpoint + ", binding: {cluster: prod, endpoint: {host: 203.0.113.10, port: 6443}}"
	boundMachine = "binding: {vm: {machine: m, cluster: c, cloudStackCluster: c, bootstrapSecret: s, failureDomain: a, " +
		"part: p, providerConfig: c, zoneID: z, networkID: net}}"
)

func domain(rest string) string {
	return "failureDomains: [{name: a, acsEndpoint: {name: keys}, " + rest + "}]"
}

func network(rest string) string { return domain("zone: {name: z, network: {" + rest + "}}") }

// A shape is settings of a new object, and a part of their refusal if they are refused.
type shape struct{ settings, refusal string }

// A change is made to an object that was created with some settings.
type change struct{ from, patch, refusal string }

var clusterShapes = []shape{
	{`controlPlaneEndpoint: {host: "", port: 6443}`, ""},
	{`controlPlaneEndpoint: {host: null, port: 6443}`, ""},
	{`controlPlaneEndpoint: {host: "", port: 0}`, ""},
	{`controlPlaneEndpoint: {host: api.example.com}`, ""},
	{`controlPlaneEndpoint: {host: "2001:db8::1"}`, ""},
	{`controlPlaneEndpoint: {host: "https://api.example.com"}`, "must be an IP address or a DNS name, without a scheme or port"},
	{`controlPlaneEndpoint: {host: "203.0.113.10:6443"}`, "without a scheme or port"},
	{`controlPlaneEndpoint: {port: 65536}`, "less than or equal to 65535"},

	{`loadBalancer: {allowedCIDRs: [192.0.2.0/24, 192.0.2.7/32]}`, ""},
	{`loadBalancer: {allowedCIDRs: [192.0.2.7]}`, "must be an IPv4 range, such as 192.0.2.0/24; write a single address as 192.0.2.7/32"},
	{`ssh: {allowedCIDRs: ["2001:db8::/32"]}`, "must be an IPv4 range"},
	{`loadBalancer: {additionalPorts: [{port: 6443}]}`, "loadBalancer.additionalPorts must not repeat the port of controlPlaneEndpoint"},
	{`loadBalancer: {additionalPorts: [{port: 6443}]}, controlPlaneEndpoint: {port: 0}`, "must not repeat"},
	{`loadBalancer: {additionalPorts: [{port: 6443}]}, controlPlaneEndpoint: {port: 443}`, ""},
	{`loadBalancer: {additionalPorts: [{port: 443}, {port: 443}]}`, "Duplicate value"},
	{`ssh: {enabled: true}`, ""},
	{`ssh: {enabled: true, firstPort: 5443}`, ""},
	{`ssh: {enabled: true, firstPort: 5444}`, "the port of controlPlaneEndpoint lies in the SSH range; move ssh.firstPort and ssh.lastPort"},
	{`ssh: {firstPort: 5444}`, ""},
	{`ssh: {enabled: true}, loadBalancer: {additionalPorts: [{port: 3200}]}`, ""},
	{
		`ssh: {enabled: true}, loadBalancer: {additionalPorts: [{port: 3199}]}`,
		"one of loadBalancer.additionalPorts lies in the SSH range; move ssh.firstPort and ssh.lastPort",
	},
	{`ssh: {lastPort: 2199}`, "lastPort must not be below firstPort, which defaults to 2200"},

	{`failureDomains: []`, "at least 1 items"},
	{"failureDomains: [" + domainA + ", " + domainA + "]", "Duplicate value"},
	{domain(`account: "", domain: "", zone: {name: "", id: z, network: {name: "", id: net}}`), ""},
	{domain(`domain: ROOT/eng, zone: {name: z, network: {name: net}}`), ""},
	{domain(`zone: {name: "", network: {name: net}}`), "set the zone's name or id"},
	{network(`name: ""`), "set the network's name or id"},
	{network(`name: net, type: Isolated, gateway: "", netmask: "", offering: "", vpc: {name: "", cidr: ""}`), ""},
	{network(`name: net, gateway: 10.1.0.1, netmask: 255.255.255.0, vpc: {name: v, cidr: 10.1.0.0/16}`), ""},
	{network(`name: net, gateway: 10.1.0.1`), "set gateway and netmask together"},
	{network(`name: net, gateway: router, netmask: 255.255.255.0`), "must be an IPv4 address, such as 10.1.0.1"},
	{network(`name: net, gateway: 10.1.0.1, netmask: /24`), "must be a netmask, such as 255.255.255.0"},
	{network(`name: net, vpc: {cidr: 10.1.0.0/16}`), "set the VPC's name or id"},
	{network(`name: net, vpc: {name: v, cidr: 10.1.0.0}`), "must be an address range, such as 10.1.0.0/16"},
}

var clusterChanges = []change{
	{`controlPlaneEndpoint: {host: "", port: 0}`, boundCluster, ""},
	{boundCluster, `controlPlaneEndpoint: {host: "", port: 0}`, ""},
	{boundCluster, `controlPlaneEndpoint: null`, ""},
	{boundCluster, `ssh: {enabled: true}, loadBalancer: {allowedCIDRs: [192.0.2.0/24]}, paused: true`, ""},
	{
		boundCluster, `controlPlaneEndpoint: {host: 203.0.113.11}`,
		"controlPlaneEndpoint.host cannot be changed: it is in the cluster's certificates",
	},
	{endpoint, `controlPlaneEndpoint: {port: 443}`, "controlPlaneEndpoint.port cannot be changed once the host is set"},
	{`controlPlaneEndpoint: {host: 203.0.113.10, port: 0}`, endpoint, ""},
	{`controlPlaneEndpoint: {host: "", port: 6443}`, `controlPlaneEndpoint: {port: 443}`, ""},
	{
		`binding: {cluster: prod, endpoint: {host: 203.0.113.11, port: 6443}}`, endpoint,
		"controlPlaneEndpoint must be empty or stay as binding.endpoint records it",
	},
	{`binding: {cluster: prod}`, `loadBalancer: {type: External}`, ""},
	{
		`binding: {cluster: prod, foundParts: [network-1]}`, `loadBalancer: {type: External}`,
		"loadBalancer.type cannot change to or from External once the cluster has a network",
	},
	{boundCluster, `binding: null`, "binding cannot be removed; apply or patch the object instead of replacing it"},
	{boundCluster, `binding: {cluster: other}`, "binding.cluster cannot be changed"},
	{boundCluster, `binding: {endpoint: null}`, "binding.endpoint cannot be changed"},
	{"", "failureDomains: [" + domainB + ", " + domainA + "]", ""},
	{"failureDomains: [" + domainA + ", " + domainB + "]", "failureDomains: [" + domainB + "]", ""},
	{
		"", "failureDomains: [" + domainB + "]",
		"at least one failure domain must stay; add the new ones first, and remove the last old one later",
	},
	{"", network("name: other"), "a failure domain cannot be changed; add one with a new name, then remove the old one"},
}

var machineShapes = []shape{
	{`offering: {name: "", id: o}, template: {name: "", id: t}, sshKey: "", affinity: "", details: {}`, ""},
	{`offering: {name: ""}`, "set offering.name or offering.id"},
	{`template: {}`, "set template.name or template.id"},
	{`diskOffering: {}`, ""},
	{`diskOffering: {name: "", customSizeInGB: 0, mountPath: "", device: "", filesystem: "", label: ""}`, ""},
	{`diskOffering: {customSizeInGB: 10}`, "customSizeInGB needs the name or id of a custom disk offering"},
	{`diskOffering: {name: custom, customSizeInGB: -1}`, "greater than or equal to 0"},
	{`affinity: PRO`, ""},
	{`affinity: Anti, cloudstackAffinityRef: {name: group}`, ""},
	{`affinity: Soft-Anti, affinityGroupIDs: []`, ""},
	{`affinity: "No", affinityGroupIDs: [g]`, ""},
	{`affinity: near`, "must be no, pro, anti, soft-pro or soft-anti"},
	{`affinity: Pro, affinityGroupIDs: [g]`, "set affinity or affinityGroupIDs, not both"},
	{`affinity: "NO", cloudstackAffinityRef: {name: group}`, "cloudstackAffinityRef names the group that affinity makes; set affinity too"},
	{`affinity: pro, cloudstackAffinityRef: {kind: Group}`, "set name, with at most 255 characters"},
	{`networks: [{name: "", id: net, ip: ""}, {name: other, ip: 10.1.0.9}]`, ""},
	{`networks: [{name: ""}]`, "set the network's name or id"},
	{`networks: [{name: net, ip: host}]`, "must be an IPv4 address"},
}

const rollOut = " cannot be changed; roll the machine out from a new template"

var machineChanges = []change{
	{"", `offering: {name: large}`, "offering" + rollOut},
	{"", `template: {name: debian}`, "template" + rollOut},
	{"", `diskOffering: {name: small}`, "diskOffering" + rollOut},
	{`rootDiskSizeInGB: 20`, `rootDiskSizeInGB: 40`, "rootDiskSizeInGB" + rollOut},
	{"", `networks: [{name: net}]`, "networks" + rollOut},
	{"", `additionalNetworks: [{name: net}]`, "additionalNetworks" + rollOut},
	{"", `failureDomainNames: [b]`, "failureDomainNames" + rollOut},
	{`sshKey: old`, `sshKey: null`, "sshKey" + rollOut},
	{`details: {a: b}`, `details: {a: c}`, "details" + rollOut},
	{`affinity: pro`, `affinity: anti`, "affinity" + rollOut},
	{"", `affinityGroupIDs: [g]`, "affinityGroupIDs" + rollOut},
	{`affinity: pro`, `cloudstackAffinityRef: {name: group}`, "cloudstackAffinityRef" + rollOut},
	{"", `failureDomainName: b`, "failureDomainName" + rollOut},
	{"", `uncompressedUserData: false`, "uncompressedUserData" + rollOut},
	{"", `instanceID: id`, "instanceID" + rollOut},
	{`providerID: ""`, boundMachine + `, providerID: "cloudstack:///a-1", paused: true`, ""},
	{"", `providerID: "aws:///a"`, "must be cloudstack:/// followed by a VM's ID"},
	{`providerID: "cloudstack:///a"`, `providerID: "cloudstack:///b"`, "providerID cannot be changed once set"},
	{`providerID: "cloudstack:///a"`, `providerID: null`, "providerID cannot be changed once set"},
	{boundMachine, `binding: {attachments: {ssh: {publicIP: address, port: 2200}}}`, ""},
	{boundMachine, `binding: {vm: {zoneID: other}}`, ""},
	{boundMachine + `, providerID: "cloudstack:///a"`, `binding: {vm: {zoneID: other}}`, "binding.vm cannot be changed once the VM has run"},
	{boundMachine, `binding: null`, "binding cannot be removed; apply or patch the object instead of replacing it"},
}

// cases are those of one kind, each laid over a valid spec.
type cases struct {
	spec    string
	shapes  []shape
	changes []change
}

var contractKinds = map[string]cases{
	infrav1.ClusterKind:         {clusterSpec, clusterShapes, clusterChanges},
	infrav1.ClusterTemplateKind: {clusterSpec, clusterShapes, nil},
	infrav1.MachineKind:         {machineSpec, machineShapes, machineChanges},
	infrav1.MachineTemplateKind: {machineSpec, machineShapes, nil},
}

var kinds = func() map[string]cases {
	all := maps.Clone(contractKinds)
	maps.Copy(all, platformKinds)
	return all
}()

func TestShapes(t *testing.T) {
	for kind, tc := range kinds {
		for _, s := range tc.shapes {
			if err := verdict(kube.Create(t.Context(), newObject(kind, tc.spec, s.settings)), s.refusal); err != nil {
				t.Errorf("%s with %s: %v", kind, s.settings, err)
			}
		}
	}
}

func TestChanges(t *testing.T) {
	for kind, tc := range kinds {
		for _, c := range tc.changes {
			if err := verdict(edit(t, create(t, newObject(kind, tc.spec, c.from)), c.patch), c.refusal); err != nil {
				t.Errorf("%s from {%s} with {%s}: %v", kind, c.from, c.patch, err)
			}
		}
	}
}

func TestEveryRuleHasACase(t *testing.T) {
	for _, crd := range ourCRDs() {
		tc, ok := kinds[crd.Spec.Names.Kind]
		if _, hasSpec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]; hasSpec && !ok {
			t.Errorf("%s has no cases", crd.Name)
		}
		tested := map[string]bool{}
		for _, s := range tc.shapes {
			tested[s.refusal] = true
		}
		for _, c := range tc.changes {
			tested[c.refusal] = true
		}
		walk(crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema, func(path string, field *extv1.JSONSchemaProps) {
			if strings.Contains(path, ".spec.crossplane") || strings.Contains(path, ".status.") {
				return // Users write neither.
			}
			for _, rule := range field.XValidations {
				if rule.Message == "" || !tested[rule.Message] {
					t.Errorf("%s: no case expects the message %q", path, rule.Message)
				}
			}
		})
	}
}
