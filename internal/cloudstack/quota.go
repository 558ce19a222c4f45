package cloudstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
)

// A Resource is something that a quota counts. Its value starts the names of CloudStack's fields.
type Resource string

// The resources that a cluster uses. Memory is in MiB, and storage in GiB.
const (
	QuotaVMs       Resource = "vm"
	QuotaCPUs      Resource = "cpu"
	QuotaMemory    Resource = "memory"
	QuotaVolumes   Resource = "volume"
	QuotaStorage   Resource = "primarystorage"
	QuotaPublicIPs Resource = "ip"
	QuotaNetworks  Resource = "network"
	QuotaVPCs      Resource = "vpc"
)

var resourceNouns = map[Resource]string{
	QuotaVMs: "VMs", QuotaCPUs: "cores", QuotaMemory: "MiB of memory", QuotaVolumes: "volumes", QuotaStorage: "GiB of primary storage",
	QuotaPublicIPs: "public addresses", QuotaNetworks: "networks", QuotaVPCs: "VPCs",
}

// Noun is what a number of the resource is called.
func (r Resource) Noun() string { return resourceNouns[r] }

// Amounts has a number for some resources.
type Amounts map[Resource]int64

// Room is what the tightest limit on a resource leaves.
type Room struct {
	// Left is negative if the limit has been lowered below what is in use.
	Left int64
	// Of is whose limit it is: the account, the project or a domain.
	Of string
}

// Headroom is how much more of each resource may be used. What has no limit is not in it.
type Headroom map[Resource]Room

// quotaRow is an account, a project or a domain.
type quotaRow struct {
	Ref
	DomainID string `json:"domainid"`
	ParentID string `json:"parentdomainid"`

	used, left Amounts
}

// UnmarshalJSON takes the server's word for what is left, since it gives the limit on networks as that on VPCs.
// Only for addresses is its figure also bounded by the cloud's free ones.
func (q *quotaRow) UnmarshalJSON(data []byte) error {
	type plain quotaRow
	var fields map[string]any
	if err := errors.Join(json.Unmarshal(data, (*plain)(q)), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	q.used, q.left = Amounts{}, Amounts{}
	for resource := range resourceNouns {
		used, _ := fields[string(resource)+"total"].(float64)
		q.used[resource] = int64(used)
		// It is text, because it may be "Unlimited".
		text, _ := fields[string(resource)+"available"].(string)
		var taken int64
		if resource == QuotaPublicIPs {
			text, _ = fields["iplimit"].(string)
			taken = int64(used)
		}
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			q.left[resource] = n - taken
		}
	}
	return nil
}

// Headroom returns that of the scope's project, or else of its account. The limits of its domains are in it
// as far as the keys may read them, which a user's may not.
func (c *Client) Headroom(ctx context.Context) (Headroom, error) {
	headroom, _, err := c.quota(ctx)
	return headroom, err
}

func (c *Client) quota(ctx context.Context) (_ Headroom, used Amounts, _ error) {
	project, err := c.ProjectID(ctx)
	if err != nil {
		return nil, nil, err
	}
	list, whose := bare(api.Account.ListAccounts), "the account"
	if project != "" {
		p := api.Project.NewListProjectsParams()
		p.SetId(project)
		p.SetListall(true)
		list, whose = encode(api.Project.ListProjects, p), "the project"
	}
	owners, err := listCatalog[quotaRow](ctx, c, list)
	if err != nil {
		return nil, nil, err
	}
	if len(owners) != 1 {
		return nil, nil, errorf(Internal, "CloudStack reported the limits of %d owners, not of one", len(owners))
	}

	headroom := Headroom{}
	tighten := func(row quotaRow, of string) {
		for resource, left := range row.left {
			if room, limited := headroom[resource]; !limited || left < room.Left {
				headroom[resource] = Room{Left: left, Of: of}
			}
		}
	}
	tighten(owners[0], whose)
	for _, domain := range c.domainQuotas(ctx, owners[0].DomainID) {
		tighten(domain, "domain "+domain.Name)
	}
	return headroom, owners[0].used, nil
}

// domainQuotas returns a domain and those above it, up to the first that cannot be read. ROOT has no limits.
func (c *Client) domainQuotas(ctx context.Context, id string) (domains []quotaRow) {
	if a, err := c.account(ctx); err != nil || a.Type == 0 && c.scope.Account == "" {
		return nil
	}
	for seen := map[string]bool{"": true}; !seen[id]; id = domains[len(domains)-1].ParentID {
		seen[id] = true
		found, _ := listCatalog[quotaRow](ctx, c, byID(api.Domain.ListDomains, id))
		if found = matching(Ref{ID: id}, found); len(found) == 0 || found[0].ParentID == "" {
			break
		}
		domains = append(domains, found[0])
	}
	return domains
}

// RouterIsPublic reports whether a network's own router takes a public address, as it does with NAT and with routing.
func (n Network) RouterIsPublic() bool {
	return n.VPCID == "" && (n.Services.Has("SourceNat") || n.RoutingMode != "")
}

// CheckRouterAddress fails if a new router could get no public address. The job that starts it would fail without
// naming the cause. What cannot be read is left to that job.
func (c *Client) CheckRouterAddress(ctx context.Context, zoneID string) error {
	// The routers of an NSX zone have a range of their own, which users do not see.
	zone, err := c.LookupZone(ctx, Ref{ID: zoneID})
	if err != nil || zone.NSX {
		return err
	}
	headroom, used, _ := c.quota(ctx)
	if room, limited := headroom[QuotaPublicIPs]; limited && room.Left <= 0 && !c.hasSpareAddresses(ctx, used[QuotaPublicIPs]) {
		return errorf(QuotaExceeded,
			"the router needs a public address, and the quota of %s leaves none; release one, or have the limit raised", room.Of)
	}
	if free, err := c.CountFreePublicIPs(ctx, zone.ID); err == nil && free == 0 {
		return errorf(InsufficientCapacity, "the router needs a public address, and zone %s has no free one", zone.Name)
	}
	return nil
}

// hasSpareAddresses spots a dedicated range: its addresses all count from the start, and no limit keeps them from being taken.
func (c *Client) hasSpareAddresses(ctx context.Context, counted int64) bool {
	allocated, err := c.PublicIPs.List(ctx, Fresh())
	if err != nil {
		return true
	}
	reserved, err := c.UnallocatedPublicIPs(ctx, IPReserved)
	return err != nil || counted > int64(len(allocated.Items)+len(reserved))
}

// A Shape is what decides how much of a quota a VM takes.
type Shape struct {
	Offering, Template Ref
	Details            map[string]string
	RootDiskGiB        int64
	// DiskOffering is zero for a VM without a data disk.
	DiskOffering Ref
	DiskGiB      int64
}

// A Footprint is what a VM counts for in a quota.
type Footprint struct {
	// Taken is what it takes, and Freed what its destruction gives back at once.
	Taken, Freed Amounts
}

// Footprint returns that of a VM in a zone. With keys that may not expunge, its root disk counts for a day or two after it
// is destroyed. With an error, the footprint has what could be found out.
func (c *Client) Footprint(ctx context.Context, zoneID string, s Shape) (Footprint, error) {
	offering, offeringErr := c.LookupServiceOffering(ctx, zoneID, s.Offering)
	template, templateErr := c.LookupTemplate(ctx, zoneID, s.Template)
	whyNotExpunge, expungeErr := c.WhyNotExpunge(ctx)
	cpus, memory := offering.Size(s.Details)
	root := cmp.Or(offering.RootDiskSizeGiB, s.RootDiskGiB, int64(positive(s.Details["rootdisksize"])), template.sizeGiB())

	var disks, diskGiB int64
	var diskErr error
	if !s.DiskOffering.IsZero() {
		var disk DiskOffering
		disk, diskErr = c.LookupDiskOffering(ctx, zoneID, s.DiskOffering)
		disks, diskGiB = 1, cmp.Or(s.DiskGiB, disk.SizeGiB)
	}
	with := func(volumes, storage int64) Amounts {
		return Amounts{QuotaVMs: 1, QuotaCPUs: int64(cpus), QuotaMemory: int64(memory), QuotaVolumes: volumes, QuotaStorage: storage}
	}
	f := Footprint{Taken: with(disks+1, diskGiB+root), Freed: with(disks, diskGiB)}
	if whyNotExpunge == "" {
		f.Freed = f.Taken
	}
	return f, cmp.Or(offeringErr, templateErr, expungeErr, diskErr)
}
