package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

const eventSetAside event.Reason = "SetAside"

// A Postponer takes over the deletion of a resource that has been set aside, so that its object can go.
type Postponer func(ctx context.Context, mg v1alpha1.Managed, kind, id string) error

// Lingerer is an External whose resource CloudStack keeps until it has expunged the VMs that used it, which can take
// two days. Such a resource is set aside: no object finds it any more, and a PendingDeletion takes its object's place.
type Lingerer[R any] interface {
	// AwaitsExpunge reports whether only destroyed VMs keep the resource, or it has been set aside already.
	// Refused is true if CloudStack has refused to delete it, as it would for such VMs.
	AwaitsExpunge(ctx context.Context, resource R, refused bool) (bool, error)
	// SetAside returns the changes that are still needed. The first marks the resource, and the others empty it.
	SetAside(ctx context.Context, resource R) ([]Change, error)
}

// AsideName returns the name that marks a network or a VPC as set aside. It is a stored format.
func AsideName(name, id string) string { return fmt.Sprintf("%.200s%s", name, asideSuffix(id)) }

func asideSuffix(id string) string { return fmt.Sprintf("-deleted-%.8s", id) }

// IsSetAside reports whether a network or a VPC has its AsideName.
func IsSetAside(name, id string) bool { return strings.HasSuffix(name, asideSuffix(id)) }

// HasAsideTag reports whether a resource that cannot be renamed has been set aside.
func HasAsideTag(tags cloudstack.Tags) bool {
	for key := range tags {
		if m, ok := marker.Parse(key); ok && key == m.TagKey(marker.Aside, "") {
			return true
		}
	}
	return false
}

// Removals returns a change for each of a collection's items that matches.
func Removals[T any](
	ctx context.Context, e *Env, all *cloudstack.Collection[T], match func(T) (id string, matches bool),
	remove func(context.Context, string) (cloudstack.Started, error),
) ([]Change, error) {
	items, err := all.Find(ctx, e.Fresh, func(item T) bool {
		_, matches := match(item)
		return matches
	})
	changes := make([]Change, len(items))
	for i, item := range items {
		id, _ := match(item)
		changes[i] = Call(remove, id)
	}
	return changes, err
}

// AddressReleases returns a change for each address that this installation gave a network or a VPC. The source NAT
// address cannot go first.
func (e *Env) AddressReleases(ctx context.Context, parentID string) ([]Change, error) {
	return Removals(ctx, e, e.Cloud.PublicIPs, func(ip cloudstack.PublicIP) (string, bool) {
		return ip.ID, AddressParent(ip) == parentID && !ip.SourceNAT && AddressMarks(ip).MadeHere(e.Marker)
	}, e.Cloud.DisassociatePublicIP)
}

// refusedForVMs is true only after a second failed delete, because a passing fault of a router gives the same message.
func (s *scope[M, R]) refusedForVMs() bool {
	return s.state.failedTo(stepDelete) && s.state.attempts[stepDelete] > 1 && cloudstack.MayBeInUseByVMs(s.state.failure.err)
}

// setAside takes one step towards letting a deleted object go before its resource. Each step is read from CloudStack,
// and the object stays until the PendingDeletion exists, so a crash loses nothing.
func (s *scope[M, R]) setAside(ctx, cloudCtx context.Context, lingerer Lingerer[R]) error {
	changes, err := lingerer.SetAside(cloudCtx, s.found.Resource)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		if err := s.options.Postpone(ctx, s.mg, s.kind.name(), s.found.ID); err != nil {
			return Blocked(v1alpha1.ReasonKubernetesError, "%w", err)
		}
		s.record.Event(s.mg, event.Normal(eventSetAside, s.found.ID+" is set aside, and will be deleted once CloudStack has expunged its VMs"))
		return s.release(ctx)
	}

	// Once the resource is marked, only its ID leads the object to it.
	RecordID(s.mg, s.found.ID)
	if err := s.saveMetadata(ctx); err != nil {
		return err
	}
	if s.state.failedTo(stepDelete) || len(changes) != s.state.progress {
		s.state.forgetFailures()
		s.state.progress = len(changes)
	}
	return s.start(cloudCtx, stepUpdate, changes[0])
}
