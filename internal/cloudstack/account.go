package cloudstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// account is the one that a client acts as.
type account struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	DomainID string `json:"domainid"`
	// Type is zero, as for a user, where it is not known.
	Type int `json:"accounttype"`
	// keys are set only for a Scope with an Account.
	keys keyPair
}

func (a account) identity() Ref { return Ref{a.ID, a.Name} }

// typeRootAdmin is the type of a root administrator's account.
const typeRootAdmin = 1

type domain struct {
	ID   string `json:"id"`
	Path string `json:"path"`
}

func (d domain) identity() Ref { return Ref{d.ID, d.Path} }

type user struct {
	ID       string `json:"id"`
	Account  string `json:"account"`
	DomainID string `json:"domainid"`
	State    string `json:"state"`
	// AccountType is the Type of its account.
	AccountType int `json:"accounttype"`
}

func (u user) identity() Ref { return Ref{ID: u.ID} }

// Owner is whom a resource belongs to: a project, or else an account.
type Owner struct {
	ProjectID string `json:"projectid"`
	Account   string `json:"account"`
	DomainID  string `json:"domainid"`
}

func (o Owner) is(other Owner) bool {
	if o.ProjectID != "" || other.ProjectID != "" {
		return o.ProjectID == other.ProjectID
	}
	return strings.EqualFold(o.Account, other.Account) && o.DomainID == other.DomainID
}

type ownerParams interface {
	SetAccount(string)
	SetDomainid(string)
}

// narrow keeps a list to the owner. Some lists show an administrator more than its own unless it asks so.
func (o Owner) narrow(p ownerParams) {
	set(p.SetAccount, o.Account)
	set(p.SetDomainid, o.DomainID)
}

// owner returns the owner of what the client creates.
func (c *Client) owner(ctx context.Context) (Owner, error) {
	if c.scope.Project != "" {
		id, err := c.ProjectID(ctx)
		return Owner{ProjectID: id}, err
	}
	a, err := c.account(ctx)
	return Owner{Account: a.Name, DomainID: a.DomainID}, err
}

func (c *Client) account(ctx context.Context) (account, error) {
	return cached(ctx, c, &c.identity, lookupKey{kind: "account"}, func(ctx context.Context) (account, error) {
		if c.scope.Account == "" {
			return c.findOwnAccount(ctx)
		}
		a, err := c.findOtherAccount(ctx)
		return a, scopeError(err)
	})
}

// IsRootAdmin reports whether the client acts as a root administrator.
func (c *Client) IsRootAdmin(ctx context.Context) (bool, error) {
	a, err := c.account(ctx)
	return a.Type == typeRootAdmin, err
}

func (c *Client) findOwnAccount(ctx context.Context) (account, error) {
	p := api.Account.NewListAccountsParams()
	p.SetDetails([]string{"min"})
	accounts, err := listCatalog[account](ctx, c, encode(api.Account.ListAccounts, p))
	switch {
	case len(accounts) == 1:
		return accounts[0], nil
	case err != nil && KindOf(err) != PermissionDenied:
		return account{}, err
	}
	// A setting can show users every account of their domain, but never the users of another.
	users, usersErr := listCatalog[user](ctx, c, bare(api.User.ListUsers))
	if len(users) == 0 {
		return account{}, cmp.Or[error](err, usersErr, errorf(Internal, "CloudStack does not say whose keys these are"))
	}
	return account{Name: users[0].Account, DomainID: users[0].DomainID, Type: users[0].AccountType}, nil
}

func (c *Client) findOtherAccount(ctx context.Context) (account, error) {
	users, err := c.accountUsers(ctx)
	if err != nil {
		return account{}, err
	}
	var denied error
	for _, u := range users {
		if !strings.EqualFold(u.Account, c.scope.Account) || !strings.EqualFold(u.State, "enabled") {
			continue
		}
		keys, err := c.userKeys(ctx, u.ID)
		switch {
		case KindOf(err) == PermissionDenied:
			denied = c.explainDenial(err)
		case err != nil:
			return account{}, err
		case keys.api != "" && keys.secret != "":
			return account{Name: u.Account, DomainID: u.DomainID, Type: u.AccountType, keys: keys}, nil
		}
	}
	return account{}, cmp.Or[error](denied, errorf(InvalidScope,
		"account %q in domain %q does not exist or has no enabled user with API keys that may be used", c.scope.Account, c.scope.Domain))
}

// explainDenial replaces CloudStack's words for a role that is too narrow, which speak of creating an account.
func (c *Client) explainDenial(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || !strings.Contains(e.Text, "more privileges") {
		return err
	}
	explained := *e
	explained.Text = fmt.Sprintf("CloudStack gives out the keys of account %q only to a caller whose role allows every command "+
		"that the account's role does; narrow that role, widen the caller's, or use the account's own keys", c.scope.Account)
	return &explained
}

func (c *Client) accountUsers(ctx context.Context) ([]user, error) {
	path := c.scope.Domain
	named := api.Domain.NewListDomainsParams()
	named.SetName(path[strings.LastIndex(path, "/")+1:])
	named.SetDetails([]string{"min"})
	named.SetListall(true)
	domains, err := listCatalog[domain](ctx, c, encode(api.Domain.ListDomains, named))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(domains, func(d domain) bool { return strings.EqualFold(d.Path, path) })
	if i < 0 {
		return nil, notFound("domain", Ref{Name: path}, domains)
	}
	p := api.User.NewListUsersParams()
	p.SetAccount(c.scope.Account)
	p.SetDomainid(domains[i].ID)
	p.SetListall(true)
	return listCatalog[user](ctx, c, encode(api.User.ListUsers, p))
}

// userKeys returns none for a user whose access by key is switched off. CloudStack would hand them out, and refuse them.
func (c *Client) userKeys(ctx context.Context, userID string) (keyPair, error) {
	r, err := c.call(ctx, byID(api.User.GetUserKeys, userID))
	if err != nil {
		return keyPair{}, err
	}
	keys := struct {
		API    string `json:"apikey"`
		Secret string `json:"secretkey"`
		Access flag   `json:"apikeyaccess"`
	}{Access: true}
	if err := r.field("userkeys", &keys); err != nil || !keys.Access {
		return keyPair{}, err
	}
	return keyPair{api: keys.API, secret: keys.Secret}, nil
}
