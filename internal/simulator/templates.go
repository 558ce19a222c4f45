package simulator

import "slices"

const (
	gib             = int64(1) << 30
	templateSizeGiB = 8
	hypervisor      = "KVM"
)

type template struct {
	record
	zones         []*zone
	public, ready bool
	sharedWith    *account
}

func (t *template) launchableBy(a *account) bool {
	return t.public || t.sharedWith == a || a.mayAccess(t.owner)
}

var templateCommands = []command{
	{name: "listTemplates", run: (*cloud).listTemplates, params: scoped(
		text("templatefilter").required(), ref("id", kindTemplate), refs("ids", kindTemplate), text("name"), ref("zoneid", kindZone),
		text("hypervisor"), flag("showunique"), flag("isready"), texts("details"), mapping("tags"))},
}

type templateResponse struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	DisplayText string        `json:"displaytext"`
	Public      bool          `json:"ispublic"`
	Featured    bool          `json:"isfeatured"`
	Ready       bool          `json:"isready"`
	Status      string        `json:"status"`
	CrossZones  bool          `json:"crossZones"`
	Format      string        `json:"format"`
	Hypervisor  string        `json:"hypervisor"`
	Arch        string        `json:"arch"`
	Type        string        `json:"templatetype"`
	Size        int64         `json:"size"`
	Created     string        `json:"created"`
	Tags        []tagResponse `json:"tags"`
	ownerFields
	zoneFields
}

func templateFilter(r *request, own func(*account) bool) (func(*template) bool, error) {
	shared := func(t *template) bool { return t.sharedWith != nil && own(t.sharedWith) }
	filter, ok := map[string]func(*template) bool{
		"featured":         func(t *template) bool { return t.public && t.ready },
		"community":        func(*template) bool { return false }, // every public template is featured
		"self":             func(t *template) bool { return own(t.owner) },
		"selfexecutable":   func(t *template) bool { return own(t.owner) && t.ready },
		"shared":           shared,
		"sharedexecutable": func(t *template) bool { return shared(t) && t.ready },
		"executable":       func(t *template) bool { return (t.public || own(t.owner)) && t.ready },
		"all":              func(t *template) bool { return t.launchableBy(r.caller) },
	}[r.text("templatefilter")]
	switch {
	case !ok:
		return nil, invalid("Invalid templatefilter %s", r.text("templatefilter"))
	case r.text("templatefilter") == "all" && r.caller.role == RoleUser:
		return nil, invalid("Filter all can be specified by admin only")
	}
	return filter, nil
}

func (c *cloud) listTemplates(r *request) (any, error) {
	own, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	filter, err := templateFilter(r, own)
	if err != nil {
		return nil, err
	}
	if t := c.templates.byID[r.text("id")]; t != nil {
		// An ID overrides the filter, so it finds a template that is not ready.
		if !t.launchableBy(r.caller) && !r.caller.mayAccess(t.sharedWith) {
			return nil, r.caller.deniedOn(&t.record)
		}
		filter = func(*template) bool { return true }
	}
	var rows []templateResponse
	for _, t := range (listing[*template, templateResponse]{rows: c.templates.rows, match: filter}).filter(c, r) {
		if !r.is("name", t.name) || !r.is("hypervisor", hypervisor) || !r.agrees("isready", t.ready) {
			continue
		}
		zones := slices.DeleteFunc(slices.Clone(t.zones), func(z *zone) bool { return !r.is("zoneid", z.id) })
		if r.flag("showunique") {
			zones = zones[:min(1, len(zones))]
		}
		for _, z := range zones {
			rows = append(rows, c.templateView(t, z))
		}
	}
	return paginate(c, r, "template", rows, func(v templateResponse) templateResponse { return v })
}

func (c *cloud) templateView(t *template, z *zone) templateResponse {
	status := "Download Complete"
	if !t.ready {
		status = "10% Downloaded"
	}
	return templateResponse{
		ID: t.id, Name: t.name, DisplayText: t.name, Public: t.public, Featured: t.public, Ready: t.ready, Status: status,
		CrossZones: len(t.zones) > 1, Format: "QCOW2", Hypervisor: hypervisor, Arch: "x86_64", Type: "USER",
		Size: templateSizeGiB * gib, Created: timestamp(t.created), Tags: c.tagViews(t.id),
		ownerFields: c.ownerFields(t.owner), zoneFields: z.fields(),
	}
}
