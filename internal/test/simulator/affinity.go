package simulator

import (
	"maps"
	"slices"
	"strings"
)

const (
	hostAffinity     = "host affinity"
	hostAntiAffinity = "host anti-affinity"
)

var affinityTypes = []string{hostAffinity, hostAntiAffinity, "non-strict " + hostAffinity, "non-strict " + hostAntiAffinity}

type affinityGroup struct {
	record
	typ, description string
	members          map[string]*vm
}

var affinityCommands = []command{
	{name: "createAffinityGroup", start: (*cloud).createAffinityGroup, params: owned(
		text("name").required().inColumnOf(191), text("type").required(), text("description"))},
	{name: "deleteAffinityGroup", start: (*cloud).deleteAffinityGroup, params: owned(ref("id", kindAffinityGroup), text("name"))},
	{name: "listAffinityGroups", run: (*cloud).listAffinityGroups, params: scoped(
		ref("id", kindAffinityGroup), text("name"), text("type"), ref("virtualmachineid", kindVM))},
	{name: "listAffinityGroupTypes", run: (*cloud).listAffinityGroupTypes, params: paged()},
	{name: "updateVMAffinityGroup", start: (*cloud).updateVMAffinityGroup, envelope: "updatevirtualmachineresponse",
		params: target(kindVM, refs("affinitygroupids", kindAffinityGroup), texts("affinitygroupnames"))},
}

// usableBy gives a domain administrator no rights, though it may make and list the groups of its domain.
func (g *affinityGroup) usableBy(a *account) bool {
	return a.isAdmin() || a == g.owner || slices.Contains(g.owner.members, a)
}

func (g *affinityGroup) refuse(a *account) error {
	return denied("Account %s does not have permission to operate with resource AffinityGroup[%s]", a.name, g.id)
}

func (c *cloud) groupNamed(owner *account, name string) *affinityGroup {
	return c.affinityGroups.find(func(g *affinityGroup) bool { return g.owner == owner && strings.EqualFold(g.name, name) })
}

func (c *cloud) createAffinityGroup(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(affinityTypes, r.text("type")):
		return nil, invalid("Unable to create affinity group, invalid affinity group type: %s. Valid values are %s",
			r.text("type"), strings.Join(affinityTypes, ","))
	case c.groupNamed(owner, r.text("name")) != nil:
		return nil, invalid("Unable to create affinity group, a group with name %s already exists.", r.text("name"))
	}
	g := c.affinityGroups.add(&affinityGroup{
		record: c.newRecord(kindAffinityGroup, r.text("name"), owner),
		typ:    r.text("type"), description: r.text("description"), members: map[string]*vm{},
	})
	return g.task(func() (any, error) {
		return object("affinitygroup", c.affinityGroupView(g)), nil
	}).creating(func() { c.removeAffinityGroup(g) }), nil
}

func (g *affinityGroup) task(finish func() (any, error)) *task {
	return &task{instanceType: "AffinityGroup", instanceID: g.id, queue: g.id, finish: finish}
}

func (c *cloud) deleteAffinityGroup(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	g := c.affinityGroups.byID[r.text("id")]
	if g == nil {
		g = c.groupNamed(owner, r.text("name"))
	}
	if g == nil {
		return refusal(invalid("Unable to find affinity group %s; give its id or name", r.text("name"))), nil
	}
	if !g.usableBy(r.caller) {
		return nil, g.refuse(r.caller)
	}
	return g.task(func() (any, error) {
		if _, err := existing(c, &c.affinityGroups, g.id); err != nil {
			return nil, err
		}
		c.removeAffinityGroup(g)
		return success, nil
	}), nil
}

// removeAffinityGroup deletes the row outright, so its ID becomes unknown.
func (c *cloud) removeAffinityGroup(g *affinityGroup) {
	for _, v := range g.members {
		v.groups = without(v.groups, g)
	}
	c.affinityGroups.remove(g)
	delete(c.known, g.id)
}

func (c *cloud) requestedGroups(r *request, owner *account) ([]*affinityGroup, error) {
	if r.has("affinitygroupids") && r.has("affinitygroupnames") {
		return nil, invalid("affinitygroupids parameter is mutually exclusive with affinitygroupnames parameter")
	}
	var groups []*affinityGroup
	for _, key := range slices.Concat(r.list("affinitygroupids"), r.list("affinitygroupnames")) {
		g := c.affinityGroups.byID[key]
		if r.has("affinitygroupnames") {
			g = c.groupNamed(owner, key)
		}
		switch {
		case g == nil:
			return nil, invalid("Unable to find affinity group %s", key)
		case !g.usableBy(r.caller):
			return nil, g.refuse(r.caller)
		case g.owner != owner:
			return nil, denied("Affinity Group %s does not belong to the VM's account", g.name)
		}
		groups = append(without(groups, g), g)
	}
	return groups, nil
}

func (v *vm) setGroups(groups []*affinityGroup) {
	for _, g := range v.groups {
		delete(g.members, v.id)
	}
	v.groups = groups
	for _, g := range groups {
		g.members[v.id] = v
	}
}

func (c *cloud) updateVMAffinityGroup(r *request) (*task, error) {
	return c.changeVM(r, nil, func(v *vm) error {
		if v.state != vmStopped {
			return invalid("Unable to update affinity groups of the virtual machine %s in state %s; make sure the virtual machine is stopped",
				v.id, v.state)
		}
		groups, err := c.requestedGroups(r, v.owner)
		if err == nil {
			v.setGroups(groups)
		}
		return err
	})
}

// place puts a VM on a host that its strict groups allow. Hosts are numbered
// from 1, and each has room for any number of VMs.
func (v *vm) place() error {
	avoid, require := map[int]bool{}, map[int]bool{}
	for _, g := range v.groups {
		for _, other := range g.members {
			switch {
			case other == v || other.host == 0 || other.zone != v.zone:
			case g.typ == hostAntiAffinity:
				avoid[other.host] = true
			case g.typ == hostAffinity:
				require[other.host] = true
			}
		}
	}
	for host := 1; host <= v.zone.hosts; host++ {
		if !avoid[host] && (len(require) == 0 || require[host]) {
			v.host = host
			return nil
		}
	}
	return errorf(codeNoCapacity,
		"Unable to create a deployment for VM %s: no host has the capacity, or the affinity groups exclude all that do", v.name)
}

func (c *cloud) listAffinityGroups(r *request) (any, error) {
	return listing[*affinityGroup, affinityGroupResponse]{
		key: "affinitygroup", rows: c.affinityGroups.candidates(r), view: c.affinityGroupView,
		match: func(g *affinityGroup) bool {
			return r.is("name", g.name) && r.is("type", g.typ) && (!r.has("virtualmachineid") || g.members[r.text("virtualmachineid")] != nil)
		},
	}.inScope(c, r)
}

type affinityTypeResponse struct {
	Type string `json:"type"`
}

func (c *cloud) listAffinityGroupTypes(r *request) (any, error) {
	return paginate(c, r, "affinityGroupType", affinityTypes, func(t string) affinityTypeResponse { return affinityTypeResponse{t} })
}

type affinityGroupResponse struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Type        string   `json:"type,omitempty"`
	VMIDs       []string `json:"virtualmachineIds,omitempty"`
	ownerFields
}

func (c *cloud) affinityGroupView(g *affinityGroup) affinityGroupResponse {
	return affinityGroupResponse{g.id, g.name, g.description, g.typ, slices.Sorted(maps.Keys(g.members)), c.ownerFields(g.owner)}
}
