package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// allProjects is the projectid that lists across projects.
const allProjects = "-1"

func (a *account) isAdmin() bool { return a.role == RoleAdmin }

// mayAccess reports whether a may act on what owner owns. Only a root admin
// may act on what the system owns.
func (a *account) mayAccess(owner *account) bool {
	switch {
	case a.isAdmin() || a == owner:
		return true
	case owner == nil:
		return false
	}
	return slices.Contains(owner.members, a) || a.role == RoleDomainAdmin && owner.domain.within(a.domain)
}

func (a *account) mayAccessDomain(d *domain) bool {
	return a.isAdmin() || d == a.domain || a.role == RoleDomainAdmin && d.within(a.domain)
}

func (a *account) checkAccess(rec *record) error {
	if !a.mayAccess(rec.owner) {
		return a.deniedOn(rec)
	}
	return nil
}

func (a *account) deniedOn(rec *record) error {
	return denied("Account %s does not have permission to operate with resource %s", a.name, rec.id)
}

// existing returns the entity with an ID, unless it has been removed.
func existing[T entity](c *cloud, t *table[T], id string) (T, error) {
	row, ok := t.byID[id]
	if !ok {
		return row, invalid("Unable to find %s with id %s", cmp.Or(c.known[id], "entity"), id)
	}
	return row, nil
}

// accessible returns the entity with an ID, if the caller may act on it.
func accessible[T entity](c *cloud, r *request, t *table[T], id string) (T, error) {
	row, err := existing(c, t, id)
	if err != nil {
		return row, err
	}
	return row, r.caller.checkAccess(row.base())
}

// ownerFor returns the account or project that is to own something new.
func (c *cloud) ownerFor(r *request) (*account, error) {
	if r.has("account") && !r.has("domainid") && !r.has("projectid") {
		return nil, invalid("Account must be specified with domainId parameter")
	}
	owner, err := c.namedOwner(r)
	return cmp.Or(owner, r.caller), err
}

// namedOwner returns the account or project that a request names, if any.
func (c *cloud) namedOwner(r *request) (*account, error) {
	var owner *account
	switch {
	case r.has("account") && r.has("projectid"):
		return nil, invalid("Account and projectId can't be specified together")
	case r.has("projectid"):
		if owner = c.projects.byID[r.text("projectid")]; owner == nil {
			return nil, invalid("Unable to find project by id %s", r.text("projectid"))
		}
	case r.has("account"):
		d := cmp.Or(c.domains.byID[r.text("domainid")], r.caller.domain)
		if owner = c.accountNamed(r.text("account"), d); owner == nil {
			return nil, invalid("could not find account %s in domain %s", r.text("account"), d.id)
		}
	default:
		return nil, nil
	}
	switch {
	case r.caller.mayAccess(owner):
		return owner, nil
	case owner.isProject && r.caller.role == RoleUser:
		return nil, errorf(codeForbidden, "The API does not exist or is not available for this account/user in project [%s].", owner.id)
	}
	return nil, r.caller.deniedOn(&owner.record)
}

func (c *cloud) accountNamed(name string, d *domain) *account {
	return c.accounts.find(func(a *account) bool { return a.domain == d && strings.EqualFold(a.name, name) })
}

// scope returns the test of whether a list covers an owner's resources.
func (c *cloud) scope(r *request) (func(*account) bool, error) {
	caller, d := r.caller, c.domains.byID[r.text("domainid")]
	if d != nil && !caller.mayAccessDomain(d) {
		return nil, denied("Account %s does not have permission to operate within domain id=%s", caller.name, d.id)
	}
	inDomain := func(owner *account) bool {
		return d == nil || owner.domain == d || r.flag("isrecursive") && owner.domain.within(d)
	}
	if r.text("projectid") == allProjects && !r.has("account") {
		everything := r.flag("listall")
		return func(owner *account) bool {
			return owner != nil && (owner.isProject || everything) && caller.mayAccess(owner) && inDomain(owner)
		}, nil
	}
	named, err := c.namedOwner(r)
	if err != nil {
		return nil, err
	}
	byID := r.has("id")
	if named != nil || caller.role == RoleUser || d == nil && !byID && !r.flag("listall") {
		only := cmp.Or(named, caller)
		return func(owner *account) bool { return owner == only }, nil
	}
	return func(owner *account) bool {
		return owner != nil && (byID || !owner.isProject) && caller.mayAccess(owner) && inDomain(owner)
	}, nil
}

// ownerFields are the fields that say whose a resource is.
type ownerFields struct {
	Account   string `json:"account,omitempty"`
	Project   string `json:"project,omitempty"`
	ProjectID string `json:"projectid,omitempty"`
	Domain    string `json:"domain,omitempty"`
	DomainID  string `json:"domainid,omitempty"`
}

func (c *cloud) ownerFields(owner *account) ownerFields {
	switch {
	case owner == nil:
		return ownerFields{Domain: c.root.name, DomainID: c.root.id}
	case owner.isProject:
		return ownerFields{Project: owner.name, ProjectID: owner.id, Domain: owner.domain.name, DomainID: owner.domain.id}
	}
	return ownerFields{Account: owner.name, Domain: owner.domain.name, DomainID: owner.domain.id}
}
