// Package verify tries the provider's controllers on a CloudStack, without a management cluster.
// It makes one small resource of each kind, tests what the controllers assume, and removes it all.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// Options say where and how to verify.
type Options struct {
	Pool *cloudstack.Pool
	// Secret has the keys, which Scope narrows.
	Secret *corev1.Secret
	Scope  cloudstack.Scope
	Zone   string
	// These are chosen from the zone's catalogue if they are empty.
	Template, Offering, DiskOffering string
	// RoutedOffering is that of a routed network. Without it none is made.
	RoutedOffering string
	WithoutVPC     bool
	// StepTimeout is how long one step may take.
	StepTimeout time.Duration
	// ListLag is how long a new resource may be missing from lists. It defaults to what the provider allows.
	ListLag time.Duration
	// Confirm is told what will be made. An error ends the run before anything is.
	Confirm  func(ctx context.Context, plan []string) error
	Progress func(format string, args ...any)
}

// run is one verification.
type run struct {
	Options
	Report
	site
	*controllers
	// made are the parts whose objects exist, oldest first.
	made []*part
	// ready has the names of those that became ready.
	ready sets.Set[string]
}

// Run verifies a zone. It removes what it has made even if ctx ends, and first what an earlier run has left.
func Run(ctx context.Context, o Options) (Report, error) {
	o.ListLag = cmp.Or(o.ListLag, lifecycle.DefaultSettlePeriod)
	r := &run{Options: o, ready: sets.New[string]()}
	var err error
	if r.site, err = readSite(ctx, o); err != nil {
		return r.Report, err
	}
	r.Report = r.describe()
	parts := r.parts()
	var plan []string
	for _, p := range parts {
		if p.skipped == "" {
			plan = append(plan, p.kind()+": "+p.summary)
		}
	}
	if r.whyNotExpunge != "" {
		plan = append(plan, fmt.Sprintf("These keys may not expunge (%s). So the destroyed VM stays for a day or two, "+
			"and its network or security group stays, empty, until a later run removes it.", r.whyNotExpunge))
	}
	if err := o.Confirm(ctx, plan); err != nil {
		return r.Report, err
	}
	r.controllers = newControllers(o, r.namespace())
	r.options.Postpone = r.leave

	if r.removeLeftovers(ctx) {
		for _, p := range parts {
			r.try(ctx, p)
		}
	}
	r.Interrupted = ctx.Err() != nil
	r.removeMade(context.WithoutCancel(ctx))
	return r.Report, nil
}

// try takes a part through create, observe and update.
func (r *run) try(ctx context.Context, p *part) {
	if lacking := slices.IndexFunc(p.needs, func(name string) bool { return !r.ready.Has(name) }); lacking >= 0 && p.skipped == "" {
		p.skipped = "it needs " + p.needs[lacking]
	}
	if ctx.Err() != nil {
		return
	}
	if p.skipped != "" {
		r.Steps = append(r.Steps, Step{Subject: p.title(), Action: ActionCreate, Result: Skipped, Message: p.skipped})
		return
	}
	if p.prepare != nil {
		p.prepare()
	}
	r.made = append(r.made, p)
	if !r.step(ctx, p.title(), ActionCreate, func(ctx context.Context) error { return r.create(ctx, p) }) {
		return
	}
	r.ready.Insert(p.name)
	r.step(ctx, p.title(), ActionObserve, func(ctx context.Context) error { return r.findAgain(ctx, p.object) })
	r.assume(ctx, p, p.whileReady)
	if p.change != nil {
		r.step(ctx, p.title(), ActionUpdate, func(ctx context.Context) error { return r.update(ctx, p.object, p.change, p.changed) })
	}
}

func (r *run) create(ctx context.Context, p *part) error {
	if err := r.start(ctx, p.name, p.object); err != nil {
		return err
	}
	r.assume(ctx, p, p.onceAccepted)
	return r.awaitReady(ctx, p.object)
}

func (r *run) assume(ctx context.Context, p *part, assumptions []assumption) {
	for _, a := range assumptions {
		r.step(ctx, a.statement, ActionAssume, func(ctx context.Context) error { return a.test(ctx, p) })
	}
}

// removeLeftovers looks for what an interrupted run has left, by its markers. Rules and addresses go with their network.
func (r *run) removeLeftovers(ctx context.Context) (clean bool) {
	return r.step(ctx, "what an earlier run has left", ActionDelete, func(ctx context.Context) error {
		if err := r.removeSetAside(ctx); err != nil {
			return err
		}
		for _, p := range slices.Backward(r.parts()) {
			if p.standalone && !p.impossible {
				if err := r.removeIfMarked(ctx, p.name, p.object); err != nil {
					return fmt.Errorf("%s: %w", p.title(), err)
				}
			}
		}
		return nil
	})
}

func (r *run) removeMade(ctx context.Context) {
	for _, p := range slices.Backward(r.made) {
		removed := r.step(ctx, p.title(), ActionDelete, func(ctx context.Context) error { return r.remove(ctx, p.object) })
		if removed && r.ready.Has(p.name) && !r.isLeft(p.object.Observed().ID) {
			r.assume(ctx, p, p.onceDeleted)
		}
	}
}

// step records how something went, unless it was interrupted.
func (r *run) step(ctx context.Context, subject string, action Action, do func(context.Context) error) (passed bool) {
	if ctx.Err() != nil {
		return false
	}
	r.Progress("%s: %s", action, subject)
	limited, cancel := context.WithTimeoutCause(ctx, r.StepTimeout, fmt.Errorf("it was not done after %s", r.StepTimeout))
	defer cancel()
	began := time.Now()
	err := do(limited)
	step := Step{Subject: subject, Action: action, Result: Passed, Seconds: time.Since(began).Round(100 * time.Millisecond).Seconds()}
	if err != nil {
		step.Result, step.Message = Failed, r.withoutHost(err.Error())
	}
	if ctx.Err() == nil {
		r.Steps = append(r.Steps, step)
	}
	return err == nil
}
