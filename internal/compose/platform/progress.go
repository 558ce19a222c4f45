package platform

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
)

const (
	awaitedNetwork = "waiting for the network and the endpoint"
	awaitedRules   = "changing the network's rules"
)

// awaited returns the first thing that keeps the cluster from being as the blueprint has it, or "".
func (r *renderer) awaited(status *platformv1.KubernetesClusterStatus) string {
	if !r.hasEndpoint() {
		return awaitedNetwork
	}
	if r.changingRules() {
		return awaitedRules
	}
	// A new cluster's Nodes wait for their CNI, so from the moment that add-ons can be applied they come first.
	if awaited := r.awaitedAddOn(); awaited != "" && status.KubeconfigSecret != "" && !r.xr.Status.Provisioned {
		return awaited
	}
	return cmp.Or(r.awaitedControlPlane(status), r.awaitedPool(status), r.awaitedResources(), r.awaitedAvailability())
}

func (r *renderer) infrastructure() *infrav1.CloudStackCluster {
	return observedAs[infrav1.CloudStackCluster](r, keyInfrastructure)
}

func (r *renderer) hasEndpoint() bool {
	return r.infrastructure().GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
}

// changingRules is true from an edit to the infrastructure until that has been rendered. The adapter changes its spec
// too, whenever machines come and go, which is not worth a word.
func (r *renderer) changingRules() bool {
	infrastructure := r.infrastructure()
	rules := func(s infrav1.ClusterSettings) string { return digest([]any{s.FailureDomains, s.LoadBalancer, s.SSH}) }
	behind := infrastructure.GetCondition(xpv2.TypeSynced).ObservedGeneration != infrastructure.Generation
	// The status may be older than the rendering that passed the edit on.
	observed, _ := observedSpec(r.xr.Status)
	asked := asStored(r.xr.Spec)
	edited := digest([]any{observed.API, observed.SSH, observed.Revision}) != digest([]any{asked.API, asked.SSH, asked.Revision})
	return rules(infrastructure.Spec.ClusterSettings) != rules(r.clusterSettings()) || behind && (edited || r.xr.Status.Message == awaitedRules)
}

// awaitedResources names the rules and groups that are not in force yet.
func (r *renderer) awaitedResources() string {
	infrastructure := r.infrastructure()
	if resources := infrastructure.GetCondition(infrav1.TypeResourcesReady); resources.Reason == infrav1.ReasonProvisioning {
		return resources.Message
	}
	// The adapter fills in the endpoint; the rest is as it was rendered.
	applied := infrastructure.Spec.ClusterSettings
	applied.ControlPlaneEndpoint = r.Infrastructure.ControlPlaneEndpoint
	if digest(applied) != digest(r.clusterSettings()) {
		return "passing the change on to the CloudStackCluster"
	}
	return ""
}

// progress describes the machines of a pool or the control plane, or returns "" if they are as they should be.
func progress(p pool, replicas platformv1.Replicas, total int32, replacing, rolledOut bool) string {
	switch {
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

func (r *renderer) awaitedControlPlane(status *platformv1.KubernetesClusterStatus) string {
	observed := r.controlPlane().Status
	upgrading := !allRun(observed.Versions, r.ControlPlane.Image)
	replacing := upgrading || apimeta.IsStatusConditionTrue(observed.Conditions, clusterv1.RollingOutCondition)
	awaited := progress(r.ControlPlane, *status.ControlPlane, count(observed.Replicas), replacing, r.controlPlaneRolledOut() || r.onlyRenewalMoved())
	// Cluster API's preflight checks keep a new machine from joining with another version of kubeadm.
	if i := slices.IndexFunc(status.Pools, func(p platformv1.PoolStatus) bool { return p.Ready < p.Desired }); upgrading && i >= 0 {
		short := status.Pools[i]
		return fmt.Sprintf("%s; pool %s has %d of %d machines ready, and is neither repaired nor grown until that has ended", awaited, short.Name, short.Ready, short.Desired)
	}
	return awaited
}

func (r *renderer) awaitedPool(status *platformv1.KubernetesClusterStatus) string {
	for i, p := range r.Workers {
		replicas, observed := status.Pools[i].Replicas, r.deployment(p).Status
		if p.Removed {
			return fmt.Sprintf("removing %s", p)
		}
		if r.isHeld(p) && replicas.Ready >= replicas.Desired {
			continue
		}
		replacing := !allRun(observed.Versions, r.ControlPlane.Image) || apimeta.IsStatusConditionTrue(observed.Conditions, clusterv1.RollingOutCondition)
		if awaited := progress(p, replicas, count(observed.Replicas), replacing, r.rolledOut(p) && p.Image == r.ControlPlane.Image); awaited != "" {
			return awaited
		}
	}
	return ""
}

func (r *renderer) awaitedAvailability() string {
	const awaited = "waiting for the Cluster to be Available"
	switch available := apimeta.FindStatusCondition(observedAs[clusterv1.Cluster](r, keyCluster).Status.Conditions, clusterv1.ClusterAvailableCondition); {
	case available == nil:
		return awaited
	case available.Status != metav1.ConditionTrue:
		return awaited + ": " + compose.OneLine(available.Message)
	}
	return ""
}
