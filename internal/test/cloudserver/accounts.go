package cloudserver

import (
	"crypto/rand"
	"path"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// An Account is an account with one user of the same name.
type Account struct {
	ID, Name, DomainID string
	Keys               simulator.Keys
	userID             string
}

// owner are the parameters with which an administrator acts for the account.
func (a Account) owner() []string { return pairs("account", a.Name, "domainid", a.DomainID) }

// domain returns the ID of the domain with a path such as ROOT/sub, and makes what is missing of it.
func (s *steps) domain(fullPath string) string {
	parent, name := path.Split(fullPath)
	type domain struct{ ID, Path string }
	domains := list[domain](s, "listDomains", "listall", "true", "name", name)
	if i := slices.IndexFunc(domains, func(d domain) bool { return d.Path == fullPath }); i >= 0 {
		return domains[i].ID
	}
	if parent == "" {
		s.fail(ErrNotFound)
		return ""
	}
	return s.do("createDomain", "name", name, "parentdomainid", s.domain(path.Clean(parent)))
}

type accountRow struct {
	Named
	User []Named
}

func (s *steps) accountsNamed(name, domainID string) []accountRow {
	rows := list[accountRow](s, "listAccounts", "name", name, "domainid", domainID, "details", "min")
	return slices.DeleteFunc(rows, func(row accountRow) bool { return row.Name != name })
}

// account returns an account with its keys. One that has to be made gets the role, and CloudStack's stock settings and limits.
func (s *steps) account(name, domainID, roleID string) Account {
	if len(s.accountsNamed(name, domainID)) == 0 {
		s.do("createAccount", "account", name, "username", name, "domainid", domainID, "roleid", roleID,
			"password", rand.Text(), "email", name+"@example.org", "firstname", name, "lastname", name)
	}
	a := Account{Name: name, DomainID: domainID}
	for _, user := range list[struct{ ID, AccountID string }](s, "listUsers", append(a.owner(), "username", name)...) {
		a.ID, a.userID = user.AccountID, user.ID
	}
	if a.Keys = result[simulator.Keys](s, "getUserKeys", "id", a.userID); a.Keys.APIKey == "" {
		a.Keys = s.newKeys(a)
	}
	return a
}

func (s *steps) newKeys(a Account) simulator.Keys {
	return result[simulator.Keys](s, "registerUserKeys", "id", a.userID)
}

// role returns the ID of one of CloudStack's own roles.
func (s *steps) role(role simulator.Role) string {
	name := map[simulator.Role]string{simulator.RoleDomainAdmin: "Domain Admin", simulator.RoleAdmin: "Root Admin"}[role]
	if name == "" {
		name = "User"
	}
	return s.find("listRoles", name, "name", name)
}

func (s *steps) project(name string, owner Account) string {
	return s.ensure(name, "listProjects", "createProject", owner.owner(), "displaytext", name)
}

func (s *steps) keyPair(owner ...string) {
	s.ensure("ops", "listSSHKeyPairs", "createSSHKeyPair", owner)
}
