package platform

import (
	"cmp"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
)

// kubeadmValidityDays is how long kubeadm's certificates last by default.
const kubeadmValidityDays = 365

// renewalDays says how long before its certificates end a control-plane machine is replaced: first in a window, and at
// last whatever the time. Cluster API wants at least 7.
func (b *blueprint) renewalDays() (first, last int32) {
	validity := cmp.Or(b.APIServer.CertificateValidityDays, kubeadmValidityDays)
	return min(60, validity/2), min(21, max(7, validity/4))
}

// onlyRenewalMoved keeps a Ready cluster so while Cluster API takes in a generation that changes no machine's model.
func (r *renderer) onlyRenewalMoved() bool {
	observed := r.controlPlane()
	return r.xr.Status.Phase == platformv1.PhaseReady && r.observed["machine."+r.machineTemplate(r.ControlPlane).Name] != nil &&
		observed.Annotations[annotationRollout] == r.kubeadmControlPlane().Annotations[annotationRollout] &&
		count(observed.Status.UpToDateReplicas) == count(observed.Status.Replicas)
}

// watchCertificates sets how early Cluster API renews them. It does so by itself, so the last date holds even if nothing
// is rendered any more.
func (r *renderer) watchCertificates() {
	first, last := r.renewalDays()
	if r.renewAt = last; r.xr.Spec.Maintenance.Window == nil {
		r.renewAt = first
	}
	if r.xr.Status.CertificatesExpire == nil {
		return
	}
	end := r.xr.Status.CertificatesExpire.Time
	before := func(days int32) time.Time { return end.Add(-time.Duration(days) * calendar.Day) }
	if !r.Reached(before(first + first/2)) {
		return
	}
	due := r.Reached(before(first))
	switch {
	case r.Reached(end):
		r.warn(platformv1.ReasonCertificatesExpired, "the control plane's certificates ended on %s; renew them by hand with kubeadm", day(end))
		return
	case due && r.Sleep != "" && (r.xr.Spec.SleepsForGood() || r.Reached(before(last))):
		r.warn(platformv1.ReasonCertificatesExpiring, "the control plane's certificates end on %s, and are not renewed while it sleeps; wake the cluster", day(end))
	case r.Reached(before(last - 1)):
		r.warn(platformv1.ReasonCertificatesExpiring, "the control plane's certificates end on %s, and should have been renewed by now", day(end))
	}

	change := platformv1.PendingChange{
		Cause: platformv1.CauseCertificates, Message: "renewal of the certificates that end on " + day(end),
		Replaces: platformv1.Replacement{ControlPlane: r.ControlPlane.Replicas}, NotBefore: r.chance(before(first)),
	}
	switch {
	case r.Sleep != "":
		change.WaitsFor = platformv1.WaitWaking
	case !due:
		change.WaitsFor = platformv1.WaitDate
	case r.admits():
		r.renewAt = first
		return
	case r.Reached(before(last)):
		return
	default:
		change.WaitsFor = platformv1.WaitWindow
	}
	if r.Sleep == "" && (change.NotBefore == nil || change.NotBefore.After(before(last))) {
		change.NotBefore = moment(before(last))
	}
	r.announce(change)
}
