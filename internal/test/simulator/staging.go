package simulator

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

var errNoName = errors.New("name is required")

// placement checks the name of something new and finds its zone, if it has one.
func (c *cloud) placement(name, zoneName string) (*zone, error) {
	if name == "" {
		return nil, errNoName
	}
	if zoneName == "" {
		return nil, nil
	}
	return c.zoneNamed(zoneName)
}

func (c *cloud) zoneNamed(name string) (*zone, error) {
	if z := c.zones.find(func(z *zone) bool { return z.name == name }); z != nil {
		return z, nil
	}
	return nil, fmt.Errorf("no zone is named %q", name)
}

func (c *cloud) domainAt(path string) *domain {
	return c.domains.find(func(d *domain) bool { return d.path() == cmp.Or(path, c.root.name) })
}

func (c *cloud) resolve(o Owner) (*account, error) {
	if o.Project == "" {
		return c.resolveAccount(o)
	}
	if p := c.projects.find(func(p *account) bool { return p.name == o.Project }); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("no project is named %q", o.Project)
}

func (c *cloud) resolveAccount(o Owner) (*account, error) {
	if a := c.accountNamed(o.Account, c.domainAt(o.Domain)); a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("no account is named %q in domain %s", o.Account, cmp.Or(o.Domain, c.root.name))
}

func (c *cloud) resolveOptional(o Owner) (*account, error) {
	if o == (Owner{}) {
		return nil, nil
	}
	return c.resolve(o)
}

func (c *cloud) stageServiceOffering(o ServiceOffering) (createdReply, error) {
	z, err := c.placement(o.Name, o.Zone)
	if err != nil {
		return createdReply{}, err
	}
	return createdReply{c.newServiceOffering(o, z).id}, nil
}

func (c *cloud) stageDiskOffering(o DiskOffering) (createdReply, error) {
	z, err := c.placement(o.Name, o.Zone)
	if err != nil {
		return createdReply{}, err
	}
	offering := &diskOffering{record: c.newRecord(kindDiskOffering, o.Name, nil), zone: z, sizeGiB: o.SizeGiB}
	return createdReply{c.diskOfferings.add(offering).id}, nil
}

func (c *cloud) stageTemplate(t Template) (createdReply, error) {
	z, zoneErr := c.placement(t.Name, t.Zone)
	owner, ownerErr := c.resolveOptional(t.Owner)
	sharedWith, sharingErr := c.resolveOptional(t.SharedWith)
	if err := errors.Join(zoneErr, ownerErr, sharingErr); err != nil {
		return createdReply{}, err
	}
	zones := c.zones.rows
	if z != nil {
		zones = []*zone{z}
	}
	added := c.newTemplate(t.Name, cmp.Or(owner, c.admin), zones)
	added.public, added.featured, added.sharedWith, added.deployAsIs = owner == nil || t.Community, owner == nil, sharedWith, t.DeployAsIs
	if t.UserData != "" {
		added.userDataPolicy = t.UserDataPolicy
		added.userData = &userData{
			record:  c.newRecord(kindUserData, t.Name, added.owner),
			content: base64.StdEncoding.EncodeToString([]byte(t.UserData)),
		}
	}
	if t.NotReady {
		added.status = templateDownloading
	}
	return createdReply{added.id}, nil
}

func (c *cloud) stageSharedNetwork(n SharedNetwork) (createdReply, error) {
	if n.Name == "" {
		return createdReply{}, errNoName
	}
	z, zoneErr := c.zoneNamed(n.Zone)
	owner, ownerErr := c.resolveOptional(n.Owner)
	if err := errors.Join(zoneErr, ownerErr); err != nil {
		return createdReply{}, err
	}
	cidr, err := netip.ParsePrefix(cmp.Or(n.CIDR, c.nextSharedCIDR().String()))
	if err != nil || !cidr.Addr().Is4() || cidr.Bits() < 16 || cidr.Bits() > 30 {
		return createdReply{}, fmt.Errorf("cidr %q is not an IPv4 range from /16 to /30", n.CIDR)
	}
	s := subnetOf(cidr.Masked())
	if n.StartIP != "" {
		if err := s.narrow(n.StartIP, n.EndIP); err != nil {
			return createdReply{}, err
		}
	}
	added := c.newSharedNetwork(n.Name, owner, z, s.cidr)
	added.subnet = s
	return createdReply{added.id}, nil
}

func (c *cloud) stageProject(p Project) (createdReply, error) {
	if p.Name == "" || len(p.Members) == 0 {
		return createdReply{}, errors.New("a project needs a name and a member")
	}
	if c.projects.find(func(other *account) bool { return other.name == p.Name }) != nil {
		return createdReply{}, fmt.Errorf("project %q already exists", p.Name)
	}
	var members []*account
	for _, m := range p.Members {
		a, err := c.resolveAccount(m)
		if err != nil {
			return createdReply{}, err
		}
		members = append(members, a)
	}
	added := c.newProject(p.Name, members...)
	added.neverExpunges = p.NeverExpunges
	return createdReply{added.id}, nil
}

func (c *cloud) stageAccount(a Account) (Keys, error) {
	role, names := cmp.Or(a.Role, RoleUser), strings.Split(cmp.Or(a.Domain, c.root.name), "/")
	switch {
	case a.Name == "":
		return Keys{}, errNoName
	case !slices.Contains(roles, role):
		return Keys{}, fmt.Errorf("unknown role %q: use one of %q", role, roles)
	case names[0] != c.root.name || slices.Contains(names, ""):
		return Keys{}, fmt.Errorf("domain %q is not a path such as %s", a.Domain, TenantDomain)
	}
	d := c.root
	for _, name := range names[1:] {
		parent := d
		if d = c.domainAt(parent.path() + "/" + name); d == nil {
			d = c.domains.add(&domain{record: c.newRecord(kindDomain, name, nil), parent: parent})
		}
	}
	if c.accountNamed(a.Name, d) != nil {
		return Keys{}, fmt.Errorf("account %q already exists in domain %s", a.Name, d.path())
	}
	added := c.newAccount(a.Name, d, role)
	added.restricted = a.Restricted
	if a.LockedUser {
		added.lockedUsers = []string{newUUID()}
		c.known[added.lockedUsers[0]] = kindUser
	}
	return added.keys, nil
}

func (c *cloud) accountKeys(o Owner) (Keys, error) {
	a, err := c.resolveAccount(o)
	if err != nil {
		return Keys{}, err
	}
	return a.keys, nil
}

func (c *cloud) stageRotation(o Owner) (Keys, error) {
	a, err := c.resolveAccount(o)
	if err != nil {
		return Keys{}, err
	}
	c.rotateKeys(a)
	return a.keys, nil
}

func (c *cloud) stageRestriction(in restrictRequest) error {
	a, err := c.resolveAccount(in.Owner)
	if err == nil {
		a.restricted = in.Restricted
	}
	return err
}

func (c *cloud) stageLimits(in limitsRequest) error {
	owner, err := c.resolve(in.Owner)
	if err != nil {
		return err
	}
	for res, limit := range in.Limits {
		if limit < unlimited || !slices.ContainsFunc(resourceTypes, func(t resourceType) bool { return t.resource == res }) {
			return fmt.Errorf("cannot limit %q to %d", res, limit)
		}
	}
	maps.Copy(owner.limits, in.Limits)
	return nil
}

func (c *cloud) stageDedicatedRange(in rangeRequest) error {
	owner, ownerErr := c.resolve(in.Owner)
	z, zoneErr := c.zoneNamed(in.Zone)
	if err := errors.Join(ownerErr, zoneErr); err != nil {
		return err
	}
	for _, ip := range z.publicIPs[min(publicIPsPerRange, len(z.publicIPs)):] {
		if ip.dedicatedTo != nil {
			ip.dedicatedTo.refund(one(ResourcePublicIP))
		} else if ip.owner != nil {
			ip.owner.refund(one(ResourcePublicIP))
		}
		ip.dedicatedTo = owner
		owner.usage[ResourcePublicIP]++
	}
	return nil
}

func (c *cloud) stageHosts(in hostsRequest) error {
	z, err := c.zoneNamed(in.Zone)
	if err == nil {
		z.hosts = in.Hosts
	}
	return err
}

func (c *cloud) stageZoneState(in zoneStateRequest) error {
	z, err := c.zoneNamed(in.Zone)
	if err == nil {
		z.disabled = in.Disabled
	}
	return err
}

func (c *cloud) stageVMState(in vmStateRequest) error {
	v := c.vms.byID[in.ID]
	if v == nil || !v.usable() {
		return fmt.Errorf("VM %q does not exist, or has failed or been destroyed", in.ID)
	}
	switch in.State {
	case vmRunning:
		if !v.up {
			return c.finishStart(v)
		}
	case vmStopped, vmError:
		c.powerOff(v, in.State)
	case vmDestroyed:
		c.destroy(v, false)
	case vmStarting, vmStopping, vmMigrating, vmUnknown:
	default:
		return fmt.Errorf("cannot put a VM in state %q", in.State)
	}
	v.state = in.State
	return nil
}

func (c *cloud) stageSettings(in Settings) error {
	s := c.settings
	assign(&s.pageSize, in.PageSize)
	assign(&s.allowExpunge, in.AllowExpunge)
	assign(&s.unlimited, in.Unlimited)
	assign(&s.allowViewDestroyed, in.AllowViewDestroyed)
	assign(&s.kubernetesService, in.KubernetesService)
	assign(&s.enforcePost, in.EnforcePost)
	assign(&s.userDataMaxLength, in.UserDataMaxLength)
	assign(&s.regionStore, in.RegionStore)
	assign(&s.listLagMs, in.ListLagMs)
	assign(&s.listSharedAddresses, in.ListSharedAddresses)
	assign(&s.vpcMaxNetworks, in.VPCMaxNetworks)
	assign(&s.guestCIDRLimit, in.GuestCIDRLimit)
	assign(&s.allowPublicRanges, in.AllowPublicRanges)
	assign(&s.hideVMDetails, in.HideVMDetails)
	assign(&s.countSurplus, in.CountSurplus)
	assign(&s.release, in.Release)
	if err := s.release.check(); err != nil {
		return err
	}
	if s.pageSize < 1 || s.userDataMaxLength < 0 || s.listLagMs < 0 {
		return errors.New("pageSize must be positive, and no setting negative")
	}
	c.settings = s
	return nil
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
