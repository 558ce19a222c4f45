package simulator

import (
	"cmp"
	"strconv"
)

const unlimited = -1

type resourceType struct {
	resource Resource
	number   int
}

var resourceTypes = []resourceType{
	{ResourceVM, 0}, {ResourcePublicIP, 1}, {ResourceVolume, 2}, {ResourceNetwork, 6},
	{ResourceVPC, 7}, {ResourceCPU, 8}, {ResourceMemory, 9}, {ResourcePrimaryStorage, 10},
}

// stockLimits are the defaults of the settings max.account.* and max.project.*.
var stockLimits = Limits{
	ResourceVM: 20, ResourcePublicIP: 20, ResourceVolume: 20, ResourceNetwork: 20, ResourceVPC: 20,
	ResourceCPU: 40, ResourceMemory: 40960, ResourcePrimaryStorage: 200,
}

func (a *account) limit(res Resource) int64 {
	if limit, ok := a.limits[res]; ok {
		return limit
	}
	if a.isAdmin() || a.settings.unlimited {
		return unlimited
	}
	return stockLimits[res]
}

// afford checks that amounts fit in a's limits. A project's resources count
// against the project alone, never against a member.
func (a *account) afford(amounts Limits) error {
	for _, t := range resourceTypes {
		limit, used, wanted := a.limit(t.resource), a.usage[t.resource], amounts[t.resource]
		if wanted <= 0 || limit == unlimited || used+wanted <= limit {
			continue
		}
		holder := "Account"
		if a.isProject {
			holder = "Project"
		}
		return errorf(codeQuota, "Maximum amount of resources of Type = '%s', tag = 'null' for %s Name = %s in Domain Id = %s is exceeded: "+
			"Account Resource Limit = %d, Current Account Resource Amount = %d, Current Account Resource Reservation = 0, "+
			"Requested Resource Amount = %d.",
			t.resource, holder, a.name, a.domain.id, limit, used, wanted)
	}
	return nil
}

// charge counts amounts against a's limits, if they fit.
func (a *account) charge(amounts Limits) error {
	if err := a.afford(amounts); err != nil {
		return err
	}
	for res, n := range amounts {
		a.usage[res] += n
	}
	return nil
}

func (a *account) refund(amounts Limits) {
	for res, n := range amounts {
		a.usage[res] -= n
	}
}

func one(res Resource) Limits { return Limits{res: 1} }

type limitFields struct {
	VMLimit          string `json:"vmlimit"`
	VMTotal          int64  `json:"vmtotal"`
	VMAvailable      string `json:"vmavailable"`
	IPLimit          string `json:"iplimit"`
	IPTotal          int64  `json:"iptotal"`
	IPAvailable      string `json:"ipavailable"`
	VolumeLimit      string `json:"volumelimit"`
	VolumeTotal      int64  `json:"volumetotal"`
	VolumeAvailable  string `json:"volumeavailable"`
	NetworkLimit     string `json:"networklimit"`
	NetworkTotal     int64  `json:"networktotal"`
	NetworkAvailable string `json:"networkavailable"`
	VPCLimit         string `json:"vpclimit"`
	VPCTotal         int64  `json:"vpctotal"`
	VPCAvailable     string `json:"vpcavailable"`
	CPULimit         string `json:"cpulimit"`
	CPUTotal         int64  `json:"cputotal"`
	CPUAvailable     string `json:"cpuavailable"`
	MemoryLimit      string `json:"memorylimit"`
	MemoryTotal      int64  `json:"memorytotal"`
	MemoryAvailable  string `json:"memoryavailable"`
	StorageLimit     string `json:"primarystoragelimit"`
	StorageTotal     int64  `json:"primarystoragetotal"`
	StorageAvailable string `json:"primarystorageavailable"`
}

func (a *account) limitFields() (f limitFields) {
	figures := func(res Resource) (string, int64, string) {
		limit, used := a.limit(res), a.usage[res]
		if limit == unlimited {
			return "Unlimited", used, "Unlimited"
		}
		return strconv.FormatInt(limit, 10), used, strconv.FormatInt(limit-used, 10)
	}
	f.VMLimit, f.VMTotal, f.VMAvailable = figures(ResourceVM)
	f.IPLimit, f.IPTotal, f.IPAvailable = figures(ResourcePublicIP)
	f.VolumeLimit, f.VolumeTotal, f.VolumeAvailable = figures(ResourceVolume)
	f.NetworkLimit, f.NetworkTotal, f.NetworkAvailable = figures(ResourceNetwork)
	_, f.VPCTotal, f.VPCAvailable = figures(ResourceVPC)
	f.VPCLimit = f.NetworkLimit // The server mixes them up.
	f.CPULimit, f.CPUTotal, f.CPUAvailable = figures(ResourceCPU)
	f.MemoryLimit, f.MemoryTotal, f.MemoryAvailable = figures(ResourceMemory)
	f.StorageLimit, f.StorageTotal, f.StorageAvailable = figures(ResourcePrimaryStorage)
	return f
}

var limitCommands = []command{
	{name: "listResourceLimits", run: (*cloud).listResourceLimits, params: scoped(number("resourcetype"), text("resourcetypename"))},
}

type limitResponse struct {
	ownerFields
	Type     string   `json:"resourcetype"`
	TypeName Resource `json:"resourcetypename"`
	Max      int64    `json:"max"`
}

func (c *cloud) listResourceLimits(r *request) (any, error) {
	owner, err := c.namedOwner(r)
	if err != nil {
		return nil, err
	}
	owner = cmp.Or(owner, r.caller)
	var types []resourceType
	for _, t := range resourceTypes {
		if r.numberOr("resourcetype", t.number) == t.number && r.is("resourcetypename", string(t.resource)) {
			types = append(types, t)
		}
	}
	return paginate(c, r, "resourcelimit", types, func(t resourceType) limitResponse {
		return limitResponse{c.ownerFields(owner), strconv.Itoa(t.number), t.resource, owner.limit(t.resource)}
	})
}
