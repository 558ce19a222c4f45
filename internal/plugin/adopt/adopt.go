package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// Adopt moves a cluster to the target. The source keeps its objects, paused.
func Adopt(ctx context.Context, o Options) (Plan, error) {
	m, err := open(ctx, o)
	if err != nil {
		return Plan{}, err
	}
	unpauseTarget := step{"let the target run the cluster", m.unpauseTarget}
	switch {
	case len(m.plan.Problems) > 0:
	case stageOf(m.to.Cluster) == running && !slices.ContainsFunc(m.to.Composites(), isAdopting):
		m.plan.Done = true
		return m.plan, nil
	case stageOf(m.to.Cluster) == running:
		return m.carryOut(ctx, unpauseTarget)
	case m.from.Cluster == nil:
		m.plan.refuse("the source has no Cluster %s", m.Cluster)
	case m.targetLostIt(), m.isReleased():
		m.plan.refuse("the cluster was adopted, and has left the target since; release the source")
	case stageOf(m.to.Cluster) == leaving:
		m.plan.refuse("an undo was interrupted; finish it first")
	default:
		if err := m.validate(ctx); err != nil {
			return m.plan, err
		}
	}
	return m.carryOut(ctx,
		step{"pause the source", m.pauseSource},
		step{"write a backup to " + m.Backup, m.writeBackup},
		step{"copy the objects and Secrets to the target, paused", m.copyObjects},
		step{"mark the resources in CloudStack", m.mark},
		step{"check that the target finds every resource", m.checkTarget},
		unpauseTarget)
}

func isAdopting(xr object) bool { return xr.GetAnnotations()[infrav1.AnnotationAdopting] != "" }

// validate fills in the plan, and lists the problems that rule it out.
func (m *migration) validate(ctx context.Context) error {
	m.Progress("Looking at the cluster in CloudStack")
	for _, o := range slices.Concat(m.from.Own, m.from.Shared) {
		if o.GetDeletionTimestamp() != nil {
			m.plan.refuse("%s is being deleted; wait until the cluster has settled", graph.Describe(o))
		}
		if isOnlyCAPCs(o) {
			continue
		}
		m.plan.Objects = append(m.plan.Objects, graph.Describe(o))
		if m.to.Cluster != nil || !slices.Contains(m.from.Own, o) {
			continue
		}
		switch stored, err := graph.Get(ctx, m.Target, o.GroupVersionKind(), client.ObjectKeyFromObject(o)); {
		case err == nil && graph.IsTemplate(o) && equality.Semantic.DeepDerivative(o.Object["spec"], stored.Object["spec"]):
			// It came with a cluster that shared it.
		case err == nil:
			m.plan.refuse("the target already has a %s", graph.Describe(o))
		case !apierrors.IsNotFound(err):
			m.plan.refuse("the target cannot take %s: %v", graph.Describe(o), err)
		}
	}
	view, err := m.inspect(ctx)
	if err != nil {
		return err
	}
	m.plan.Resources = view.resources()
	m.plan.Installations = view.Installations
	m.plan.Problems = append(m.plan.Problems, view.Problems...)
	for _, secret := range view.secrets {
		m.plan.Objects = append(m.plan.Objects, "Secret "+client.ObjectKeyFromObject(secret).String())
	}
	if m.to.Cluster == nil {
		m.validateSchemas(ctx)
	}
	return nil
}

// validateSchemas asks the target whether it accepts what CAPC accepted. Any namespace will do for that.
func (m *migration) validateSchemas(ctx context.Context) {
	for _, o := range m.from.Own {
		if o.GroupVersionKind().Group != infrav1.GroupVersion.Group || isOnlyCAPCs(o) {
			continue
		}
		trial := graph.Portable(o)
		trial.SetNamespace(corev1.NamespaceDefault)
		if err := m.Target.Create(ctx, trial, client.DryRunAll); apierrors.IsInvalid(err) {
			m.plan.refuse("%v", err)
		}
	}
}

// pauseSource reads the source again afterwards, since it ran while the plan was made.
func (m *migration) pauseSource(ctx context.Context) error {
	err := m.Source.Change(ctx, m.from.Cluster, func(cluster object) {
		graph.SetPaused(cluster, true)
		graph.Annotate(cluster, annotationTarget, m.targetID)
	})
	if err != nil {
		return err
	}
	return m.read(ctx)
}

// checkTarget lets the provider, and only it, work on the cluster, until it reports everything as ready.
func (m *migration) checkTarget(ctx context.Context) error {
	if err := m.read(ctx); err != nil {
		return err
	}
	if err := m.setAdopting(ctx, "true"); err != nil {
		return err
	}
	if err := graph.Await(ctx, m.Progress, m.unready, m.importGroups); err != nil {
		return err
	}
	// A controller that was busy when the pause came may have changed the source since.
	if err := m.read(ctx); err != nil {
		return err
	}
	if !graph.IsPaused(m.from.Cluster) {
		return errors.New("somebody has unpaused the source")
	}
	return m.sameMachines()
}

func (m *migration) sameMachines() error {
	if from, to := providerIDs(m.from), providerIDs(m.to); !slices.Equal(from, to) {
		return fmt.Errorf("the source has the machines [%s], and the target has [%s]", strings.Join(from, ", "), strings.Join(to, ", "))
	}
	return nil
}

// unready names a composite that is not ready yet, with its cause.
func (m *migration) unready(ctx context.Context) (string, error) {
	for _, o := range m.to.Composites() {
		stored, err := graph.Get(ctx, m.Target, o.GroupVersionKind(), client.ObjectKeyFromObject(o))
		if err != nil {
			return "", err
		}
		resources := graph.ConditionOf(stored, infrav1.TypeResourcesReady)
		if resources.Status != corev1.ConditionTrue || graph.ConditionOf(stored, xpv2.TypeReady).Status != corev1.ConditionTrue {
			return strings.TrimSuffix(graph.Describe(o)+": "+resources.Message, ": "), nil
		}
	}
	return "", nil
}

func (m *migration) unpauseTarget(ctx context.Context) error {
	if stageOf(m.to.Cluster) != running {
		if err := m.setSourceStage(ctx, running); err != nil {
			return err
		}
		if err := m.Target.Change(ctx, m.to.Cluster, func(cluster object) {
			graph.SetPaused(cluster, false)
			graph.Annotate(cluster, annotationStage, running)
		}); err != nil {
			return err
		}
	}
	return m.setAdopting(ctx, "")
}

// setAdopting has the target's composites ignore their Cluster's pause, or with "" obey it again.
func (m *migration) setAdopting(ctx context.Context, value string) error {
	for _, xr := range graph.Where(m.to.Composites(), func(xr object) bool { return isAdopting(xr) != (value != "") }) {
		if err := m.Target.Annotate(ctx, xr, infrav1.AnnotationAdopting, value); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
