//go:build real

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// TestRealHibernation stops and starts a real etcd of three members. The Service's disruption budget holds the drain up.
func TestRealHibernation(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs three control-plane nodes")
	}
	if !enclosed(t) {
		return
	}
	e := newRealEnv(t)
	wanted := e.smallClaim(e.profile(nil))
	wanted.Spec.ControlPlane.Replicas, wanted.Spec.Workers[0].Rollout = 3, platformv1.Rollout{DrainTimeoutSeconds: 20}
	team := e.tenant()
	team.applyClaim(wanted)
	endpoint := e.awaitClaim("demo", 4).Status.Endpoint
	in, shop := e.openShop()
	in.create(&corev1.ConfigMap{ObjectMeta: in.meta("memory"), Data: map[string]string{"before": "the sleep"}})

	wanted.Spec.Hibernated = new(true)
	team.applyClaim(wanted)
	vms := e.awaitAsleep("demo")
	e.must(equal("the number of VMs", len(vms), 3))
	e.must(equal("the office's access", reaches(office, shop), false))

	wanted.Spec.Hibernated = nil
	team.applyClaim(wanted)
	e.must(equal("the endpoint", e.awaitClaim("demo", 4).Status.Endpoint, endpoint))
	e.expectSame("the control plane", vms, e.controlPlaneVMs("demo"))
	e.expectNodes("demo")
	in.awaitKubectl("the ConfigMap", "the sleep", "get", "configmap", "memory", "-o", "jsonpath={.data.before}")
	e.must(equal("the Service's address", in.awaitVerdict("shop", "Ready")+":80", shop))
	e.eventually("the office to reach the Service again", func() error { return equal("its access", reaches(office, shop), true) })

	team.deleteClaim("demo")
	e.expectNothingLeft(e.Datacenter)
}
