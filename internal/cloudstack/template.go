package cloudstack

import (
	"context"
	"slices"
)

// Template is a VM image, as it is in one zone.
type Template struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	ZoneID     string `json:"zoneid"`
	Ready      bool   `json:"isready"`
	Hypervisor string `json:"hypervisor"`
	Arch       string `json:"arch"`
	SizeBytes  int64  `json:"size"`
	Public     bool   `json:"ispublic"`
	Featured   bool   `json:"isfeatured"`
	// DeployAsIs is true of an appliance, whose disks cannot be given another size.
	DeployAsIs bool `json:"deployasis"`
	// UserDataPolicy applies if the template has user data of its own, which UserDataID names.
	UserDataID     string `json:"userdataid"`
	UserDataPolicy string `json:"userdatapolicy"`
}

// The policies by which a template's own user data does not give way to a VM's.
const (
	UserDataAppend = "APPEND"
	UserDataDeny   = "DENYOVERRIDE"
)

func (t Template) identity() Ref { return Ref{t.ID, t.Name} }

// LookupTemplate finds a template that can be deployed in the zone. Of several with one name, the scope's own
// comes first, then a featured one, then one that is shared with the scope. Anybody can publish a template
// under any name, so the other public ones are found only by their ID.
func (c *Client) LookupTemplate(ctx context.Context, zoneID string, ref Ref) (Template, error) {
	const kind = "template"
	return cached(ctx, c, &c.names, lookupKey{kind, zoneID, ref}, func(ctx context.Context) (Template, error) {
		executable, err := c.templates(ctx, zoneID, "executable")
		if err != nil {
			return Template{}, err
		}
		matches := matching(ref, executable)
		// A private one is listed only because it is the scope's own.
		if len(matches) == 1 && (ref.ID != "" || matches[0].Featured || !matches[0].Public) {
			return choose(kind, ref, matches)
		}
		if len(matches) > 0 {
			own, err := c.templates(ctx, zoneID, "selfexecutable")
			if err != nil {
				return Template{}, err
			}
			featured := slices.DeleteFunc(slices.Clone(matches), func(t Template) bool { return !t.Featured })
			for _, trusted := range [][]Template{own, featured} {
				if len(matching(ref, trusted)) > 0 {
					return choose(kind, ref, trusted)
				}
			}
		}
		shared, err := c.templates(ctx, zoneID, "sharedexecutable")
		if err != nil {
			return Template{}, err
		}
		if len(matching(ref, shared)) > 0 {
			return choose(kind, ref, shared)
		}
		if ref.ID == "" && len(matches) > 0 {
			return Template{}, errorf(NotFound, "template %s not found, but for a public one that any account may have published; "+
				"if you trust that, have it featured or shared with the account, or give its ID", ref)
		}
		return choose(kind, ref, append(executable, shared...))
	})
}

// FeaturedTemplates lists those that the cloud's operator offers in the zone. It is never cached.
func (c *Client) FeaturedTemplates(ctx context.Context, zoneID string) ([]Template, error) {
	return c.templates(ctx, zoneID, "featured")
}

func (c *Client) templates(ctx context.Context, zoneID, filter string) ([]Template, error) {
	p := api.Template.NewListTemplatesParams(filter)
	set(p.SetZoneid, zoneID)
	templates, err := listCatalog[Template](ctx, c, encode(api.Template.ListTemplates, p))
	return slices.DeleteFunc(templates, func(t Template) bool { return zoneID != "" && t.ZoneID != "" && t.ZoneID != zoneID }), err
}
