package platform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func listOf[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return strings.Join(names, ", ")
}

// release reads a version. One that cannot be read, which the schema lets no user write, is oldest.
func release(v platformv1.Version) *version.Version {
	parsed, err := version.ParseGeneric(string(v))
	if err != nil {
		return version.MajorMinor(0, 0)
	}
	return parsed
}

func (r resolver) checkUpgrade() *refusal {
	asked, last := r.askedVersion(), r.last.ControlPlane.Image.Version
	switch {
	case r.isNew || asked == last:
		return nil
	case release(asked).LessThan(release(last)):
		return refuse(platformv1.ReasonDowngrade, "version %s is older than the cluster's %s, and Kubernetes cannot be downgraded", asked, last)
	case release(asked).Minor() > release(r.oldest).Minor()+1:
		return refuse(platformv1.ReasonMinorVersionSkipped, "version %s skips a minor version: machines still run %s, so finish an upgrade to v1.%d first",
			asked, r.oldest, release(r.oldest).Minor()+1)
	}
	return nil
}

func (r resolver) checkLimits(next *blueprint) *refusal {
	totals := func(b *blueprint) (workers, pools int32) {
		for _, p := range b.Workers {
			if !p.Removed {
				workers, pools = workers+p.most(), pools+1
			}
		}
		return workers, pools
	}
	check := func(what string, limit *int32, asked, had int32) *refusal {
		if limit == nil || asked <= max(*limit, had) {
			return nil
		}
		return refuse(platformv1.ReasonLimitExceeded, "the spec asks for %d %s, and CloudProfile %s allows %d", asked, what, r.profile.Name, *limit)
	}
	limits := r.profile.Spec.Limits
	if least, asked := limits.MinControlPlaneReplicas, next.ControlPlane.Replicas; least != nil && asked < *least && (r.refresh || asked < r.last.ControlPlane.Replicas) {
		return refuse(platformv1.ReasonLimitExceeded, "the spec asks for %d control-plane machines, and CloudProfile %s wants at least %d", asked, r.profile.Name, *least)
	}
	workers, pools := totals(next)
	hadWorkers, hadPools := totals(&r.last)
	return cmp.Or(
		check("control-plane machines", limits.ControlPlaneReplicas, next.ControlPlane.Replicas, r.last.ControlPlane.Replicas),
		check("workers", limits.Workers, workers, hadWorkers),
		check("pools", limits.Pools, pools, hadPools))
}

func invalid(format string, args ...any) *refusal {
	return refuse(platformv1.ReasonSpecInvalid, format, args...)
}

// checkZones goes by the cluster's own zones, which follow the profile's only with a revision.
func checkZones(next *blueprint) *refusal {
	domains := next.Infrastructure.FailureDomains
	for _, p := range next.Workers {
		for _, zone := range p.Zones {
			if !p.Removed && !slices.ContainsFunc(domains, func(d infrav1.FailureDomain) bool { return d.Name == zone }) {
				return invalid("pool %s names the zone %q, and the cluster has %s; a zone that the profile has gained comes with a new revision",
					p.Name, zone, listOf(domains, func(d infrav1.FailureDomain) string { return d.Name }))
			}
		}
	}
	return nil
}

func checkRollout(pool platformv1.Pool) *refusal {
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
			return invalid("rollout.%s of pool %s must be a number without quotes, such as 2, or a percentage up to 100%%", setting.field, pool.Name)
		}
		steps += ofHundred
	}
	if steps == 0 {
		return invalid("rollout.maxSurge and rollout.maxUnavailable of pool %s are both 0, so no machine could be replaced", pool.Name)
	}
	return nil
}

// checkClusterLabels keeps out the labels by which controllers tell what is theirs. Argo CD would prune the Cluster for its own.
func checkClusterLabels(labels map[string]platformv1.LabelValue) *refusal {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if problems := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(string(labels[key]))); len(problems) > 0 {
			return invalid("clusterLabels has %q: %s", key, problems[0])
		}
		if key == "app.kubernetes.io/instance" || key == "app.kubernetes.io/managed-by" || isUnder(key, "x-k8s.io", "crossplane.io", "argoproj.io", "fluxcd.io") {
			return invalid("clusterLabels has %q, which is reserved for a controller", key)
		}
	}
	return nil
}

// checkNodes refuses what would only fail on the node, long after the machine was made.
func checkNodes(spec platformv1.KubernetesClusterSpec) *refusal {
	for _, pool := range spec.Workers {
		if refused := checkRollout(pool); refused != nil {
			return refused
		}
		for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
			if problems := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(string(pool.Labels[key]))); len(problems) > 0 {
				return invalid("label %q of pool %s: %s", key, pool.Name, problems[0])
			}
			if setterOf(key) == byNobody {
				return invalid("label %q of pool %s: that prefix is reserved for Kubernetes", key, pool.Name)
			}
		}
		for i, taint := range pool.Taints {
			if slices.ContainsFunc(pool.Taints[:i], func(t platformv1.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
				return invalid("taints of pool %s has %q twice with the effect %s, so no Node could register", pool.Name, taint.Key, taint.Effect)
			}
			if problems := slices.Concat(validation.IsQualifiedName(taint.Key), validation.IsValidLabelValue(taint.Value)); len(problems) > 0 {
				return invalid("taint %q of pool %s: %s", taint.Key, pool.Name, problems[0])
			}
		}
	}
	return nil
}
