// Package observed reads a cluster's children, and compares them with its blueprint. It changes neither.
package observed

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// Children are a cluster's objects as they were observed. One that is missing reads as an empty one.
type Children struct {
	All            compose.Children
	Cluster        *clusterv1.Cluster
	Infrastructure *infrav1.CloudStackCluster
	ControlPlane   *controlplanev1.KubeadmControlPlane
	name           string
}

// Read takes the children of the cluster with a name.
func Read(name string, children compose.Children) Children {
	return Children{
		All:            children,
		Cluster:        compose.As[clusterv1.Cluster](children, render.KeyCluster),
		Infrastructure: compose.As[infrav1.CloudStackCluster](children, render.KeyInfrastructure),
		ControlPlane:   compose.As[controlplanev1.KubeadmControlPlane](children, render.KeyControlPlane),
		name:           name,
	}
}

// Deployment returns that of a pool of workers.
func (c Children) Deployment(p blueprint.Pool) *clusterv1.MachineDeployment {
	return compose.As[clusterv1.MachineDeployment](c.All, render.PoolKey(p.Name))
}

// Machines are what Cluster API says of a pool or the control plane.
type Machines struct {
	// Asked is the count in the spec.
	Asked, Total, Ready, UpToDate int32
	Versions                      []clusterv1.StatusVersion
	Conditions                    []metav1.Condition
	// Current is true if the rest is about the present spec.
	Current bool
	digest  string
}

// Machines returns those of a pool or the control plane.
func (c Children) Machines(p blueprint.Pool) Machines {
	count := func(n *int32) int32 { return ptr.Deref(n, 0) }
	if p.Role() == platformv1.RoleControlPlane {
		o, s := c.ControlPlane, c.ControlPlane.Status
		return Machines{
			Asked: count(o.Spec.Replicas), Total: count(s.Replicas), Ready: count(s.ReadyReplicas), UpToDate: count(s.UpToDateReplicas),
			Versions: s.Versions, Conditions: s.Conditions, Current: s.ObservedGeneration == o.Generation,
			digest: o.Annotations[render.AnnotationRollout],
		}
	}
	o := c.Deployment(p)
	s := o.Status
	return Machines{
		Asked: count(o.Spec.Replicas), Total: count(s.Replicas), Ready: count(s.ReadyReplicas), UpToDate: count(s.UpToDateReplicas),
		Versions: s.Versions, Conditions: s.Conditions, Current: s.ObservedGeneration == o.Generation,
		digest: o.Annotations[render.AnnotationRollout],
	}
}

// AllRun reports whether no machine has another version than an image's.
func (m Machines) AllRun(image platformv1.Image) bool {
	return !slices.ContainsFunc(m.Versions, func(v clusterv1.StatusVersion) bool { return v.Version != string(image.Version) })
}

// Gone reports whether Cluster API has been asked for no machines, and has none left.
func (m Machines) Gone() bool { return m.Asked == 0 && m.Total == 0 && m.Current }

// Applied reports whether Cluster API has been given a pool's machines as the blueprint has them.
func (c Children) Applied(b *blueprint.Blueprint, p blueprint.Pool) bool {
	return c.Machines(p).digest == render.Cluster{Name: c.name, Blueprint: b}.RolloutDigest(p)
}

// RolledOut reports whether every machine of a pool, or of the control plane, is as the blueprint has it.
func (c Children) RolledOut(b *blueprint.Blueprint, p blueprint.Pool) bool {
	machines := c.Machines(p)
	if p.Role() == platformv1.RoleWorkers {
		// A MachineDeployment takes in a new generation before its Machines learn that they are out of date. In Cluster API
		// 1.14, upToDateReplicas and the conditions RollingOut and MachinesUpToDate all come from the Machines' condition
		// UpToDate, which another controller sets later. The versions do not lag, but tell only of an upgrade. The deprecated
		// count is that of the newest MachineSet, and is written with the generation, so no current field can stand in for it.
		// An end-to-end test fails with a Cluster API that no longer keeps that count.
		old := c.Deployment(p).Status.Deprecated
		//nolint:staticcheck // Nothing else counts the Machines of the newest MachineSet.
		if !machines.AllRun(p.Image) || old != nil && old.V1Beta1 != nil && old.V1Beta1.UpdatedReplicas != machines.Total {
			return false
		}
	}
	return machines.Current && machines.UpToDate == machines.Total && c.Applied(b, p)
}

// Awake is the number of machines that a pool has unless the cluster hibernates.
func (c Children) Awake(p blueprint.Pool) int32 {
	if p.Autoscaling != nil {
		return p.WithinBounds(cmp.Or(p.Resume, c.Machines(p).Asked))
	}
	return p.Replicas
}

// Desired is the number of machines that a pool of workers should have now.
func (c Children) Desired(b *blueprint.Blueprint, p blueprint.Pool) int32 {
	if b.Hibernation != "" {
		return 0
	}
	return c.Awake(p)
}

// OldestVersion is that of the oldest machine; with planned, also of those still to be made.
func (c Children) OldestVersion(b *blueprint.Blueprint, planned bool) (oldest platformv1.Version) {
	consider := func(v platformv1.Version) {
		if v != "" && (oldest == "" || blueprint.Older(v, oldest)) {
			oldest = v
		}
	}
	for _, p := range b.AllPools() {
		if planned {
			consider(p.Image.Version)
		}
		for _, running := range c.Machines(*p).Versions {
			consider(platformv1.Version(running.Version))
		}
	}
	return oldest
}

// RangesRefused reports whether the ranges keep the cluster from getting its first machine.
func (c Children) RangesRefused() bool {
	return c.Infrastructure.GetCondition(infrav1.TypeResourcesReady).Reason == infrav1.ReasonRangesOverlap &&
		!c.Infrastructure.Status.Initialization.Provisioned && ptr.Deref(c.ControlPlane.Status.Replicas, 0) == 0
}

// Unavailable returns the control plane's Available condition, unless that is true.
func (c Children) Unavailable() *metav1.Condition {
	available := apimeta.FindStatusCondition(c.ControlPlane.Status.Conditions, clusterv1.AvailableCondition)
	if available != nil && available.Status != metav1.ConditionTrue {
		return available
	}
	return nil
}

// ControlPlaneStopped is Unknown until the CloudStackCluster has the blueprint's power state. False may be left
// from the last waking, so it must be about this very generation.
func (c Children) ControlPlaneStopped(b *blueprint.Blueprint) corev1.ConditionStatus {
	stopped := c.Infrastructure.GetCondition(infrav1.TypeControlPlaneStopped)
	stale := stopped.Status == corev1.ConditionFalse && stopped.ObservedGeneration != c.Infrastructure.Generation
	if stale || c.Infrastructure.Spec.ControlPlanePower != b.Power {
		return corev1.ConditionUnknown
	}
	return stopped.Status
}

// WorkersGone reports whether every pool is empty, as a hibernation wants it.
func (c Children) WorkersGone(b *blueprint.Blueprint) bool {
	return !slices.ContainsFunc(b.Workers, func(p blueprint.Pool) bool { return !c.Machines(p).Gone() })
}

// ControlPlaneSettled reports whether it has just the blueprint's machines, and all are ready.
func (c Children) ControlPlaneSettled(b *blueprint.Blueprint) bool {
	machines := c.Machines(b.ControlPlane)
	return machines.Total == b.ControlPlane.Replicas && machines.Ready == machines.Total && c.RolledOut(b, b.ControlPlane)
}

// TakingOverAddOns is true while an earlier release's ClusterResourceSet must stay. It owns the only copies of what the
// cluster runs, and Cluster API must have seen that it is emptied.
func (c Children) TakingOverAddOns(b *blueprint.Blueprint, states []platformv1.AddOnStatus) bool {
	// The set's key is the name of its part.
	set, exists := c.All[render.PartAddOns].(*addonsv1.ClusterResourceSet)
	if !exists || set.DeletionTimestamp != nil {
		return false
	}
	emptied := slices.Equal(set.Spec.Resources, render.NoResources) && set.Status.ObservedGeneration == set.Generation
	return !emptied || slices.ContainsFunc(b.AllAddOns(), func(a blueprint.AddOn) bool { return b.StateOf(a, states).Resource == "" })
}
