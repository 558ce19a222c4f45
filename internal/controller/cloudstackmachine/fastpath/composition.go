package fastpath

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const (
	// machineComposition names both the machines' XRD and the Composition that the package ships.
	machineComposition = "cloudstackmachines.infrastructure.cluster.x-k8s.io"
	// functionSuffix ends our function's name, whose beginning depends on the registry.
	functionSuffix = "function-cloudstack"

	// compositionAge is how long one look at the XRD serves.
	compositionAge = 5 * time.Second
)

// recent keeps the answer of a look at the API server for a while.
type recent[T any] struct {
	mu     sync.Mutex
	until  time.Time
	answer T
}

func (r *recent[T]) get(ctx context.Context, age time.Duration, look func(context.Context) (T, error)) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().After(r.until) {
		var err error
		if r.answer, err = look(ctx); err != nil {
			const message = "Leaving new machines to Crossplane, which is slower; check that prerequisites.yaml is this release's"
			log.FromContext(ctx).Info(message, "cause", err.Error())
			age = compositionAge
		}
		r.until = time.Now().Add(age)
	}
	return r.answer
}

// revisionFor returns the revision that Crossplane would choose for a machine, or "" if that may be somebody's own.
func (p *Path) revisionFor(ctx context.Context, xr *infrav1.CloudStackMachine) string {
	chosen := cmp.Or(xr.Spec.Crossplane, &infrav1.Machinery{})
	if chosen.CompositionRef != nil && chosen.CompositionRef.Name != machineComposition || chosen.CompositionSelector != nil ||
		chosen.CompositionRevisionSelector != nil || chosen.CompositionUpdatePolicy == xpv2.UpdateManual {
		return ""
	}
	return p.revision.get(ctx, compositionAge, p.stockRevision)
}

// stockRevision returns the newest revision, if that has our function alone. It asks the API server, since a cache would
// hold every XRD and Composition of the management cluster.
func (p *Path) stockRevision(ctx context.Context) (revision string, err error) {
	xrd := &xpextv2.CompositeResourceDefinition{}
	if err := p.live.Get(ctx, client.ObjectKey{Name: machineComposition}, xrd); err != nil {
		return "", err
	}
	named := cmp.Or(xrd.Spec.EnforcedCompositionRef, xrd.Spec.DefaultCompositionRef)
	if named == nil || named.Name != machineComposition || xrd.Spec.DefaultCompositionRevisionSelector != nil {
		return "", nil
	}
	var revisions xpextv1.CompositionRevisionList
	err = p.live.List(ctx, &revisions, client.MatchingLabels{xpextv1.LabelCompositionName: machineComposition})
	if err != nil || len(revisions.Items) == 0 {
		return "", err
	}
	latest := slices.MaxFunc(revisions.Items,
		func(a, b xpextv1.CompositionRevision) int { return cmp.Compare(a.Spec.Revision, b.Spec.Revision) })
	steps := latest.Spec.Pipeline
	if len(steps) != 1 || steps[0].FunctionRef == nil || !strings.HasSuffix(steps[0].FunctionRef.Name, functionSuffix) {
		return "", nil
	}
	return latest.Name, nil
}
