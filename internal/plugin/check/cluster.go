package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const endpointField = "spec.controlPlaneEndpoint"

// clusterCheck is the check of one cluster.
type clusterCheck struct {
	*checker
	Cluster
	cluster        *clusterv1.Cluster
	clusterAt      Location
	infrastructure *Document
	xr             *infrav1.CloudStackCluster
	// networks has the finding of each failure domain's network, by the domain's name.
	networks map[string]preview.Finding
}

func (c *checker) checkCluster(ctx context.Context, d *Document) error {
	if _, classy, _ := unstructured.NestedFieldNoCopy(d.Object.Object, "spec", "topology"); classy {
		add(&c.Warnings, d.at("spec.topology"), ReasonNotChecked,
			"only the schemas were checked: Cluster API works out the rest from the ClusterClass")
		return nil
	}
	ref := d.parse().Spec.InfrastructureRef
	if ref.Kind != infrav1.ClusterKind {
		return nil
	}
	infrastructure, err := c.follow(ctx, d, "spec.infrastructureRef", kindInfrastructure, ref.Name)
	if infrastructure == nil {
		return err
	}
	k := &clusterCheck{
		checker: c, Cluster: Cluster{Namespace: d.Object.GetNamespace(), Name: d.Object.GetName(), Resources: []preview.Resource{}},
		cluster: &clusterv1.Cluster{}, clusterAt: d.at(""), infrastructure: infrastructure, xr: &infrav1.CloudStackCluster{},
		networks: map[string]preview.Finding{},
	}
	if d.into(k.cluster) != nil || infrastructure.into(k.xr) != nil || len(k.xr.Spec.FailureDomains) == 0 {
		return nil //nolint:nilerr // The API server has said what is wrong.
	}
	if err := k.checkInfrastructure(ctx); err != nil {
		return err
	}
	pools, err := c.poolsOf(ctx, d)
	if err != nil {
		return err
	}
	for _, p := range pools {
		if err := k.checkPool(ctx, p); err != nil {
			return err
		}
	}
	c.Clusters = append(c.Clusters, k.Cluster)
	return k.countRunning(ctx)
}

func (k *clusterCheck) checkInfrastructure(ctx context.Context) error {
	isNew := k.xr.Spec.Binding == nil
	if !isNew && len(k.xr.Spec.Binding.OccupiedParts) > 0 {
		// The preview starts from nothing, but this cluster has its machines.
		meta.AddAnnotations(k.xr, map[string]string{infrav1.AnnotationIgnoreUntrackedVMs: ""})
	}
	if err := k.bind(ctx); err != nil {
		return err
	}
	outcome := k.engine.Cluster(ctx, k.xr)
	refusal := outcome.Refusal
	if refusal != nil {
		add(&k.Problems, k.infrastructure.at(refusal.Field), refusal.Reason, "%s", refusal.Message)
	}
	for _, warning := range outcome.Warnings {
		add(&k.Warnings, k.infrastructure.at(warning.Field), warning.Reason, "%s", warning.Message)
	}
	k.addForeignRule(outcome.Conditions)
	for _, f := range outcome.Findings {
		serves := func(d infrav1.FailureDomain) bool {
			return compose.NetworkPart(k.xr.Namespace, d) == f.Object.GetLabels()[cloudv1.LabelPart]
		}
		domain := slices.IndexFunc(k.xr.Spec.FailureDomains, serves)
		for _, err := range f.Problems {
			if refusal == nil || refusal.Message != err.Error() {
				k.addProblem(k.infrastructure.at(infrastructureField(f, domain, err)), err)
			}
		}
		k.addResource(f)
		if network, isNetwork := f.Object.(*cloudv1.Network); isNetwork {
			if vpc := network.Spec.ForProvider.VPCID; f.Creates && vpc != "" && domain >= 0 {
				if strings.HasPrefix(vpc, preview.Planned) {
					vpc = k.xr.Spec.FailureDomains[domain].Zone.Network.VPC.Name
				}
				k.needOf(f.Connection.Client, k.clusterAt).tiers[vpc]++
			}
			for _, d := range k.xr.Spec.FailureDomains {
				if serves(d) {
					k.networks[d.Name] = f
				}
			}
		}
	}
	k.checkMetadataService()
	if isNew {
		k.checkVirtualIP(ctx)
	}
	return nil
}

// addForeignRule makes a problem of a rule that would keep the cluster from working, and warns of one that opens it.
func (k *clusterCheck) addForeignRule(conditions []xpv2.Condition) {
	for _, c := range conditions {
		switch c.Reason {
		case infrav1.ReasonMoreClosedThanAsked:
			add(&k.Problems, k.infrastructure.at("spec.failureDomains"), c.Reason, "%s", c.Message)
		case infrav1.ReasonMoreOpenThanAsked:
			add(&k.Warnings, k.infrastructure.at("spec.loadBalancer.allowedCIDRs"), c.Reason, "%s", c.Message)
		}
	}
}

// bind binds the cluster even if its endpoint is refused or cannot be checked, so that the other problems show too.
func (k *clusterCheck) bind(ctx context.Context) error {
	if ref := k.cluster.Spec.ControlPlaneRef; ref.Kind == kindControlPlane.Kind {
		given, err := k.find(ctx, kindControlPlane, k.Namespace, ref.Name)
		if err != nil {
			return err
		}
		// A missing one is reported with the pools.
		controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: ref.Name}}
		if given != nil {
			endpoint := given.parse().Spec.KubeadmConfigSpec.InitConfiguration.LocalAPIEndpoint
			controlPlane.Spec.KubeadmConfigSpec.InitConfiguration.LocalAPIEndpoint = endpoint
		}
		k.engine.Kube.Add(controlPlane)
	}
	refusal, err := cloudstackcluster.Bind(ctx, k.engine.Kube, k.xr, k.cluster)
	switch {
	case apierrors.IsForbidden(err):
		add(&k.Warnings, k.infrastructure.at(endpointField), ReasonNotChecked, "other clusters' endpoints were not compared: %v", err)
	case err != nil:
		return err
	case refusal != nil:
		add(&k.Problems, k.infrastructure.at(endpointField), refusal.Reason, "%s", refusal.Message)
	default:
		k.engine.Kube.Add(k.xr)
		return nil
	}
	k.xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: k.Name, Endpoint: k.xr.Spec.Endpoint()}
	return nil
}

// checkVirtualIP looks for a VM with the address, which on a network without NAT nothing reserves.
func (k *clusterCheck) checkVirtualIP(ctx context.Context) {
	host := k.xr.Spec.Endpoint().Host
	for _, placement := range k.xr.Status.Placements {
		if placement.BehindNAT || host == "" || k.xr.Spec.LoadBalancer.Type == infrav1.EndpointExternal {
			continue
		}
		// A failure has shown already, in the look at the network.
		vms, _ := k.networks[placement.FailureDomain].Connection.Client.VMs.Find(ctx, k.engine.Fresh, func(vm cloudstack.VM) bool {
			return slices.ContainsFunc(vm.NICs, func(nic cloudstack.NIC) bool {
				return nic.NetworkID == placement.NetworkID && nic.IPAddress == host
			})
		})
		for _, vm := range vms {
			add(&k.Problems, k.infrastructure.at(endpointField), infrav1.ReasonEndpointInUse, "VM %s has the address %s", vm.Name, host)
		}
	}
}

func (k *clusterCheck) addProblem(at Location, err error) {
	add(&k.Problems, at, lifecycle.ReasonOf(err), "%v", err)
}

func (k *clusterCheck) addResource(f preview.Finding) {
	if f.Connection != nil {
		k.needOf(f.Connection.Client, k.clusterAt).use(f)
	}
	if action := f.Action(); action != "" && len(f.Problems) == 0 {
		k.Resources = append(k.Resources, preview.Resource{Action: action, Kind: f.Kind(), Summary: f.Summary()})
	}
}

// aboutAccess reports whether an error is about the credentials or the connection, and not the thing looked for.
func aboutAccess(err error) bool {
	return slices.Contains([]xpv2.ConditionReason{
		cloudv1.ReasonCredentialsNotFound, cloudv1.ReasonCredentialsInvalid, cloudv1.ReasonScopeInvalid, cloudv1.ReasonUntrustedCertificate,
		cloudv1.ReasonUnreachable, cloudv1.ReasonPermissionDenied, cloudv1.ReasonKubernetesError,
	}, lifecycle.ReasonOf(err))
}

func fieldOf(err error) string {
	if p := problem.In(err); p != nil {
		return p.Field
	}
	return ""
}

func infrastructureField(f preview.Finding, domain int, err error) string {
	prefix := fmt.Sprintf("spec.failureDomains[%d].", max(domain, 0))
	switch {
	case f.Connection == nil || aboutAccess(err):
		return prefix + "acsEndpoint"
	case f.Kind() == "CKSCluster":
		return "spec.syncWithACS"
	case domain < 0:
		return endpointField
	case f.Kind() == "VPC":
		return prefix + "zone.network.vpc"
	}
	return prefix + cmp.Or(map[string]string{"zone": "zone", "offering": "zone.network.offering"}[fieldOf(err)], "zone.network")
}

// checkMetadataService only warns: CloudStack cannot tell which datasources an image has.
func (k *clusterCheck) checkMetadataService() {
	for i, domain := range k.xr.Spec.FailureDomains {
		network, found := k.networks[domain.Name].Object.(*cloudv1.Network)
		if found && network.Status.AtProvider.UserDataProvider == cloudv1.UserDataByConfigDrive {
			at := k.infrastructure.at(fmt.Sprintf("spec.failureDomains[%d].zone.network", i))
			add(&k.Warnings, at, infrav1.ReasonConfigDrive, "%s", compose.ConfigDriveWarning(domain.Zone.Network))
		}
	}
}
