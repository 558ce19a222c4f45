package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func (r Resolver) takeControlPlane(next *blueprint.Blueprint) (refused *problem.Problem) {
	asked, p := r.xr.Spec.ControlPlane, &next.ControlPlane
	p.Replicas = cmp.Or(asked.Replicas, defaultControlPlaneReplicas)
	p.StrictAntiAffinity = asked.AntiAffinity == platformv1.AntiAffinityStrict
	if r.isNew {
		p.Setup = blueprint.LatestSetup
	}
	if r.isNew || next.WorkerImage.Version == p.Image.Version {
		next.WorkerImage = p.Image
	}
	p.Size, refused = r.size(asked.Size, *p, "controlPlane")
	return refused
}

// takeWorkers puts the spec's pools first and in its order, and then those that it has dropped.
func (r Resolver) takeWorkers(next *blueprint.Blueprint) *problem.Problem {
	next.Workers = nil
	var added []platformv1.Name
	for i, asked := range r.xr.Spec.Workers {
		unknown := blueprint.Pool{Name: asked.Name, PoolProgress: blueprint.PoolProgress{Setup: blueprint.LatestSetup, Removed: true}}
		last := ptr.Deref(r.last.Pool(asked.Name), unknown)
		if last.Removed {
			added = append(added, asked.Name)
		}
		size, refused := r.size(asked.Size, last, poolField(i))
		if refused != nil {
			return refused
		}
		p := blueprint.Pool{
			Name: asked.Name, Size: size, Image: next.WorkerImage, Replicas: ptr.Deref(asked.Replicas, 0), Autoscaling: asked.Autoscaling,
			Labels: asked.Labels, Taints: asked.Taints, StrictAntiAffinity: asked.AntiAffinity == platformv1.AntiAffinityStrict,
			Rollout: asked.Rollout, PoolProgress: last.PoolProgress,
		}
		p.Removed, p.Successors = false, nil
		for _, zone := range slices.Sorted(slices.Values(asked.Zones)) {
			p.Zones = append(p.Zones, string(zone))
		}
		next.Workers = append(next.Workers, p)
	}
	var displaced int32
	for _, last := range r.last.Workers {
		if next.Pool(last.Name) != nil {
			continue
		}
		if !last.Removed {
			displaced += r.seen.Awake(last)
		}
		if !last.Removed || len(last.Successors) > 0 {
			last.Removed, last.Successors = true, slices.Concat(last.Successors, added)
		}
		next.Workers = append(next.Workers, last)
	}
	succeed(next.Workers, added, displaced)
	return nil
}

func poolField(i int) string { return fmt.Sprintf("workers[%d]", i) }

// succeed has an edit's new autoscaled pools start with the machines of the pools that it removes, as far as its new
// fixed pools do not stand in for those. The autoscaler would add them only once their Pods had nowhere to run.
func succeed(workers []blueprint.Pool, added []platformv1.Name, displaced int32) {
	for _, p := range workers {
		if slices.Contains(added, p.Name) {
			displaced -= p.Replicas
		}
	}
	for i, p := range workers {
		if slices.Contains(added, p.Name) && p.Autoscaling != nil && displaced > 0 {
			workers[i].Resume = p.WithinBounds(displaced)
			displaced -= workers[i].Resume
		}
	}
}

// checkWorkersStay refuses an edit that takes every worker by leaving pools out, as a slip in a manifest does.
func (r Resolver) checkWorkersStay(next *blueprint.Blueprint) *problem.Problem {
	var dropped []string
	for _, p := range next.Workers {
		var had int32
		if last := r.last.Pool(p.Name); last != nil {
			had = r.seen.Awake(*last)
		}
		staying := p.Replicas
		if p.Autoscaling != nil {
			staying = p.WithinBounds(cmp.Or(p.Resume, had))
		}
		switch {
		case !p.Removed && staying > 0:
			return nil
		case p.Removed && !r.last.Pool(p.Name).Removed && had > 0:
			dropped = append(dropped, string(p.Name))
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return refuse(platformv1.ReasonWorkersDropped, "workers",
		"workers leaves out %s, so the cluster would lose every worker; if that is meant, first set replicas to 0 there",
		strings.Join(dropped, ", "))
}
