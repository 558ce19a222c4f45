// Package platform renders a whole cluster from a KubernetesCluster and its CloudProfile.
//
// The two are first resolved into a blueprint, which is stored on the Cluster, and everything is
// rendered from that alone. Only what the spec asks to change is resolved again, so an edit to the
// profile rolls nothing, and a spec that is refused leaves the cluster exactly as it was.
package platform

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/progress"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/status"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Inputs are what a KubernetesCluster is rendered from, beside itself and its children.
type Inputs struct {
	// Profile is nil if there is none of that name.
	Profile *platformv1.CloudProfile
	// PrerequisitesMissing is true if there is no such kind as CloudProfile.
	PrerequisitesMissing bool
	// OldClusterAPI is true if Cluster API is missing, or too old. It is looked for until the cluster has Started.
	OldClusterAPI bool
	// Existing are the objects of ConflictingKinds that have the cluster's name, until it has Started.
	Existing []compose.Object
	// ResourceSet is the ClusterResourceSet of that name, if there is one, until then too.
	ResourceSet compose.Object
	Now         time.Time
	// AsIfAwake is for a check of what a spec will give, which a hibernated cluster would put off.
	AsIfAwake bool
	// AsksForQuota holds back a roll or a hibernation until the provider has found room for it. A check counts for itself.
	AsksForQuota bool
}

// ErrRestoring keeps Crossplane from writing to objects that a restore is putting in place.
var ErrRestoring = errors.New("the cluster is being restored; if that has stopped, run kubectl cloudstack restore again")

// Cluster renders a KubernetesCluster.
func Cluster(xr *platformv1.KubernetesCluster, children compose.Children, in Inputs) (compose.Result, error) {
	seen := observed.Read(xr.Name, withRestoredSet(children, in.ResourceSet))
	schedule := calendar.At(in.Now, xr.Spec)
	last, err := lastBlueprint(xr, seen, in.Existing)
	if err != nil {
		return compose.Result{}, err
	}

	outcome := progress.Advance(last, progress.Inputs{
		XR: xr, Profile: in.Profile, Seen: seen, Time: schedule, AsIfAwake: in.AsIfAwake, AsksForQuota: in.AsksForQuota,
	}, cmp.Or(checkName(xr, in.Existing), checkInputs(xr, in), schedule.Invalid))

	result := status.OfCluster(xr, seen, outcome, &schedule.Clock)
	result.Again = schedule.Again
	result.Refusal, result.StatusWarnings = outcome.Refusal, outcome.Warnings
	result.Children = compose.Children{}
	if outcome.Blueprint != nil {
		cluster := render.Cluster{Namespace: xr.Namespace, Name: xr.Name, Blueprint: outcome.Blueprint}
		result.Children = cluster.Objects(outcome.Options)
		retire(&result, cluster, seen, xr.Status.AddOns)
	}
	return result, nil
}

// withRestoredSet counts an earlier release's ClusterResourceSet among the children, although a restore has left it without
// an owner. It is then taken over and dropped like any other.
func withRestoredSet(children compose.Children, set compose.Object) compose.Children {
	if set == nil || set.GetLabels()[render.LabelPart] != render.PartAddOns || metav1.GetControllerOf(set) != nil {
		return children
	}
	all := compose.Children{render.PartAddOns: set}
	maps.Copy(all, children)
	return all
}

// Started reports whether anything has been composed yet.
func Started(children compose.Children) bool { return children[render.KeyCluster] != nil }

// lastBlueprint finds the blueprint even if the composite has lost its reference to the Cluster. It is nil for a new cluster.
func lastBlueprint(xr *platformv1.KubernetesCluster, seen observed.Children, existing []compose.Object) (*blueprint.Blueprint, error) {
	cluster := seen.Cluster
	for _, object := range existing {
		if found, ok := object.(*clusterv1.Cluster); ok {
			cluster = found
		}
	}
	switch {
	case metav1.HasAnnotation(cluster.ObjectMeta, infrav1.AnnotationRestoring):
		return nil, ErrRestoring
	case checkName(xr, existing) != nil:
		return nil, nil //nolint:nilerr // The caller reports the name.
	}
	return blueprint.Of(cluster)
}

// ConflictingKinds are the kinds of which a cluster has one object under its own name, and whose
// deletion destroys something.
func ConflictingKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind("Cluster"),
		infrav1.GroupVersion.WithKind(infrav1.ClusterKind),
		controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	}
}

// checkName keeps Crossplane off a cluster that was made by hand. It takes over any object
// that has no controller, and deletes it with the composite.
func checkName(xr *platformv1.KubernetesCluster, existing []compose.Object) *problem.Problem {
	for _, object := range existing {
		// One of ours is without a controller after a restore.
		_, ours := object.GetLabels()[render.LabelPart]
		if !metav1.IsControlledBy(object, xr) && (!ours || metav1.GetControllerOf(object) != nil || object.GetDeletionTimestamp() != nil) {
			taken := problem.New(platformv1.ReasonNameTaken, "%s already exists, and is not this cluster's", compose.Describe(object))
			return taken.At("metadata.name")
		}
	}
	return nil
}

func checkInputs(xr *platformv1.KubernetesCluster, in Inputs) *problem.Problem {
	switch {
	case in.PrerequisitesMissing:
		return problem.New(platformv1.ReasonPrerequisitesMissing,
			"there is no such kind as CloudProfile; the platform team must apply prerequisites.yaml").At("spec")
	case in.OldClusterAPI:
		return status.OldClusterAPI.At("spec")
	case in.Profile == nil:
		return problem.New(platformv1.ReasonProfileNotFound, "CloudProfile %s was not found", xr.Spec.Profile).At("spec.profile")
	}
	return nil
}

// retire lets go of what the blueprint no longer has. An old template stays until the last machine made from it is gone,
// since Cluster API may have to make another. A ClusterResourceSet stays, with what it names, until it has been taken over.
func retire(result *compose.Result, cluster render.Cluster, seen observed.Children, addOns []platformv1.AddOnStatus) {
	needed := map[string]bool{render.PartAddOns: seen.TakingOverAddOns(cluster.Blueprint, addOns)}
	for _, p := range cluster.AllPools() {
		needed[render.Part(*p)] = !seen.RolledOut(cluster.Blueprint, *p)
	}
	for _, key := range slices.Sorted(maps.Keys(seen.All)) {
		part, ours := seen.All[key].GetLabels()[render.LabelPart]
		switch {
		case result.Children[key] != nil || !ours:
		case needed[part]:
			result.Children[key] = cluster.Keep(seen.All[key])
		default:
			result.Retired = append(result.Retired, key)
		}
	}
}

// Claim renders the composite behind a claim. That one may write to any namespace, so it composes a
// single KubernetesCluster, whose name and namespace come from Crossplane's reference alone.
func Claim(xr *platformv1.XKubernetesCluster, children compose.Children) (compose.Result, error) {
	claim := xr.Spec.ClaimRef
	if claim == nil {
		return compose.Result{}, errors.New("an XKubernetesCluster needs a claim; create a KubernetesClusterClaim or a KubernetesCluster instead")
	}
	wanted := &platformv1.KubernetesCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name},
		// Applied as {}, a part that had a field before would become null, which the API server refuses.
		Spec: blueprint.AsStored(xr.Spec.KubernetesClusterSpec),
	}
	wanted.SetGroupVersionKind(platformv1.GroupVersion.WithKind(platformv1.ClusterKind))
	result := status.OfClaim(xr, compose.As[platformv1.KubernetesCluster](children, render.KeyCluster))
	result.Children = compose.Children{render.KeyCluster: wanted}
	return result, nil
}
