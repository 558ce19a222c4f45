// Package adopt moves a running cluster from CAPC's management cluster to ours, and replaces no VM.
//
// Every step can be repeated. How far a migration has come is kept in annotations on the two
// Clusters, so an interrupted command is simply run again.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// These annotations are a stored format.
const (
	// annotationTarget is on the source's Cluster while we keep it paused, and identifies the target.
	annotationTarget = "cloudstack.crossplane.io/adopted-by"
	// annotationSource is on the target's Cluster, and has the UID of the source's.
	annotationSource = "cloudstack.crossplane.io/adopted-from"
	// annotationStage is on either Cluster.
	annotationStage = "cloudstack.crossplane.io/adoption"
)

type stage string

const (
	// These are the stages of the target's Cluster. The last two are copied to the source's, in case the target's is deleted.
	arriving stage = "arriving"
	running  stage = "running"
	leaving  stage = "leaving"
	// forgetting is set on the source's Cluster before CAPC's tags are removed.
	forgetting stage = "forgetting"
	// releasing is set on the source's Cluster before its objects are deleted.
	releasing stage = "releasing"
)

// Options describe a migration.
type Options struct {
	Source, Target *graph.Store
	Cluster        types.NamespacedName
	Pool           *cloudstack.Pool
	// Act makes the changes. Without it there is only the plan.
	Act bool
	// Backup is the file that the source's objects are written to. It is encrypted if there are Recipients.
	Backup     string
	Recipients []age.Recipient
	Progress   func(format string, args ...any)
}

type migration struct {
	Options
	targetID string
	// from and to are the cluster's objects on the two sides, as last read.
	from, to *graph.Graph
	plan     Plan
}

type step struct {
	name string
	run  func(context.Context) error
}

func open(ctx context.Context, o Options) (m *migration, err error) {
	m = &migration{Options: o, plan: Plan{Cluster: o.Cluster.String()}}
	sourceID, err := identity(ctx, m.Source)
	if err != nil {
		return nil, err
	}
	if m.targetID, err = identity(ctx, m.Target); err != nil {
		return nil, err
	}
	if sourceID == m.targetID {
		return nil, errors.New("the source and the target are the same management cluster")
	}
	o.Progress("Reading both management clusters")
	if err := m.read(ctx); err != nil {
		return nil, err
	}
	if m.from.Cluster != nil {
		if other := m.from.Cluster.GetAnnotations()[annotationTarget]; other != "" && other != m.targetID {
			m.plan.refuse("the cluster is being adopted by another management cluster; undo that first")
		}
		if m.to.Cluster != nil && m.to.Cluster.GetAnnotations()[annotationSource] != string(m.from.Cluster.GetUID()) {
			m.plan.refuse("the target has another Cluster of that name")
		}
	}
	return m, nil
}

func (m *migration) read(ctx context.Context) (err error) {
	if m.from, err = m.Source.Graph(ctx, m.Cluster); err != nil {
		return err
	}
	m.to, err = m.Target.Graph(ctx, m.Cluster)
	return err
}

// carryOut lists the steps in the plan, and runs them if Act is set. It does neither if the plan has problems.
func (m *migration) carryOut(ctx context.Context, steps ...step) (Plan, error) {
	if len(m.plan.Problems) > 0 {
		return m.plan, nil
	}
	for _, s := range steps {
		m.plan.Steps = append(m.plan.Steps, s.name)
	}
	if !m.Act {
		return m.plan, nil
	}
	for i, s := range steps {
		m.Progress("Step %d of %d: %s", i+1, len(steps), s.name)
		if err := s.run(ctx); err != nil {
			return m.plan, fmt.Errorf("cannot %s: %w\nIt is safe to run the command again", s.name, err)
		}
	}
	m.plan.Done = true
	return m.plan, nil
}

func (m *migration) setSourceStage(ctx context.Context, s stage) error {
	return m.Source.Annotate(ctx, m.from.Cluster, annotationStage, string(s))
}

// isReleased reports whether the source has begun to let go of the cluster for good.
func (m *migration) isReleased() bool {
	return m.from.Cluster == nil || stageOf(m.from.Cluster) == forgetting || stageOf(m.from.Cluster) == releasing
}

// targetLostIt reports whether the cluster ran in the target, and was deleted or moved away there.
func (m *migration) targetLostIt() bool {
	return stageOf(m.from.Cluster) == running && (m.to.Cluster == nil || m.to.Cluster.GetDeletionTimestamp() != nil)
}

func stageOf(cluster object) stage {
	if cluster == nil {
		return ""
	}
	return stage(cluster.GetAnnotations()[annotationStage])
}

// discard deletes the cluster's objects on one side.
func (m *migration) discard(ctx context.Context, s *graph.Store) error {
	return graph.Await(ctx, m.Progress, s.DiscardCluster(m.Cluster, fmt.Errorf("somebody has unpaused the %s", s.Name)))
}

type object = graph.Object

// isOnlyCAPCs reports whether an object is of one of the kinds that only CAPC has.
func isOnlyCAPCs(o object) bool {
	return o.GroupVersionKind().Group == infrav1.GroupVersion.Group && strings.HasPrefix(o.GetKind(), "CloudStack") &&
		!graph.IsComposite(o) && o.GetKind() != infrav1.MachineTemplateKind
}

// identity tells management clusters apart, whatever their addresses.
func identity(ctx context.Context, s *graph.Store) (string, error) {
	namespace := &corev1.Namespace{}
	if err := s.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, namespace); err != nil {
		return "", fmt.Errorf("cannot read the %s: %w", s.Name, err)
	}
	return string(namespace.UID), nil
}

// providerIDs identifies the cluster's machines.
func providerIDs(g *graph.Graph) []string {
	var ids []string
	for _, machine := range g.All(infrav1.GroupVersion.Group, infrav1.MachineKind) {
		ids = append(ids, machine.GetName()+" "+graph.Text(machine, "spec", "providerID"))
	}
	return slices.Sorted(slices.Values(ids))
}
