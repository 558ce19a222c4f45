package status

import (
	"cmp"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// awaited returns the first thing that keeps the cluster from being as the blueprint has it, or "".
func (r report) awaited(status *platformv1.KubernetesClusterStatus) string {
	if !r.hasEndpoint() {
		return "waiting for the network and the endpoint"
	}
	if r.changingRules() {
		status.Awaiting = platformv1.AwaitingRules
		return "changing the network's rules"
	}
	// A new cluster's Nodes wait for their CNI, so from the moment that add-ons can be applied they come first.
	if awaited := r.awaitedAddOn(); awaited != "" && status.KubeconfigSecret != "" && !r.xr.Status.Provisioned {
		return awaited
	}
	return cmp.Or(r.awaitedControlPlane(status), r.awaitedPool(status), r.awaitedResources(), r.awaitedAvailability())
}

func (r report) hasEndpoint() bool {
	return r.seen.Infrastructure.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
}

// changingRules is true from an edit to the infrastructure until that has been rendered. Its controller changes its spec
// too, whenever machines come and go, which is not worth a word.
func (r report) changingRules() bool {
	infrastructure := r.seen.Infrastructure
	rules := func(s infrav1.ClusterSettings) string {
		return blueprint.Digest([]any{s.FailureDomains, s.LoadBalancer, s.SSH})
	}
	behind := infrastructure.GetCondition(xpv2.TypeSynced).ObservedGeneration != infrastructure.Generation
	// The status may be older than the rendering that passed the edit on.
	last, _ := observedSpec(r.xr.Status)
	access := func(s platformv1.KubernetesClusterSpec) string {
		return blueprint.Digest([]any{s.API, s.SSH, s.Revision})
	}
	edited := access(last) != access(blueprint.AsStored(r.xr.Spec)) || r.xr.Status.Awaiting == platformv1.AwaitingRules
	return rules(infrastructure.Spec.ClusterSettings) != rules(r.b.ClusterSettings()) || behind && edited
}

// awaitedResources names the rules and groups that are not in force yet.
func (r report) awaitedResources() string {
	infrastructure := r.seen.Infrastructure
	if resources := infrastructure.GetCondition(infrav1.TypeResourcesReady); resources.Reason == infrav1.ReasonProvisioning {
		return resources.Message
	}
	// Its controller fills in the endpoint; the rest is as it was rendered.
	applied := infrastructure.Spec.ClusterSettings
	applied.ControlPlaneEndpoint = r.b.Infrastructure.ControlPlaneEndpoint
	if blueprint.Digest(applied) != blueprint.Digest(r.b.ClusterSettings()) {
		return "passing the change on to the CloudStackCluster"
	}
	return ""
}

// awaitedMachines describes those of a pool or the control plane, or returns "" if they are as they should be.
func (r report) awaitedMachines(p blueprint.Pool, replicas platformv1.Replicas, rolledOut bool) string {
	machines := r.seen.Machines(p)
	replacing := !machines.AllRun(r.b.ControlPlane.Image) || apimeta.IsStatusConditionTrue(machines.Conditions, clusterv1.RollingOutCondition)
	switch total := machines.Total; {
	case replacing && total > 0:
		return fmt.Sprintf("replacing the machines of %s", p)
	case total > replicas.Desired:
		return fmt.Sprintf("shrinking %s from %d to %d machines", p, total, replicas.Desired)
	case replicas.Ready != replicas.Desired || total != replicas.Desired:
		return fmt.Sprintf("%s has %d of %d machines ready", p, replicas.Ready, replicas.Desired)
	case !rolledOut:
		return fmt.Sprintf("waiting for Cluster API to take up the change to %s", p)
	}
	return ""
}

func (r report) awaitedControlPlane(status *platformv1.KubernetesClusterStatus) string {
	p := r.b.ControlPlane
	awaited := r.awaitedMachines(p, *status.ControlPlane, r.seen.RolledOut(r.b, p) || r.onlyRenewalMoved())
	// Cluster API's preflight checks keep a new machine from joining with another version of kubeadm.
	i := slices.IndexFunc(status.Pools, func(p platformv1.PoolStatus) bool { return p.Ready < p.Desired })
	if i >= 0 && !r.seen.Machines(p).AllRun(p.Image) {
		return fmt.Sprintf("%s; pool %s has %d of %d machines ready, and is neither repaired nor grown until that has ended",
			awaited, status.Pools[i].Name, status.Pools[i].Ready, status.Pools[i].Desired)
	}
	return awaited
}

// onlyRenewalMoved keeps a Ready cluster so while Cluster API takes in a generation that changes no machine's model.
func (r report) onlyRenewalMoved() bool {
	machines := r.seen.Machines(r.b.ControlPlane)
	template := render.Cluster{Name: r.xr.Name, Blueprint: r.b}.TemplateKey(r.b.ControlPlane)
	return r.xr.Status.Phase == platformv1.PhaseReady && r.seen.All[template] != nil &&
		r.seen.Applied(r.b, r.b.ControlPlane) && machines.UpToDate == machines.Total
}

func (r report) awaitedPool(status *platformv1.KubernetesClusterStatus) string {
	for i, p := range r.b.Workers {
		replicas := status.Pools[i].Replicas
		if p.Removed {
			return fmt.Sprintf("removing %s", p)
		}
		if slices.Contains(r.step.OutsideWindow, p.Name) && replicas.Ready >= replicas.Desired {
			continue
		}
		if awaited := r.awaitedMachines(p, replicas, r.seen.RolledOut(r.b, p) && p.Image == r.b.ControlPlane.Image); awaited != "" {
			return awaited
		}
	}
	return ""
}

func (r report) awaitedAvailability() string {
	const awaited = "waiting for the Cluster to be Available"
	switch available := apimeta.FindStatusCondition(r.seen.Cluster.Status.Conditions, clusterv1.ClusterAvailableCondition); {
	case available == nil:
		return awaited
	case available.Status != metav1.ConditionTrue:
		return awaited + ": " + compose.OneLine(available.Message)
	}
	return ""
}

// withConfigDriveWarning adds the infrastructure's warning to what is awaited, while machines are missing.
func (r report) withConfigDriveWarning(awaited string, status *platformv1.KubernetesClusterStatus) string {
	warning := r.seen.Infrastructure.GetCondition(infrav1.TypeMetadataService)
	missing := status.ControlPlane.Ready < status.ControlPlane.Desired || status.Workers.Ready < status.Workers.Desired
	if awaited == "" || !missing || warning.Reason != infrav1.ReasonConfigDrive {
		return awaited
	}
	return awaited + "; " + warning.Message
}

func (r report) awaitedInHibernation() (message string, hibernated bool) {
	switch stage := r.b.Hibernation; {
	case stage == blueprint.Draining && !r.seen.WorkersGone(r.b):
		return "going to sleep: removing the workers", false
	case stage == blueprint.Draining && !r.seen.ControlPlaneSettled(r.b):
		return fmt.Sprintf("going to sleep: waiting for the control plane, which has %d of %d machines ready",
			r.seen.Machines(r.b.ControlPlane).Ready, r.b.ControlPlane.Replicas), false
	case stage == blueprint.Asleep && r.seen.ControlPlaneStopped(r.b) == corev1.ConditionTrue:
		return "the cluster sleeps", true
	case stage != blueprint.Waking:
		return "going to sleep: stopping the control plane's VMs", false
	case r.b.Power != "":
		return "waking: starting the control plane's VMs", false
	}
	return "waking: waiting for the control plane", false
}

// awaitedAddOn names the first add-on that is still on its way, or returns "". Once a cluster has
// been ready, it is not kept waiting by one that is at fault.
func (r report) awaitedAddOn() string {
	for _, a := range r.b.AllAddOns() {
		switch state := r.b.StateOf(a, r.xr.Status.AddOns); {
		case state.Reason == platformv1.ReasonReady, state.AtFault() && r.xr.Status.Provisioned:
		case state.Message != "":
			return "waiting for add-on " + string(state.Name) + ": " + state.Message
		case a.Removed:
			return "waiting for add-on " + string(state.Name) + ": removing its objects"
		default:
			return "waiting for add-on " + string(state.Name)
		}
	}
	return ""
}
