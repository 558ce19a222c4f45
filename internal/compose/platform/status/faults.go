package status

import (
	"cmp"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// unavailableTimeout outlasts the moments in which a member joins or leaves, and Cluster API cannot count etcd's members.
const unavailableTimeout = 90 * time.Second

// OldClusterAPI is a problem because only from 1.14 on does it say which versions machines run, by which workers follow an upgrade.
var OldClusterAPI = problem.New(platformv1.ReasonClusterAPIUnsupported, "claims need Cluster API 1.14 or later, with its kubeadm providers")

// fault returns the gravest cause that needs attention.
func (r report) fault() *problem.Problem {
	fault := cmp.Or(r.infrastructureFault(), r.refusedWrite(), r.supplyFault())
	if down := r.controlPlaneDown(); down != "" {
		if fault != nil {
			down += "; " + fault.Message
		}
		return &problem.Problem{Reason: platformv1.ReasonControlPlaneDown, Message: down}
	}
	if machines := r.seen.Machines(r.b.ControlPlane); fault == nil && machines.Ready > 0 && len(machines.Versions) == 0 {
		return OldClusterAPI
	}
	if r.b.Hibernation != "" {
		// No add-on can reach a cluster that sleeps.
		return fault
	}
	return cmp.Or(fault, r.addOnFault())
}

func (r report) infrastructureFault() *problem.Problem {
	for _, kind := range []xpv2.ConditionType{infrav1.TypeResourcesReady, infrav1.TypeMachinesHealthy, infrav1.TypeRulesAsAsked} {
		if c := r.seen.Infrastructure.GetCondition(kind); c.Status == corev1.ConditionFalse && infrav1.IsFault(c.Reason) {
			return &problem.Problem{Reason: c.Reason, Message: c.Message}
		}
	}
	return nil
}

// refusedWrite is the only one of Crossplane's errors that lets the function run, so the others are stale by now.
func (r report) refusedWrite() *problem.Problem {
	for _, synced := range []xpv2.Condition{r.xr.GetCondition(xpv2.TypeSynced), r.seen.Infrastructure.GetCondition(xpv2.TypeSynced)} {
		if compose.Unsynced(synced) {
			return &problem.Problem{Reason: platformv1.ReasonNotApplied, Message: cmp.Or(r.xr.Status.Obstacles.Write, synced.Message)}
		}
	}
	return nil
}

func (r report) supplyFault() *problem.Problem {
	if supplies := r.xr.Status.Supplies; supplies.Reason != "" {
		return &problem.Problem{Reason: supplies.Reason, Message: supplies.Message}
	}
	return nil
}

// controlPlaneDown says how a control plane that has served has stopped doing so, or returns "". Cluster API's count of
// ready machines is no guide: it keeps the last one that it could make.
func (r report) controlPlaneDown() string {
	replicas, unavailable := r.seen.ControlPlane.Status.Replicas, r.seen.Unavailable()
	switch {
	case !r.xr.Status.Provisioned || r.b.ControlPlaneRests() || pause.Is(r.seen.Cluster):
	case replicas != nil && *replicas == 0:
		return "the control plane has no machine left"
	case apimeta.IsStatusConditionFalse(r.seen.Cluster.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition):
		return "the cluster's API does not answer"
	case unavailable != nil && r.clock.Reached(unavailable.LastTransitionTime.Add(unavailableTimeout)):
		return "the control plane is not available, and etcd may have lost its quorum: " + compose.OneLine(unavailable.Message)
	}
	return ""
}

// addOnFault names every add-on that is at fault, under the reason of the first.
func (r report) addOnFault() (fault *problem.Problem) {
	var messages []string
	for _, a := range r.b.AllAddOns() {
		if state := r.b.StateOf(a, r.xr.Status.AddOns); state.AtFault() {
			fault = cmp.Or(fault, &problem.Problem{Reason: state.Reason})
			messages = append(messages, "add-on "+string(state.Name)+": "+state.Message)
			fault.Message = strings.Join(messages, "; ")
		}
	}
	return fault
}
