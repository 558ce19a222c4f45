package lifecycle

import (
	"cmp"
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// A Previewer is what a preview works with.
type Previewer struct {
	Connection *credentials.Connection
	// Kube has the Secrets and the managed resources that the object refers to.
	Kube  client.Reader
	Fresh cloudstack.Freshness
	// Import, if set, picks resources to treat as if they had the object's marker already. It is asked
	// only about unmarked ones that the object would find.
	Import func(resource any) bool
}

// A PreviewResult is what a preview saw.
type PreviewResult struct {
	// Resource is the one that the object stands for, as package cloudstack reports it. It is nil if there is none.
	Resource any
	// Marks are the marks that it really has.
	Marks marker.Marks
	// Imported is true if Import picked it.
	Imported bool
	// Creates is true if the object would create its resource.
	Creates bool
	// Awaits names the references that are not resolved.
	Awaits string

	Marker marker.Marker
	// Tags is the kind's name in tag calls, or empty.
	Tags cloudstack.ResourceType
}

// Handles reports whether an object is of the kind.
func (Kind[M, R]) Handles(mg v1alpha1.Managed) bool {
	_, handles := mg.(M)
	return handles
}

// Preview makes the looks and checks of a reconcile, and fills in references and status.atProvider. It
// makes no change in CloudStack or Kubernetes.
func (k Kind[M, R]) Preview(ctx context.Context, p Previewer, mg v1alpha1.Managed) (PreviewResult, error) {
	s := &scope[M, R]{controller: &controller[M, R]{Runtime: &Runtime{live: p.Kube}, kind: k}, mg: mg.(M), policy: PolicyOf(mg)}
	s.connect(p.Connection)
	s.env.Fresh, s.env.Previewing = p.Fresh, true
	s.env.Reserve = func(string) bool { return true }
	result := PreviewResult{Marker: s.env.Marker, Tags: k.Tags}
	awaited, err := reference.NewResolver(p.Kube).Resolve(ctx, mg, k.links(s.mg))
	result.Awaits = strings.Join(awaited, " and ")
	if err != nil || len(awaited) > 0 && s.policy.ShouldCreate() {
		return result, err
	}

	candidates, err := s.external.Find(ctx)
	if err != nil {
		return result, err
	}
	imported := map[string]bool{}
	for i, c := range candidates {
		if p.Import != nil && !c.Marks.Marked() && !c.Differs && p.Import(c.Resource) {
			candidates[i].Marks.Owner = s.env.Marker
			imported[c.ID] = true
		}
	}
	err = s.choose(ctx, candidates)
	found := s.found
	switch {
	case err != nil:
		return result, err
	case found == nil && !s.env.MayCreate:
		return result, s.preflight(ctx)
	case found == nil:
		result.Creates = true
		_, err := s.external.Plan(ctx)
		return result, err
	}

	result.Resource, result.Marks, result.Imported = found.Resource, found.Marks, imported[found.ID]
	if result.Imported {
		result.Marks.Owner = marker.Marker{}
	}
	health, err := s.fillStatus(ctx)
	return result, cmp.Or(err, health.Problem)
}
