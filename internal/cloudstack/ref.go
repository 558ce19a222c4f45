package cloudstack

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxCandidates = 10
	// No name in CloudStack is longer.
	maxNameLength = 255
)

// Ref names something by ID, by exact name, or by both.
type Ref struct {
	ID   string
	Name string
}

func (r Ref) identity() Ref { return r }

// IsZero reports whether the reference is empty.
func (r Ref) IsZero() bool { return r == Ref{} }

// String describes the reference for a message.
func (r Ref) String() string {
	switch {
	case r.ID == "":
		return fmt.Sprintf("%q", r.Name)
	case r.Name == "":
		return fmt.Sprintf("with ID %q", r.ID)
	}
	return fmt.Sprintf("%q (ID %q)", r.Name, r.ID)
}

// matching returns the distinct items that ref names, by ID if it has one.
func matching[T row](ref Ref, items []T) []T {
	var found []T
	for _, item := range items {
		have := item.identity()
		if (ref.ID != "" && !strings.EqualFold(have.ID, ref.ID)) || (ref.ID == "" && have.Name != ref.Name) {
			continue
		}
		if !slices.ContainsFunc(found, func(f T) bool { return f.identity() == have }) {
			found = append(found, item)
		}
	}
	return found
}

// choose returns the one item that ref names. An ID and a name must agree.
func choose[T row](kind string, ref Ref, items []T) (T, error) {
	var zero T
	if ref.IsZero() {
		return zero, errorf(InvalidParameter, "the %s needs a name or an ID", kind)
	}
	found := matching(ref, items)
	switch {
	case len(found) == 0:
		return zero, notFound(kind, ref, items)
	case len(found) > 1:
		return zero, ambiguous(kind, ref, found)
	}
	if have := found[0].identity(); ref.Name != "" && have.Name != ref.Name {
		return zero, errorf(InvalidParameter, "%s with ID %q is named %q, not %q", kind, ref.ID, have.Name, ref.Name)
	}
	return found[0], nil
}

// chooseByNameFirst turns to the ID only if the name matches nothing, or several things.
func chooseByNameFirst[T row](kind string, ref Ref, items []T) (T, error) {
	if ref.ID == "" || ref.Name == "" {
		return choose(kind, ref, items)
	}
	named := matching(Ref{Name: ref.Name}, items)
	if len(named) == 1 {
		return named[0], nil
	}
	if byID := matching(Ref{ID: ref.ID}, items); len(byID) == 1 {
		return byID[0], nil
	}
	var zero T
	if len(named) > 1 {
		return zero, ambiguous(kind, Ref{Name: ref.Name}, named)
	}
	return zero, notFound(kind, ref, items)
}

func ambiguous[T row](kind string, ref Ref, found []T) error {
	ids := make([]string, len(found))
	for i, item := range found {
		ids[i] = item.identity().ID
	}
	slices.Sort(ids)
	if len(ids) > maxCandidates {
		ids = append(ids[:maxCandidates], "...")
	}
	return errorf(Ambiguous, "%s %s has %d matches; choose one by ID: %s", kind, ref, len(found), strings.Join(ids, ", "))
}

func notFound[T row](kind string, ref Ref, items []T) error {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.identity().Name
	}
	if name := nearest(ref.Name, names); name != "" && name != ref.Name {
		return errorf(NotFound, "%s %s not found; the nearest name is %q", kind, ref, name)
	}
	return errorf(NotFound, "%s %s not found", kind, ref)
}

// nearest returns the name most like want; of equals, the first in sorted order.
func nearest(want string, names []string) string {
	if want == "" || len(want) > maxNameLength {
		return ""
	}
	best, least := "", 0
	for _, name := range slices.Sorted(slices.Values(names)) {
		if name == "" || len(name) > maxNameLength {
			continue
		}
		if d := editDistance([]rune(strings.ToLower(want)), []rune(strings.ToLower(name))); best == "" || d < least {
			best, least = name, d
		}
	}
	return best
}

func editDistance(a, b []rune) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
