package marker

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// These texts are stored in CloudStack. If this test fails, mend the code.
func TestStoredFormat(t *testing.T) {
	const golden = "crossplane:v1:3214a48d:ecbc021d7978245dfb62:21bdb9018d41720c8ab5"
	m := For("default", "team-a", "VirtualMachine", "web-1")
	want := []string{golden, golden + ":owner", golden + ":user", golden + ":left:net", "crossplane.marker", "true"}
	got := []string{m.String(), m.TagKey(Owner, ""), m.TagKey(User, ""), m.TagKey(Left, "net"), DetailKey, TagValue}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPartsDoNotRunTogether(t *testing.T) {
	if For("a", "bc", "K", "n").Namespace == For("ab", "c", "K", "n").Namespace {
		t.Error("two namespaces of different installations have one hash")
	}
}

func FuzzParse(f *testing.F) {
	m := For("i", "n", "K", "a")
	for _, seed := range []string{"", Prefix, m.String(), "made by " + m.String() + ", keep", m.String() + "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, ok := Parse(text)
		if again, _ := Parse(parsed.String()); ok == parsed.IsZero() || again != parsed {
			t.Errorf("Parse(%q) = %v, %t, which reads back as %v", text, parsed, ok, again)
		}
	})
}

func TestRead(t *testing.T) {
	me, sibling, neighbour := For("i", "n", "K", "me"), For("i", "n", "K", "sibling"), For("i", "other", "K", "me")
	stranger := For("elsewhere", "n", "K", "me")
	for name, tc := range map[string]struct {
		text, scope   string
		tags          []string
		keepers       []Marker
		owned, closed bool
	}{
		"unmarked":              {text: "prod", tags: []string{"created_by_CAPC", Prefix}},
		"in a longer text":      {text: "prod (" + me.String() + ")", keepers: []Marker{me}, owned: true},
		"too long a hash":       {text: me.String() + "0"},
		"by tag":                {tags: []string{me.TagKey(Owner, "")}, keepers: []Marker{me}, owned: true},
		"text before tag":       {text: sibling.String(), tags: []string{me.TagKey(Owner, "")}, keepers: []Marker{sibling}},
		"owner left":            {text: me.String(), tags: []string{me.TagKey(Left, ""), sibling.TagKey(User, "")}, keepers: []Marker{sibling}},
		"another namespace":     {text: neighbour.String(), keepers: []Marker{neighbour}, closed: true},
		"joined from ours":      {text: neighbour.String(), tags: []string{sibling.TagKey(User, "")}, keepers: []Marker{neighbour, sibling}},
		"another installation":  {text: stranger.String(), keepers: []Marker{stranger}},
		"user without an owner": {tags: []string{me.TagKey(User, "")}},
		"an earlier allocation": {scope: "new", tags: []string{me.TagKey(Owner, "old")}},
	} {
		t.Run(name, func(t *testing.T) {
			c := Read(tc.text, tc.tags, tc.scope)
			if diff := cmp.Diff([]any{tc.keepers, tc.owned, tc.closed}, []any{c.Keepers(), c.OwnedBy(me), c.ClosedTo(me)},
				cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("keepers, owned, closed: %s", diff)
			}
		})
	}
}
