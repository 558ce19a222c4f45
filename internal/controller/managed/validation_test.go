package managed_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func TestValidation(t *testing.T) {
	const (
		zone     = "zone: {name: z}"
		vm       = zone + ", offering: {name: o}, template: {name: t}"
		firewall = "publicIPID: a, protocol: tcp"
		balancer = "publicIPID: a, publicPort: 1, privatePort: 2"
	)
	w := newWorld(t)
	// Each case creates an object, and patches it if it has a change. refusal is part of the message.
	for _, tc := range []struct{ kind, settings, change, refusal string }{
		{"Network", "zone: {}", "", "set name or id"},
		{"Network", zone + ", existingID: a", "", "needs useExisting"},
		{"Network", zone + ", gateway: 10.0.0.1", "", "together"},
		{"Network", zone, "zone: {name: other}", "zone cannot be changed"},
		{"Network", zone, "name: other, aclID: b", ""},
		{"Network", zone + ", useExisting: true", "name: other", "name cannot be changed"},
		{"Network", zone + ", vpcID: a", "vpcID: b", "cannot be changed"},
		{"Network", zone + ", vpcID: a, vpcRef: {name: v}", "vpcID: b", ""},
		{"Network", zone + ", vpcRef: {name: v}", "vpcRef: {name: other}", "cannot be changed"},
		{"VPC", zone + ", cidr: 10.0.0.0/16", "cidr: 10.1.0.0/16", "cidr cannot be changed"},
		{"NetworkACL", "name: a", "", "set vpcID"},
		{"NetworkACLRule", "aclID: a, protocol: all, direction: Ingress", "action: Deny", "action cannot be changed"},
		{"NetworkACLRule", "aclID: a, protocol: all, direction: Ingress", "aclID: b", "cannot be changed"},
		{"PublicIP", "networkID: a, vpcID: b", "", "not both"},
		{"PublicIP", "networkID: a", "address: 192.0.2.1", ""},
		{"PublicIP", "address: 192.0.2.1", "address: 192.0.2.2", "address cannot be changed"},
		{"FirewallRule", "protocol: tcp", "", "set publicIPID"},
		{"FirewallRule", "publicIPID: a, protocol: all", "", "tcp, udp or icmp"},
		{"FirewallRule", "publicIPID: a, protocol: icmp, startPort: 1", "", "ports need"},
		{"FirewallRule", firewall + ", icmpType: 8", "", "need protocol icmp"},
		{"FirewallRule", firewall + ", startPort: 2, endPort: 1", "", "endPort needs"},
		{"FirewallRule", firewall + ", cidrs: [10.0.0.0/33]", "", "should match"},
		{"FirewallRule", firewall, "startPort: 80", "ports cannot be changed"},
		{"FirewallRule", firewall, "cidrs: [10.0.0.0/8]", "cidrs cannot be changed"},
		{"EgressRule", "protocol: all", "", "set networkID"},
		{"RoutingFirewallRule", "networkID: a, protocol: all, direction: Egress", "direction: Ingress", "direction cannot be changed"},
		{"LoadBalancerRule", balancer, "algorithm: source, name: other", ""},
		{"LoadBalancerRule", balancer, "publicPort: 3", "publicPort cannot be changed"},
		{"LoadBalancerMember", "loadBalancerRuleID: a", "", "set virtualMachineID"},
		{"PortForwardRule", balancer + ", virtualMachineID: a", "virtualMachineID: b", "cannot be changed"},
		{"AffinityGroup", "type: host affinity", "type: host anti-affinity", "type cannot be changed"},
		{"VirtualMachine", vm + ", networks: [{}]", "", "set name, networkID"},
		{"VirtualMachine", vm + ", networks: [{name: a}], name: 1st", "", "should match"},
		{"VirtualMachine", vm + ", networks: [{name: a}]", "displayName: other", ""},
		{"VirtualMachine", vm + ", networks: [{name: a}]", "template: {name: other}", "template cannot be changed"},
		{"VirtualMachine", vm + ", networks: [{name: a}]", "details: {a: b}", "details cannot be changed"},
		{"VirtualMachine", vm + ", networks: [{networkID: a}]", "networks: [{networkID: b}]", "networks cannot be changed"},
		{"VirtualMachine", vm + ", networks: [{networkRef: {name: a}}]", "networks: [{networkRef: {name: a}, networkID: b}]", ""},
		{"VirtualMachine", vm + ", networks: [{name: a}], affinityGroupIDs: [a]", "affinityGroupIDs: [b]", "affinityGroupIDs cannot be changed"},
		{"VirtualMachine", vm + ", networks: [{name: a}]", "securityGroupIDs: [b]", "securityGroupIDs cannot be changed"},
		{"NodeSecurityGroup", "ingress: [{protocol: tcp}]", "", "need a port"},
		{"NodeSecurityGroup", "name: a", "name: b", "name cannot be changed"},
		{"CKSCluster", zone, "name: other", "name cannot be changed"},
		{"CKSMember", "cksClusterID: a, virtualMachineID: b", "controlPlane: true", "controlPlane cannot be changed"},
	} {
		document := func(settings string) []byte {
			text, err := yaml.YAMLToJSON([]byte("{apiVersion: " + v1alpha1.GroupVersion.String() + ", kind: " + tc.kind + ", spec: {forProvider: {" +
				settings + "}}}"))
			w.must(err)
			return text
		}
		obj := &unstructured.Unstructured{}
		w.must(obj.UnmarshalJSON(document(tc.settings)))
		obj.SetNamespace(w.namespace)
		obj.SetGenerateName("case-")
		obj.SetLabels(map[string]string{ownProviderLabel: ""})
		err := kube.Create(w.ctx, obj)
		if tc.change != "" {
			w.must(err)
			err = kube.Patch(w.ctx, obj, client.RawPatch(types.MergePatchType, document(tc.change)))
		}
		if (err == nil) != (tc.refusal == "") || (err != nil && !strings.Contains(err.Error(), tc.refusal)) {
			t.Errorf("%s {%s}, then {%s}: got %v, want refusal %q", tc.kind, tc.settings, tc.change, err, tc.refusal)
		}
	}
}
