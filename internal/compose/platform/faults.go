package platform

import (
	"cmp"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// unavailablePatience outlasts the moments in which a member joins or leaves, and Cluster API cannot count etcd's members.
const unavailablePatience = 90 * time.Second

// Only from 1.14 on does Cluster API say which versions machines run, by which workers follow an upgrade.
var oldClusterAPI = refuse(platformv1.ReasonClusterAPIUnsupported, "claims need Cluster API 1.14 or later, with its kubeadm providers")

// fault returns the gravest cause that needs attention.
func (r *renderer) fault() *refusal {
	fault := cmp.Or(r.infrastructureFault(), r.refusedWrite(), r.supplyFault())
	if down := r.controlPlaneDown(); down != "" {
		if fault != nil {
			down += "; " + fault.message
		}
		return &refusal{platformv1.ReasonControlPlaneDown, down}
	}
	if observed := r.controlPlane().Status; fault == nil && count(observed.ReadyReplicas) > 0 && len(observed.Versions) == 0 {
		return oldClusterAPI
	}
	if r.Sleep != "" {
		// No add-on can reach a cluster that sleeps.
		return fault
	}
	return cmp.Or(fault, r.addOnFault())
}

func (r *renderer) infrastructureFault() *refusal {
	for _, kind := range []xpv2.ConditionType{infrav1.TypeResourcesReady, infrav1.TypeMachinesHealthy, infrav1.TypeRulesAsAsked} {
		if c := r.infrastructure().GetCondition(kind); c.Status == corev1.ConditionFalse && infrav1.IsFault(c.Reason) {
			return &refusal{c.Reason, c.Message}
		}
	}
	return nil
}

// refusedWrite is the only one of Crossplane's errors that lets the function run, so the others are stale by now.
func (r *renderer) refusedWrite() *refusal {
	for _, synced := range []xpv2.Condition{r.xr.GetCondition(xpv2.TypeSynced), r.infrastructure().GetCondition(xpv2.TypeSynced)} {
		if compose.Unsynced(synced) {
			return &refusal{platformv1.ReasonNotApplied, cmp.Or(r.xr.Status.Obstacles.Write, synced.Message)}
		}
	}
	return nil
}

func (r *renderer) supplyFault() *refusal {
	if supplies := r.xr.Status.Supplies; supplies.Reason != "" {
		return &refusal{supplies.Reason, supplies.Message}
	}
	return nil
}

// unavailable returns the control plane's Available condition, unless that is true.
func (r *renderer) unavailable() *metav1.Condition {
	if c := apimeta.FindStatusCondition(r.controlPlane().Status.Conditions, clusterv1.AvailableCondition); c != nil && c.Status != metav1.ConditionTrue {
		return c
	}
	return nil
}

// controlPlaneDown says how a control plane that has served has stopped doing so, or returns "". Cluster API's count of
// ready machines is no guide: it keeps the last one that it could make.
func (r *renderer) controlPlaneDown() string {
	replicas, unavailable := r.controlPlane().Status.Replicas, r.unavailable()
	switch {
	case !r.xr.Status.Provisioned || r.Sleep == asleep || r.Sleep == waking || r.paused():
	case replicas != nil && *replicas == 0:
		return "the control plane has no machine left"
	case apimeta.IsStatusConditionFalse(observedAs[clusterv1.Cluster](r, keyCluster).Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition):
		return "the cluster's API does not answer"
	case unavailable != nil && r.Reached(unavailable.LastTransitionTime.Add(unavailablePatience)):
		return "the control plane is not available, and etcd may have lost its quorum: " + compose.OneLine(unavailable.Message)
	}
	return ""
}
