package marker

import "slices"

// Role is what a tag says of the object whose marker it carries.
type Role string

// A role is part of its tag's key, because CloudStack cannot change a value in
// one step.
const (
	// Owner made or imported a resource that has no marker in a text of its own.
	Owner Role = "owner"
	// User shares a resource that was made for another object.
	User Role = "user"
	// Left says that the owner has gone, and left the resource to its users.
	Left Role = "left"

	// Reserved is on a public address that its account had reserved before the owner acquired it.
	Reserved Role = "reserved"

	// Aside is on a security group whose object has gone, and which waits for CloudStack to expunge its VMs.
	Aside Role = "aside"

	// From and Discard are on what a deleted cluster's own software made, and make it nobody's. Their value names the
	// cluster. Discard's scope is the UID of that cluster's CloudStackCluster, so a later one of its name does not obey it.
	From    Role = "from"
	Discard Role = "discard"
)

// TagValue is the value of every other tag. CloudStack refuses an empty one.
const TagValue = "true"

// TagKey returns the key of the tag that gives m a role. The scope is empty,
// except for a public address, where it is the ID of the network or VPC: an
// address can keep its tags from one allocation to the next.
func (m Marker) TagKey(role Role, scope string) string {
	key := m.String() + ":" + string(role)
	if scope != "" {
		key += ":" + scope
	}
	return key
}

// Origins returns the deleted clusters that a resource came from, by their markers.
func Origins(tags map[string]string) map[Marker]string {
	origins := map[Marker]string{}
	for key, cluster := range tags {
		if m, ok := Parse(key); ok && key == m.TagKey(From, "") {
			origins[m] = cluster
		}
	}
	return origins
}

// Marks is what the marks on one resource say.
type Marks struct {
	// Owner is the object that it was made for; zero if it is unmarked.
	Owner Marker
	// OwnerLeft is true once that object has given it up.
	OwnerLeft bool
	// Users are the objects that share it, in a stable order.
	Users []Marker
	// Scope is the scope of its tags.
	Scope string
	// Tags are the keys of the tags that say so.
	Tags []string
}

// Read gathers the marks in a resource's description and in the keys of its tags.
func Read(text string, tagKeys []string, scope string) Marks {
	c := Marks{Scope: scope}
	c.Owner, _ = Parse(text)
	var left []Marker
	for _, key := range slices.Sorted(slices.Values(tagKeys)) {
		m, ok := Parse(key)
		if !ok {
			continue
		}
		switch key {
		case m.TagKey(Owner, scope):
			if c.Owner.IsZero() {
				c.Owner = m
			}
		case m.TagKey(User, scope):
			c.Users = append(c.Users, m)
		case m.TagKey(Left, scope):
			left = append(left, m)
		default:
			continue
		}
		c.Tags = append(c.Tags, key)
	}
	c.OwnerLeft = slices.Contains(left, c.Owner)
	return c
}

// Marked reports whether any installation made the resource.
func (c Marks) Marked() bool { return !c.Owner.IsZero() }

// MadeHere reports whether m's installation made the resource.
func (c Marks) MadeHere(m Marker) bool { return c.Marked() && c.Owner.Installation == m.Installation }

// OwnedBy reports whether the resource was made for m, which still keeps it.
func (c Marks) OwnedBy(m Marker) bool { return c.Marked() && c.Owner == m && !c.OwnerLeft }

// Keepers returns the objects that keep the resource in being, its owner first.
func (c Marks) Keepers() []Marker {
	if !c.Marked() {
		return nil
	}
	if c.OwnerLeft {
		return c.Users
	}
	return append([]Marker{c.Owner}, c.Users...)
}

// KeptBy reports whether m is one of the keepers.
func (c Marks) KeptBy(m Marker) bool { return slices.Contains(c.Keepers(), m) }

// KeptByOthers reports whether there is a keeper other than m.
func (c Marks) KeptByOthers(m Marker) bool {
	return slices.ContainsFunc(c.Keepers(), func(keeper Marker) bool { return keeper != m })
}

// KeptInNamespace reports whether a keeper is in m's namespace.
func (c Marks) KeptInNamespace(m Marker) bool {
	return slices.ContainsFunc(c.Keepers(), func(keeper Marker) bool { return keeper.Namespace == m.Namespace })
}

// ClosedTo reports whether m's installation keeps the resource for other namespaces only.
func (c Marks) ClosedTo(m Marker) bool { return c.MadeHere(m) && !c.KeptInNamespace(m) }
