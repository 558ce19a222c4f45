package adopt

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// Release deletes the source's objects of a cluster that the target has taken over. After it there is no undo.
func Release(ctx context.Context, o Options) (Plan, error) {
	m, err := open(ctx, o)
	if err != nil {
		return Plan{}, err
	}
	switch {
	case stageOf(m.to.Cluster) != running && !m.targetLostIt() && (m.from.Cluster == nil || !m.isReleased()):
		m.plan.refuse("the target does not run the cluster; adopt it first")
	case m.from.Cluster == nil:
		m.plan.Done = true
		return m.plan, nil
	case !graph.IsPaused(m.from.Cluster) || m.from.Cluster.GetAnnotations()[annotationTarget] != m.targetID:
		m.plan.refuse("the source's Cluster is not paused, so CAPC may be at work on it")
	}
	for _, o := range m.from.Own {
		m.plan.Objects = append(m.plan.Objects, graph.Describe(o))
	}
	steps := []step{
		{"remove CAPC's tags and its empty affinity groups", m.forgetCAPC},
		{"remove the source's objects, and leave CloudStack alone", m.discardSource},
	}
	if stageOf(m.from.Cluster) == releasing {
		steps = steps[1:]
	}
	return m.carryOut(ctx, steps...)
}

func (m *migration) discardSource(ctx context.Context) error {
	if err := m.setSourceStage(ctx, releasing); err != nil {
		return err
	}
	return m.discard(ctx, m.Source)
}
