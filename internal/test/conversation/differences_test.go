package conversation

const (
	notRead       = "The product does not read this field of this kind."
	noInternalLB  = "Internal load balancers are not modelled, and the product makes none."
	otherTemplate = "The server's Simulator hypervisor has a tiny image of its own. Ours stands for a KVM image."
)

// differences are those that stay, by chapter.
var differences = map[string][]difference{
	"lookups": {
		{"listCapabilities", "cloudstackversion", "The recording is of 4.20.0, and the simulator stands for a later patch release."},
		{"getUserKeys", "apikeyaccess", "This field came with a patch release of 4.20."},
		{"listNetworkOfferings", "displaytext serviceofferingid", notRead},
		{"listVPCOfferings", "service.provider.name", noInternalLB},
		{"listTemplates", "hypervisor size", otherTemplate},
	},
	"machines": {
		{"listVirtualMachines", "hypervisor", otherTemplate},
		{"createKubernetesCluster", "cpunumber memory ipaddress ipaddressid", notRead},
	},
	"projects": {{"createAffinityGroup", "projectid", "The product reads no more of a job's result than its ID. The list has the field."}},
	"vpcs":     {{"createVPC", "service.provider.name", noInternalLB}},
	"routed":   {{"listNetworkOfferings", "serviceofferingid", notRead}},
	"volumes":  {{"listVolumes", "serviceofferingid templateid", notRead}},
}

// unheard are the states, error codes and phrases that the product reads, and why the conversation cannot have them.
var unheard = map[string]string{
	"VMMigrating":     "The product never migrates a VM, so the simulator has no command for it.",
	"IPAllocating":    "An address is in this state only between a call and its job, which no host or router can hold up.",
	"RuleStaged":      "A rule is in this state only inside the transaction that makes it.",
	"VolumeCreating":  "A disk stays in this state only after a restart of the server, which TestServerFaults brings about.",
	"codeRateLimit":   "Rate limits are off, unless a global setting is changed.",
	"codeUnavailable": "It needs a host whose agent is disconnected, which would disturb everything else in the zone.",
}
