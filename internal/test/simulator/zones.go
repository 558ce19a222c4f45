package simulator

// The zones that are not plain advanced ones. Each has a shared network of the same name.
const (
	// SecurityGroupZone has security groups, and so no isolated networks.
	SecurityGroupZone = "guarded"
	// BasicZone has basic networking.
	BasicZone = "basic"
	// NSXZone has NSX, which takes fewer forms of rule.
	NSXZone = "nsx"
)

type zone struct {
	record
	basic, securityGroups, nsx, disabled bool

	hosts     int
	publicIPs []*publicIP
}

// zoneFields are the fields that say where a resource is.
type zoneFields struct {
	ZoneID   string `json:"zoneid"`
	ZoneName string `json:"zonename"`
}

func (z *zone) networkType() string {
	if z.basic {
		return "Basic"
	}
	return "Advanced"
}

func (z *zone) allocationState() string {
	if z.disabled {
		return "Disabled"
	}
	return "Enabled"
}

// admit refuses to make something new in a disabled zone.
func (z *zone) admit(caller *account) error {
	if z.disabled && !caller.isAdmin() {
		return denied("Cannot perform this operation, Zone is currently disabled: %s", z.id)
	}
	return nil
}

func (z *zone) fields() zoneFields { return zoneFields{z.id, z.name} }

var zoneCommands = []command{
	{name: "listCapabilities", run: (*cloud).listCapabilities},
	{name: "listZones", run: (*cloud).listZones, params: paged(
		ref("id", kindZone), refs("ids", kindZone), text("name"), flag("available"), ref("domainid", kindDomain), text("networktype"))},
}

type zoneResponse struct {
	ID              string `json:"id"`
	Name            string `json:"name"`
	NetworkType     string `json:"networktype"`
	AllocationState string `json:"allocationstate"`
	Type            string `json:"type"`
	SecurityGroups  bool   `json:"securitygroupsenabled"`
	RoutedMode      bool   `json:"routedmodeenabled,omitempty"`
	NSX             bool   `json:"isnsxenabled,omitempty"`
}

func (c *cloud) listZones(r *request) (any, error) {
	return listing[*zone, zoneResponse]{
		key: "zone", rows: c.zones.rows,
		// domainid selects the zones dedicated to a domain, and none is.
		match: func(z *zone) bool {
			return r.is("name", z.name) && r.is("networktype", z.networkType()) && !r.has("domainid") && z.admit(r.caller) == nil
		},
		view: func(z *zone) zoneResponse {
			return zoneResponse{
				ID: z.id, Name: z.name, NetworkType: z.networkType(), AllocationState: z.allocationState(), Type: "Core",
				SecurityGroups: z.securityGroups, RoutedMode: c.atLeast(Release420), NSX: z.nsx,
			}
		},
	}.all(c, r)
}

type capabilityResponse struct {
	Version           string `json:"cloudstackversion"`
	AllowExpunge      bool   `json:"allowuserexpungerecovervm"`
	ViewDestroyed     bool   `json:"allowuserviewdestroyedvm"`
	KubernetesService bool   `json:"kubernetesserviceenabled"`
	SecurityGroups    bool   `json:"securitygroupsenabled"`
	DynamicRoles      bool   `json:"dynamicrolesenabled"`
	MinDiskSize       int    `json:"customdiskofferingminsize"`
	MaxDiskSize       int    `json:"customdiskofferingmaxsize"`
}

func (c *cloud) listCapabilities(r *request) (any, error) {
	return object("capability", capabilityResponse{
		Version: string(c.settings.release) + ".1.0", SecurityGroups: true,
		AllowExpunge: c.mayExpunge(r.caller), ViewDestroyed: c.maySeeDestroyed(r.caller),
		KubernetesService: c.settings.kubernetesService, DynamicRoles: true, MinDiskSize: 1, MaxDiskSize: maxCustomDiskGiB,
	}), nil
}

func (c *cloud) mayExpunge(a *account) bool {
	return a.role != RoleUser || c.settings.allowExpunge && !a.neverExpunges
}

func (c *cloud) maySeeDestroyed(a *account) bool {
	return a.role != RoleUser || c.settings.allowViewDestroyed
}
