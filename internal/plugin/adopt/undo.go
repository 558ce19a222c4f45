package adopt

import (
	"context"
	"fmt"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// Undo hands a cluster back to the source, from any point of its adoption.
func Undo(ctx context.Context, o Options) (Plan, error) {
	m, err := open(ctx, o)
	if err != nil {
		return Plan{}, err
	}
	switch {
	case m.isReleased():
		m.plan.refuse("the source has been released, so there is nothing to hand the cluster back to")
	case m.targetLostIt():
		m.plan.refuse("the cluster has left the target, and CAPC would deploy its VMs anew; release the source")
	case m.from.Cluster.GetAnnotations()[annotationTarget] == "" && m.to.Cluster == nil:
		m.plan.Done = true
		return m.plan, nil
	case stageOf(m.to.Cluster) == running:
		if err := m.sameMachines(); err != nil {
			m.plan.refuse("%v; CAPC would deploy VMs for those that are gone, and lose the new ones", err)
		} else if err := m.validateVMs(ctx); err != nil {
			return m.plan, err
		}
	}
	for _, o := range m.to.Own {
		m.plan.Objects = append(m.plan.Objects, graph.Describe(o))
	}
	return m.carryOut(ctx,
		step{"pause the target", m.pauseTarget},
		step{"remove the target's objects, and leave CloudStack alone", m.discardTarget},
		step{"take the markers off the resources in CloudStack", m.unmark},
		step{"unpause the source", m.unpauseSource})
}

func (m *migration) validateVMs(ctx context.Context) error {
	v, err := m.inspect(ctx)
	if err != nil {
		return err
	}
	for _, f := range v.findings {
		if len(f.Problems) > 0 && lifecycle.ReasonOf(f.Problems[0]) == cloudv1.ReasonVMNotFound {
			m.plan.refuse("%v; CAPC would deploy it anew, with stale bootstrap data", f.Problems[0])
		}
	}
	return nil
}

// pauseTarget ends when deleting the target's objects can no longer reach CloudStack.
func (m *migration) pauseTarget(ctx context.Context) error {
	if m.to.Cluster == nil {
		return nil
	}
	if err := m.Target.Change(ctx, m.to.Cluster, func(cluster object) { graph.SetPaused(cluster, true) }); err != nil {
		return err
	}
	if err := m.setAdopting(ctx, ""); err != nil {
		return err
	}
	err := graph.Await(ctx, m.Progress, func(ctx context.Context) (awaited string, err error) {
		if m.to, err = m.Target.Graph(ctx, m.Cluster); err != nil {
			return "", err
		}
		return graph.StillActive(m.to.Own), nil
	})
	if err != nil {
		return err
	}
	if stageOf(m.to.Cluster) == running {
		if err := m.sameMachines(); err != nil {
			return fmt.Errorf("%w; the target stays paused until you unset its spec.paused", err)
		}
	}
	return m.Target.Annotate(ctx, m.to.Cluster, annotationStage, string(leaving))
}

func (m *migration) discardTarget(ctx context.Context) error {
	if err := m.setSourceStage(ctx, leaving); err != nil {
		return err
	}
	if err := m.discard(ctx, m.Target); err != nil {
		return err
	}
	return graph.Await(ctx, m.Progress, func(ctx context.Context) (string, error) { return m.Target.RemainingChild(ctx, m.Cluster) })
}

func (m *migration) unpauseSource(ctx context.Context) error {
	return m.Source.Change(ctx, m.from.Cluster, func(cluster object) {
		graph.SetPaused(cluster, false)
		graph.Annotate(cluster, annotationTarget, "")
		graph.Annotate(cluster, annotationStage, "")
	})
}
