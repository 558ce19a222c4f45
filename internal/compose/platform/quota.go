package platform

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// A roll or a hibernation begins only if CloudStack's quota can see it through. The function says in the status
// which machines would be made and destroyed, and waits for the provider's answer.

// awaitsQuota is no refusal. The provider answers within moments.
var awaitsQuota = &refusal{reason: platformv1.ReasonProgressing, message: "checking that the quota has room for the change"}

// ask returns nil if there is room, and awaitsQuota until that is known.
func (r *renderer) ask(request platformv1.QuotaRequest, held string) *refusal {
	if !r.asksForQuota || len(request.Pools) == 0 {
		return nil
	}
	answer, answered := r.xr.Status.Supplies.AnswerTo(request)
	if answered && answer.Shortage == "" {
		return nil
	}
	if !slices.ContainsFunc(r.outlook.QuotaRequests, func(other platformv1.QuotaRequest) bool { return other.Purpose == request.Purpose }) {
		r.outlook.QuotaRequests = append(r.outlook.QuotaRequests, request)
	}
	if !answered {
		return awaitsQuota
	}
	return refuse(cloudv1.ReasonQuotaExceeded, "%s; it begins by itself once the quota has room: %s", held, answer.Shortage)
}

// roomToRoll holds back a blueprint that replaces machines. One that comes in the middle of a roll may be its remedy, and is
// let through. With onlyIfShort, no new request is made.
func (r *renderer) roomToRoll(next *blueprint, onlyIfShort bool) *refusal {
	if !r.asksForQuota || !r.xr.Status.Provisioned || digest(r.blueprint) == digest(next) {
		return nil
	}
	replaced := r.replacement(r.blueprint, next)
	if replaced.ControlPlane == 0 && len(replaced.Pools) == 0 {
		return nil
	}
	request := platformv1.QuotaRequest{
		Purpose: platformv1.PurposeRoll, ID: digest([]any{r.xr.Generation, r.models(r.blueprint), r.models(next)}),
		Pools: r.turnover(next, replaced),
	}
	// A repair looks like a roll for a moment, and must not release what is held.
	if answer, _ := r.xr.Status.Supplies.AnswerTo(request); answer.Shortage == "" && (onlyIfShort || r.rolling()) {
		return nil
	}
	return r.ask(request, "replacing the machines could not be finished, so it has not begun, and any scaling in the spec waits with it")
}

func (r *renderer) rolling() bool {
	return !r.controlPlaneRolledOut() || slices.ContainsFunc(r.Workers, func(p pool) bool {
		return !p.Removed && (p.Image != r.ControlPlane.Image || !r.rolledOut(p))
	})
}

func machinesOf(p pool, image platformv1.Image, count int32) platformv1.Machines {
	size := p.Size
	machines := platformv1.Machines{
		Count: count, Offering: cmp.Or(size.Offering, string(size.Name)), Template: image.Template, RootDiskSizeInGB: size.RootDiskSizeInGB,
		Details: map[string]string{},
	}
	for key, value := range size.Details {
		machines.Details[key] = string(value)
	}
	if disk := size.DataDisk; disk != nil {
		machines.DiskOffering, machines.DiskSizeInGB = disk.Offering, disk.SizeInGB
	}
	return machines
}

// turnover has the pools that are replaced, and those that grow along with that.
func (r *renderer) turnover(next *blueprint, replaced platformv1.Replacement) (pools []platformv1.PoolTurnover) {
	add := func(from, to pool, had, wanted, rounds int32) {
		turnover := platformv1.PoolTurnover{Made: machinesOf(to, next.ControlPlane.Image, wanted-had)}
		if rounds > 0 && had > 0 {
			turnover.Made.Count, turnover.Destroyed = wanted*rounds, machinesOf(from, from.Image, had*rounds)
			surge, err := intstr.GetScaledValueFromIntOrPercent(to.Rollout.MaxSurge, int(wanted), true)
			turnover.Surges = err != nil || surge > 0 // Without a setting it is 1.
		}
		if turnover.Made.Count > 0 {
			pools = append(pools, turnover)
		}
	}
	had := r.ControlPlane.Replicas
	add(r.ControlPlane, next.ControlPlane, had, next.ControlPlane.Replicas, replaced.ControlPlane/had)
	for _, to := range next.Workers {
		var from pool
		if last := r.pool(to.Name); last != nil {
			from = *last
		}
		var rounds int32
		if slices.ContainsFunc(replaced.Pools, func(p platformv1.PoolReplacement) bool { return p.Name == to.Name }) {
			rounds = 1
		}
		if !to.Removed {
			add(from, to, count(r.deployment(to).Status.Replicas), r.awake(to), rounds)
		}
	}
	return pools
}

// roomToWake reports whether the cluster may go to sleep. Its workers are destroyed then, and made anew when it wakes.
func (r *renderer) roomToWake() bool {
	request := platformv1.QuotaRequest{Purpose: platformv1.PurposeHibernation, ID: digest([]any{r.xr.Generation, r.outlook.WakesAt})}
	for _, p := range r.Workers {
		if workers := machinesOf(p, p.Image, r.awake(p)); workers.Count > 0 && !p.Removed {
			request.Pools = append(request.Pools, platformv1.PoolTurnover{Made: workers, Destroyed: workers})
		}
	}
	refused := r.ask(request, "the cluster could not wake again, so its hibernation has not begun")
	switch r.checkingQuota = refused == awaitsQuota; {
	case refused == nil || r.checkingQuota:
	case ptr.Deref(r.xr.Spec.Hibernated, false):
		r.sleepRefused = refused
	default: // A schedule is no edit that could be refused.
		r.warn(refused.reason, "%s", refused.message)
	}
	return refused == nil
}
