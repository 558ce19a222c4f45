package composite

import (
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// byCluster indexes machines by their Cluster and, once they are bound, by its infrastructure.
const byCluster = "cluster"

func clustersOf(o client.Object) []string {
	if binding := o.(*infrav1.CloudStackMachine).Spec.Binding; binding != nil {
		return []string{"Cluster/" + binding.VM.Cluster, infrav1.ClusterKind + "/" + binding.VM.CloudStackCluster}
	}
	return []string{"Cluster/" + o.GetLabels()[clusterv1.ClusterNameLabel]}
}

// A Lister is what the controllers know of all machines. What it returns is shared with the cache, and must not be changed.
type Lister struct {
	Cache client.Reader
	// Writes are those of the machines' controller.
	Writes kubeapi.Writes[*infrav1.CloudStackMachine]

	mu      sync.Mutex
	indexed []string
}

// Index prepares the cache for listing machines, and children of some kinds. Each controller calls it, in any order.
func (l *Lister) Index(ctx context.Context, indexer client.FieldIndexer, kinds ...client.Object) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	once := func(o client.Object, field string, extract client.IndexerFunc) error {
		if slices.Contains(l.indexed, compose.KindOf(o)) {
			return nil
		}
		l.indexed = append(l.indexed, compose.KindOf(o))
		return indexer.IndexField(ctx, o, field, extract)
	}
	err := once(&infrav1.CloudStackMachine{}, byCluster, clustersOf)
	for _, kind := range kinds {
		err = errors.Join(err, once(kind, byComposite, compositeOf))
	}
	return err
}

// MachinesOf lists the machines of a Cluster, bound or not, as the cache has them.
func (l *Lister) MachinesOf(ctx context.Context, namespace, cluster string) ([]*infrav1.CloudStackMachine, error) {
	return l.list(ctx, namespace, "Cluster/"+cluster)
}

// BoundTo lists the machines that are bound to a CloudStackCluster, or are about to be.
func (l *Lister) BoundTo(ctx context.Context, xr client.ObjectKey) ([]*infrav1.CloudStackMachine, error) {
	return l.Writes.List(
		func() ([]*infrav1.CloudStackMachine, error) {
			return l.list(ctx, xr.Namespace, infrav1.ClusterKind+"/"+xr.Name)
		},
		func(m *infrav1.CloudStackMachine) bool {
			return m.Namespace == xr.Namespace && m.Spec.Binding != nil && m.Spec.Binding.VM.CloudStackCluster == xr.Name
		})
}

func (l *Lister) list(ctx context.Context, namespace, key string) ([]*infrav1.CloudStackMachine, error) {
	return kubeapi.List[infrav1.CloudStackMachine](ctx, l.Cache,
		client.InNamespace(namespace), client.MatchingFields{byCluster: key}, client.UnsafeDisableDeepCopy)
}

// Referenced returns the name in one of Cluster API's references, or "" if that is not to the given kind of ours.
func Referenced(ref clusterv1.ContractVersionedObjectReference, kind string) string {
	if ref.Kind != kind || ref.APIGroup != infrav1.GroupVersion.Group {
		return ""
	}
	return ref.Name
}

// SSHPortsOf returns the ports that machines have taken.
func SSHPortsOf(machines []*infrav1.CloudStackMachine) sets.Set[int32] {
	ports := sets.New[int32]()
	for _, machine := range machines {
		if binding := machine.Spec.Binding; binding != nil && binding.Attachments.SSH != nil {
			ports.Insert(binding.Attachments.SSH.Port)
		}
	}
	return ports
}

// LacksSSHPort reports whether a bound machine should have a port, and has none. It runs without.
func LacksSSHPort(machine *infrav1.CloudStackMachine, infrastructure *infrav1.CloudStackCluster) bool {
	return infrastructure.Spec.SSH.Enabled && infrastructure.Status.PublicEndpoint != nil &&
		machine.Spec.Binding != nil && machine.Spec.Binding.Attachments.SSH == nil
}
