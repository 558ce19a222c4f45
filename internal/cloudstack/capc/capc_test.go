package capc

import (
	"slices"
	"testing"
)

func TestTagsSayWhoMadeAndWhoUsesAResource(t *testing.T) {
	tags := map[string]string{"created_by_CAPC": "1", "CAPC_cluster_b": "1", "CAPC_cluster_a": "1", "team": "web"}
	if !Made(tags) || Made(nil) || !slices.Equal(Users(tags), []string{"a", "b"}) {
		t.Errorf("made: %t, users: %v", Made(tags), Users(tags))
	}
}

func TestGroupOwner(t *testing.T) {
	const uid = "0a1b2c3d-0000-4000-8000-00000000abcd"
	for name, tc := range map[string]struct {
		group, want string
	}{
		"anti-affinity": {"prod-" + uid + "-AntiAffinity-md-0", uid},
		"affinity":      {"prod-" + uid + "-ProAffinity-md-0", uid},
		"another name":  {"prod-" + uid + "-workers", ""},
	} {
		if got := GroupOwner(tc.group); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
