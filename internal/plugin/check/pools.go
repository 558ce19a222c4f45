package check

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

var (
	kindControlPlane = controlplanev1.GroupVersion.WithKind("KubeadmControlPlane").GroupKind()
	kindDeployment   = clusterv1.GroupVersion.WithKind("MachineDeployment").GroupKind()
	kindCAPIMachine  = clusterv1.GroupVersion.WithKind("Machine").GroupKind()
)

type reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type machineSpec struct {
	InfrastructureRef reference `json:"infrastructureRef"`
	FailureDomain     string    `json:"failureDomain"`
}

type strategy struct {
	Type          string `json:"type"`
	RollingUpdate struct {
		MaxSurge *intstr.IntOrString `json:"maxSurge"`
	} `json:"rollingUpdate"`
}

// capiObject has what matters here of a Cluster, a control plane, a MachineDeployment or a Machine, in
// both v1beta1, which CAPC's manifests use, and v1beta2.
type capiObject struct {
	Spec struct {
		machineSpec     `json:",inline"`
		ClusterName     string    `json:"clusterName"`
		ControlPlaneRef reference `json:"controlPlaneRef"`
		Replicas        *int      `json:"replicas"`

		Template struct {
			Spec machineSpec `json:"spec"`
		} `json:"template"`
		MachineTemplate struct {
			machineSpec `json:",inline"`
			Spec        machineSpec `json:"spec"`
		} `json:"machineTemplate"`

		KubeadmConfigSpec struct {
			InitConfiguration struct {
				LocalAPIEndpoint bootstrapv1.APIEndpoint `json:"localAPIEndpoint"`
			} `json:"initConfiguration"`
		} `json:"kubeadmConfigSpec"`

		Strategy        strategy `json:"strategy"`
		RolloutStrategy strategy `json:"rolloutStrategy"`
		Rollout         struct {
			Strategy strategy `json:"strategy"`
		} `json:"rollout"`
	} `json:"spec"`
}

// parse leaves empty what cannot be decoded, of which the API server has complained.
func (d *Document) parse() (o capiObject) {
	_ = d.into(&o)
	return o
}

// A pool is machines of one kind.
type pool struct {
	*Document
	machineSpec
	controlPlane bool
	// replicas is the most that it has when settled, and surge what a rollout adds.
	replicas, surge int
	// rolls is true if Cluster API replaces its machines in an upgrade.
	rolls bool
}

// exists goes by the resource version, which the dry run of a new object does not have.
func (p pool) exists() bool { return p.Object.GetResourceVersion() != "" }

func poolOf(d *Document) pool {
	spec := d.parse().Spec
	p := pool{
		Document: d, replicas: *cmp.Or(spec.Replicas, new(1)),
		machineSpec: cmp.Or(spec.Template.Spec, spec.MachineTemplate.Spec, spec.MachineTemplate.machineSpec, spec.machineSpec),
	}
	_, labelled := d.Object.GetLabels()[clusterv1.MachineControlPlaneLabel]
	p.controlPlane = labelled || d.is(kindControlPlane)
	if most, err := strconv.Atoi(d.Object.GetAnnotations()[clusterv1.AutoscalerMaxSizeAnnotation]); err == nil {
		p.replicas = most
	}
	rollout := cmp.Or(spec.Rollout.Strategy, spec.Strategy, spec.RolloutStrategy)
	if p.replicas > 0 && rollout.Type != "OnDelete" && !d.is(kindCAPIMachine) {
		p.rolls = true
		p.surge, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(rollout.RollingUpdate.MaxSurge, new(intstr.FromInt32(1))), p.replicas, true)
	}
	return p
}

// poolsOf returns a cluster's pools: those in the manifests, and the stored ones that they leave as they are.
func (c *checker) poolsOf(ctx context.Context, cluster *Document) ([]pool, error) {
	var pools []pool
	if ref := cluster.parse().Spec.ControlPlaneRef; ref.Kind == kindControlPlane.Kind {
		controlPlane, err := c.follow(ctx, cluster, "spec.controlPlaneRef", kindControlPlane, ref.Name)
		if err != nil {
			return nil, err
		} else if controlPlane != nil {
			pools = append(pools, poolOf(controlPlane))
		}
	}
	stored, err := c.storedOf(ctx, clusterv1.GroupVersion.WithKind(kindDeployment.Kind), cluster.Object.GetNamespace())
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Concat(stored.pools[cluster.key()], c.pools[cluster.key()]) {
		pools = append(pools, poolOf(d))
	}
	return pools, nil
}

// follow returns the target of a reference, and reports one that leads nowhere.
func (c *checker) follow(ctx context.Context, from *Document, field string, kind schema.GroupKind, name string) (*Document, error) {
	target, err := c.find(ctx, kind, from.Object.GetNamespace(), name)
	if target == nil && err == nil {
		add(&c.Problems, from.at(field), cloudv1.ReasonNotFound,
			"%s %q is neither in the manifests nor in the management cluster", kind.Kind, name)
	}
	return target, err
}

// clusters returns the Clusters of which the manifests have any part.
func (c *checker) clusters(ctx context.Context) ([]*Document, error) {
	var clusters, candidates []*Document
	seen := map[string]bool{}
	for _, d := range c.documents {
		if d.is(kindCluster) {
			clusters = append(clusters, d)
		}
		if namespace := d.Object.GetNamespace(); namespace != "" && !seen[namespace] {
			seen[namespace] = true
			stored, err := c.storedOf(ctx, clusterv1.GroupVersion.WithKind(kindCluster.Kind), namespace)
			if err != nil {
				return nil, err
			}
			candidates = append(candidates, stored.documents...)
		}
	}
	for _, cluster := range candidates {
		namespace := cluster.Object.GetNamespace()
		touched := c.given(kindInfrastructure, namespace, cluster.parse().Spec.InfrastructureRef.Name) != nil
		pools, err := c.poolsOf(ctx, cluster)
		if err != nil {
			return nil, err
		}
		for _, p := range pools {
			touched = touched || !p.stored || c.given(kindMachineTemplate, namespace, p.InfrastructureRef.Name) != nil
		}
		if touched {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, nil
}
