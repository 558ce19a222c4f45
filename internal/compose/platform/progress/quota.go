package progress

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// quota lets a roll or a hibernation begin only if CloudStack's quota can see it through. The function says in the status
// which machines would be made and destroyed, and waits for the provider's answer.
type quota step

// awaitsQuota is no refusal. The provider answers within moments.
var awaitsQuota = problem.New(platformv1.ReasonProgressing, "the quota is being checked")

// ask returns nil if there is room, and awaitsQuota until that is known.
func (q quota) ask(request platformv1.QuotaRequest, consequence string) *problem.Problem {
	if !q.AsksForQuota || len(request.Pools) == 0 {
		return nil
	}
	answer, answered := q.XR.Status.Supplies.AnswerTo(request)
	if answered && answer.Shortage == "" {
		return nil
	}
	requests := &q.out.Maintenance.QuotaRequests
	if !slices.ContainsFunc(*requests, func(other platformv1.QuotaRequest) bool { return other.Purpose == request.Purpose }) {
		*requests = append(*requests, request)
	}
	if !answered {
		return awaitsQuota
	}
	const format = "%s; it begins by itself once the quota has room: %s"
	return problem.New(cloudv1.ReasonQuotaExceeded, format, consequence, answer.Shortage).At("spec")
}

// roomToRoll holds back a blueprint that replaces machines. One that comes in the middle of a roll may be its remedy, and is
// let through. With onlyIfShort, no new request is made.
func (q quota) roomToRoll(b, next *blueprint.Blueprint, onlyIfShort bool) *problem.Problem {
	if !q.AsksForQuota || !q.XR.Status.Provisioned || blueprint.Digest(b) == blueprint.Digest(next) {
		return nil
	}
	replaced := q.replacement(b, next)
	if replaced.ControlPlane == 0 && len(replaced.Pools) == 0 {
		return nil
	}
	request := platformv1.QuotaRequest{
		Purpose: platformv1.PurposeRoll, ID: blueprint.Digest([]any{q.XR.Generation, q.models(b), q.models(next)}),
		Pools: q.turnover(b, next, replaced),
	}
	rolls := func(p blueprint.Pool) bool { return p.Image != b.ControlPlane.Image || !q.Seen.RolledOut(b, p) }
	// A repair looks like a roll for a moment, and must not release what is held.
	if answer, _ := q.XR.Status.Supplies.AnswerTo(request); answer.Shortage == "" && (onlyIfShort || slices.ContainsFunc(b.Pools(), rolls)) {
		return nil
	}
	return q.ask(request, "replacing the machines could not be finished, so it has not begun, and any scaling in the spec waits with it")
}

func machinesOf(p blueprint.Pool, image platformv1.Image, count int32) platformv1.Machines {
	size := p.Size
	machines := platformv1.Machines{
		Count: count, Offering: cmp.Or(size.Offering, string(size.Name)), Template: image.Template, RootDiskSizeInGB: size.RootDiskSizeInGB,
		Details: render.Plain(size.Details),
	}
	if disk := size.DataDisk; disk != nil {
		machines.DiskOffering, machines.DiskSizeInGB = disk.Offering, disk.SizeInGB
	}
	return machines
}

// turnover has the pools that are replaced, and those that grow along with that.
func (q quota) turnover(b, next *blueprint.Blueprint, replaced platformv1.Replacement) (pools []platformv1.PoolTurnover) {
	add := func(from, to blueprint.Pool, had, wanted, rounds int32) {
		turnover := platformv1.PoolTurnover{Made: machinesOf(to, next.ControlPlane.Image, wanted-had)}
		if rounds > 0 && had > 0 {
			turnover.Made.Count = wanted * rounds
			turnover.Destroyed = machinesOf(from, from.Image, had*rounds)
			surge, err := intstr.GetScaledValueFromIntOrPercent(to.Rollout.MaxSurge, int(wanted), true)
			turnover.Surges = err != nil || surge > 0 // Without a setting it is 1.
		}
		if turnover.Made.Count > 0 {
			pools = append(pools, turnover)
		}
	}
	had := b.ControlPlane.Replicas
	add(b.ControlPlane, next.ControlPlane, had, next.ControlPlane.Replicas, replaced.ControlPlane/had)
	for _, to := range next.Workers {
		var rounds int32
		if slices.ContainsFunc(replaced.Pools, func(p platformv1.PoolReplacement) bool { return p.Name == to.Name }) {
			rounds = 1
		}
		if !to.Removed {
			add(ptr.Deref(b.Pool(to.Name), blueprint.Pool{}), to, q.Seen.Machines(to).Total, q.Seen.Awake(to), rounds)
		}
	}
	return pools
}

func (q quota) roomToWake(b *blueprint.Blueprint) *problem.Problem {
	id := blueprint.Digest([]any{q.XR.Generation, q.out.Maintenance.WakesAt})
	request := platformv1.QuotaRequest{Purpose: platformv1.PurposeHibernation, ID: id}
	for _, p := range b.Workers {
		if workers := machinesOf(p, p.Image, q.Seen.Awake(p)); workers.Count > 0 && !p.Removed {
			request.Pools = append(request.Pools, platformv1.PoolTurnover{Made: workers, Destroyed: workers})
		}
	}
	return q.ask(request, "the cluster could not wake again, so its hibernation has not begun")
}
