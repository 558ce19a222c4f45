package cloudstack

import (
	"maps"
	"slices"
	"strings"
)

// scoping says how a client's Scope applies to a command.
type scoping int

const (
	// asAccount commands are signed as the scope's account, if it has one.
	asAccount scoping = iota
	// inProject commands are also given the ID of the scope's project.
	inProject
	// asOwner commands are always signed with the keys in the credentials.
	asOwner
)

var commands = map[string]scoping{
	// Lookups.
	"listCapabilities":     asOwner,
	"listDiskOfferings":    inProject,
	"listNetworkOfferings": asAccount,
	"listProjects":         asAccount,
	"listSSHKeyPairs":      inProject,
	"listServiceOfferings": inProject,
	"listTemplates":        inProject,
	"listVPCOfferings":     asAccount,
	"listZones":            asAccount,

	// Whose the keys are, and what they may do.
	"listAccounts": asAccount,
	"listApis":     asAccount,

	// Only to act as another account.
	"getUserKeys": asOwner,
	"listDomains": asOwner,
	"listUsers":   asOwner,

	// The owner may read the jobs of the account, but not the other way round.
	"queryAsyncJobResult": asOwner,

	// Networks and VPCs.
	"createNetwork": inProject,
	"deleteNetwork": asAccount,
	"listNetworks":  inProject,
	"updateNetwork": asAccount,
	"createVPC":     inProject,
	"deleteVPC":     asAccount,
	"listVPCs":      inProject,
	"updateVPC":     asAccount,

	// Network ACLs.
	"createNetworkACL":      asAccount,
	"createNetworkACLList":  asAccount,
	"deleteNetworkACL":      asAccount,
	"deleteNetworkACLList":  asAccount,
	"listNetworkACLLists":   inProject,
	"listNetworkACLs":       inProject,
	"replaceNetworkACLList": asAccount,
	"updateNetworkACLItem":  asAccount,
	"updateNetworkACLList":  asAccount,

	// Public addresses.
	"associateIpAddress":    inProject,
	"reserveIpAddress":      inProject,
	"disassociateIpAddress": asAccount,
	"listPublicIpAddresses": inProject,

	// Firewall and port forwarding rules.
	"createFirewallRule":        asAccount,
	"deleteFirewallRule":        asAccount,
	"listFirewallRules":         inProject,
	"createEgressFirewallRule":  asAccount,
	"deleteEgressFirewallRule":  asAccount,
	"listEgressFirewallRules":   inProject,
	"createRoutingFirewallRule": asAccount,
	"deleteRoutingFirewallRule": asAccount,
	"listRoutingFirewallRules":  inProject,
	"createPortForwardingRule":  asAccount,
	"deletePortForwardingRule":  asAccount,
	"listPortForwardingRules":   inProject,

	// Load balancers.
	"assignToLoadBalancerRule":      asAccount,
	"createLoadBalancerRule":        asAccount,
	"deleteLoadBalancerRule":        asAccount,
	"listLoadBalancerRuleInstances": asAccount,
	"listLoadBalancerRules":         inProject,
	"removeFromLoadBalancerRule":    asAccount,
	"updateLoadBalancerRule":        asAccount,

	// VMs. Expunging often needs an administrator, hence the owner's keys.
	"createAffinityGroup":   inProject,
	"deleteAffinityGroup":   asAccount,
	"listAffinityGroups":    inProject,
	"deployVirtualMachine":  inProject,
	"destroyVirtualMachine": asOwner,
	"expungeVirtualMachine": asOwner,
	"listVirtualMachines":   inProject,
	"listVolumes":           inProject,
	"updateVirtualMachine":  asAccount,
	"deleteVolume":          asAccount,
	"startVirtualMachine":   asAccount,
	"stopVirtualMachine":    asAccount,
	"addIpToNic":            asAccount,
	"updateVmNicIp":         asAccount,

	// Security groups.
	"authorizeSecurityGroupIngress": asAccount,
	"createSecurityGroup":           inProject,
	"deleteSecurityGroup":           inProject,
	"listSecurityGroups":            inProject,
	"revokeSecurityGroupIngress":    asAccount,

	// Tags.
	"createTags": asAccount,
	"deleteTags": asAccount,

	// The CloudStack Kubernetes Service.
	"addVirtualMachinesToKubernetesCluster":      asAccount,
	"createKubernetesCluster":                    inProject,
	"deleteKubernetesCluster":                    asAccount,
	"listKubernetesClusters":                     inProject,
	"removeVirtualMachinesFromKubernetesCluster": asAccount,
}

// sdkAdapterCommands are what an SDKAdapter may call besides. Stopping a VM is not among them, on purpose.
var sdkAdapterCommands = map[string]scoping{
	// Templates and user data.
	"deleteTemplate":         asAccount,
	"linkUserDataToTemplate": asAccount,
	"listOsTypes":            asAccount,
	"registerTemplate":       inProject,
	"updateTemplate":         asAccount,
	"deleteUserData":         inProject,
	"listUserData":           inProject,
	"registerUserData":       inProject,

	// Key pairs.
	"createSSHKeyPair":   inProject,
	"deleteSSHKeyPair":   inProject,
	"registerSSHKeyPair": inProject,

	// Projects.
	"createProject": asAccount,
	"deleteProject": asAccount,
	"updateProject": asAccount,

	// Security groups.
	"authorizeSecurityGroupEgress": asAccount,
	"revokeSecurityGroupEgress":    asAccount,

	// Disks.
	"attachVolume": asAccount,
	"createVolume": inProject,
	"detachVolume": asAccount,
	"resizeVolume": asAccount,

	// NICs, static NAT and routes.
	"addNicToVirtualMachine":      asAccount,
	"removeNicFromVirtualMachine": asAccount,
	"disableStaticNat":            asAccount,
	"enableStaticNat":             asAccount,
	"createStaticRoute":           asAccount,
	"deleteStaticRoute":           asAccount,
	"listStaticRoutes":            inProject,
}

func scopingOf(command string) scoping {
	if s, ok := commands[command]; ok {
		return s
	}
	return sdkAdapterCommands[command]
}

// SDKAdapterCommands returns, sorted, the commands that an SDKAdapter may call besides Commands.
func SDKAdapterCommands() []string { return slices.Sorted(maps.Keys(sdkAdapterCommands)) }

// Commands returns, sorted, every API command that a Client's methods may call.
// listDomains and getUserKeys are called only for a Scope with an Account, listUsers also
// where listAccounts shows several, and listProjects only for a Scope with a Project.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }

// isChange errs towards true, so that it is safe for any command.
func isChange(command string) bool { return !hasPrefix(command, "list", "get", "query") }

func changesVM(command string) bool {
	return isChange(command) && strings.HasSuffix(command, "VirtualMachine")
}

// isRemoval reports whether the command ends the resource that it names.
func isRemoval(command string) bool {
	return command != "deleteTags" && hasPrefix(command, "delete", "destroy", "expunge", "disassociate")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}
