package v1alpha1

import (
	"slices"
	"testing"
)

func TestSourcesMustFitCloudStacksColumn(t *testing.T) {
	for name, tc := range map[string]struct {
		ranges int
		want   bool
	}{
		"none":                   {0, true},
		"exactly 255 characters": {16, true},
		"one more":               {17, false},
	} {
		if got := CheckBalancerSources(slices.Repeat([]string{"198.51.100.0/24"}, tc.ranges)) == nil; got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
