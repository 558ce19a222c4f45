package pendingdeletion

import (
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// resource is what a look has shown of a network, a VPC or a security group. It is zero if that has gone.
type resource struct {
	marks    marker.Marks
	setAside bool
	// zoneID is where its VMs were. It is empty for a security group, which spans zones.
	zoneID string
	// hasTiers is true of a VPC whose tiers are set aside, and have yet to go.
	hasTiers bool
	// inUse is an error that names its living users, if it has any.
	inUse  error
	delete func(ctx context.Context, id string) (cloudstack.Started, error)
}

var kinds = map[string]func(ctx context.Context, env *lifecycle.Env, id string) (resource, error){
	"Network":           findNetwork,
	"VPC":               findVPC,
	"NodeSecurityGroup": findSecurityGroup,
}

func findNetwork(ctx context.Context, env *lifecycle.Env, id string) (resource, error) {
	n, found, err := env.Cloud.Networks.Get(ctx, env.Fresh, id)
	if !found {
		return resource{}, err
	}
	return resource{
		marks: lifecycle.MarksOf(n.DisplayText, n.Tags), setAside: lifecycle.IsSetAside(n.Name, id), zoneID: n.ZoneID,
		inUse:  env.RefuseWhileUsed(ctx, "network", func(vm cloudstack.VM) bool { return vm.IsOn(id) }),
		delete: env.Cloud.DeleteNetwork,
	}, nil
}

func findVPC(ctx context.Context, env *lifecycle.Env, id string) (resource, error) {
	v, found, err := env.Cloud.VPCs.Get(ctx, env.Fresh, id)
	if !found {
		return resource{}, err
	}
	networks, err := env.Cloud.Networks.List(ctx, env.Fresh)
	if err != nil {
		return resource{}, err
	}
	isLivingTier := func(n cloudstack.Network) bool { return n.VPCID == id && !lifecycle.IsSetAside(n.Name, n.ID) }
	return resource{
		marks: lifecycle.MarksOf(v.DisplayText, v.Tags), setAside: lifecycle.IsSetAside(v.Name, id), zoneID: v.ZoneID,
		hasTiers: slices.ContainsFunc(networks.Items, func(n cloudstack.Network) bool { return n.VPCID == id }),
		inUse:    env.RefuseWhileTiers(ctx, "VPC", isLivingTier),
		delete:   env.Cloud.DeleteVPC,
	}, nil
}

func findSecurityGroup(ctx context.Context, env *lifecycle.Env, id string) (resource, error) {
	g, found, err := env.Cloud.SecurityGroups.Get(ctx, env.Fresh, id)
	if !found {
		return resource{}, err
	}
	return resource{
		marks: lifecycle.MarksOf(g.Description, g.Tags), setAside: lifecycle.HasAsideTag(g.Tags),
		inUse:  env.RefuseWhileUsed(ctx, "security group", func(vm cloudstack.VM) bool { return vm.IsIn(id) }),
		delete: env.Cloud.DeleteSecurityGroup,
	}, nil
}
