package cloudstack

import "context"

// The types of affinity group.
const (
	HostAffinity     = "host affinity"
	HostAntiAffinity = "host anti-affinity"
)

// AffinityGroup keeps VMs together on a host, or apart.
type AffinityGroup struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Type        string   `json:"type"`
	VMIDs       []string `json:"virtualmachineIds"`
}

func (g AffinityGroup) identity() Ref { return Ref{g.ID, g.Name} }

// CheckAffinityAccess fails if the client could make an affinity group that it may then neither use nor delete.
// That is so for a domain administrator in a project that it is no member of. It is never cached.
func (c *Client) CheckAffinityAccess(ctx context.Context) error {
	project, err := c.project(ctx)
	if project.ID == "" {
		return err
	}
	joined, err := c.listProjects(ctx, false)
	if err != nil || len(matching(Ref{ID: project.ID}, joined)) > 0 {
		return err
	}
	a, err := c.account(ctx)
	if err != nil || a.Type == typeRootAdmin {
		return err
	}
	return errorf(InvalidScope, "account %q is not a member of project %q, and only members may use its affinity groups; "+
		"add the account to the project, or use a member's keys", a.Name, project.Name)
}

// CreateAffinityGroup creates a group. Its name must be new to the scope.
func (c *Client) CreateAffinityGroup(ctx context.Context, s AffinityGroup) (Started, error) {
	p := api.AffinityGroup.NewCreateAffinityGroupParams(s.Name, s.Type)
	set(p.SetDescription, s.Description)
	return c.change(ctx, "", c.AffinityGroups.touch, encode(api.AffinityGroup.CreateAffinityGroup, p))
}

// DeleteAffinityGroup deletes a group, even one that still has VMs.
func (c *Client) DeleteAffinityGroup(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.AffinityGroups.touch, byID(api.AffinityGroup.DeleteAffinityGroup, id))
}
