package simulator

// Keys are an account's API credentials.
type Keys struct {
	APIKey    string `json:"apiKey"`
	SecretKey string `json:"secretKey"`
}

// Effect is what a Fault does to a call.
type Effect string

// The effects of a fault.
const (
	// EffectError refuses the call, which changes nothing.
	EffectError Effect = "error"
	// EffectErrorAfter carries the call out, then answers with an error.
	EffectErrorAfter Effect = "error-after"
	// EffectDropReply carries the call out, then closes the connection.
	EffectDropReply Effect = "drop-reply"
	// EffectFailJob accepts an asynchronous call and fails its job, as a router or host that
	// fails does. On registerTemplate it fails the download, with Text as the status.
	EffectFailJob Effect = "fail-job"
	// EffectFailRouter is EffectFailJob with the server's own errors for a router or host that fails. The jobs
	// of ACL items and of replaceNetworkACLList succeed, as they do on the server, but the router is not told.
	EffectFailRouter Effect = "fail-router"
	// EffectCancelJob accepts an asynchronous call and ends its job as a restart of the
	// management server does. What the call and the job have stored stays, and the router is not told.
	EffectCancelJob Effect = "cancel-job"
	// EffectHoldJob lets a job begin and store its change, and then makes it wait, as for a
	// slow router or host, until the faults are cleared.
	EffectHoldJob Effect = "hold-job"
	// EffectHang carries the call out, then withholds the reply until the
	// caller gives up or the faults are cleared.
	EffectHang Effect = "hang"
	// EffectThrottle refuses the call as the API rate limit does.
	EffectThrottle Effect = "throttle"
)

// Fault makes authenticated calls of a command go wrong.
type Fault struct {
	// Command is a command's name, or "*" for all.
	Command string `json:"command"`
	Effect  Effect `json:"effect"`
	// Times is how many calls to affect; 0 means all, until cleared.
	Times int `json:"times,omitempty"`
	// Skip is how many matching calls to let through first.
	Skip int `json:"skip,omitempty"`
	// After is how many of its job's Steps are done before EffectFailJob or EffectCancelJob strikes.
	After int `json:"after,omitempty"`
	// Code and Text replace the effect's default error.
	Code int    `json:"code,omitempty"`
	Text string `json:"text,omitempty"`
}

// Pace slows the simulator down. The zero value is as quick as possible.
type Pace struct {
	// LatencyMs delays every API reply.
	LatencyMs int `json:"latencyMs,omitempty"`
	// JobSeconds is how long each command's job takes; "*" covers the rest.
	// The time of registerTemplate is that of the download.
	JobSeconds map[string]float64 `json:"jobSeconds,omitempty"`
}

// The kinds of Item.
const (
	KindVirtualMachine      = "VirtualMachine"
	KindVolume              = "Volume"
	KindNetwork             = "Network"
	KindVPC                 = "VPC"
	KindACLList             = "NetworkACLList"
	KindACLItem             = "NetworkACL"
	KindPublicIP            = "PublicIP"
	KindFirewallRule        = "FirewallRule"
	KindEgressRule          = "EgressRule"
	KindRoutingFirewallRule = "RoutingFirewallRule"
	KindLoadBalancerRule    = "LoadBalancerRule"
	KindPortForwardRule     = "PortForwardRule"
	KindAffinityGroup       = "AffinityGroup"
	KindSSHKeyPair          = "SSHKeyPair"
	KindKubernetesCluster   = "KubernetesCluster"
	KindTag                 = "Tag"
	KindTemplate            = "Template"
	KindUserData            = "UserData"
	KindProject             = "Project"
	KindSecurityGroup       = "SecurityGroup"
	KindSecurityGroupRule   = "SecurityGroupRule"
	KindNIC                 = "NIC"
	KindStaticNAT           = "StaticNAT"
	KindStaticRoute         = "StaticRoute"
	KindPrivateGateway      = "PrivateGateway"
)

// Item is one thing that exists in the cloud.
type Item struct {
	Kind string `json:"kind"`
	// ID is the UUID; for a tag, that of the tagged resource, and for static
	// NAT, that of the public address.
	ID string `json:"id"`
	// Name is the name, or else a summary: an address, a rule, key=value.
	Name string `json:"name"`
	// State is set for virtual machines.
	State string `json:"state,omitempty"`
	// Members are the sorted VM IDs of a load balancer rule, affinity group or
	// Kubernetes cluster, or the VM of a volume, forwarding rule, NIC or static NAT.
	Members []string `json:"members,omitempty"`
}

// Inventory is everything that API calls can create, sorted by kind, name and ID.
type Inventory []Item

// OfKind returns the items of one kind.
func (inv Inventory) OfKind(kind string) Inventory {
	var out Inventory
	for _, item := range inv {
		if item.Kind == kind {
			out = append(out, item)
		}
	}
	return out
}

// Owner names an account or a project. The zero value names nobody.
type Owner struct {
	Account string `json:"account,omitempty"`
	// Domain is the account's domain path, such as ROOT/sub; ROOT if empty.
	Domain  string `json:"domain,omitempty"`
	Project string `json:"project,omitempty"`
}

// ServiceOffering describes a compute offering to add. It is custom if it
// leaves out cores or memory.
type ServiceOffering struct {
	Name string `json:"name"`
	// Zone restricts the offering to the zone of this name.
	Zone        string `json:"zone,omitempty"`
	Cores       int    `json:"cores,omitempty"`
	MemoryMiB   int    `json:"memoryMiB,omitempty"`
	RootDiskGiB int    `json:"rootDiskGiB,omitempty"`
	// Constraints make a custom offering a constrained one, which has a fixed speed.
	Constraints Constraints `json:"constraints,omitzero"`
}

// Constraints bound the size that a user may choose.
type Constraints struct {
	MinCores     int `json:"minCores"`
	MaxCores     int `json:"maxCores"`
	MinMemoryMiB int `json:"minMemoryMiB"`
	MaxMemoryMiB int `json:"maxMemoryMiB"`
}

// DiskOffering describes a disk offering to add. It is custom if it has no size.
type DiskOffering struct {
	Name string `json:"name"`
	// Zone restricts the offering to the zone of this name.
	Zone    string `json:"zone,omitempty"`
	SizeGiB int    `json:"sizeGiB,omitempty"`
}

// Template describes a template to add.
type Template struct {
	Name string `json:"name"`
	// Zone is the one zone that has the template; all if empty.
	Zone string `json:"zone,omitempty"`
	// Owner makes the template private. Without one it is public and the admin's.
	Owner Owner `json:"owner,omitzero"`
	// SharedWith may also launch a private template.
	SharedWith Owner `json:"sharedWith,omitzero"`
	// Community makes an Owner's template public, but not featured.
	Community bool `json:"community,omitempty"`
	// DeployAsIs marks an appliance that brings its own disks.
	DeployAsIs bool `json:"deployAsIs,omitempty"`
	// UserData is linked to the template, with UserDataPolicy: ALLOWOVERRIDE, APPEND or DENYOVERRIDE.
	UserData       string `json:"userData,omitempty"`
	UserDataPolicy string `json:"userDataPolicy,omitempty"`
	// NotReady leaves the template downloading.
	NotReady bool `json:"notReady,omitempty"`
}

// SharedNetwork describes a shared network to add.
type SharedNetwork struct {
	Name string `json:"name"`
	Zone string `json:"zone"`
	// CIDR is chosen by the simulator if empty.
	CIDR string `json:"cidr,omitempty"`
	// StartIP and EndIP narrow the addresses that the network hands out; all of CIDR if empty.
	StartIP string `json:"startIP,omitempty"`
	EndIP   string `json:"endIP,omitempty"`
	// Owner reserves the network; without one every account may use it.
	Owner Owner `json:"owner,omitzero"`
}

// Role is an account's type.
type Role string

// The roles of an account.
const (
	RoleUser        Role = "User"
	RoleDomainAdmin Role = "DomainAdmin"
	RoleAdmin       Role = "Admin"
)

// Account describes an account to add, with one user of the same name.
type Account struct {
	Name string `json:"name"`
	// Domain is a path such as ROOT/sub, created if need be; ROOT if empty.
	Domain string `json:"domain,omitempty"`
	// Role is RoleUser if empty.
	Role Role `json:"role,omitempty"`
	// Restricted accounts may call neither listDomains nor getUserKeys.
	Restricted bool `json:"restricted,omitempty"`
	// LockedUser adds an older user, for whom access by key is switched off.
	LockedUser bool `json:"lockedUser,omitempty"`
}

// Project describes a project to add.
type Project struct {
	Name string `json:"name"`
	// Members are accounts of one domain; the first owns the project.
	Members []Owner `json:"members"`
	// NeverExpunges switches allow.user.expunge.recover.vm off for the project alone.
	NeverExpunges bool `json:"neverExpunges,omitempty"`
}

// Resource is something that a limit counts.
type Resource string

// The resources that can be limited.
const (
	ResourceVM       Resource = "user_vm"
	ResourcePublicIP Resource = "public_ip"
	ResourceVolume   Resource = "volume"
	ResourceNetwork  Resource = "network"
	ResourceVPC      Resource = "vpc"
	ResourceCPU      Resource = "cpu"
	// ResourceMemory is counted in MiB.
	ResourceMemory Resource = "memory"
	// ResourcePrimaryStorage is the size of all volumes, in GiB.
	ResourcePrimaryStorage Resource = "primary_storage"
)

// Limits are maximum amounts; -1 is unlimited. Accounts and projects begin with CloudStack's stock
// limits: 40 cores, 40 GiB of memory, 200 GiB of volumes, and 20 of everything else.
type Limits map[Resource]int64

// Settings changes global settings. Nil fields stay as they are.
type Settings struct {
	// PageSize is default.page.size; 500 at first.
	PageSize *int `json:"pageSize,omitempty"`
	// AllowExpunge is allow.user.expunge.recover.vm; false at first.
	AllowExpunge *bool `json:"allowExpunge,omitempty"`
	// Unlimited sets all of max.account.* and max.project.* to -1; false at first.
	Unlimited *bool `json:"unlimited,omitempty"`
	// AllowViewDestroyed is allow.user.view.destroyed.vm; false at first.
	AllowViewDestroyed *bool `json:"allowViewDestroyed,omitempty"`
	// KubernetesService is cloud.kubernetes.service.enabled; true at first.
	KubernetesService *bool `json:"kubernetesService,omitempty"`
	// EnforcePost is enforce.post.requests.and.timestamps; false at first.
	EnforcePost *bool `json:"enforcePost,omitempty"`
	// UserDataMaxLength is vm.userdata.max.length; 32768 at first.
	UserDataMaxLength *int `json:"userDataMaxLength,omitempty"`
	// RegionStore gives the cloud a region-wide image store, with which every
	// template is registered in all zones, whoever owns it; false at first.
	RegionStore *bool `json:"regionStore,omitempty"`
	// ListSharedAddresses is allow.user.list.available.ips.on.shared.network; false at first.
	ListSharedAddresses *bool `json:"listSharedAddresses,omitempty"`
	// VPCMaxNetworks is vpc.max.networks; 3 at first.
	VPCMaxNetworks *int `json:"vpcMaxNetworks,omitempty"`
	// GuestCIDRLimit is network.guest.cidr.limit, the shortest prefix that a user's network may have; 22 at first.
	GuestCIDRLimit *int `json:"guestCIDRLimit,omitempty"`
	// AllowPublicRanges is allow.non.rfc1918.compliant.ips; false at first.
	AllowPublicRanges *bool `json:"allowPublicRanges,omitempty"`
	// HideVMDetails keeps a VM's details from ordinary users, as user.vm.denied.details can; false at first.
	HideVMDetails *bool `json:"hideVMDetails,omitempty"`
	// CountSurplus is how many of the next lists count one row more than they have, as when a row is
	// added between the server's two queries.
	CountSurplus *int `json:"countSurplus,omitempty"`
	// Release is the release whose API the cloud has; the newest at first.
	Release *Release `json:"release,omitempty"`
	// ListLagMs hides new resources from lists for this long; 0 at first.
	ListLagMs *int `json:"listLagMs,omitempty"`
}

// Generous is for tests that need more than a stock account has: users may expunge, and have no limits.
var Generous = Settings{AllowExpunge: new(true), Unlimited: new(true)}

// The names of the seeded accounts, for use in an Owner.
const (
	// UserAccount is the account of Server.User, in ROOT.
	UserAccount = "user"
	// AdminAccount is the account of Server.Admin, in ROOT.
	AdminAccount = "admin"
	// TenantAccount is an ordinary account in TenantDomain.
	TenantAccount = "tenant"
	// TenantDomain is the path of the seeded sub-domain.
	TenantDomain = "ROOT/sub"
)

type (
	createdReply struct {
		ID string `json:"id"`
	}
	restrictRequest struct {
		Owner
		Restricted bool `json:"restricted"`
	}
	roleRequest struct {
		Owner
		Commands []string `json:"commands"`
	}
	limitsRequest struct {
		Owner
		Limits Limits `json:"limits"`
	}
	rangeRequest struct {
		Owner
		Zone string `json:"zone"`
	}
	hostsRequest struct {
		Zone  string `json:"zone"`
		Hosts int    `json:"hosts"`
	}
	zoneStateRequest struct {
		Zone     string `json:"zone"`
		Disabled bool   `json:"disabled"`
	}
	vmStateRequest struct {
		ID    string `json:"id"`
		State string `json:"state"`
	}
)
