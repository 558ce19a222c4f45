//go:build real

package e2e

import (
	"testing"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// TestRealLife is a claim's whole life with keys that may not expunge, and then a second life under the same name.
func TestRealLife(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs two versions, and boots nine nodes")
	}
	if !enclosed(t) {
		return
	}
	e := newRealEnv(t)
	wanted := e.smallClaim(e.profile(nil))
	newest := wanted.Spec.Version
	wanted.Spec.Version = platformv1.Version(e.Datacenter.Versions[0])
	// The Service's disruption budget would hold up the drain before the sleep.
	wanted.Spec.Workers[0].Rollout = platformv1.Rollout{DrainTimeoutSeconds: 20}
	if wanted.Spec.Version == newest {
		t.Fatal("it needs the nodes of two versions, which make test-real installs")
	}
	team := e.tenant()
	team.applyClaim(wanted)
	e.awaitClaim("demo", 2)
	_, shop := e.openShop()
	change := func(machines int) {
		t.Helper()
		team.applyClaim(wanted)
		e.awaitClaim("demo", machines)
		e.expectNodes("demo")
		e.eventually("the office to reach the Service", func() error { return equal("its access", reaches(office, shop), true) })
	}

	t.Log("It grows and shrinks.")
	wanted.Spec.Workers[0].Replicas = new(int32(2))
	change(3)
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	change(2)

	t.Log("It is upgraded.")
	wanted.Spec.Version = newest
	change(2)

	t.Log("It sleeps and wakes.")
	wanted.Spec.Hibernated = new(true)
	team.applyClaim(wanted)
	vms := e.awaitAsleep("demo")
	e.eventually("the Service to be away", func() error { return equal("the office's access", reaches(office, shop), false) })
	wanted.Spec.Hibernated = nil
	change(2)
	e.expectSame("the control plane", vms, e.controlPlaneVMs("demo"))

	t.Log("It is deleted and made again, while its VMs wait to be expunged.")
	started := time.Now()
	team.do("delete", "kubernetesclusterclaim", "demo", "--timeout=5m")
	t.Logf("the deletion took %s", time.Since(started).Round(time.Second))
	e.expectSame("what serves", serving(e.baseline), serving(e.inventory()))
	team.applyClaim(wanted)
	e.awaitClaim("demo", 2)
	e.expectNodes("demo")
	e.openShop()

	team.deleteClaim("demo")
	e.expectNothingLeft(e.Datacenter)
}
