package simulator

import (
	"crypto/rand"
	"slices"
	"strings"
)

type domain struct {
	record
	parent *domain
}

// within reports whether d is ancestor or lies below it.
func (d *domain) within(ancestor *domain) bool {
	return d == ancestor || d.parent != nil && d.parent.within(ancestor)
}

func (d *domain) path() string {
	if d.parent == nil {
		return d.name
	}
	return d.parent.path() + "/" + d.name
}

// account owns resources. An account has one user; a project, which the real
// server also keeps as an account, has members instead.
type account struct {
	record
	domain        *domain
	limits, usage Limits
	// settings are the cloud's, and give the limits that the account does not have of its own.
	settings *settings

	role       Role
	restricted bool
	userID     string
	keys       Keys
	// allowed, unless nil, are the only commands that keys may call.
	allowed []string
	// unrestrictedKeys are made on request, and pass over allowed and restricted.
	unrestrictedKeys Keys

	// neverExpunges switches allow.user.expunge.recover.vm off for this account or project alone.
	neverExpunges bool
	// lockedUsers are further users, listed first, whose keys may not be used.
	lockedUsers []string

	isProject bool
	// members begin with the project's owner.
	members            []*account
	displayText, state string
	madeByAPI          bool
}

func (c *cloud) newAccount(name string, d *domain, role Role) *account {
	a := c.accounts.add(&account{
		record: c.newRecord(kindAccount, name, nil), domain: d, role: role, userID: newUUID(),
		limits: Limits{}, usage: Limits{}, settings: &c.settings,
	})
	a.owner = a
	c.known[a.userID] = kindUser
	c.rotateKeys(a)
	c.addDefaultSecurityGroup(a)
	return a
}

func newKeys() Keys {
	return Keys{APIKey: rand.Text() + rand.Text(), SecretKey: rand.Text() + rand.Text()}
}

func (c *cloud) rotateKeys(a *account) {
	delete(c.byAPIKey, a.keys.APIKey)
	a.keys = newKeys()
	c.byAPIKey[a.keys.APIKey] = a
}

var accountCommands = []command{
	{name: "listDomains", run: (*cloud).listDomains, params: paged(
		ref("id", kindDomain), text("name"), number("level"), flag("listall"), texts("details"))},
	{name: "listAccounts", run: (*cloud).listAccounts, params: paged(
		ref("id", kindAccount), text("name"), ref("domainid", kindDomain), flag("listall"), flag("isrecursive"), texts("details"))},
	{name: "listUsers", run: (*cloud).listUsers, params: accountScoped(ref("id", kindUser), text("username"))},
	{name: "getUserKeys", run: (*cloud).getUserKeys, params: target(kindUser)},
}

type domainResponse struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Path       string `json:"path"`
	Level      int    `json:"level"`
	ParentID   string `json:"parentdomainid,omitempty"`
	ParentName string `json:"parentdomainname,omitempty"`
	HasChild   bool   `json:"haschild"`
	State      string `json:"state"`
}

func (d *domain) level() int { return strings.Count(d.path(), "/") }

func (c *cloud) listDomains(r *request) (any, error) {
	if d := c.domains.byID[r.text("id")]; d != nil && !r.caller.mayAccessDomain(d) {
		return nil, r.caller.deniedOn(&d.record)
	}
	return listing[*domain, domainResponse]{
		key: "domain", rows: c.domains.rows,
		match: func(d *domain) bool {
			visible := d == r.caller.domain || (r.flag("listall") || r.has("id")) && r.caller.mayAccessDomain(d)
			return visible && r.is("name", d.name) && r.numberOr("level", d.level()) == d.level()
		},
		view: func(d *domain) domainResponse {
			return domainResponse{
				ID: d.id, Name: d.name, Path: d.path(), Level: d.level(), State: "Active",
				ParentID: idOf(d.parent), ParentName: nameOf(d.parent),
				HasChild: c.domains.find(func(child *domain) bool { return child.parent == d }) != nil,
			}
		},
	}.all(c, r)
}

type accountResponse struct {
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	Type       int            `json:"accounttype"`
	RoleType   Role           `json:"roletype"`
	Domain     string         `json:"domain"`
	DomainID   string         `json:"domainid"`
	DomainPath string         `json:"domainpath"`
	State      string         `json:"state"`
	Users      []userResponse `json:"user"`
	limitFields
}

type userResponse struct {
	ID        string `json:"id"`
	Username  string `json:"username"`
	Account   string `json:"account"`
	AccountID string `json:"accountid"`
	Type      int    `json:"accounttype"`
	RoleType  Role   `json:"roletype"`
	Domain    string `json:"domain"`
	DomainID  string `json:"domainid"`
	APIKey    string `json:"apikey"`
	State     string `json:"state"`
}

// roles are in the order of their accounttype numbers.
var roles = []Role{RoleUser, RoleAdmin, RoleDomainAdmin}

func (a *account) userView() userResponse {
	return userResponse{
		ID: a.userID, Username: a.name, Account: a.name, AccountID: a.id, Type: slices.Index(roles, a.role), RoleType: a.role,
		Domain: a.domain.name, DomainID: a.domain.id, APIKey: a.keys.APIKey, State: "enabled",
	}
}

func (c *cloud) listAccounts(r *request) (any, error) {
	return listing[*account, accountResponse]{
		key: "account", rows: c.accounts.rows,
		match: func(a *account) bool { return r.is("name", a.name) },
		view: func(a *account) accountResponse {
			return accountResponse{
				ID: a.id, Name: a.name, Type: slices.Index(roles, a.role), RoleType: a.role, State: "enabled",
				Domain: a.domain.name, DomainID: a.domain.id, DomainPath: a.domain.path(),
				Users: []userResponse{a.userView()}, limitFields: a.limitFields(),
			}
		},
	}.inScope(c, r)
}

func (c *cloud) listUsers(r *request) (any, error) {
	covers, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	var users []userResponse
	for _, a := range c.accounts.where(covers) {
		for _, id := range append(slices.Clone(a.lockedUsers), a.userID) {
			user := a.userView()
			if user.ID = id; r.is("id", id) && r.like("username", a.name) && r.like("keyword", a.name) {
				users = append(users, user)
			}
		}
	}
	return paginate(c, r, "user", users, func(user userResponse) userResponse { return user })
}

type userKeysResponse struct {
	APIKey    string `json:"apikey"`
	SecretKey string `json:"secretkey"`
	Access    *bool  `json:"apikeyaccess,omitempty"`
}

func (c *cloud) getUserKeys(r *request) (any, error) {
	id := r.text("id")
	a := c.accounts.find(func(a *account) bool { return a.userID == id || slices.Contains(a.lockedUsers, id) })
	switch {
	case !r.caller.mayAccess(a) || a.isAdmin() && !r.caller.isAdmin():
		return nil, r.caller.deniedOn(&a.record)
	case !r.caller.isAdmin() && a.outranks(r.caller):
		return nil, denied("User of Account %s and domain %s can not create an account with access to more privileges they have themself.",
			r.caller.name, r.caller.domain.name)
	}
	keys := a.keys
	if id != a.userID {
		keys = newKeys() // The server returns them, and accepts them nowhere.
	}
	view := userKeysResponse{APIKey: keys.APIKey, SecretKey: keys.SecretKey}
	if c.atLeast(Release420) {
		view.Access = new(id == a.userID)
	}
	return object("userkeys", view), nil
}

// outranks reports whether a's role allows a command that the other's does not.
func (a *account) outranks(other *account) bool {
	beyond := func(name string) bool { return !slices.Contains(other.allowed, name) }
	return other.allowed != nil && (a.allowed == nil || slices.ContainsFunc(a.allowed, beyond))
}
