package platform

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// Inputs are what a KubernetesCluster is rendered from, beside itself and its children.
type Inputs struct {
	// Profile is nil if there is none of that name.
	Profile *platformv1.CloudProfile
	// PrerequisitesMissing is true if there is no such kind as CloudProfile.
	PrerequisitesMissing bool
	// OldClusterAPI is true if Cluster API is missing, or too old. It is looked for until the cluster has Started.
	OldClusterAPI bool
	// Namesakes are the objects of NamesakeKinds that have the cluster's name, until it has Started.
	Namesakes []compose.Object
	Now       time.Time
	// AsIfAwake is for a check of what a spec will give, which a sleeping cluster would put off.
	AsIfAwake bool
	// AsksForQuota holds back a roll or a hibernation until the provider has found room for it. A check counts for itself.
	AsksForQuota bool
}

// ErrRestoring keeps Crossplane from writing to objects that a restore is putting in place.
var ErrRestoring = errors.New("the cluster is being restored; if that has stopped, run kubectl cloudstack restore again")

// renderer renders one KubernetesCluster.
type renderer struct {
	xr       *platformv1.KubernetesCluster
	profile  *platformv1.CloudProfile
	observed compose.Children

	// blueprint is nil until a spec has been accepted.
	*blueprint
	children compose.Children
	retired  []string

	timing
	// held are the pools that wait for the next window, and renewAt the days before their end at which certificates are renewed.
	held    []platformv1.Name
	renewAt int32
	// behind are the pools that wait for the control plane to be replaced first.
	behind []platformv1.Name

	// checkingQuota is true while something that the spec asks for waits for the provider's answer.
	asksForQuota, checkingQuota bool
	// sleepRefused is why a hibernation that the spec asks for has not begun.
	sleepRefused *refusal
}

// Cluster renders a KubernetesCluster.
func Cluster(xr *platformv1.KubernetesCluster, observed compose.Children, in Inputs) (compose.Result, error) {
	r := &renderer{xr: xr, profile: in.Profile, observed: observed, children: compose.Children{}, timing: newTiming(xr.Spec, in.Now)}
	r.asksForQuota = in.AsksForQuota
	if _, restoring := r.lastCluster(in.Namesakes).Annotations[infrav1.AnnotationRestoring]; restoring {
		return compose.Result{}, ErrRestoring
	}
	refused := checkNamesakes(xr, in.Namesakes)
	if refused == nil {
		var err error
		if r.blueprint, err = storedBlueprint(r.lastCluster(in.Namesakes)); err != nil {
			return compose.Result{}, err
		}
	}

	wantsSleep := r.wantsSleep()
	var outdated map[platformv1.Name]string
	if r.blueprint != nil {
		outdated = r.outdatedModels()
		r.mendAddOns()
		if in.AsIfAwake {
			r.Sleep, r.Power = "", ""
		} else {
			r.followSleep(wantsSleep)
		}
	}
	profileChanged := false
	switch {
	case refused != nil:
	case in.PrerequisitesMissing:
		refused = refuse(platformv1.ReasonPrerequisitesMissing, "there is no such kind as CloudProfile; the platform team must apply prerequisites.yaml")
	case in.OldClusterAPI:
		refused = oldClusterAPI
	case in.Profile == nil:
		refused = refuse(platformv1.ReasonProfileNotFound, "CloudProfile %s was not found", xr.Spec.Profile)
	case r.badCalendar != nil:
		refused = invalid("%v", r.badCalendar)
	default:
		profileChanged, refused = r.accept()
	}
	if refused == awaitsQuota {
		r.checkingQuota, refused, profileChanged = true, nil, xr.Status.ProfileChanged
	} else {
		r.answerRollout(refused)
	}
	if r.blueprint != nil {
		r.followManagement()
		r.followProtection()
		r.followWorkload()
		r.followBindings()
		r.followEncryption()
		r.followControlPlane()
		r.catchUpSetup(outdated)
		r.emptyRemovedPools()
		r.dropEmptyPools()
		r.keepToWindow()
		r.keepWorkersBehind()
		r.watchCertificates()
		r.watchVersion()
		r.watchKeys()
		r.watchPauses()
		r.render()
	}

	result := r.report(refused, profileChanged)
	result.Children, result.Retired, result.Again = r.children, r.retired, r.Again
	return result, nil
}

// Started reports whether anything has been composed yet.
func Started(observed compose.Children) bool { return observed[keyCluster] != nil }

// resolver goes on from a blueprint, which is nil for a new cluster.
func (r *renderer) resolver(last *blueprint) resolver {
	resolver := resolver{xr: r.xr, profile: r.profile, isNew: last == nil, refresh: true, now: r.Now}
	if !resolver.isNew {
		resolver.last, resolver.refresh, resolver.oldest = *last, last.Revision != r.xr.Spec.Revision, r.oldestVersion(true)
		resolver.rangesRefused, resolver.counts = r.rangesRefused(), map[platformv1.Name]int32{}
		for _, p := range last.Workers {
			resolver.counts[p.Name] = r.awake(p)
		}
	}
	return resolver
}

// accept moves on to the blueprint that the spec asks for, unless that is refused or the cluster sleeps.
func (r *renderer) accept() (profileChanged bool, refused *refusal) {
	asked, refused := r.resolver(r.blueprint).resolve()
	switch {
	case refused != nil:
		return false, refused
	case r.blueprint == nil:
		r.blueprint = asked
	case r.Sleep == "":
		if refused := r.roomToRoll(asked, false); refused != nil {
			return false, refused
		}
		r.releaseEdited(asked)
		r.blueprint = asked
	case digest(asked) != digest(r.blueprint):
		change := r.pending(platformv1.CauseSpec, r.blueprint, asked, nil)
		change.WaitsFor, change.NotBefore = platformv1.WaitWaking, r.outlook.WakesAt
		r.announce(change)
		if r.Sleep == waking {
			// With the answer at hand, the workers come back as the edit has them.
			r.roomToRoll(asked, false)
		}
	}
	return r.maintain(asked), nil
}

// rangesRefused reports whether the ranges keep the cluster from getting its first machine.
func (r *renderer) rangesRefused() bool {
	infrastructure := r.infrastructure()
	return infrastructure.GetCondition(infrav1.TypeResourcesReady).Reason == infrav1.ReasonRangesOverlap &&
		!infrastructure.Status.Initialization.Provisioned && count(r.controlPlane().Status.Replicas) == 0
}

// followManagement takes the management cluster's addresses from the profile at once, even while
// the spec is refused: they roll nothing, and old ones would lock Cluster API out.
func (r *renderer) followManagement() {
	switch {
	case len(r.Infrastructure.LoadBalancer.AllowedCIDRs) == 0:
		r.ManagementCIDRs = nil
	case r.profile != nil && len(r.profile.Spec.ManagementCIDRs) > 0:
		r.ManagementCIDRs = r.profile.Spec.ManagementCIDRs
	}
}

// followProtection takes effect at once too, so that the owner of a refused spec can still turn it off.
func (r *renderer) followProtection() {
	switch {
	case r.xr.Spec.DeletionProtection != nil:
		r.Unprotected = !*r.xr.Spec.DeletionProtection
	case r.profile != nil:
		r.Unprotected = !r.profile.Spec.Protects()
	}
}

// followWorkload does not wait for an accepted spec either: a limit is the platform team's to set, and
// a team must always be able to save its volumes.
func (r *renderer) followWorkload() {
	r.Volumes = r.xr.Spec.Volumes
	if !r.Services.LoadBalancers {
		r.Services = infrav1.Services{}
	} else if r.profile != nil {
		r.Services.MaxLoadBalancers, r.Services.MaxPorts = r.profile.Spec.Limits.LoadBalancers, r.profile.Spec.Limits.LoadBalancerPorts
	}
}

// followControlPlane upgrades the workers once no control-plane machine has the old version.
func (r *renderer) followControlPlane() {
	image := r.ControlPlane.Image
	if running := r.controlPlane().Status.Versions; len(running) == 0 || !allRun(running, image) || !r.controlPlaneRolledOut() {
		return
	}
	r.WorkerImage = image
	for i := range r.Workers {
		if !r.Workers[i].Removed {
			r.Workers[i].Image = image
		}
	}
}

// keepWorkersBehind has the control plane try a change first. One that its machines do not survive then costs no worker.
func (r *renderer) keepWorkersBehind() {
	if r.Sleep != "" || r.controlPlaneRolledOut() {
		return
	}
	for _, p := range r.Workers {
		observed := r.deployment(p)
		due := observed.Annotations[annotationRollout] != r.machineDeployment(p).Annotations[annotationRollout] || ptr.Deref(observed.Spec.Paused, false)
		if due && !p.Removed && count(observed.Status.Replicas) > 0 {
			r.behind = append(r.behind, p.Name)
		}
	}
}

func allRun(versions []clusterv1.StatusVersion, image platformv1.Image) bool {
	return !slices.ContainsFunc(versions, func(v clusterv1.StatusVersion) bool { return v.Version != string(image.Version) })
}

// emptyRemovedPools scales a removed pool to zero once its successors can take its work.
func (r *renderer) emptyRemovedPools() {
	awaited := func(name platformv1.Name) bool {
		p := r.pool(name)
		return p != nil && !p.Removed && count(r.deployment(*p).Status.ReadyReplicas) < r.desired(*p)
	}
	for i, p := range r.Workers {
		if p.Removed && !slices.ContainsFunc(p.Successors, awaited) {
			r.Workers[i].Replicas, r.Workers[i].Autoscaling, r.Workers[i].Successors = 0, nil, nil
		}
	}
}

// desired is the number of machines that a pool should have now.
func (r *renderer) desired(p pool) int32 {
	if r.Sleep != "" {
		return 0
	}
	return r.awake(p)
}

// awake is the number of machines that a pool has unless the cluster sleeps.
func (r *renderer) awake(p pool) int32 {
	if p.Autoscaling != nil {
		return p.withinBounds(cmp.Or(p.Resume, count(r.deployment(p).Spec.Replicas)))
	}
	return p.Replicas
}

// dropEmptyPools lets go of removed pools only when they have no machines. Crossplane deletes in
// the foreground, which would take the VMs from under Nodes that are still being drained.
func (r *renderer) dropEmptyPools() {
	r.Workers = slices.DeleteFunc(slices.Clone(r.Workers), func(p pool) bool {
		deployment := r.deployment(p)
		return p.Removed && len(p.Successors) == 0 && count(deployment.Spec.Replicas) == 0 && count(deployment.Status.Replicas) == 0 &&
			deployment.Status.ObservedGeneration == deployment.Generation
	})
}

// oldestVersion is that of the oldest machine; with planned, also of those still to be made.
func (r *renderer) oldestVersion(planned bool) platformv1.Version {
	var versions []platformv1.Version
	running := slices.Clone(r.controlPlane().Status.Versions)
	if planned {
		versions = append(versions, r.ControlPlane.Image.Version)
	}
	for _, p := range r.Workers {
		if planned {
			versions = append(versions, p.Image.Version)
		}
		running = append(running, r.deployment(p).Status.Versions...)
	}
	for _, machines := range running {
		versions = append(versions, platformv1.Version(machines.Version))
	}
	var oldest platformv1.Version
	for _, v := range versions {
		if v != "" && (oldest == "" || release(v).LessThan(release(oldest))) {
			oldest = v
		}
	}
	return oldest
}

// observedAs returns the observed child with a key, or an empty one.
func observedAs[T any](r *renderer, key string) *T {
	child, _ := any(r.observed[key]).(*T)
	return cmp.Or(child, new(T))
}

func (r *renderer) controlPlane() *controlplanev1.KubeadmControlPlane {
	return observedAs[controlplanev1.KubeadmControlPlane](r, keyControlPlane)
}

func (r *renderer) deployment(p pool) *clusterv1.MachineDeployment {
	return observedAs[clusterv1.MachineDeployment](r, deploymentKey(p))
}

func count(n *int32) int32 { return *cmp.Or(n, new(int32)) }

// controlPlaneRolledOut reports whether every control-plane machine is as the blueprint has it.
func (r *renderer) controlPlaneRolledOut() bool {
	observed, wanted := r.controlPlane(), r.kubeadmControlPlane()
	return observed.Status.ObservedGeneration == observed.Generation &&
		observed.Annotations[annotationRollout] == wanted.Annotations[annotationRollout] &&
		count(observed.Status.UpToDateReplicas) == count(observed.Status.Replicas)
}

// rolledOut reports whether every machine of a pool is as the blueprint has it.
func (r *renderer) rolledOut(p pool) bool {
	observed, wanted := r.deployment(p), r.machineDeployment(p)
	// A MachineDeployment takes in a new generation before its Machines learn that they are out of
	// date, and counts them as up to date meanwhile. Their versions, and the older count, do not lag.
	if !allRun(observed.Status.Versions, p.Image) {
		return false
	}
	//nolint:staticcheck // Nothing else counts the Machines of the newest MachineSet.
	if old := observed.Status.Deprecated; old != nil && old.V1Beta1 != nil && old.V1Beta1.UpdatedReplicas != count(observed.Status.Replicas) {
		return false
	}
	return observed.Status.ObservedGeneration == observed.Generation &&
		observed.Annotations[annotationRollout] == wanted.Annotations[annotationRollout] &&
		count(observed.Status.UpToDateReplicas) == count(observed.Status.Replicas)
}

// retire lets go of what the blueprint no longer has. An old template stays until the last machine
// made from it is gone, since Cluster API may have to make another.
func (r *renderer) retire() {
	rolling := map[string]bool{partControlPlane: !r.controlPlaneRolledOut()}
	for _, p := range r.Workers {
		rolling[poolPart(p)] = !r.rolledOut(p)
	}
	for _, key := range slices.Sorted(maps.Keys(r.observed)) {
		child := r.observed[key]
		part, ours := child.GetLabels()[labelPart]
		switch {
		case r.children[key] != nil || !ours:
		case rolling[part]:
			r.add(part, key, child.GetName(), compose.Bare(child))
		default:
			r.retired = append(r.retired, key)
		}
	}
}
