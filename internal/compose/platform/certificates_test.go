package platform_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// withCertificates settles a cluster whose certificates end on 1 July. This Cluster API never renews them.
func (w *world) withCertificates() *world {
	w.xr.Status.CertificatesExpire = new(metav1.NewTime(at("2027-07-01 00:00")))
	return w.ready()
}

func (w *world) wantRenewal(days int32) {
	w.t.Helper()
	equal(
		w.t,
		"the days before their end at which certificates are renewed",
		days,
		w.controlPlane().Spec.Rollout.Before.CertificatesExpiryDays,
	)
}

func TestAnExistingClusterIsGivenRenewalsAndStaysReady(t *testing.T) {
	w := released(t)
	machines := w.machines()
	w.controlPlane().Spec.Rollout.Before.CertificatesExpiryDays = 0
	w.ready(func() { equal(t, "Ready", true, w.result.Ready) }).wantRenewal(60)
	equal(t, "the machines", machines, w.machines())
}

func TestCertificatesAreRenewedInAWindowAndAtLastWithout(t *testing.T) {
	w := newWorld(t)
	w.spec.Maintenance = platformv1.Maintenance{Window: saturdays(), PostponeUntil: "2030-01-01"}
	w.withCertificates().wantPending()
	w.pass("2027-04-02 00:00").wantPending("Certificates Date 2027-05-08 00:00")
	w.pass("2027-05-02 00:00").wantPending("Certificates Window 2027-05-08 00:00")
	w.wantRenewal(21)
	w.pass("2027-05-08 00:00").wantRenewal(60)
	w.pass("2027-05-08 04:00").wantRenewal(21)
	w.pass("2027-06-06 00:00").wantPending("Certificates Window 2027-06-10 00:00")
	w.pass("2027-06-10 23:59").wantWarnings()
	w.pass("2027-06-11 00:00").wantWarnings("CertificatesExpiring")
	w.pass("2027-07-01 00:00").wantWarnings("CertificatesExpired")
}

func TestNewCertificatesAreNeverDueAtOnce(t *testing.T) {
	for validity, want := range map[int32]int32{21: 10, 30: 15, 90: 45, 1095: 60} {
		w := newWorld(t)
		w.offer.APIServer.CertificateValidityDays = validity
		w.ready().wantRenewal(want)
		equal(t, "kubeadm's setting", validity, w.controlPlane().Spec.KubeadmConfigSpec.ClusterConfiguration.CertificateValidityPeriodDays)
	}
}

func TestASleepingClusterIsWarnedOfItsCertificates(t *testing.T) {
	w := newWorld(t).withCertificates()
	w.spec.Hibernated = new(true)
	w.settle().pass("2027-05-01 23:59").wantWarnings()
	var events []string
	w.pass("2027-05-02 00:00", func() {
		for _, event := range w.result.Events {
			events = append(events, event.Message)
		}
	}).wantPending("Certificates Waking")
	equal(
		t,
		"events",
		[]string{"the control plane's certificates end on 2027-07-01, and are not renewed while it sleeps; wake the cluster"},
		events,
	)
	equal(t, "the phase", platformv1.PhaseHibernated, w.xr.Status.Phase)
}
