package cloudstack

import (
	"context"
	"encoding/json"
)

// Tags are a resource's tags. It is nil if there are none.
type Tags map[string]string

// UnmarshalJSON reads CloudStack's list of keys and values.
func (t *Tags) UnmarshalJSON(data []byte) error {
	var pairs []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	}
	if err := json.Unmarshal(data, &pairs); err != nil || len(pairs) == 0 {
		return err
	}
	*t = make(Tags, len(pairs))
	for _, p := range pairs {
		(*t)[p.Key] = p.Value
	}
	return nil
}

// ResourceType is CloudStack's name for a family that can be tagged.
type ResourceType string

// The families that can be tagged. ResourceFirewallRule covers egress and
// routing firewall rules too.
const (
	ResourceVM               ResourceType = "UserVm"
	ResourceVolume           ResourceType = "Volume"
	ResourceNetwork          ResourceType = "Network"
	ResourceVPC              ResourceType = "Vpc"
	ResourceACLItem          ResourceType = "NetworkACL"
	ResourcePublicIP         ResourceType = "PublicIpAddress"
	ResourceFirewallRule     ResourceType = "FirewallRule"
	ResourceSecurityGroup    ResourceType = "SecurityGroup"
	ResourceLoadBalancerRule ResourceType = "LoadBalancer"
	ResourcePortForwardRule  ResourceType = "PortForwardingRule"
)

// CreateTags adds tags to a resource. The job fails as a whole if a key is there
// already or a value is empty. With no tags, nothing is called.
func (c *Client) CreateTags(ctx context.Context, t ResourceType, id string, tags map[string]string) (Started, error) {
	if len(tags) == 0 {
		return Started{ID: id}, nil
	}
	p := api.Resourcetags.NewCreateTagsParams([]string{id}, string(t), tags)
	return c.change(ctx, id, c.touchTagged(t), encode(api.Resourcetags.CreateTags, p))
}

// DeleteTags removes the tags that have these keys and values; an empty value
// matches any. With no tags nothing is called, as CloudStack would remove them all.
func (c *Client) DeleteTags(ctx context.Context, t ResourceType, id string, tags map[string]string) (Started, error) {
	if len(tags) == 0 {
		return Started{ID: id}, nil
	}
	p := api.Resourcetags.NewDeleteTagsParams([]string{id}, string(t))
	p.SetTags(tags)
	return c.change(ctx, id, c.touchTagged(t), encode(api.Resourcetags.DeleteTags, p))
}

func (c *Client) touchTagged(t ResourceType) func(id string) {
	touches := map[ResourceType][]func(string){
		ResourceVM:               {c.VMs.touch},
		ResourceNetwork:          {c.Networks.touch},
		ResourceVPC:              {c.VPCs.touch},
		ResourceSecurityGroup:    {c.SecurityGroups.touch},
		ResourceACLItem:          {c.ACLItems.touch},
		ResourcePublicIP:         {c.PublicIPs.touch},
		ResourceFirewallRule:     {c.FirewallRules.touch, c.EgressRules.touch, c.RoutingFirewallRules.touch},
		ResourceLoadBalancerRule: {c.LoadBalancerRules.touch},
		ResourcePortForwardRule:  {c.PortForwardRules.touch},
	}[t]
	return func(id string) {
		for _, touch := range touches {
			touch(id)
		}
	}
}
