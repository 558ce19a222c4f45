package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// TestCertificatesAreRenewed begins with 5 days left, so the first renewal does not wait for the window.
func TestCertificatesAreRenewed(t *testing.T) {
	newEnv(t).renewCertificates(25*calendar.Day, 20*calendar.Day)
}

// TestRenewalInTheWindow is the part of that which is short enough for CI.
func TestRenewalInTheWindow(t *testing.T) {
	newEnv(t).renewCertificates(20 * calendar.Day)
}

// renewCertificates has certificates of 30 days, which are renewed in a window from 15 days before their end, and at any time
// from 7 days before. The ages are those of the first machines' certificates, and the last must leave 10 days.
func (e *env) renewCertificates(ages ...time.Duration) {
	e.guests.Backdate(ages...)
	wanted := e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) { p.Spec.APIServer.CertificateValidityDays = 30 }))
	wanted.Spec.Workers, wanted.Spec.Maintenance.Window = nil, windowFrom(time.Now().Add(12*time.Hour))
	e.create(wanted)

	e.awaitDaysLeft(10)
	e.awaitClaim("demo", 1)
	pending := e.awaitPending("demo", platformv1.CauseCertificates, platformv1.WaitWindow)
	e.must(equal("the time until the renewal", time.Until(pending.NotBefore.Time).Round(time.Hour), 12*time.Hour))
	e.must(equal("the number of VMs so far", e.calls()["deployVirtualMachine"], len(ages)))

	edit(e, "demo", func(c *claim) { c.Spec.Maintenance.Window = windowFrom(time.Now()) })
	end := e.awaitDaysLeft(30)
	e.eventually("nothing to be pending", func() error {
		status := get[claim](e, "demo").Status
		return equal("the status", fmt.Sprint(status.Phase, status.Pending, status.Warnings), "Ready[] []")
	})
	e.must(equal("the number of VMs in all", e.calls()["deployVirtualMachine"], len(ages)+1))
	e.awaitMetric("certificates_expiry_timestamp_seconds", "", float64(end.Unix()))
	e.deleteClaims("demo")
}

func (e *env) awaitDaysLeft(days time.Duration) (end time.Time) {
	e.Helper()
	e.eventually(fmt.Sprintf("the certificates to have %d days left", days), func() error {
		if expire := get[claim](e, "demo").Status.CertificatesExpire; expire != nil {
			end = expire.Time
		}
		return equal("the time left", time.Until(end).Round(calendar.Day), days*calendar.Day)
	})
	return end
}

// awaitMetric waits for one of the provider's series about the cluster demo.
func (e *env) awaitMetric(name, labels string, value float64) {
	e.Helper()
	provider, err := e.Processes.Get(sandbox.Provider)
	e.must(err)
	series := fmt.Sprintf("cloudstack_cluster_%s{cluster_name=\"demo\",cluster_namespace=%q%s} %v\n", name, e.ns, labels, value)
	e.eventually("the metric "+name, func() error {
		if metrics, err := fetch(provider.MetricsURL); err != nil || !strings.Contains(metrics, series) {
			return fmt.Errorf("there is no %s: %w", series, err)
		}
		return nil
	})
}
