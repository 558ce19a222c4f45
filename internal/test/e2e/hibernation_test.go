package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// awaitAsleep returns the control plane's VMs, which must be all that are left, and stopped.
func (e *env) awaitAsleep(name string) (vms []string) {
	e.Helper()
	e.eventually("claim "+name+" to be Hibernated", func() error {
		status := get[claim](e, name).Status
		return equal("its phase, with the message "+status.Message, status.Phase, platformv1.PhaseHibernated)
	})
	for _, vm := range e.made(simulator.KindVirtualMachine) {
		e.must(equal("the state of VM "+vm.Name, vm.State, "Stopped"))
		vms = append(vms, vm.ID)
	}
	slices.Sort(vms)
	e.expectSame("the VMs", e.controlPlaneVMs(name), vms)
	e.eventually("the control plane's health check to be paused", func() error {
		for _, check := range list[clusterv1.MachineHealthCheckList](e, inCluster(name)).Items {
			if _, ofControlPlane := check.Spec.Selector.MatchLabels[clusterv1.MachineControlPlaneLabel]; ofControlPlane {
				return equal("whether it is", apimeta.IsStatusConditionTrue(check.Status.Conditions, clusterv1.PausedCondition), true)
			}
		}
		return fmt.Errorf("cluster %s has none", name)
	})
	return vms
}

func (e *env) controlPlaneVMs(cluster string) (vms []string) {
	for _, machine := range e.machines(cluster) {
		if isControlPlane(machine) {
			vms = append(vms, vmID(machine))
		}
	}
	return slices.Sorted(slices.Values(vms))
}

// TestHibernation sleeps by hand, wakes, sleeps by a schedule, and is deleted in its sleep.
func TestHibernation(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster(e.borrowedNetwork(), 1, func(_ *platformv1.CloudProfile, c *claim) {
		c.Spec.Volumes, c.Spec.Workers[0].Replicas, c.Spec.Workers[0].Autoscaling = infrav1.VolumesDelete, nil, &platformv1.Autoscaling{Min: 1, Max: 3}
	})
	e.scale(list[clusterv1.MachineDeploymentList](e).Items[0].Name, 2)
	x.expose("web", nil, 8443)
	x.provision(corev1.PersistentVolumeReclaimDelete, "")
	address := x.in.awaitVerdict("web", "Ready")

	edit(e, "demo", func(c *claim) { c.Spec.Hibernated = new(true) })
	vms := e.awaitAsleep("demo")
	pool := list[clusterv1.MachineDeploymentList](e).Items[0]
	e.must(equal("the autoscaler's bound", pool.Annotations[clusterv1.AutoscalerMaxSizeAnnotation], ""))
	e.awaitMetric("phase", `,phase="Hibernated"`, 1)
	e.must(equal("the cores in use", report[fleet.Fleet](e, 0, "", "fleet").Clusters[0].Cores, 0))

	edit(e, "demo", func(c *claim) { c.Spec.Hibernated = nil })
	e.awaitClaim("demo", 3)
	e.expectSame("the control plane", vms, e.controlPlaneVMs("demo"))
	e.must(equal("the Service's address", x.in.awaitVerdict("web", "Ready"), address))
	_, workers := x.workers()
	x.awaitRules(address, balanced("roundrobin", 8443, workers...), "open tcp 8443 0.0.0.0/0")
	awake := report[fleet.Fleet](e, 0, "", "fleet").Clusters[0]
	e.must(equal("the fleet's view", fmt.Sprint(awake.Image, " ", awake.Cores, awake.MemoryMiB, time.Until(awake.CertificatesExpire.Time).Round(24*time.Hour)), "kube 6 12288 8760h0m0s"))

	schedule := &platformv1.HibernationSchedule{Sleep: windowFrom(time.Now()).Schedule, Wake: windowFrom(time.Now().Add(8 * time.Hour)).Schedule, TimeZone: "Asia/Kolkatta"}
	edit(e, "demo", func(c *claim) { c.Spec.HibernationSchedule = schedule })
	awaitReason[claim](e, "demo", platformv1.TypeAccepted, platformv1.ReasonSpecInvalid, "hibernationSchedule.timeZone", "Asia/Kolkatta")
	edit(e, "demo", func(c *claim) { c.Spec.HibernationSchedule.TimeZone = "Asia/Kolkata" })
	e.awaitAsleep("demo")
	e.must(equal("the time until it wakes", time.Until(get[claim](e, "demo").Status.WakesAt.Time).Round(time.Hour), 8*time.Hour))

	remove[claim](e, "demo")
	awaitGone[claim](e, "demo")
	e.expectBaseline()
}
