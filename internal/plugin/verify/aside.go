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
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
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
	kind, remove := "Network", r.cloud.DeleteNetwork
	if r.zone.SecurityGroups {
		kind, remove = "NodeSecurityGroup", r.cloud.DeleteSecurityGroup
	}
	here := marker.For(r.installation, r.namespace(), "", "")
	resources, err := kinds.Named(kind).Source(r.cloud).List(ctx)
	for _, resource := range resources {
		if !resource.SetAside || !resource.Marks.KeptInNamespace(here) {
			continue
		}
		started, failure := remove(ctx, resource.ID)
		if failure == nil {
			failure = r.cloud.Await(ctx, started, jobPoll)
		}
		if cloudstack.MayBeInUseByVMs(failure) {
			r.Left = append(r.Left, Left{Kind: kind, ID: resource.ID})
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s %s: %w", kind, resource.ID, failure))
		}
	}
	return err
}
