package platform_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// The world fails whenever a new cluster is Ready while a machine is missing, old or booting.
func TestProvisioning(t *testing.T) {
	w := newWorld(t)
	var phases []platformv1.Phase
	w.ready(func() {
		status := w.xr.Status
		phases = append(phases, status.Phase)
		equal(t, "provisioned", w.result.Ready, status.Provisioned)
		equal(
			t,
			"there is a kubeconfig",
			slices.ContainsFunc(w.capi[controlPlaneKey], func(m machine) bool { return m.Ready }),
			status.KubeconfigSecret != "",
		)
	})
	equal(t, "phases", []platformv1.Phase{platformv1.PhaseProvisioning, platformv1.PhaseReady}, slices.Compact(phases))
}

func (w *world) cluster() *clusterv1.Cluster { return w.observed["cluster"].(*clusterv1.Cluster) }

func TestStatusOfALiveCluster(t *testing.T) {
	blame := func(kind xpv2.ConditionType) func(*world) {
		return func(w *world) {
			w.infrastructure().
				SetConditions(xpv2.Condition{Type: kind, Status: "False", Reason: cloudv1.ReasonNotFound, Message: "CloudStack's own words"})
		}
	}
	readyWorkers := func(n int32) func(*world) {
		return func(w *world) { w.deployment(generalKey).Status.ReadyReplicas = &n }
	}
	unavailableFor := func(d time.Duration) func(*world) {
		return func(w *world) {
			w.controlPlane().Status.ReadyReplicas = new(int32(2))
			w.controlPlane().Status.Conditions = []metav1.Condition{{
				Type: clusterv1.AvailableCondition, Status: "False", Message: "* etcd:\n  1 of 3", LastTransitionTime: metav1.NewTime(w.Now.Add(-d)),
			}}
		}
	}
	const updating, degraded = platformv1.PhaseUpdating, platformv1.PhaseDegraded
	for name, tc := range map[string]struct {
		change  func(*world)
		ready   bool
		phase   platformv1.Phase
		message string
	}{
		"a Node is not Ready": {readyWorkers(1), true, updating, "pool general has 1 of 2 machines ready"},
		"no worker is Ready":  {readyWorkers(0), false, updating, "pool general has 0 of 2 machines ready"},
		"not Available": {func(w *world) {
			available := &w.cluster().Status.Conditions[0]
			available.Status, available.Message = "False", "* Workers:\n  too few"
		}, true, updating, "waiting for the Cluster to be Available: * Workers: too few"},
		"new allow-list": {
			func(w *world) { w.spec.API.AllowedCIDRs = []infrav1.CIDR{"198.51.100.0/24"} }, true, updating, "changing the network's rules",
		},
		"endpoint is down": {
			func(w *world) { w.infrastructure().SetConditions(xpv2.Unavailable()) }, false, updating, "waiting for the network and the endpoint",
		},
		"resource at fault": {blame(infrav1.TypeResourcesReady), true, degraded, "CloudStack's own words"},
		"machine at fault":  {blame(infrav1.TypeMachinesHealthy), true, degraded, "CloudStack's own words"},

		"no control plane": {
			func(w *world) { w.controlPlane().Status.Replicas = new(int32(0)) }, false, degraded, "the control plane has no machine left",
		},
		"a silent API": {func(w *world) {
			w.cluster().Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: "False"}}
		}, false, degraded, "the cluster's API does not answer"},
		"a member is joining": {unavailableFor(time.Second), true, updating, "the control plane has 2 of 3 machines ready"},
		"no quorum": {
			unavailableFor(time.Hour), false, degraded, "the control plane is not available, and etcd may have lost its quorum: * etcd: 1 of 3",
		},
		"a webhook's refusal": {func(w *world) {
			w.xr.SetConditions(xpv2.ReconcileError(errors.New("Unsynced resources: control-plane")))
			w.xr.Status.Obstacles.Write = "the webhook's own words"
		}, true, degraded, "the webhook's own words"},
		"a drain that waits": {func(w *world) {
			w.spec.Workers[0].Replicas, w.xr.Status.Obstacles.Drain = new(int32(1)), "Pod shop/db has a budget"
		}, true, updating, "shrinking pool general from 2 to 1 machines; Pod shop/db has a budget"},
		"a Cluster API that names no versions": {
			func(w *world) { w.controlPlane().Status.Versions = nil }, true, degraded,
			"claims need Cluster API 1.14 or later, with its kubeadm providers",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).ready()
			tc.change(w)
			status := w.render().xr.Status
			equal(t, "ready, phase and message", []any{tc.ready, tc.phase, tc.message}, []any{w.result.Ready, status.Phase, status.Message})
			clusterReady := condition(w.result, platformv1.TypeClusterReady)
			equal(t, "ClusterReady", "False", clusterReady.Status)
			equal(
				t,
				"whether the control plane reads 0/3",
				clusterReady.Reason == platformv1.ReasonControlPlaneDown,
				status.Summary.ControlPlane == "0/3",
			)
		})
	}
}

func TestReadyFollowsTheLossOfWorkersAndNotTheirAbsence(t *testing.T) {
	w := newWorld(t)
	w.spec.Workers[0].Replicas = new(int32(0))
	w.ready().spec.Workers[0].Replicas = new(int32(2))
	w.ready(func() { equal(t, "Ready while it grows from none", true, w.result.Ready) })

	w.deployment(generalKey).Status.ReadyReplicas = new(int32(0))
	w.render().xr.SetConditions(serving)
	equal(t, "Ready, although Crossplane's write of the condition has failed", false, w.render().result.Ready)
}

func TestAnEditIsCalledWhatItIs(t *testing.T) {
	for name, tc := range map[string]struct {
		edit     func(*world)
		replaces bool
	}{
		"more workers":    {edit: func(w *world) { w.spec.Workers[0].Replicas = new(int32(5)) }},
		"fewer workers":   {edit: func(w *world) { w.spec.Workers[0].Replicas = new(int32(1)) }},
		"a control plane": {edit: func(w *world) { w.spec.ControlPlane.Replicas = 1 }},
		"a new pool":      {edit: func(w *world) { w.spec.Workers = append(w.spec.Workers, workers("more", 2)) }},
		"a timeout":       {edit: func(w *world) { w.spec.Workers[0].Rollout.DrainTimeoutSeconds = 60 }},
		"a size":          {func(w *world) { w.spec.Workers[0].Size = "large" }, true},
		"a version":       {func(w *world) { w.spec.Version = newer }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w, said := newWorld(t).ready(), ""
			tc.edit(w)
			// The adapter adds an affinity group for a new pool.
			w.infrastructure().Generation++
			w.ready(func() {
				said += w.xr.Status.Message + "\n"
				equal(t, "Ready", true, w.result.Ready)
			})
			equal(t, "whether it speaks of replacing, and of the network, in\n"+said,
				[]bool{tc.replaces, false}, []bool{strings.Contains(said, "replacing"), strings.Contains(said, "network")})
		})
	}
}

func TestAnUpgradeSaysThatRepairsWait(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Version = newer
	w.until(func() bool { return len(w.capi.versions(controlPlaneKey)) == 2 })
	w.deployment(generalKey).Status.ReadyReplicas = new(int32(1))
	equal(t, "the message", "replacing the machines of the control plane; pool general has 1 of 2 machines ready, "+
		"and is neither repaired nor grown until that has ended",
		w.render().xr.Status.Message)
}

func TestOnlyAWholePauseIsCalledOne(t *testing.T) {
	w := newWorld(t).ready()
	w.cluster().Annotations[clusterv1.PausedAnnotation] = ""
	equal(t, "the phase before Cluster API has stopped", platformv1.PhaseReady, w.render().xr.Status.Phase)
	equal(t, "the Cluster's own pause", new(true), w.cluster().Spec.Paused)
	equal(t, "the phase", platformv1.PhasePaused, w.render().xr.Status.Phase)
	// The world keeps no annotation of somebody else's.
	equal(t, "the pause without the annotation", nil, w.cluster().Spec.Paused)

	w.ready().controlPlane().Annotations[clusterv1.PausedAnnotation] = ""
	w.render().wantWarnings("PartPaused")
}
