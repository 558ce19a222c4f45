package lifecycle

import (
	"cmp"
	"context"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

// Name is how a spec names a resource that several objects may use, if it says so.
type Name struct {
	// Given is the name in the spec, and Object the object's own, which is its default.
	Given, Object string
	UseExisting   bool
	ExistingID    string
	// CurrentID is the resource in use, which stays so whatever is renamed or added.
	CurrentID string
}

// Named is what FindNamed needs to know of a resource.
type Named struct {
	ID, Name, Description string
	Tags                  cloudstack.Tags
	// InPlace is true if it is in the zone, or the VPC, that the spec asks for.
	InPlace bool
	// Foreign is true if it is another owner's, and so ranks below the scope's own resource of that name.
	Foreign bool
}

// InZone reports whether a lookup names a resource's zone, without asking the catalogue.
func InZone(zone v1alpha1.Lookup, id, name string) bool {
	return (zone.ID != "" && strings.EqualFold(zone.ID, id)) || (zone.Name != "" && zone.Name == name)
}

// Key makes the objects that may share a name use one lock.
func (n Name) Key() string {
	if !n.UseExisting {
		return ""
	}
	return "name " + n.New()
}

// New returns the name for a new resource.
func (n Name) New() string {
	if n.UseExisting {
		return strings.ToLower(cmp.Or(n.Given, n.Object))
	}
	return cmp.Or(n.Given, n.Object)
}

// Drifted reports whether a resource should be renamed to New. An imported one
// keeps its name unless the spec gives another.
func (n Name) Drifted(name, description string) bool {
	_, madeByUs := marker.Parse(description)
	switch {
	case n.ExistingID != "", n.Given == "" && !madeByUs:
		return false
	case n.UseExisting:
		return !strings.EqualFold(name, n.New())
	}
	return name != n.New()
}

// CheckExisting refuses to create what the spec says exists.
func (n Name) CheckExisting(noun string) error {
	if n.ExistingID == "" {
		return nil
	}
	return Blocked(v1alpha1.ReasonNotFound, "%s %s not found", noun, cloudstack.Ref{ID: n.ExistingID, Name: n.Given})
}

// How well a resource fits a name, worst first. Having the ID too breaks a tie.
const (
	fitNone = 2 * iota
	fitID
	fitForeign
	fitFolded
	fitExact
	fitCurrent
)

func (n Name) fit(r Named) int {
	want, fit := cmp.Or(n.Given, n.Object), fitNone
	switch {
	case !n.UseExisting:
		return fitNone
	case r.ID == n.CurrentID:
		return fitCurrent
	case !r.InPlace:
		return fitNone
	case r.Foreign && strings.EqualFold(r.Name, want):
		fit = fitForeign
	case r.Name == want:
		fit = fitExact
	case strings.EqualFold(r.Name, want):
		fit = fitFolded
	}
	if strings.EqualFold(r.ID, n.ExistingID) {
		return max(fit+1, fitID)
	}
	return fit
}

// FindNamed returns the candidates for a name. Only those that fit it best are at its key.
func FindNamed[R any](ctx context.Context, e *Env, all *cloudstack.Collection[R], n Name, describe func(R) Named) ([]Candidate[R], error) {
	candidates, err := Candidates(ctx, e, all, func(item R) Candidate[R] {
		r := describe(item)
		marks := MarksOf(r.Description, r.Tags)
		return Candidate[R]{ID: r.ID, Marks: marks, AtKey: n.fit(r) > fitNone, Differs: !r.InPlace && !marks.Marked() && r.ID != n.CurrentID}
	})
	// What is set aside is still its object's while that is being deleted, or once it has been taken back.
	candidates = where(candidates, func(c Candidate[R]) bool {
		own := e.Deleted && c.ID == e.Hint || c.ID == n.CurrentID && c.Marks.KeptBy(e.Marker)
		return own || !IsSetAside(describe(c.Resource).Name, c.ID)
	})
	best := fitNone
	for _, c := range candidates {
		best = max(best, n.fit(describe(c.Resource)))
	}
	for i, c := range candidates {
		candidates[i].AtKey = c.AtKey && n.fit(describe(c.Resource)) == best
	}
	return candidates, err
}
