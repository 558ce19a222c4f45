package platform_test

import (
	"fmt"
	"strings"
	"testing"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const shortage = "the limit on volumes is short by 2"

// quota plays the provider. Its method answer is a watcher.
type quota struct {
	w        *world
	shortage string
	// asked has the machines of each request, as made/destroyed for each pool.
	asked []string
}

func newQuotaWorld(t *testing.T) (*world, *quota) {
	w := newWorld(t)
	w.AsksForQuota = true
	q := &quota{w: w, shortage: shortage}
	w.ready(q.answer)
	equal(t, "the requests of a new cluster", nil, q.asked)
	return w, q
}

func (q *quota) answer() {
	status := &q.w.xr.Status
	for _, request := range status.QuotaRequests {
		if _, answered := status.Supplies.AnswerTo(request); !answered {
			var pools []string
			for _, p := range request.Pools {
				pools = append(pools, fmt.Sprintf("%d/%d", p.Made.Count, p.Destroyed.Count))
			}
			q.asked = append(q.asked, strings.Join(pools, " "))
		}
		status.Supplies.Quota = []platformv1.QuotaAnswer{{Purpose: request.Purpose, ID: request.ID, Shortage: q.shortage}}
	}
}

// makeRoom also checks that nothing is asked once the change is over.
func (q *quota) makeRoom() *world {
	q.w.t.Helper()
	q.shortage = ""
	equal(q.w.t, "requests", nil, q.w.settle(q.answer).xr.Status.QuotaRequests)
	return q.w
}

func TestARollWaitsForRoomInTheQuota(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*world)
		want string
	}{
		"an upgrade":       {func(w *world) { w.spec.Version = patched }, "3/3 2/2"},
		"a new revision":   {func(w *world) { w.image(current).Template, w.spec.Revision = "rebuilt", "2" }, "3/3 2/2"},
		"a change of size": {func(w *world) { w.spec.Workers[0].Size = "large" }, "2/2"},
		"one that also adds workers": {
			func(w *world) {
				w.spec.Version, w.spec.Workers = patched, []platformv1.Pool{workers("general", 4), workers("more", 1)}
			},
			"3/3 4/2 1/0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, q := newQuotaWorld(t)
			before := applied(w.observed)
			tc.edit(w)
			equal(t, "the phase until the answer comes", platformv1.PhaseUpdating, w.render().xr.Status.Phase)
			w.settle(q.answer).wantRefusal(cloudv1.ReasonQuotaExceeded, shortage)
			equal(t, "children", before, applied(w.observed))
			equal(t, "serves", true, w.result.Ready)

			machines := w.machines()
			equal(t, "machines were replaced", true, q.makeRoom().ready().machines() != machines)
			equal(t, "requests", []string{tc.want}, q.asked)
		})
	}
}

func TestScalingAndARollThatHasBegunAreNeverHeld(t *testing.T) {
	w, q := newQuotaWorld(t)
	w.spec.Workers[0].Replicas = new(int32(5))
	w.ready(q.answer)
	equal(t, "requests", nil, q.asked)

	w.spec.Version, q.shortage = patched, ""
	w.render()
	q.answer()
	w.render()
	q.shortage, w.spec.Workers[0].Size = shortage, "large"
	equal(t, "version", patched, w.ready(q.answer).xr.Status.Version)
	equal(t, "requests", 1, len(q.asked))
}

func TestARepairDoesNotReleaseARollThatIsHeld(t *testing.T) {
	w, q := newQuotaWorld(t)
	w.spec.Version = patched
	w.settle(q.answer)
	w.controlPlane().Status.UpToDateReplicas = new(int32(2))
	w.render().wantRefusal(cloudv1.ReasonQuotaExceeded, shortage)
}

func TestARolloutWaitsForRoomAndGivesBackItsTurn(t *testing.T) {
	w, q := newQuotaWorld(t)
	w.image(current).Template = "rebuilt"
	turn, machines := w.startRollout(), w.machines()
	w.settle(q.answer).wantPending("Rollout Turn")
	equal(t, "the requests before its turn", nil, q.asked)

	turn.Due = true
	w.render().wantPending("Rollout Turn")
	w.ready(q.answer).wantPending("Rollout Quota")
	turn.Due = false
	w.ready(q.answer).wantPending("Rollout Quota")
	equal(t, "names the shortage", true, strings.Contains(w.xr.Status.Pending[0].Message, shortage))
	q.makeRoom().wantPending("Rollout Turn")
	equal(t, "machines", machines, w.machines())

	turn.Due = true
	equal(t, "image", "rebuilt", w.ready(q.answer).xr.Status.Image)
}

func TestAClusterThatCouldNotWakeStaysAwake(t *testing.T) {
	w, q := newQuotaWorld(t)
	machines := w.machines()
	w.spec.Hibernated = new(true)
	equal(t, "machines", machines, w.settle(q.answer).machines())
	w.wantRefusal(cloudv1.ReasonQuotaExceeded, shortage)
	q.makeRoom().asleep().wantWarnings()

	w.spec.Hibernated, q.shortage = nil, shortage
	w.ready(q.answer)
	equal(t, "requests", []string{"2/2"}, q.asked)

	w.xr.Generation++
	w.spec.Hibernated = new(true)
	w.settle(q.answer).wantRefusal(cloudv1.ReasonQuotaExceeded, shortage)
}
