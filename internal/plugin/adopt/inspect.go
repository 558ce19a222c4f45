package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// A view is the source's cluster as our controllers would see it, once what CAPC made is marked.
type view struct {
	// Plan collects the problems and the installations.
	Plan
	findings []preview.Finding
	// secrets are the source's credentials that the target lacks.
	secrets []object
	// groupOf has the name of each machine's affinity group, by the machine's UID.
	groupOf map[types.UID]string

	engine  *preview.Engine
	cluster *clusterv1.Cluster
	xr      *infrav1.CloudStackCluster
}

// inspectSettled turns the view's problems into an error, because no step may go on with them.
func (m *migration) inspectSettled(ctx context.Context) (*view, error) {
	v, err := m.inspect(ctx)
	if err == nil && len(v.Problems) > 0 {
		err = errors.New(strings.Join(v.Problems, "; "))
	}
	return v, err
}

func (m *migration) inspect(ctx context.Context) (v *view, err error) {
	v = &view{engine: preview.New(m.Target.Client, m.Pool), groupOf: map[types.UID]string{}}
	if v.cluster, err = graph.Decode[clusterv1.Cluster](m.from.Cluster); err != nil {
		return nil, err
	}
	infrastructure := m.from.All(infrav1.GroupVersion.Group, infrav1.ClusterKind)
	if _, classy := m.from.Cluster.Object["spec"].(map[string]any)["topology"]; classy || len(infrastructure) != 1 {
		v.refuse("only a Cluster with one CloudStackCluster, and no topology, can be adopted")
		return v, nil
	}
	if v.xr, err = graph.Decode[infrav1.CloudStackCluster](infrastructure[0]); err != nil {
		return nil, err
	}
	if ready, _, _ := unstructured.NestedBool(infrastructure[0].Object, "status", "ready"); !ready || len(v.xr.Spec.FailureDomains) == 0 {
		v.refuse("%s is not ready in the source", graph.Describe(infrastructure[0]))
		return v, nil
	}
	if v.xr.Spec.SyncWithACS {
		v.refuse("syncWithACS is on; switch it off and delete the cluster's entry in CloudStack's Kubernetes service, " +
			"and switch it on again afterwards")
	}
	if err := m.findSecrets(ctx, v); err != nil {
		return nil, err
	}
	importRules, err := m.importRulesFor(ctx, v)
	if err != nil {
		return nil, err
	}
	v.engine.Import = importRules.imports
	if err := v.previewCluster(ctx); err != nil {
		return nil, err
	}
	if len(v.xr.Status.Placements) > 0 {
		err = m.previewMachines(ctx, v)
	}
	return v, err
}

// findSecrets takes from the source only the credentials that the target lacks. Where the target has them, its grants count.
func (m *migration) findSecrets(ctx context.Context, v *view) error {
	for _, domain := range v.xr.Spec.FailureDomains {
		key := types.NamespacedName{Namespace: cmp.Or(domain.ACSEndpoint.Namespace, v.xr.Namespace), Name: domain.ACSEndpoint.Name}
		if err := v.engine.Kube.Get(ctx, key, &corev1.Secret{}); err == nil {
			continue
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot read the credentials in the target: %w", err)
		}
		o, err := graph.Get(ctx, m.Source, graph.SecretKind, key)
		if err != nil {
			return fmt.Errorf("cannot read the credentials in the source: %w", err)
		}
		secret, err := graph.Decode[corev1.Secret](o)
		if err != nil {
			return err
		}
		v.engine.Kube.Add(secret)
		v.secrets = append(v.secrets, o)
	}
	return nil
}

func (v *view) previewCluster(ctx context.Context) error {
	v.xr.Spec.Binding = nil
	metav1.SetMetaDataAnnotation(&v.xr.ObjectMeta, infrav1.AnnotationAdopting, "true")
	// An earlier run may have made a copy in the target, which has the endpoint by now.
	v.engine.Kube.Hidden = client.ObjectKeyFromObject(v.xr)
	refusal, err := cloudstackcluster.Bind(ctx, v.engine.Kube, v.xr, v.cluster)
	if err != nil {
		return err
	}
	if refusal != nil {
		v.refuse("%s", refusal.Message)
		v.xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: v.cluster.Name, Endpoint: v.xr.Spec.Endpoint()}
	}
	// A cluster that runs is not refused for its ranges.
	v.xr.Spec.Binding.Ranges = nil
	v.add(v.engine.Cluster(ctx, v.xr))
	if len(v.Problems) == 0 && len(v.xr.Status.Placements) == 0 {
		v.refuse("the networks of CloudStackCluster %s were not found", v.xr.Name)
	}
	return nil
}

func (m *migration) previewMachines(ctx context.Context, v *view) error {
	composites := m.from.All(infrav1.GroupVersion.Group, infrav1.MachineKind)
	for _, o := range m.from.All(clusterv1.GroupVersion.Group, "Machine") {
		machine, err := graph.Decode[clusterv1.Machine](o)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(composites, func(xr object) bool { return xr.GetName() == machine.Spec.InfrastructureRef.Name })
		if i < 0 {
			v.refuse("%s has no CloudStackMachine", graph.Describe(o))
			continue
		}
		xr, err := graph.Decode[infrav1.CloudStackMachine](composites[i])
		if err != nil {
			return err
		}
		composites = slices.Delete(composites, i, i+1)
		if xr.Spec.ProviderID == "" {
			v.refuse("CloudStackMachine %s has no VM yet; wait until the cluster has settled", xr.Name)
			continue
		}
		v.previewMachine(ctx, xr, machine)
	}
	for _, xr := range composites {
		v.refuse("%s has no Machine", graph.Describe(xr))
	}
	return nil
}

func (v *view) previewMachine(ctx context.Context, xr *infrav1.CloudStackMachine, machine *clusterv1.Machine) {
	if refusal := cloudstackmachine.Bind(xr, machine, v.cluster, v.xr); refusal != nil {
		v.refuse("CloudStackMachine %s: %s", xr.Name, refusal.Message)
		return
	}
	outcome := v.engine.Machine(ctx, xr)
	v.add(outcome)
	for _, f := range outcome.Findings {
		vm, found := f.Resource.(cloudstack.VM)
		if ref := xr.Spec.AffinityGroupRef; found && ref != nil {
			// CAPC's reference names its own object, which has the group's name in lower case.
			for _, group := range vm.AffinityGroups {
				if strings.EqualFold(group.Name, ref.Name) || len(vm.AffinityGroups) == 1 {
					v.groupOf[xr.UID] = group.Name
				}
			}
		}
	}
}

func (v *view) add(outcome preview.Outcome) {
	if refusal := outcome.Refusal; refusal != nil {
		v.refuse("%s", refusal.Message)
	}
	for _, f := range outcome.Findings {
		v.findings = append(v.findings, f)
		for _, err := range f.Problems {
			v.refuse("%s %s: %v", f.Kind(), f.Summary(), err)
		}
		if f.Connection != nil && !slices.Contains(v.Installations, f.Connection.Installation) {
			v.Installations = append(v.Installations, f.Connection.Installation)
		}
		if f.Connection != nil && !f.Connection.AllowImport {
			v.refuse("the credentials' owner has not let namespace %s import; add it to the Secret's annotation %s", f.Object.GetNamespace(),
				configv1.AnnotationAllowImport)
		}
		switch f.Object.(type) {
		case *cloudv1.Network, *cloudv1.VPC, *cloudv1.PublicIP, *cloudv1.LoadBalancerRule:
			if f.Creates {
				v.refuse("%s %s is not in CloudStack, or these keys cannot see it", f.Kind(), f.Summary())
			}
		}
	}
}

func (v *view) resources() (resources []preview.Resource) {
	for _, f := range v.findings {
		r := preview.Resource{Action: f.Action(), Kind: f.Kind(), Summary: f.Summary(), ID: f.Object.Observed().ID}
		// A membership belongs to whoever has its rule.
		_, member := f.Resource.(cloudstack.LoadBalancerMember)
		switch {
		case f.Imported, member && f.Object.Observed().Ownership == cloudv1.Borrowed:
			r.Action = "take over"
		case f.Creates:
			r.ID = ""
		}
		if r.Action != "" {
			resources = append(resources, r)
		}
	}
	for _, group := range slices.Compact(slices.Sorted(maps.Values(v.groupOf))) {
		action := map[bool]string{true: "take over", false: "borrow"}[capc.GroupOwner(group) != ""]
		resources = append(resources, preview.Resource{Action: action, Kind: "AffinityGroup", Summary: group})
	}
	return resources
}
