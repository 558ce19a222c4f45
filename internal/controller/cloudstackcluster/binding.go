package cloudstackcluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Bind gives a cluster in memory the binding that it would get without machines, or returns why it cannot have one.
// It reads other CloudStackClusters, and its KubeadmControlPlane, through kube.
func Bind(ctx context.Context, kube client.Client, xr *infrav1.CloudStackCluster, cluster *clusterv1.Cluster) (*problem.Problem, error) {
	return (&scope{Reconciler: &Reconciler{Kube: kube, Live: kube}, xr: xr, cluster: cluster}).bind(ctx)
}

// bind keeps a cluster's binding and endpoint up to date, or returns why it cannot have the
// endpoint that it asks for. A new endpoint is assumed to be written, so the caller must save it.
func (s *scope) bind(ctx context.Context) (*problem.Problem, error) {
	xr, cluster := s.xr, s.cluster
	compose.RecordForeignEndpoint(xr)
	binding := cmp.Or(xr.Spec.Binding, &infrav1.ClusterBinding{Cluster: cluster.Name})
	// A cluster that ran before these facts were bound goes on as it is.
	_, adopting := xr.Annotations[infrav1.AnnotationAdopting]
	isNew := xr.Spec.Binding == nil && !adopting
	if isNew {
		binding.SecurityGroups = true
		if awaited, err := bindControlPlane(ctx, s.Live, binding, cluster); awaited != nil || err != nil {
			return awaited, err
		}
	}
	if isNew || binding.Ranges != nil {
		network := cluster.Spec.ClusterNetwork
		binding.Ranges = &infrav1.ClusterRanges{Pods: network.Pods.CIDRBlocks, Services: network.Services.CIDRBlocks}
	}
	binding.OccupiedParts, binding.AffinityGroups = usedBy(s.machines)
	binding.FailureDomains = domainsWithResources(xr, binding)

	if infrav1.ExternallyManaged(xr) {
		xr.Spec.Binding = binding
		return nil, nil
	}
	s.reserving.Lock()
	defer s.reserving.Unlock()
	endpoint := wantedEndpoint(xr, cluster)
	reserving := binding.Endpoint.Host == "" && endpoint.Host != ""
	if reserving {
		user, err := s.userOf(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		// An address that CloudStack has given to this cluster is its own, whoever else asks for it.
		if acquired := xr.Spec.ControlPlaneEndpoint.Host == "" && xr.Status.PublicEndpoint != nil; user != nil && !acquired {
			return endpointInUse(xr, user, endpoint), nil
		}
		binding.Endpoint = endpoint
	}
	xr.Spec.Binding = binding
	if binding.Endpoint.Host != "" {
		xr.Spec.ControlPlaneEndpoint = binding.Endpoint
	}
	if reserving {
		s.writes.Assume(xr)
	}
	return nil, nil
}

// userOf returns the cluster that has an endpoint, if any.
func (s *scope) userOf(ctx context.Context, endpoint infrav1.Endpoint) (*infrav1.CloudStackCluster, error) {
	all, err := s.writes.List(func() ([]*infrav1.CloudStackCluster, error) {
		return kubeapi.List[infrav1.CloudStackCluster](ctx, s.Kube, client.UnsafeDisableDeepCopy)
	}, func(*infrav1.CloudStackCluster) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, other := range all {
		if other.Spec.Binding != nil && other.Spec.Binding.Endpoint == endpoint {
			return other, nil
		}
	}
	return nil, nil
}

// wantedEndpoint is the composite's own, else the one that it acquired, else its Cluster's.
func wantedEndpoint(xr *infrav1.CloudStackCluster, cluster *clusterv1.Cluster) infrav1.Endpoint {
	endpoint := xr.Spec.Endpoint()
	switch given := cluster.Spec.ControlPlaneEndpoint; {
	case endpoint.Host != "":
	case xr.Status.PublicEndpoint != nil:
		endpoint.Host = xr.Status.PublicEndpoint.Address
	case given.Host != "":
		endpoint = infrav1.Endpoint{Host: given.Host, Port: cmp.Or(xr.Spec.ControlPlaneEndpoint.Port, given.Port, endpoint.Port)}
	}
	return endpoint
}

// endpointInUse names the user only to those who could list it anyway.
func endpointInUse(xr, user *infrav1.CloudStackCluster, endpoint infrav1.Endpoint) *problem.Problem {
	who := "a cluster in another namespace"
	if user.Namespace == xr.Namespace {
		who = compose.Describe(user)
	}
	return problem.New(infrav1.ReasonEndpointInUse, "endpoint %s is in use by %s",
		net.JoinHostPort(endpoint.Host, strconv.Itoa(int(endpoint.Port))), who)
}

// domainsWithResources returns the spec's failure domains, and the former ones that cannot be let
// go yet: they have machines, or the function has not accounted for their resources.
func domainsWithResources(xr *infrav1.CloudStackCluster, binding *infrav1.ClusterBinding) []infrav1.FailureDomain {
	domains := slices.Clone(xr.Spec.FailureDomains)
	covered := sets.New[string]()
	for _, domain := range domains {
		covered.Insert(compose.NetworkPart(xr.Namespace, domain))
	}
	for _, former := range binding.FailureDomains {
		part := compose.NetworkPart(xr.Namespace, former)
		inUse := slices.Contains(binding.OccupiedParts, part) || !slices.Contains(xr.Status.RemovedFailureDomains, former.Name)
		if inUse && !covered.Has(part) {
			domains = append(domains, former)
			covered.Insert(part)
		}
	}
	return domains
}

// recordFoundParts notes each network that the cluster has begun to use, for as long as its domain is bound.
func (s *scope) recordFoundParts(ctx context.Context) error {
	xr := s.xr
	binding := xr.Spec.Binding
	if binding == nil {
		return nil
	}
	networks, err := composite.ChildrenOf(ctx, s.Kube, xr, []client.Object{&cloudv1.Network{}})
	if err != nil {
		return err
	}
	found, bound := sets.New(binding.FoundParts...), sets.New[string]()
	for _, network := range networks {
		if compose.Admitted(network) && network.(cloudv1.Managed).Observed().ID != "" {
			found.Insert(compose.PartOf(network))
		}
	}
	for _, domain := range binding.FailureDomains {
		bound.Insert(compose.NetworkPart(xr.Namespace, domain))
	}
	binding.FoundParts = sets.List(found.Intersection(bound))
	return nil
}

// usedBy returns the parts and the affinity groups that machines are in.
func usedBy(machines []*infrav1.CloudStackMachine) ([]string, []infrav1.AffinityGroup) {
	parts, groups := sets.New[string](), sets.New[infrav1.AffinityGroup]()
	for _, machine := range machines {
		parts.Insert(machine.Spec.Binding.VM.Part)
		if group := machine.Spec.Binding.VM.AffinityGroup; group != nil {
			groups.Insert(*group)
		}
	}
	byText := func(a, b infrav1.AffinityGroup) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	return sets.List(parts), slices.SortedFunc(maps.Keys(groups), byText)
}
