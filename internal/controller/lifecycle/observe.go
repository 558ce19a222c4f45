package lifecycle

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// observe follows the object's job, finds its resource and fills in status.atProvider. It changes
// nothing in CloudStack.
func (s *scope[M, R]) observe(ctx context.Context) (observation, error) {
	state := s.state
	// Another object may mark its new resource, and let go of the lock, while our list is on its way.
	contested := func() bool { return s.locks.ownedByAnother(state.uid, s.lockKey(s.key())) }
	wasContested := contested()
	if err := s.findAfterJob(ctx); err != nil {
		return observation{}, err
	}
	seen := observation{
		deleted: meta.WasDeleted(s.mg), held: held(s.mg),
		mayCreate: s.env.MayCreate, mayUpdate: s.policy.ShouldUpdate(), mayMark: !s.policy.ShouldOnlyObserve(),
		mayJoin:    s.kind.Tags != "" && (s.policy.ShouldCreate() || s.policy.ShouldUpdate()),
		jobRunning: state.job != nil, settling: state.settling(),
		backingOff:       time.Now().Before(state.retryAt),
		createJustFailed: state.failedTo(stepCreate) && state.lastStep != stepDiscard,
	}
	if s.found == nil {
		if !s.deleting() {
			s.forgetResource()
		}
		return seen, nil
	}

	keepers := s.found.Marks.Keepers()
	seen.resource = &resourceObservation{
		relation: s.found.Relation, busy: s.found.Busy, markable: s.markable(),
		unsettled:    s.found.Relation == Borrows && (wasContested || contested()),
		otherKeepers: s.found.Marks.KeptByOthers(s.env.Marker), firstKeeper: len(keepers) > 0 && keepers[0] == s.env.Marker,
	}
	if s.deleting() || seen.resource.unsettled {
		return seen, nil
	}
	if meta.GetExternalName(s.mg) != s.found.ID || (s.found.Relation == Keeps && s.kind.RecyclesIDs) {
		RecordID(s.mg, s.found.ID)
	}
	err := s.saveMetadata(ctx)
	if err == nil {
		s.env.Creating = state.settling() || (state.job != nil && state.job.step == stepCreate)
		s.env.CreateFailed = state.failedTo(stepCreate) || state.failedTo(stepDiscard)
		seen.resource.Health, err = s.fillStatus(ctx)
	}
	if err == nil {
		s.followHealth(&seen.resource.Health)
	}
	return seen, err
}

// followHealth judges what only several looks can show: whether updates get on, and whether a change stays unapplied.
func (s *scope[M, R]) followHealth(health *Health) {
	state := s.state
	if health.Progress != state.progress {
		state.progress = health.Progress
		state.attempts[stepUpdate] = 0
	}
	if !health.Unapplied {
		state.unappliedSince = time.Time{}
		return
	}
	if state.unappliedSince.IsZero() {
		state.unappliedSince = time.Now()
	}
	if health.Unfinished || state.failedTo(stepUpdate) || time.Since(state.unappliedSince) >= s.options.SettlePeriod {
		health.Unfinished, health.Problem = true, cmp.Or(health.Problem, ErrUnapplied)
	}
}

// fillStatus puts the resource that was found in the status.
func (s *scope[M, R]) fillStatus(ctx context.Context) (Health, error) {
	health, err := s.external.Observe(ctx, s.found.Resource)
	if err == nil {
		status := s.mg.Observed()
		status.ID, status.Ownership = s.found.ID, s.found.ownership(s.env.Marker, s.markable())
	}
	return health, err
}

// find sets s.found, from lists that are recent enough. An idle poll accepts one that is a few seconds old.
func (s *scope[M, R]) find(ctx context.Context) error {
	state := s.state
	state.requireListsSince(time.Now().Add(-min(s.options.PollInterval/6, 10*time.Second)))
	s.env.Fresh = cloudstack.Since(state.listsSince)
	s.env.Removed = state.removed
	candidates, err := s.external.Find(ctx)
	if err != nil {
		return err
	}
	err = s.choose(ctx, candidates)
	if isFailedCheck(err) && ReasonOf(err) != v1alpha1.ReasonAmbiguous {
		// A preflight's findings go too: what it found free is taken.
		s.clearAtProvider()
		s.ready = new(xpv2.Unavailable())
	}
	if err != nil {
		return err
	}

	// Only a list from this reconcile may show that the resource has vanished, unless we are removing it.
	if s.found == nil && s.mg.Observed().ID != "" && state.job == nil && state.listsSince.Before(s.started) {
		state.requireListsSince(s.started)
		return s.find(ctx)
	}
	switch {
	case s.found == nil || !state.failedTo(stepCreate) || state.failure.inJob:
	case s.found.Failed:
		// The refused call got as far as a failed job does, and its outcome is no longer open.
		state.failure.inJob, state.failure.unclear = true, false
		state.retryAt = time.Now().Add(s.options.backoff(state.attempts[stepCreate]))
	default:
		state.forgetFailures()
	}
	return nil
}

func (s *scope[M, R]) choose(ctx context.Context, candidates []Candidate[R]) (err error) {
	status, object := s.mg.Observed(), ObjectOf(s.mg, s.env.Marker, s.mayImport)
	object.Deleting = s.deleting()
	object.RecyclesIDs, object.CountsUsers = s.kind.RecyclesIDs, s.kind.Tags != ""
	object.LastID, object.OwnedLast = status.ID, status.Ownership == v1alpha1.Owned
	object.CreatingAtKey = status.Claiming != "" && status.Claiming == s.key()
	s.found, err = Choose(object, candidates)
	if vetter, vets := s.external.(Vetter[R]); vets && s.found != nil && s.found.byKey {
		err = vetter.Vet(ctx, s.found.Candidate)
	}
	return err
}

// markable reports whether a resource that exists can be given a marker.
func (s *scope[M, R]) markable() bool {
	_, describes := s.external.(Describer[R])
	return describes || s.kind.Tags != ""
}

// forgetResource empties atProvider once, so that a preflight's findings outlast a failed reconcile.
func (s *scope[M, R]) forgetResource() {
	if s.mg.Observed().ID != "" {
		s.clearAtProvider()
	}
}

func (s *scope[M, R]) clearAtProvider() {
	claiming := s.mg.Observed().Claiming
	statusOf(s.mg).FieldByName("AtProvider").SetZero()
	s.mg.Observed().Claiming = claiming
}
