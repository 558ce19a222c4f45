package platform_test

import (
	"errors"
	"maps"
	"testing"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

func TestDeletionProtection(t *testing.T) {
	w := newWorld(t).ready()
	machines, profile := maps.Clone(w.capi), w.Profile
	for _, step := range []struct {
		name   string
		change func()
		want   bool
	}{
		{"by default", func() {}, true},
		{"turned off by the profile", func() { w.offer.DeletionProtection = new(false) }, false},
		{"once the profile says nothing", func() { w.offer.DeletionProtection = nil }, true},
		{"without the profile", func() { w.Profile = nil }, true},
		{"turned off in a refused spec", func() { w.spec.DeletionProtection = new(false) }, false},
		{"against the profile", func() { w.Profile = profile }, false},
		{"turned on", func() { w.spec.DeletionProtection, w.offer.DeletionProtection = new(true), new(false) }, true},
	} {
		step.change()
		w.settle()
		equal(t, step.name, []bool{step.want, step.want}, []bool{*w.xr.Status.DeletionProtection, w.infrastructure().Spec.DeletionProtection})
	}
	equal(t, "machines", machines, w.capi)
}

func TestNothingIsRenderedDuringARestore(t *testing.T) {
	w := newWorld(t).ready()
	w.observed["cluster"].GetAnnotations()[infrav1.AnnotationRestoring] = "true"
	_, own := platform.Cluster(w.xr, w.observed, w.Inputs)
	_, ownerless := platform.Cluster(w.xr, nil, platform.Inputs{Profile: w.Profile, Existing: []compose.Object{w.observed["cluster"]}})
	equal(
		t,
		"whether each is held",
		[]bool{true, true},
		[]bool{errors.Is(own, platform.ErrRestoring), errors.Is(ownerless, platform.ErrRestoring)},
	)
}
