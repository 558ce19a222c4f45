package platform

import (
	"cmp"
	"slices"
	"strings"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func (r resolver) workers(image platformv1.Image) ([]pool, *refusal) {
	var workers []pool
	var added []platformv1.Name
	for _, asked := range r.xr.Spec.Workers {
		last := cmp.Or(r.last.pool(asked.Name), &pool{poolProgress: poolProgress{Setup: latestSetup, Removed: true}})
		if last.Removed {
			added = append(added, asked.Name)
		}
		size, refused := r.size(asked.Size, last.Size, "pool "+string(asked.Name))
		if refused != nil {
			return nil, refused
		}
		next := pool{Name: asked.Name, Size: size, Image: image, Autoscaling: asked.Autoscaling, Labels: asked.Labels, Taints: asked.Taints}
		next.StrictAntiAffinity, next.Rollout = asked.AntiAffinity == platformv1.AntiAffinityStrict, asked.Rollout
		next.poolProgress = poolProgress{Setup: last.Setup, FormerSetup: last.FormerSetup, InWindow: last.InWindow, Resume: last.Resume}
		for _, zone := range slices.Sorted(slices.Values(asked.Zones)) {
			next.Zones = append(next.Zones, string(zone))
		}
		if asked.Replicas != nil {
			next.Replicas = *asked.Replicas
		}
		workers = append(workers, next)
	}
	var displaced int32
	for _, last := range r.last.Workers {
		if !slices.ContainsFunc(workers, func(p pool) bool { return p.Name == last.Name }) {
			if !last.Removed {
				displaced += r.counts[last.Name]
			}
			if !last.Removed || len(last.Successors) > 0 {
				last.Removed, last.Successors = true, slices.Concat(last.Successors, added)
			}
			workers = append(workers, last)
		}
	}
	succeed(workers, added, displaced)
	return workers, nil
}

// succeed has an edit's new autoscaled pools start with the machines of the pools that it removes, as far as its new
// fixed pools do not stand in for those. The autoscaler would add them only once their Pods had nowhere to run.
func succeed(workers []pool, added []platformv1.Name, displaced int32) {
	for _, p := range workers {
		if slices.Contains(added, p.Name) {
			displaced -= p.Replicas
		}
	}
	for i, p := range workers {
		if slices.Contains(added, p.Name) && p.Autoscaling != nil && displaced > 0 {
			workers[i].Resume = p.withinBounds(displaced)
			displaced -= workers[i].Resume
		}
	}
}

// checkWorkersStay refuses an edit that takes every worker by leaving pools out, as a slip in a manifest does.
func (r resolver) checkWorkersStay(next *blueprint) *refusal {
	var dropped []string
	for _, p := range next.Workers {
		staying := p.Replicas
		if p.Autoscaling != nil {
			staying = p.withinBounds(cmp.Or(p.Resume, r.counts[p.Name]))
		}
		switch {
		case !p.Removed && staying > 0:
			return nil
		case p.Removed && !r.last.pool(p.Name).Removed && r.counts[p.Name] > 0:
			dropped = append(dropped, string(p.Name))
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return refuse(platformv1.ReasonWorkersDropped,
		"workers leaves out %s, so the cluster would lose every worker; if that is meant, first set replicas to 0 there", strings.Join(dropped, ", "))
}
