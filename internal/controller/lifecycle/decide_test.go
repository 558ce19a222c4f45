package lifecycle

import (
	"errors"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

func TestDecide(t *testing.T) {
	type (
		seen     = observation
		resource = resourceObservation
	)
	const creating, available, unavailable = xpv2.ReasonCreating, xpv2.ReasonAvailable, xpv2.ReasonUnavailable
	broken := errors.New("broken")
	failed, drifted := Health{Discard: true, Problem: broken}, Health{Drifted: true}
	settled := decision{confirmed: true, ready: available, endsCreate: true}

	for name, tc := range map[string]struct {
		seen observation
		want decision
	}{
		"what is absent is created":                 {seen{mayCreate: true}, decision{step: stepCreate, ready: creating, endsCreate: true}},
		"what may not be created is only checked":   {seen{}, decision{step: stepPreflight, ready: unavailable, endsCreate: true}},
		"a running job rules out a second create":   {seen{mayCreate: true, jobRunning: true}, decision{waiting: true, ready: creating}},
		"so does a create whose outcome is unclear": {seen{mayCreate: true, settling: true}, decision{waiting: true, ready: creating}},
		"a back-off postpones the create": {
			seen{mayCreate: true, backingOff: true}, decision{postponed: true, ready: creating, endsCreate: true},
		},
		"what is on its way is awaited": {
			seen{resource: &resource{Health: Health{Waiting: true}}}, decision{waiting: true, ready: creating},
		},
		"what another object has yet to mark as well": {seen{resource: &resource{relation: Borrows, unsettled: true}}, decision{waiting: true}},
		"what matches the spec is left alone":         {seen{mayUpdate: true, resource: &resource{firstKeeper: true}}, settled},
		"a problem is reported, and stops updates": {
			seen{mayUpdate: true, resource: &resource{firstKeeper: true, Health: Health{Problem: broken, Drifted: true}}},
			decision{confirmed: true, ready: unavailable, problem: broken, endsCreate: true},
		},

		"what we made is marked": {
			seen{mayMark: true, resource: &resource{relation: Made, markable: true}}, decision{step: stepMark, confirmed: true},
		},
		"an import is marked": {
			seen{mayMark: true, resource: &resource{relation: Imports, markable: true}}, decision{step: stepMark, confirmed: true},
		},
		"what is borrowed is not":  {seen{mayMark: true, resource: &resource{relation: Borrows, markable: true}}, settled},
		"unmarked, its key stays":  {seen{resource: &resource{relation: Made, markable: true}}, decision{confirmed: true, ready: available}},
		"a sibling's is joined":    {seen{mayJoin: true, resource: &resource{relation: MayShare}}, decision{step: stepJoin, confirmed: true}},
		"unless the policies deny": {seen{resource: &resource{relation: MayShare}}, settled},

		"drift is repaired": {
			seen{mayUpdate: true, resource: &resource{firstKeeper: true, Health: drifted}},
			decision{step: stepUpdate, confirmed: true, ready: available, endsCreate: true},
		},
		"but not without the policy": {seen{resource: &resource{firstKeeper: true, Health: drifted}}, settled},
		"nor by a second keeper":     {seen{mayUpdate: true, resource: &resource{otherKeepers: true, Health: drifted}}, settled},
		"nor in what is borrowed":    {seen{mayUpdate: true, resource: &resource{relation: Borrows, Health: drifted}}, settled},

		"the remains of a failed create go in spite of the back-off": {
			seen{backingOff: true, createJustFailed: true, resource: &resource{Health: failed}},
			decision{step: stepDiscard, confirmed: true, ready: creating, failedCreate: broken},
		},
		"a second attempt to remove them backs off": {
			seen{backingOff: true, resource: &resource{Health: failed}},
			decision{postponed: true, confirmed: true, ready: creating, failedCreate: broken},
		},
		"remains that others use stay": {
			seen{resource: &resource{otherKeepers: true, Health: failed}},
			decision{confirmed: true, ready: unavailable, problem: broken, endsCreate: true},
		},

		"the last keeper deletes": {seen{deleted: true, resource: &resource{}}, decision{step: stepDelete, confirmed: true}},
		"any other leaves": {
			seen{deleted: true, resource: &resource{otherKeepers: true}}, decision{step: stepLeave, confirmed: true},
		},
		"a deleted object goes after its resource":   {seen{deleted: true}, decision{step: stepRelease}},
		"but not while a create may yet show up":     {seen{deleted: true, settling: true}, decision{waiting: true}},
		"nor while its job runs":                     {seen{deleted: true, jobRunning: true}, decision{waiting: true}},
		"a resource that is busy is deleted later":   {seen{deleted: true, resource: &resource{busy: true}}, decision{waiting: true}},
		"a hold keeps the resource of a deleted one": {seen{deleted: true, held: true, resource: &resource{}}, settled},
		"and a held object creates nothing": {
			seen{deleted: true, held: true, mayCreate: true}, decision{ready: unavailable, endsCreate: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := decide(tc.seen); got != tc.want {
				t.Errorf("got  %+v\nwant %+v", got, tc.want)
			}
		})
	}
}

// TestDecideKeepsItsPromises tries every observation.
func TestDecideKeepsItsPromises(t *testing.T) {
	var o observation
	var r resourceObservation
	var present bool
	facts := []*bool{
		&o.deleted, &o.held, &o.mayCreate, &o.mayUpdate, &o.mayMark, &o.mayJoin, &o.jobRunning, &o.settling, &o.backingOff, &o.createJustFailed,
		&present, &r.Waiting, &r.Discard, &r.Drifted, &r.busy, &r.markable, &r.otherKeepers, &r.firstKeeper,
	}
	for _, r.relation = range []Relation{Keeps, Made, Imports, MayShare, Borrows} {
		for bits := range 1 << len(facts) {
			for i, fact := range facts {
				*fact = bits>>i&1 == 1
			}
			if o.resource = nil; present {
				o.resource = &r
			}
			step, broken := decide(o).step, ""
			switch {
			case step.changesCloudStack() && (o.jobRunning || o.held):
				broken = "a change starts beside a job, or under a hold"
			case step == stepCreate && (present || o.settling || o.deleted || !o.mayCreate):
				broken = "a create could make a duplicate, or is not allowed"
			case step == stepRelease && (present || o.settling || o.jobRunning || !o.deleted):
				broken = "an object goes before its resource"
			case step == stepDelete && !o.deleted:
				broken = "a living object deletes its resource"
			case (step == stepDelete || step == stepDiscard) && r.relation == Keeps && r.otherKeepers:
				broken = "a resource is taken from its other keepers"
			// Choose gives a deleted object nothing that it borrows.
			case step.changesCloudStack() && present && r.relation == Borrows && !o.deleted:
				broken = "a borrowed resource is changed"
			}
			if broken != "" {
				t.Fatalf("%s: step %d for %+v and %+v", broken, step, o, r)
			}
		}
	}
}
