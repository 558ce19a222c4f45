package nodesecuritygroup

import (
	"context"
	"fmt"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func (e *external) refuseWhileUsed(ctx context.Context, g cloudstack.SecurityGroup) error {
	return e.RefuseWhileUsed(ctx, "security group", func(vm cloudstack.VM) bool { return vm.IsIn(g.ID) })
}

// AwaitsExpunge is true if CloudStack says that the group has members, and no living VM is among them.
func (e *external) AwaitsExpunge(ctx context.Context, g cloudstack.SecurityGroup, refused bool) (bool, error) {
	if !refused && !lifecycle.HasAsideTag(g.Tags) {
		return false, nil
	}
	return true, e.refuseWhileUsed(ctx, g)
}

func (e *external) SetAside(_ context.Context, g cloudstack.SecurityGroup) ([]lifecycle.Change, error) {
	var changes []lifecycle.Change
	if !lifecycle.HasAsideTag(g.Tags) {
		tag := map[string]string{e.Marker.TagKey(marker.Aside, ""): marker.TagValue}
		changes = append(changes, func(ctx context.Context) (cloudstack.Started, error) {
			return e.Cloud.CreateTags(ctx, cloudstack.ResourceSecurityGroup, g.ID, tag)
		})
	}
	for _, rule := range g.Ingress {
		changes = append(changes, lifecycle.CallOn(e.Cloud.RevokeIngress, g.ID, rule.ID))
	}
	return changes, nil
}

// otherNamePrefix starts the names that a group gets while one that is set aside has its own.
func (e *external) otherNamePrefix() string { return fmt.Sprintf("%.240s-again-", e.name()) }

func (e *external) isOwnName(name string) bool {
	return name == e.name() || strings.HasPrefix(name, e.otherNamePrefix())
}

// freeName returns the name for a new group. Names are unique in an account, and a group that is set aside keeps its own.
func (e *external) freeName(ctx context.Context) (string, error) {
	name := e.name()
	for n := 1; ; n++ {
		taken, err := e.Cloud.SecurityGroups.Named(ctx, e.Fresh, name)
		if len(taken) == 0 {
			return name, err
		}
		if !lifecycle.HasAsideTag(taken[0].Tags) {
			return "", lifecycle.Blocked(v1alpha1.ReasonConflict, "the name %q is taken by security group %s", name, taken[0].ID)
		}
		name = fmt.Sprint(e.otherNamePrefix(), n)
	}
}
