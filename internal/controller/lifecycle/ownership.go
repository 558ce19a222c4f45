package lifecycle

import (
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

// Relation is what a resource is to an object.
type Relation int

const (
	// Keeps says that the resource's marks name the object, as its owner or a user.
	Keeps Relation = iota
	// Made says that the object made or imported it, although no mark says so.
	Made
	// Imports says that the object has asked for it by its external name, and may have it.
	Imports
	// MayShare says that this installation made it for another object.
	MayShare
	// Borrows says that it is somebody else's.
	Borrows
)

// Match is the resource that an object stands for.
type Match[R any] struct {
	Candidate[R]
	Relation Relation
	// byKey is true if nothing but the natural key ties it to the object.
	byKey bool
}

// Object is what the rules of ownership need to know of a managed resource.
type Object struct {
	Marker marker.Marker
	// ExternalName asks for an import, unless it is the FoundID that the provider wrote.
	ExternalName, FoundID string
	// LastID is the resource that it was last known to have, and OwnedLast says whether that was its own.
	LastID    string
	OwnedLast bool
	// CreatingAtKey is true if it found its natural key free, and then tried to create.
	CreatingAtKey bool

	Deleting, MayImport, OnlyObserves bool
	// RecyclesIDs is true if an ID can pass to somebody else's resource, and CountsUsers if tags say who shares one.
	RecyclesIDs, CountsUsers bool
}

// ObjectOf fills in what every kind keeps in the same place.
func ObjectOf(mg resource.Managed, m marker.Marker, mayImport bool) Object {
	return Object{
		Marker: m, ExternalName: meta.GetExternalName(mg), FoundID: mg.GetAnnotations()[AnnotationFoundID],
		Deleting: meta.WasDeleted(mg), MayImport: mayImport, OnlyObserves: PolicyOf(mg).ShouldOnlyObserve(),
	}
}

// RecordID makes an ID the external name, and notes that the provider wrote it.
func RecordID(mg resource.Managed, id string) {
	meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyExternalName: id, AnnotationFoundID: id})
}

// Choose picks the object's resource, or nil if there is none. Marks count first, then what only
// the provider can have recorded, then the external name, and last the natural key.
func Choose[R any](o Object, candidates []Candidate[R]) (*Match[R], error) {
	marked := where(candidates, func(c Candidate[R]) bool {
		return c.Marks.KeptBy(o.Marker) && (!c.Differs || (o.Deleting && c.ID == o.LastID))
	})
	if len(marked) > 1 {
		return nil, ambiguous("carry this object's marker", marked)
	}
	if len(marked) == 1 {
		return &Match[R]{Candidate: marked[0], Relation: Keeps}, nil
	}

	for _, c := range candidates {
		remembered := c.ID == o.LastID && o.OwnedLast && !c.Differs && !o.RecyclesIDs
		if !c.Marks.Marked() && (remembered || c.AtKey && o.CreatingAtKey) {
			return &Match[R]{Candidate: c, Relation: Made}, nil
		}
	}

	if o.Deleting {
		return chooseLeftover(o, candidates), nil
	}
	if i := slices.IndexFunc(candidates, func(c Candidate[R]) bool { return c.ID == o.ExternalName }); i >= 0 {
		if m, err := chooseNamed(o, candidates[i]); m != nil || err != nil {
			return m, err
		}
		if candidates[i].AtKey {
			candidates = candidates[i : i+1]
		}
	}

	switch atKey := where(candidates, func(c Candidate[R]) bool { return c.AtKey }); {
	case len(atKey) == 0:
		return nil, nil
	case len(atKey) > 1:
		return nil, ambiguous("match the spec", atKey)
	case atKey[0].Marks.MadeHere(o.Marker):
		return &Match[R]{Candidate: atKey[0], Relation: MayShare, byKey: true}, nil
	default:
		return &Match[R]{Candidate: atKey[0], Relation: Borrows, byKey: true}, nil
	}
}

// chooseLeftover returns a resource that a deleted object has to remove without keeping it: one
// that its last keepers left at the same time, or one that cannot record its users.
func chooseLeftover[R any](o Object, candidates []Candidate[R]) *Match[R] {
	for _, c := range candidates {
		abandoned := len(c.Marks.Keepers()) == 0 && (c.AtKey || c.ID == o.ExternalName)
		used := !o.CountsUsers && c.AtKey && c.ID == o.LastID
		if c.Marks.MadeHere(o.Marker) && (abandoned || used) {
			return &Match[R]{Candidate: c, Relation: MayShare}
		}
	}
	return nil
}

// chooseNamed judges the resource that the external name points at. It returns nothing where the
// name asks for no more than the natural key gives.
func chooseNamed[R any](o Object, c Candidate[R]) (*Match[R], error) {
	requested, marked := c.ID != o.FoundID, c.Marks.Marked()
	switch {
	case marked && c.AtKey, !requested && (marked || c.AtKey || c.Differs || o.RecyclesIDs):
		return nil, nil
	case c.Marks.ClosedTo(o.Marker):
		return nil, Blocked(v1alpha1.ReasonConflict, "%s belongs to an object in another namespace", c.ID)
	case o.OnlyObserves:
		return &Match[R]{Candidate: c, Relation: Borrows}, nil
	case c.Differs:
		return nil, Invalid("%s, which the external name points at, does not match the spec", c.ID)
	case marked:
		return nil, Blocked(v1alpha1.ReasonConflict, "%s belongs to another object", c.ID)
	case !o.MayImport:
		return nil, Blocked(v1alpha1.ReasonNotGranted,
			"%s was not made by this object; importing it needs allowImport on the provider config, or managementPolicies: [Observe]", c.ID)
	}
	return &Match[R]{Candidate: c, Relation: Imports}, nil
}

// ownership is what the status says of a match. An import counts once it is marked.
func (m *Match[R]) ownership(object marker.Marker, markable bool) v1alpha1.Ownership {
	switch {
	case m.Relation == Borrows, m.Relation == Imports && markable:
		return v1alpha1.Borrowed
	case m.Relation == MayShare, m.Relation == Keeps && !m.Marks.OwnedBy(object):
		return v1alpha1.Shared
	}
	return v1alpha1.Owned
}

func where[R any](candidates []Candidate[R], keep func(Candidate[R]) bool) []Candidate[R] {
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate[R]) bool { return !keep(c) })
}

func ambiguous[R any](how string, candidates []Candidate[R]) error {
	ids := listedBy(candidates, func(c Candidate[R]) string { return c.ID })
	return Blocked(v1alpha1.ReasonAmbiguous, "%d resources in CloudStack %s: %s", len(candidates), how, ids)
}
