package cloudstack

import (
	"cmp"
	"context"
)

// SecurityGroup is a set of rules that the hosts apply to its VMs. It admits nothing by itself, not even its members.
type SecurityGroup struct {
	ID          string         `json:"id"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Ingress     []SecurityRule `json:"ingressrule"`
	Tags        Tags           `json:"tags"`
}

func (g SecurityGroup) identity() Ref { return Ref{g.ID, g.Name} }

// SecurityRule admits traffic from a range, or from the members of the group that Peer names.
type SecurityRule struct {
	ID string `json:"ruleid"`
	Traffic
	CIDR string `json:"cidr"`
	Peer string `json:"securitygroupname"`
}

// CreateSecurityGroup creates a group without rules. Its name must be new to the scope. There is no job.
func (c *Client) CreateSecurityGroup(ctx context.Context, name, description string) (Started, error) {
	p := api.SecurityGroup.NewCreateSecurityGroupParams(name)
	set(p.SetDescription, description)
	return c.change(ctx, "", c.SecurityGroups.touch, encode(api.SecurityGroup.CreateSecurityGroup, p))
}

// AuthorizeIngress adds a rule to a group. A peer must be another of the scope's groups, or the same one.
func (c *Client) AuthorizeIngress(ctx context.Context, groupID string, rule SecurityRule) (Started, error) {
	owner, ownerErr := c.owner(ctx)
	project, projectErr := c.project(ctx)
	if err := cmp.Or(ownerErr, projectErr); err != nil {
		return Started{}, err
	}
	p := api.SecurityGroup.NewAuthorizeSecurityGroupIngressParams()
	p.SetSecuritygroupid(groupID)
	rule.apply(p)
	if rule.Peer == "" {
		p.SetCidrlist([]string{rule.CIDR})
	} else {
		p.SetUsersecuritygrouplist(map[string]string{cmp.Or(project.Account, owner.Account): rule.Peer})
	}
	return c.change(ctx, groupID, c.SecurityGroups.touch, encode(api.SecurityGroup.AuthorizeSecurityGroupIngress, p))
}

// RevokeIngress removes a rule from a group.
func (c *Client) RevokeIngress(ctx context.Context, groupID, ruleID string) (Started, error) {
	return c.change(ctx, groupID, c.SecurityGroups.touch, byID(api.SecurityGroup.RevokeSecurityGroupIngress, ruleID))
}

// DeleteSecurityGroup deletes a group that no rule names as a peer, and no VM that is not expunged has. There is no job.
func (c *Client) DeleteSecurityGroup(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.SecurityGroups.touch, byID(api.SecurityGroup.DeleteSecurityGroup, id))
}
