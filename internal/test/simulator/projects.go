package simulator

import (
	"cmp"
	"slices"
	"strings"
)

const (
	projectActive   = "Active"
	projectDisabled = "Disabled"
)

var projectCommands = []command{
	{name: "createProject", start: (*cloud).createProject, params: []param{
		text("name").required(), text("displaytext"), text("account"), ref("domainid", kindDomain),
		ref("accountid", kindAccount), ref("userid", kindUser)}},
	{name: "updateProject", start: (*cloud).updateProject, params: target(kindProject,
		text("name"), text("displaytext"), text("account"), ref("userid", kindUser), flag("swapowner"))},
	{name: "deleteProject", start: (*cloud).deleteProject, params: target(kindProject, flag("cleanup"))},
	{name: "listProjects", run: (*cloud).listProjects, params: accountScoped(
		ref("id", kindProject), text("name"), text("displaytext"), text("state"), texts("details"))},
}

func (c *cloud) newProject(name string, members ...*account) *account {
	p := c.projects.add(&account{
		record: c.newRecord(kindProject, name, nil), domain: members[0].domain, isProject: true, members: members,
		displayText: name, state: projectActive, limits: Limits{}, usage: Limits{}, settings: &c.settings,
	})
	p.owner = p
	c.addDefaultSecurityGroup(p)
	return p
}

func (c *cloud) createProject(r *request) (*task, error) {
	owner, err := c.projectOwnerFor(r)
	if err != nil {
		return nil, err
	}
	if c.projects.find(func(p *account) bool { return p.domain == owner.domain && strings.EqualFold(p.name, r.text("name")) }) != nil {
		return nil, invalid("Project with name %s already exists in domain id=%s", r.text("name"), owner.domain.id)
	}
	p := c.newProject(r.text("name"), owner)
	p.displayText, p.state, p.madeByAPI = cmp.Or(r.text("displaytext"), p.name), projectDisabled, true
	return c.projectTask(r, p, func() (any, error) {
		p.state = projectActive
		return object("project", p.projectView()), nil
	}).creating(func() { c.removeProject(p) }), nil
}

// projectOwnerFor takes a domain without an account to mean the caller's
// namesake there. An accountid only qualifies a userid.
func (c *cloud) projectOwnerFor(r *request) (*account, error) {
	switch {
	case r.has("account") && !r.has("domainid"):
		return nil, invalid("Account name and domain id must be specified together")
	case r.has("userid") && !r.has("accountid") && !r.has("domainid"):
		return nil, invalid("Account ID and Domain ID must be specified with userID")
	}
	name, d := cmp.Or(r.text("account"), r.caller.name), cmp.Or(c.domains.byID[r.text("domainid")], r.caller.domain)
	owner := c.accountNamed(name, d)
	if owner == nil {
		return nil, invalid("Unable to find account %s in domain %s", name, d.id)
	}
	if r.has("userid") {
		owner = c.accounts.find(func(a *account) bool { return a.userID == r.text("userid") })
		if owner.domain != d || !r.is("accountid", owner.id) {
			return nil, invalid("User doesn't belong to the specified account or domain")
		}
	}
	return owner, r.caller.checkAccess(&owner.record)
}

func (c *cloud) projectTask(r *request, p *account, finish func() (any, error)) *task {
	return &task{instanceType: "Project", instanceID: p.id, finish: func() (any, error) {
		switch {
		case !c.projects.has(p):
			return nil, errProjectGone(p.id)
		case !r.caller.mayAccess(p.members[0]): // being a member is not enough
			return nil, r.caller.deniedOn(&p.record)
		}
		return finish()
	}}
}

func errProjectGone(id string) error { return invalid("Unable to find project by id %s", id) }

func (c *cloud) updateProject(r *request) (*task, error) {
	p := c.projects.byID[r.text("id")]
	if p == nil {
		return nil, errProjectGone(r.text("id"))
	}
	return c.projectTask(r, p, func() (any, error) {
		if r.has("account") || r.has("userid") {
			heir := first(p.members, func(a *account) bool { return r.is("account", a.name) && r.is("userid", a.userID) })
			if heir == nil {
				return nil, invalid("Account %s doesn't belong to the project. Add it to the project first and then change the project's ownership",
					cmp.Or(r.text("account"), r.text("userid")))
			}
			if r.flagOr("swapowner", true) {
				p.members = append([]*account{heir}, without(p.members, heir)...)
			}
		}
		p.name = cmp.Or(r.text("name"), p.name)
		r.update("displaytext", &p.displayText)
		return object("project", p.projectView()), nil
	}), nil
}

func (c *cloud) deleteProject(r *request) (*task, error) {
	p := c.projects.byID[r.text("id")]
	if p == nil {
		return nil, errProjectGone(r.text("id"))
	}
	return c.projectTask(r, p, func() (any, error) {
		if err := c.checkProjectEmpty(p); err != nil && !r.flag("cleanup") {
			return nil, err
		}
		c.removeProject(p)
		return success, nil
	}), nil
}

func ownedBy[T entity](owner *account) func(T) bool {
	return func(row T) bool { return row.base().owner == owner }
}

// checkProjectEmpty overlooks the lesser things, which go with the project.
func (c *cloud) checkProjectEmpty(p *account) error {
	for _, held := range []struct {
		class string
		count int
	}{
		{"VirtualMachineTemplate", len(c.templates.where(ownedBy[*template](p)))},
		{"VirtualMachine", len(c.vms.where(ownedBy[*vm](p)))},
		{"Volume", len(c.volumes.where(ownedBy[*volume](p)))},
		{"Network", len(c.networks.where(ownedBy[*network](p)))},
		{"Vpc", len(c.vpcs.where(ownedBy[*vpc](p)))},
	} {
		if held.count > 0 {
			return failed("Can't delete the project yet because it has %d %s to clean up", held.count, held.class)
		}
	}
	return nil
}

func (c *cloud) removeProject(p *account) {
	removeOwned(&c.vms, p, func(v *vm) { c.destroy(v, true) })
	removeOwned(&c.volumes, p, c.removeVolume)
	removeOwned(&c.networks, p, c.removeNetwork)
	removeOwned(&c.vpcs, p, c.removeVPC)
	removeOwned(&c.templates, p, func(t *template) { discard(c, &c.templates, t) })
	removeOwned(&c.affinityGroups, p, c.removeAffinityGroup)
	removeOwned(&c.securityGroups, p, c.removeSecurityGroup)
	removeOwned(&c.clusters, p, c.clusters.remove)
	removeOwned(&c.keyPairs, p, c.keyPairs.remove)
	removeOwned(&c.userData, p, c.userData.remove)
	c.projects.remove(p)
}

func removeOwned[T entity](t *table[T], owner *account, remove func(T)) {
	for _, row := range t.where(ownedBy[T](owner)) {
		remove(row)
	}
}

func (c *cloud) listProjects(r *request) (any, error) {
	member, err := c.namedOwner(r)
	if err != nil {
		return nil, err
	}
	wide := member == nil && (r.flag("listall") || r.has("id") || r.has("domainid"))
	d := c.domains.byID[r.text("domainid")]
	return listing[*account, projectResponse]{
		key: "project", rows: c.projects.rows, view: (*account).projectView,
		alias: func(p *account) string { return p.displayText },
		match: func(p *account) bool {
			return (slices.Contains(p.members, cmp.Or(member, r.caller)) || wide && r.caller.mayAccess(p)) &&
				(d == nil || p.domain == d || r.flag("isrecursive") && p.domain.within(d)) &&
				r.is("name", p.name) && r.is("displaytext", p.displayText) && r.is("state", p.state)
		},
	}.all(c, r)
}

type projectResponse struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	DisplayText string         `json:"displaytext"`
	Domain      string         `json:"domain"`
	DomainID    string         `json:"domainid"`
	Owners      []projectOwner `json:"owner"`
	State       string         `json:"state"`
	AccountName string         `json:"projectaccountname"`
	limitFields
}

type projectOwner struct {
	Account string `json:"account"`
}

func (a *account) projectView() projectResponse {
	return projectResponse{
		ID: a.id, Name: a.name, DisplayText: a.displayText, Domain: a.domain.name, DomainID: a.domain.id,
		Owners: []projectOwner{{a.members[0].name}}, State: a.state, AccountName: a.accountName(), limitFields: a.limitFields(),
	}
}
