package progress

import (
	"cmp"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
)

// kubeadmValidityDays is how long kubeadm's certificates last by default.
const kubeadmValidityDays = 365

// planRenewal returns how many days before they end Cluster API is to renew the certificates. It does so by itself, so the
// last date holds even if nothing is rendered any more.
func planRenewal(b *blueprint.Blueprint, in Inputs, out *Outcome) (days int32) {
	// They are renewed first in a window, and at last whatever the time. Cluster API wants at least 7 days.
	validity := cmp.Or(b.APIServer.CertificateValidityDays, kubeadmValidityDays)
	first, last := min(60, validity/2), min(21, max(7, validity/4))
	days = last
	if in.XR.Spec.Maintenance.Window == nil {
		days = first
	}
	if in.XR.Status.CertificatesExpire == nil {
		return days
	}
	end := in.XR.Status.CertificatesExpire.Time
	before := func(days int32) time.Time { return end.Add(-time.Duration(days) * calendar.Day) }
	if !in.Time.Reached(before(first + first/2)) {
		return days
	}
	warn := func(reason xpv2.ConditionReason, format string) {
		out.warn(reason, "spec", "the control plane's certificates "+format, calendar.Date(end))
	}
	due, awake := in.Time.Reached(before(first)), b.Hibernation == ""
	switch {
	case in.Time.Reached(end):
		warn(platformv1.ReasonCertificatesExpired, "ended on %s; renew them by hand with kubeadm")
		return days
	case due && !awake && (in.XR.Spec.SleepsForGood() || in.Time.Reached(before(last))):
		warn(platformv1.ReasonCertificatesExpiring, "end on %s, and are not renewed while it sleeps; wake the cluster")
	case in.Time.Reached(before(last - 1)):
		warn(platformv1.ReasonCertificatesExpiring, "end on %s, and should have been renewed by now")
	}

	change := platformv1.PendingChange{
		Cause: platformv1.CauseCertificates, Message: "renewal of the certificates that end on " + calendar.Date(end),
		Replaces: platformv1.Replacement{ControlPlane: b.ControlPlane.Replicas}, NotBefore: moment(in.Time.NextStart(before(first))),
	}
	switch {
	case !awake:
		change.WaitsFor = platformv1.WaitWaking
	case !due:
		change.WaitsFor = platformv1.WaitDate
	case in.Time.Admits():
		return first
	case in.Time.Reached(before(last)):
		return days
	default:
		change.WaitsFor = platformv1.WaitWindow
	}
	if awake && (change.NotBefore == nil || change.NotBefore.After(before(last))) {
		change.NotBefore = moment(before(last))
	}
	out.announce(change)
	return days
}

// warnOfVersion tells of a version that is ending, or that CoreDNS does not follow.
func warnOfVersion(b *blueprint.Blueprint, in Inputs, out *Outcome) {
	if in.Profile == nil {
		return
	}
	for _, offered := range in.Profile.Spec.Versions {
		in.Time.AgainAt(offered.Expires.Time())
	}
	image, offered := resolve.ImageOf(in.Profile.Spec, b.ControlPlane.Image.Version)
	if offered && blueprint.CoreDNSOf(image) == "" {
		out.warn(platformv1.ReasonCoreDNSUnknown, "spec", "CoreDNS is not upgraded, because CloudProfile %s gives version %s no coreDNS",
			in.Profile.Name, image.Version)
	}
	out.Maintenance.VersionExpires = moment(image.Expires.Time())
	switch image.StageAt(in.Time.Now) {
	case platformv1.StageDeprecated:
		out.warn(platformv1.ReasonVersionDeprecated, "spec.version", "version %s expires on %s; upgrade before then",
			image.Version, calendar.Date(image.Expires.Time()))
	case platformv1.StageExpired:
		out.warn(platformv1.ReasonVersionExpired, "spec.version", "version %s has expired; upgrade the cluster", image.Version)
	}
}

func warnOfKeys(b *blueprint.Blueprint, out *Outcome) {
	for _, key := range b.AuthorizedKeys {
		if _, err := resolve.ReadKey(key); err != nil {
			out.warn(platformv1.ReasonKeyDamaged, "spec", "in ssh.authorizedKeys, %.48q %v", key, err)
			return
		}
	}
}

// warnOfPauses names a part that somebody has paused by itself.
func warnOfPauses(b *blueprint.Blueprint, seen observed.Children, out *Outcome) {
	const format = "%s takes no change while it has the annotation %s"
	parts := []compose.Object{seen.Infrastructure, seen.ControlPlane}
	for _, p := range b.Workers {
		parts = append(parts, seen.Deployment(p))
	}
	switch i := slices.IndexFunc(parts, func(part compose.Object) bool { return pause.Is(nil, part) }); {
	case i != 0 && metav1.HasAnnotation(seen.Infrastructure.ObjectMeta, meta.AnnotationKeyReconciliationPaused):
		out.warn(platformv1.ReasonPartPaused, "spec", format, compose.Describe(seen.Infrastructure), meta.AnnotationKeyReconciliationPaused)
	case i >= 0:
		out.warn(platformv1.ReasonPartPaused, "spec", format, compose.Describe(parts[i]), clusterv1.PausedAnnotation)
	}
}
