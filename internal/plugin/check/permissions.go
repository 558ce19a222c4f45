package check

import "slices"

// hibernation is a need that no kind stands for.
const hibernation = "hibernation"

// commandsOf lists the calls by which each kind is made and removed. A preview makes the other calls itself.
var commandsOf = map[string][]string{
	"AffinityGroup":       {"createAffinityGroup", "deleteAffinityGroup", "listAffinityGroups"},
	"CKSCluster":          {"createKubernetesCluster", "deleteKubernetesCluster"},
	"CKSMember":           {"addVirtualMachinesToKubernetesCluster", "removeVirtualMachinesFromKubernetesCluster"},
	"EgressRule":          {"createEgressFirewallRule", "deleteEgressFirewallRule", "listEgressFirewallRules", "createTags"},
	"FirewallRule":        {"createFirewallRule", "deleteFirewallRule", "createTags"},
	"LoadBalancerMember":  {"assignToLoadBalancerRule", "removeFromLoadBalancerRule", "listLoadBalancerRuleInstances"},
	"LoadBalancerRule":    {"createLoadBalancerRule", "deleteLoadBalancerRule"},
	"Network":             {"createNetwork", "deleteNetwork"},
	"NetworkACL":          {"createNetworkACLList", "deleteNetworkACLList", "replaceNetworkACLList"},
	"NetworkACLRule":      {"createNetworkACL", "deleteNetworkACL"},
	"NodeSecurityGroup":   {"createSecurityGroup", "deleteSecurityGroup", "authorizeSecurityGroupIngress", "revokeSecurityGroupIngress"},
	"PortForwardRule":     {"createPortForwardingRule", "deletePortForwardingRule", "createTags"},
	"PublicIP":            {"associateIpAddress", "disassociateIpAddress", "createTags", "deleteTags"},
	"RoutingFirewallRule": {"createRoutingFirewallRule", "deleteRoutingFirewallRule", "listRoutingFirewallRules", "createTags"},
	"VPC":                 {"createVPC", "deleteVPC"},
	"VirtualMachine":      {"deployVirtualMachine", "destroyVirtualMachine", "listCapabilities", "listVolumes", "queryAsyncJobResult"},
	hibernation:           {"startVirtualMachine", "stopVirtualMachine"},
}

func missingCommands(kinds map[string]bool, allowed []string) []string {
	var missing []string
	for kind := range kinds {
		for _, command := range commandsOf[kind] {
			if !slices.Contains(allowed, command) {
				missing = append(missing, command)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(missing)))
}
