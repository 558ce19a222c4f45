package lifecycle

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/lifecycle/marker"
)

// standing is an object's relation to a resource.
type standing int

const (
	// holds: the resource's marks name the object, as its owner or a user.
	holds standing = iota
	// made: the object made or imported it, but no mark says so.
	made
	// imports: the object has asked for it by its external name, and may have it.
	imports
	// mayShare: this installation made it for another object.
	mayShare
	// borrows: it is somebody else's.
	borrows
)

// match is the resource that an object stands for.
type match[R any] struct {
	Candidate[R]
	standing standing
}

func where[R any](candidates []Candidate[R], keep func(Candidate[R]) bool) []Candidate[R] {
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate[R]) bool { return !keep(c) })
}

func ambiguous[R any](how string, candidates []Candidate[R]) error {
	ids := make([]string, len(candidates))
	for i, c := range candidates {
		ids[i] = c.ID
	}
	return Blocked(v1alpha1.ReasonAmbiguous, "%d resources in CloudStack %s: %s", len(ids), how, Listed(ids))
}

// choose picks the object's resource, or nil if there is none. Marks count
// first, then what only the provider can have written in the status, then the
// external name, and last the natural key.
func (e *external[M, R]) choose(ctx context.Context, candidates []Candidate[R]) (*match[R], error) {
	status := e.mg.Observed()
	held := where(candidates, func(c Candidate[R]) bool {
		return c.Claims.HeldBy(e.env.Marker) && (!c.Differs || (e.deleting() && c.ID == status.ID))
	})
	if len(held) > 1 {
		return nil, ambiguous("carry this object's marker", held)
	}
	if len(held) == 1 {
		return &match[R]{held[0], holds}, nil
	}

	for _, c := range candidates {
		claimed := c.AtKey && status.Claiming != "" && status.Claiming == e.key()
		remembered := c.ID == status.ID && status.Ownership == v1alpha1.Owned && !c.Differs && !e.kind.RecyclesIDs
		if !c.Claims.Marked() && (claimed || remembered) {
			return &match[R]{c, made}, nil
		}
	}

	if e.deleting() {
		return e.chooseLeftover(candidates), nil
	}
	if i := slices.IndexFunc(candidates, func(c Candidate[R]) bool { return c.ID == e.env.Hint }); i >= 0 {
		if m, err := e.chooseNamed(candidates[i]); m != nil || err != nil {
			return m, err
		}
		if candidates[i].AtKey {
			candidates = candidates[i : i+1]
		}
	}
	return e.chooseAtKey(ctx, where(candidates, func(c Candidate[R]) bool { return c.AtKey }))
}

// chooseLeftover returns a resource that a deleted object has to remove without
// holding it: one that its last holders left at the same time, or one that
// cannot record its users.
func (e *external[M, R]) chooseLeftover(candidates []Candidate[R]) *match[R] {
	for _, c := range candidates {
		abandoned := len(c.Claims.Holders()) == 0 && (c.AtKey || c.ID == e.env.Hint)
		used := e.kind.Tags == "" && c.AtKey && c.ID == e.mg.Observed().ID
		if c.Claims.MadeHere(e.env.Marker) && (abandoned || used) {
			return &match[R]{c, mayShare}
		}
	}
	return nil
}

// chooseNamed judges the resource that the external name points at. It returns
// nothing where the name asks for no more than the natural key gives.
func (e *external[M, R]) chooseNamed(c Candidate[R]) (*match[R], error) {
	requested := c.ID != e.mg.GetAnnotations()[AnnotationFoundID]
	marked, onlyLooks := c.Claims.Marked(), e.policy().ShouldOnlyObserve()
	switch {
	case marked && c.AtKey, !requested && (marked || c.AtKey || c.Differs || e.kind.RecyclesIDs):
		return nil, nil
	case c.Claims.ClosedTo(e.env.Marker):
		return nil, Blocked(v1alpha1.ReasonConflict, "%s belongs to an object in another namespace", c.ID)
	case onlyLooks:
		return &match[R]{c, borrows}, nil
	case c.Differs:
		return nil, Blocked(v1alpha1.ReasonInvalidParameter, "%s, which the external name points at, does not match the spec", c.ID)
	case marked:
		return nil, Blocked(v1alpha1.ReasonConflict, "%s belongs to another object", c.ID)
	case !e.mayImport:
		return nil, Blocked(v1alpha1.ReasonNotGranted,
			"%s was not made by this object; importing it needs allowImport on the provider config, or managementPolicies: [Observe]", c.ID)
	}
	return &match[R]{c, imports}, nil
}

func (e *external[M, R]) chooseAtKey(ctx context.Context, candidates []Candidate[R]) (*match[R], error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	if len(candidates) > 1 {
		return nil, ambiguous("match the spec", candidates)
	}
	c := candidates[0]
	if vetter, ok := e.view.(Vetter[R]); ok {
		if err := vetter.Vet(ctx, c); err != nil {
			return nil, err
		}
	}
	if c.Claims.MadeHere(e.env.Marker) {
		return &match[R]{c, mayShare}, nil
	}
	return &match[R]{c, borrows}, nil
}

// markable reports whether a resource that exists can be given a marker.
func (e *external[M, R]) markable() bool {
	_, describes := e.view.(Describer[R])
	return describes || e.kind.Tags != ""
}

// ownership is what the status says of a match. An import counts once it is marked.
func (e *external[M, R]) ownership(m *match[R]) v1alpha1.Ownership {
	switch {
	case m.standing == borrows, m.standing == imports && e.markable():
		return v1alpha1.Borrowed
	case m.standing == mayShare, m.standing == holds && !m.Claims.OwnedBy(e.env.Marker):
		return v1alpha1.Shared
	}
	return v1alpha1.Owned
}

// steers reports whether the object's spec decides the resource's settings. Of
// several holders only the first does, or they would undo each other's changes.
func (e *external[M, R]) steers(m *match[R]) bool {
	return m.standing == made || (m.standing == holds && m.Claims.Holders()[0] == e.env.Marker)
}

// markStep returns the step that a match needs before its marks are right.
func (e *external[M, R]) markStep(m *match[R]) step {
	policy := e.policy()
	switch {
	case policy.ShouldOnlyObserve() || !e.markable():
	case m.standing == made || m.standing == imports:
		return stepMark
	case m.standing == mayShare && e.kind.Tags != "" && (policy.ShouldCreate() || policy.ShouldUpdate()):
		return stepJoin
	}
	return stepNone
}

func (e *external[M, R]) mark(ctx context.Context, m *match[R]) (cloudstack.Started, error) {
	if describer, ok := e.view.(Describer[R]); ok {
		return describer.Describe(ctx, m.Resource)
	}
	return e.env.Cloud.CreateTags(ctx, e.kind.Tags, m.ID, e.tag(m, marker.Owner))
}

func (e *external[M, R]) join(ctx context.Context, m *match[R]) (cloudstack.Started, error) {
	return e.env.Cloud.CreateTags(ctx, e.kind.Tags, m.ID, e.tag(m, marker.User))
}

// leave gives up the object's hold. An owner's marker stays, because it is what
// tells the last user that the resource is the installation's to delete.
func (e *external[M, R]) leave(ctx context.Context, m *match[R]) (cloudstack.Started, error) {
	if m.Claims.OwnedBy(e.env.Marker) {
		return e.env.Cloud.CreateTags(ctx, e.kind.Tags, m.ID, e.tag(m, marker.Left))
	}
	return e.env.Cloud.DeleteTags(ctx, e.kind.Tags, m.ID, e.tag(m, marker.User))
}

func (e *external[M, R]) tag(m *match[R], role marker.Role) map[string]string {
	return map[string]string{e.env.Marker.TagKey(role, m.Claims.Scope): marker.TagValue}
}

// noteID records an ID as the external name, and that the provider wrote it.
func (p *pass) noteID(id string) {
	meta.AddAnnotations(p.mg, map[string]string{meta.AnnotationKeyExternalName: id, AnnotationFoundID: id})
}
