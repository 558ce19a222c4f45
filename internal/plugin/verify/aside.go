package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

const jobPoll = 200 * time.Millisecond

// leave stands in for a PendingDeletion, which would need a provider to carry it out.
func (r *run) leave(_ context.Context, _ cloudv1.Managed, kind, id string) error {
	r.Left = append(r.Left, Left{Kind: kind, ID: id})
	return nil
}

func (r *run) isLeft(id string) bool {
	return slices.ContainsFunc(r.Left, func(l Left) bool { return l.ID == id })
}

// removeSetAside deletes what earlier runs have set aside, as far as CloudStack has expunged their VMs.
func (r *run) removeSetAside(ctx context.Context) error {
	here := marker.For(r.installation, r.namespace(), "", "")
	if r.zone.SecurityGroups {
		groups, err := r.cloud.SecurityGroups().Find(ctx, cloudstack.Fresh(), func(g cloudstack.SecurityGroup) bool {
			return lifecycle.HasAsideTag(g.Tags) && lifecycle.MarksOf(g.Description, g.Tags).KeptInNamespace(here)
		})
		for _, g := range groups {
			err = errors.Join(err, r.removeOrLeave(ctx, "NodeSecurityGroup", g.ID, r.cloud.DeleteSecurityGroup))
		}
		return err
	}
	networks, err := r.cloud.Networks().Find(ctx, cloudstack.Fresh(), func(n cloudstack.Network) bool {
		return lifecycle.IsSetAside(n.Name, n.ID) && lifecycle.MarksOf(n.DisplayText, n.Tags).KeptInNamespace(here)
	})
	for _, n := range networks {
		err = errors.Join(err, r.removeOrLeave(ctx, "Network", n.ID, r.cloud.DeleteNetwork))
	}
	return err
}

func (r *run) removeOrLeave(ctx context.Context, kind, id string, remove func(context.Context, string) (cloudstack.Started, error)) error {
	started, err := remove(ctx, id)
	if err == nil {
		err = r.cloud.Await(ctx, started, jobPoll)
	}
	switch {
	case cloudstack.MayBeHeldByVMs(err):
		return r.leave(ctx, nil, kind, id)
	case err != nil:
		return fmt.Errorf("%s %s: %w", kind, id, err)
	}
	return nil
}
