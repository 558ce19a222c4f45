package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/backup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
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
		c.Spec.Volumes = infrav1.VolumesDelete
		c.Spec.Workers[0].Replicas, c.Spec.Workers[0].Autoscaling = nil, &platformv1.Autoscaling{Min: 1, Max: 3}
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
	validFor := time.Until(awake.CertificatesExpire.Time).Round(24 * time.Hour)
	e.must(equal("the fleet's view", fmt.Sprint(awake.Image, " ", awake.Cores, awake.MemoryMiB, validFor), "kube 6 12288 8760h0m0s"))

	schedule := &platformv1.HibernationSchedule{
		Sleep:    windowFrom(time.Now()).Schedule,
		Wake:     windowFrom(time.Now().Add(8 * time.Hour)).Schedule,
		TimeZone: "Asia/Kolkatta",
	}
	edit(e, "demo", func(c *claim) { c.Spec.HibernationSchedule = schedule })
	awaitReason[claim](e, "demo", platformv1.TypeAccepted, platformv1.ReasonSpecInvalid, "hibernationSchedule.timeZone", "Asia/Kolkatta")
	edit(e, "demo", func(c *claim) { c.Spec.HibernationSchedule.TimeZone = "Asia/Kolkata" })
	e.awaitAsleep("demo")
	e.must(equal("the time until it wakes", time.Until(get[claim](e, "demo").Status.WakesAt.Time).Round(time.Hour), 8*time.Hour))

	remove[claim](e, "demo")
	awaitGone[claim](e, "demo")
	e.expectBaseline()
}

// TestRestoreAcrossASleep loses two management clusters while a cluster sleeps. The last backup that is left was taken awake.
func TestRestoreAcrossASleep(t *testing.T) {
	base := newEnv(t)
	first := base.on(sandbox.Options{})
	first.ns = first.createNamespace()
	base.ns = first.ns
	wanted := first.exampleClaim(first.profile(nil))
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	first.create(wanted)
	first.awaitClaim("demo", 2)
	awake, asleep := filepath.Join(t.TempDir(), "awake"), filepath.Join(t.TempDir(), "asleep")
	report[backup.Summary](first, 0, "", "backup", awake, "--unencrypted")
	edit(first, "demo", func(c *claim) { c.Spec.Hibernated = new(true) })
	vms := first.awaitAsleep("demo")
	report[backup.Summary](first, 0, "", "backup", asleep, "--unencrypted")
	first.Stop()

	second, mutations := base.on(sandbox.Options{}), base.mutations()
	report[backup.Report](second, 0, "", "restore", asleep)
	second.awaitAsleep("demo")
	second.must(equal("the number of mutating calls", second.mutations(), mutations))
	second.Stop()

	third := base.on(sandbox.Options{})
	third.expectWords("the report", report[backup.Report](third, 1, "", "restore", awake).Clusters[0].Message, "its control plane is started")
	third.awaitClaim("demo", 2)
	third.expectSame("the control plane", vms, third.controlPlaneVMs("demo"))
	remove[claim](third, "demo")
	awaitGone[claim](third, "demo")
	third.expectBaseline()
}
