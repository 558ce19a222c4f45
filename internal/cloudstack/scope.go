package cloudstack

import (
	"context"
	"errors"
	"strings"
)

const rootDomain = "ROOT"

// Scope says whose resources a client sees and creates. The zero Scope is the
// account that owns the credentials.
type Scope struct {
	// Account, if set, makes the client act as that account's first enabled
	// user that has API keys. The credentials must be allowed to read those keys.
	Account string
	// Domain is the path of the account's domain, with or without "ROOT/". It
	// defaults to ROOT, and means nothing without Account.
	Domain string
	// Project is the name of a project.
	Project string
}

func (s Scope) normalized() Scope {
	if s.Account == "" {
		s.Domain = ""
		return s
	}
	path := strings.Trim(s.Domain, "/")
	if first, rest, _ := strings.Cut(path, "/"); strings.EqualFold(first, rootDomain) {
		path = rest
	}
	s.Domain = strings.TrimSuffix(rootDomain+"/"+path, "/")
	return s
}

// Project is a CloudStack project.
type Project struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Account is the name of the hidden account that owns what the project has.
	Account string `json:"projectaccountname"`
}

func (p Project) identity() Ref { return Ref{p.ID, p.Name} }

// listProjects lists the projects that the caller belongs to or, with all, those that it can see.
func (c *Client) listProjects(ctx context.Context, all bool) ([]Project, error) {
	p := api.Project.NewListProjectsParams()
	p.SetDetails([]string{"min"})
	set(p.SetListall, all)
	return listCatalog[Project](ctx, c, encode(api.Project.ListProjects, p))
}

// findProject prefers the projects that the caller belongs to over the others that an administrator can see.
func (c *Client) findProject(ctx context.Context) (project Project, err error) {
	for _, all := range []bool{false, true} {
		projects, listErr := c.listProjects(ctx, all)
		if listErr != nil {
			return Project{}, listErr
		}
		if project, err = choose("project", Ref{Name: c.scope.Project}, projects); !IsNotFound(err) {
			break
		}
	}
	return project, err
}

// ProjectID returns the ID of the scope's project, or "" if it has none.
func (c *Client) ProjectID(ctx context.Context) (string, error) {
	project, err := c.project(ctx)
	return project.ID, err
}

func (c *Client) project(ctx context.Context) (Project, error) {
	if c.scope.Project == "" {
		return Project{}, nil
	}
	return cached(ctx, c, &c.identity, lookupKey{kind: "project"}, func(ctx context.Context) (Project, error) {
		project, err := c.findProject(ctx)
		return project, scopeError(err)
	})
}

// scopeError keeps a missing project or account from reading as the absence of
// whatever the call was about.
func scopeError(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || (e.Kind != NotFound && e.Kind != Ambiguous && e.Kind != InvalidParameter) {
		return err
	}
	scoped := *e
	scoped.Kind = InvalidScope
	return &scoped
}
