package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func listOf[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return strings.Join(names, ", ")
}

// checkSpec finds what is refused before anything is taken.
func (r Resolver) checkSpec() *problem.Problem {
	if !r.profile.Admits(r.xr.Namespace) {
		return refuse(platformv1.ReasonNamespaceNotAllowed, "profile", "the allowedNamespaces of CloudProfile %s lack namespace %s",
			r.profile.Name, r.xr.Namespace)
	}
	refused := r.checkUpgrade()
	for i, pool := range r.xr.Spec.Workers {
		refused = cmp.Or(refused, checkRollout(pool, poolField(i)), checkNodes(pool, poolField(i)))
	}
	refused = cmp.Or(refused, checkClusterLabels(r.xr.Spec.ClusterLabels), r.checkEndpoint())
	if refused != nil || !r.refresh {
		return refused
	}
	if found := CheckSettings(r.profile.Spec); len(found) > 0 {
		return refuse(platformv1.ReasonProfileInvalid, "profile", "%s of CloudProfile %s: %s", found[0].Field, r.profile.Name, found[0].Message)
	}
	return nil
}

func (r Resolver) checkUpgrade() *problem.Problem {
	asked, last := r.askedVersion(), r.last.ControlPlane.Image.Version
	if r.isNew || asked == last {
		return nil
	}
	switch oldest := r.seen.OldestVersion(&r.last, true); {
	case blueprint.Older(asked, last):
		return refuse(platformv1.ReasonDowngrade, "version", "version %s is older than the cluster's %s, and Kubernetes cannot be downgraded",
			asked, last)
	case blueprint.Minor(asked) > blueprint.Minor(oldest)+1:
		return refuse(platformv1.ReasonMinorVersionSkipped, "version",
			"version %s skips a minor version: machines still run %s, so finish an upgrade to v1.%d first", asked, oldest, blueprint.Minor(oldest)+1)
	}
	return nil
}

func (r Resolver) checkLimits(next *blueprint.Blueprint) *problem.Problem {
	totals := func(b *blueprint.Blueprint) (workers, pools int32) {
		for _, p := range b.Workers {
			if !p.Removed {
				workers, pools = workers+p.Most(), pools+1
			}
		}
		return workers, pools
	}
	check := func(field, what string, limit *int32, asked, had int32) *problem.Problem {
		if limit == nil || asked <= max(*limit, had) {
			return nil
		}
		return refuse(platformv1.ReasonLimitExceeded, field, "the spec asks for %d %s, and CloudProfile %s allows %d",
			asked, what, r.profile.Name, *limit)
	}
	limits := r.profile.Spec.Limits
	asked, had := next.ControlPlane.Replicas, r.last.ControlPlane.Replicas
	if least := limits.MinControlPlaneReplicas; least != nil && asked < *least && (r.refresh || asked < had) {
		return refuse(platformv1.ReasonLimitExceeded, "controlPlane.replicas",
			"the spec asks for %d control-plane machines, and CloudProfile %s wants at least %d", asked, r.profile.Name, *least)
	}
	workers, pools := totals(next)
	hadWorkers, hadPools := totals(&r.last)
	return cmp.Or(
		check("controlPlane.replicas", "control-plane machines", limits.ControlPlaneReplicas, asked, had),
		check("workers", "workers", limits.Workers, workers, hadWorkers),
		check("workers", "pools", limits.Pools, pools, hadPools))
}

// checkZones goes by the cluster's own zones, which follow the profile's only with a revision.
func checkZones(next *blueprint.Blueprint) *problem.Problem {
	zones := next.Zones()
	for i, p := range next.Workers {
		for _, zone := range p.Zones {
			if !p.Removed && !slices.Contains(zones, zone) {
				return invalid(poolField(i)+".zones",
					"pool %s names the zone %q, and the cluster has %s; a zone that the profile has gained comes with a new revision",
					p.Name, zone, strings.Join(zones, ", "))
			}
		}
	}
	return nil
}

func checkRollout(pool platformv1.Pool, field string) *problem.Problem {
	steps := 0
	for _, setting := range []struct {
		field string
		value *intstr.IntOrString
	}{
		{"maxSurge", cmp.Or(pool.Rollout.MaxSurge, new(intstr.FromInt32(1)))},
		{"maxUnavailable", cmp.Or(pool.Rollout.MaxUnavailable, new(intstr.FromInt32(0)))},
	} {
		ofHundred, err := intstr.GetScaledValueFromIntOrPercent(setting.value, 100, true)
		if err != nil || ofHundred < 0 || setting.value.Type == intstr.String && ofHundred > 100 {
			return invalid(field+".rollout."+setting.field,
				"rollout.%s of pool %s must be a number without quotes, such as 2, or a percentage up to 100%%", setting.field, pool.Name)
		}
		steps += ofHundred
	}
	if steps == 0 {
		return invalid(field+".rollout",
			"rollout.maxSurge and rollout.maxUnavailable of pool %s are both 0, so no machine could be replaced", pool.Name)
	}
	return nil
}

// labelMistake says what is wrong with a label or a taint, or returns "".
func labelMistake(key, value string) string {
	return cmp.Or(slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(value))...)
}

// checkClusterLabels keeps out the labels by which controllers tell what is theirs. Argo CD would prune the Cluster for its own.
func checkClusterLabels(labels map[string]platformv1.LabelValue) *problem.Problem {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if mistake := labelMistake(key, string(labels[key])); mistake != "" {
			return invalid("clusterLabels", "clusterLabels has %q: %s", key, mistake)
		}
		if key == "app.kubernetes.io/instance" || key == "app.kubernetes.io/managed-by" ||
			render.IsUnder(key, "x-k8s.io", "crossplane.io", "argoproj.io", "fluxcd.io") {
			return invalid("clusterLabels", "clusterLabels has %q, which is reserved for a controller", key)
		}
	}
	return nil
}

// checkNodes refuses what would only fail on the node, long after the machine was made.
func checkNodes(pool platformv1.Pool, field string) *problem.Problem {
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		if mistake := labelMistake(key, string(pool.Labels[key])); mistake != "" {
			return invalid(field+".labels", "label %q of pool %s: %s", key, pool.Name, mistake)
		}
		if render.SetterOf(key) == render.ByNobody {
			return invalid(field+".labels", "label %q of pool %s: that prefix is reserved for Kubernetes", key, pool.Name)
		}
	}
	for i, taint := range pool.Taints {
		if slices.ContainsFunc(pool.Taints[:i], func(t platformv1.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			return invalid(field+".taints", "taints of pool %s has %q twice with the effect %s, so no Node could register",
				pool.Name, taint.Key, taint.Effect)
		}
		if mistake := labelMistake(taint.Key, taint.Value); mistake != "" {
			return invalid(field+".taints", "taint %q of pool %s: %s", taint.Key, pool.Name, mistake)
		}
	}
	return nil
}

// checkRoom judges the machines that a cluster does not have yet.
func (r Resolver) checkRoom(next *blueprint.Blueprint) *problem.Problem {
	for _, p := range next.Pools() {
		runs := slices.ContainsFunc(r.last.Pools(), func(had blueprint.Pool) bool { return had.Size.Name == p.Size.Name })
		i := slices.IndexFunc(r.profile.Status.Sizes, func(size platformv1.OfferedSize) bool { return size.Name == p.Size.Name })
		if i < 0 || runs && !r.refresh {
			continue
		}
		if err := CheckRoom(next.Nodes.Kubelet, r.profile.Status.Sizes[i]); err != nil {
			return refuse(platformv1.ReasonProfileInvalid, "profile", "no machine of %s could run: in CloudProfile %s, %v", p, r.profile.Name, err)
		}
	}
	return nil
}

// maxBlueprintBytes leaves other annotations room within Kubernetes' 256 KiB.
const maxBlueprintBytes = 200 << 10

// checkSize leaves alone a cluster whose machines stay as they are: their user data has been taken.
func (r Resolver) checkSize(next *blueprint.Blueprint) *problem.Problem {
	userData := func(b *blueprint.Blueprint) (digests []string) {
		for _, p := range b.AllPools() {
			digests = append(digests, blueprint.Digest(r.rendering(b).Config(*p)))
		}
		return digests
	}
	if !r.isNew && slices.Equal(userData(next), userData(&r.last)) {
		return nil
	}
	if size := len(blueprint.Encode(next)); size > maxBlueprintBytes {
		const format = "the spec and the settings of CloudProfile %s have %d bytes together, and a cluster can keep %d"
		return problem.New(platformv1.ReasonLimitExceeded, format, r.profile.Name, size, maxBlueprintBytes).At("spec")
	}
	return cmp.Or(r.rendering(next).CheckUserData(r.profile.Spec.Limits, nil), r.checkSizeWithSecrets(next))
}

// checkSizeWithSecrets takes the word of the provider, which has checked the profile with its Secrets' content.
func (r Resolver) checkSizeWithSecrets(next *blueprint.Blueprint) *problem.Problem {
	if !r.refresh || !r.profile.Checked() {
		return nil
	}
	format := next.ControlPlane.Image.Format
	i := slices.IndexFunc(r.profile.Spec.Versions, func(image platformv1.Image) bool { return image.Format == format })
	for _, found := range r.profile.Status.Problems {
		if found.Reason == platformv1.ReasonUserDataTooLarge && found.Field == versionField(i) {
			return problem.New(found.Reason, "with the Secrets of CloudProfile %s, %s", r.profile.Name, found.Message).At("spec")
		}
	}
	return nil
}

func versionField(i int) string { return fmt.Sprintf("spec.versions[%d]", i) }
