package platform_test

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
)

var expired = platformv1.Life{Stage: platformv1.StageExpired}

func TestFollowingPatches(t *testing.T) {
	w := newWorld(t).ready()
	w.offer.Versions = append(
		w.offer.Versions,
		platformv1.Image{Version: "v1.33.10", Template: "early", Life: platformv1.Life{Stage: platformv1.StagePreview}},
	)
	w.spec.Maintenance = platformv1.Maintenance{Window: saturdays(), FollowPatches: true}
	w.ready().wantPending("Patch Correction 2027-03-06 01:00")
	w.Profile.SetConditions(xpv2.Available())
	w.ready().wantPending("Patch Window 2027-03-06 01:00")
	equal(t, "the version", patched, w.pass("2027-03-06 01:00").ready().xr.Status.Version)
	w.image("v1.33.10").Stage = platformv1.StageSupported
	equal(t, "the version", "v1.33.10", w.ready().xr.Status.Version)

	machines := w.machines()
	w.spec.Maintenance.FollowPatches = false
	for _, version := range []platformv1.Version{current, patched, current} {
		w.spec.Version = version
		equal(t, "the machines", machines, w.ready().machines())
	}
	w.spec.Version = older
	w.settle().wantRefusal(platformv1.ReasonDowngrade, "v1.33.10")
	w.spec.Version = newer
	equal(t, "the version", newer, w.ready().xr.Status.Version)
}

func TestAStaleBlueprintUndoesNoPatch(t *testing.T) {
	w := newWorld(t).ready()
	w.Profile.SetConditions(xpv2.Available())
	stale := w.observed["cluster"]
	w.spec.Maintenance.FollowPatches = true
	w.render().observed["cluster"] = stale
	equal(t, "the version", patched, w.render().controlPlane().Spec.Version)
}

func TestANewClusterStartsAtTheNewestPatch(t *testing.T) {
	w := newWorld(t)
	w.spec.Maintenance = platformv1.Maintenance{Window: saturdays(), FollowPatches: true}
	w.image(current).Life = expired
	w.ready(func() {
		equal(t, "the version", patched, w.controlPlane().Spec.Version)
	}).wantPending()
}

func TestAPatchWaitsForItsTurnInARollout(t *testing.T) {
	w := newWorld(t).ready()
	turn := w.startRollout()
	w.spec.Maintenance.FollowPatches = true
	w.ready().wantPending("Rollout Turn")
	turn.Due = true
	equal(t, "the version", patched, w.ready().xr.Status.Version)
}

func TestTheLifeOfAVersion(t *testing.T) {
	w := newWorld(t).ready()
	machines := w.machines()
	w.image(current).Life = platformv1.Life{Stage: platformv1.StageDeprecated, Expires: "2027-04-01"}
	equal(t, "the event", "version v1.33.5 expires on 2027-04-01; upgrade before then", w.render().result.Events[0].Message)
	w.ready().wantWarnings("VersionDeprecated")
	equal(
		t,
		"the end, and whether the profile differs",
		[]any{at("2027-04-01 00:00"), false},
		[]any{w.xr.Status.VersionExpires.Time, w.xr.Status.ProfileChanged},
	)
	w.pass("2027-04-01 00:00").wantWarnings("VersionExpired")
	w.spec.Revision = "2"
	equal(t, "the machines", machines, w.ready().machines())

	late := newWorld(t)
	late.Profile, late.Now = resolve.ProfileOf(&platformv1.CloudOffer{Spec: resolve.OfferOf(w.Profile)}), w.Now
	late.Profile.Spec.AllowedNamespaces = []string{"*"}
	late.render().wantRefusal(platformv1.ReasonVersionExpired, "offers v1.32.9, v1.33.6")

	w.startRollout().Due = true
	equal(t, "the version after a rollout", patched, w.ready().xr.Status.Version)
	w.wantWarnings()
}

func TestOnlyAnExpiredClusterMayPassThroughAnExpiredVersion(t *testing.T) {
	w := newWorld(t)
	w.spec.Version = older
	w.ready().image(current).Life = expired
	w.spec.Version = current
	w.settle().wantRefusal(platformv1.ReasonVersionExpired, current)
	w.image(older).Life = expired
	equal(t, "the version", current, w.ready().xr.Status.Version)
}
