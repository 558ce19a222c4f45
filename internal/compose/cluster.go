package compose

import (
	"crypto/md5"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	partConfig   = "config"
	partAffinity = "affinity"
	partCKS      = "cks"
	partSecurity = "security"

	keyCKS = "cks"
)

// clusterPlan renders one CloudStackCluster.
type clusterPlan struct {
	*plan
	xr       *infrav1.CloudStackCluster
	external bool
	// foreignEndpoint is true once the preflight has found that something else serves the endpoint.
	foreignEndpoint bool
	// networks are those of the spec's failure domains, removed those that only the binding still has, and all are both.
	networks, removed, all []*network
	// address is the observed PublicIP of the endpoint, or empty.
	address *cloudv1.PublicIP
}

// Cluster renders a CloudStackCluster. Until the controller has bound it to a Cluster, it composes
// nothing.
func Cluster(xr *infrav1.CloudStackCluster, observed Children) Result {
	c := &clusterPlan{plan: newPlan(xr, observed, xr.Spec.Paused), xr: xr, external: infrav1.ExternallyManaged(xr)}
	c.held = true
	if xr.Spec.Binding == nil {
		return c.unbound(infrav1.CloudStackClusterStatus{}, xr.Status.ConditionedStatus, "Cluster")
	}
	c.cluster = xr.Spec.Binding.Cluster
	c.address = As[cloudv1.PublicIP](c.observed, keyAddress)
	c.findNetworks()

	refusal := c.preflight()
	for _, n := range c.all {
		c.wantNetwork(n)
	}
	public := c.wantEndpoint()
	c.wantSecurityGroups()
	required := c.keysOf(append(parts(c.networks), cloudv1.PartEndpoint, partSecurity)...)
	c.wantAffinityGroups()
	c.wantCKS()
	condition := c.resourcesReady(slices.Concat(required, c.keysOf(partAffinity, partCKS)))
	if refusal != nil {
		condition = Unready(refusal)
	}

	status := c.status(public)
	provisioned := xr.Status.Initialization.Provisioned
	if c.external {
		// Its manager may follow the older contract, which has only status.ready.
		provisioned = provisioned || xr.Status.Ready
		status.Initialization.Provisioned = xr.Status.Ready
	} else {
		hasEndpoint := xr.Spec.ControlPlaneEndpoint.Host != "" || c.hosted()
		provisioned = provisioned || refusal == nil && hasEndpoint && c.complete() && c.ready(required...)
		status.Ready, status.Initialization.Provisioned = provisioned, provisioned
		status.FailureDomains = c.failureDomains()
	}
	if !provisioned && condition.Reason == infrav1.ReasonReady {
		condition = Unready(c.stillAwaited())
	}

	c.wantStrays()
	c.retireUnused()
	result := c.finish()
	result.Status = status
	result.Ready = provisioned && c.serving()
	if !c.endpointPending() && !EndpointRefused(xr) {
		c.report(&result, condition)
		if infrav1.IsFault(condition.Reason) {
			result.Refusal = refusal
		}
	}
	for _, advice := range []xpv2.Condition{c.metadataService(), c.rulesAsAsked()} {
		// Crossplane never removes a condition, so with nothing to say, only one that was there must be set right.
		if advice.Message != "" || xr.GetCondition(advice.Type).Reason != "" {
			result.Conditions = append(result.Conditions, advice)
		}
	}
	return result
}

// endpointPending is true while the controller has not confirmed that no other cluster has the
// given endpoint. The ResourcesReady condition is the controller's meanwhile.
func (c *clusterPlan) endpointPending() bool {
	return !c.external && c.xr.Spec.ControlPlaneEndpoint.Host != "" && c.xr.Spec.Binding.Endpoint.Host == ""
}

// EndpointRefused is true once the controller has refused a cluster the endpoint of its Cluster, which the function cannot see.
// ResourcesReady is the controller's until it binds an endpoint, or takes the refusal back.
func EndpointRefused(xr *infrav1.CloudStackCluster) bool {
	return xr.Spec.Endpoint().Host == "" && xr.GetCondition(infrav1.TypeResourcesReady).Reason == infrav1.ReasonEndpointInUse
}

// complete reports whether every child that the cluster needs is wanted by now.
func (c *clusterPlan) complete() bool {
	return !c.endpointPending() && c.settled.HasAll(parts(c.networks)...) && c.settled.Has(partSecurity) &&
		(c.natNetwork() == nil || c.settled.Has(cloudv1.PartEndpoint))
}

// stillAwaited says why a cluster whose children are all ready is not provisioned.
func (c *clusterPlan) stillAwaited() *problem.Problem {
	if c.external {
		return problem.New(infrav1.ReasonProvisioning, "waiting for the external manager to set status.initialization.provisioned")
	}
	return problem.New(infrav1.ReasonProvisioning, "waiting for the network and the endpoint")
}

// serving reports whether the API can be reached, so that adding a domain or a rule does not
// make the whole Cluster look unavailable.
func (c *clusterPlan) serving() bool {
	if n := c.natNetwork(); n != nil {
		return c.ready(n.part, keyAddress, c.servingKey(n, c.ports()[0]))
	}
	return slices.ContainsFunc(c.networks, func(n *network) bool { return c.ready(n.part) })
}

func (c *clusterPlan) wantAffinityGroups() {
	types := map[infrav1.Affinity]cloudv1.AffinityType{
		infrav1.AffinityPro:      cloudv1.HostAffinity,
		infrav1.AffinityAnti:     cloudv1.HostAntiAffinity,
		infrav1.AffinitySoftPro:  cloudv1.SoftHostAffinity,
		infrav1.AffinitySoftAnti: cloudv1.SoftHostAntiAffinity,
	}
	for _, group := range c.xr.Spec.Binding.AffinityGroups {
		c.want(partAffinity, affinityKey(group), &cloudv1.AffinityGroup{Spec: cloudv1.AffinityGroupSpec{
			ManagedResourceSpec: managedSpec(group.ProviderConfig, Manage),
			ForProvider:         cloudv1.AffinityGroupParameters{Name: group.Name, Type: types[group.Affinity], UseExisting: group.Given},
		}})
	}
	c.settled.Insert(partAffinity)
}

// wantCKS registers the cluster through its first failure domain, and stays with that one.
func (c *clusterPlan) wantCKS() {
	c.settled.Insert(partCKS)
	if !c.xr.Spec.SyncWithACS {
		return
	}
	cks := &cloudv1.CKSCluster{Spec: *As[cloudv1.CKSCluster](c.observed, keyCKS).Spec.DeepCopy()}
	if !c.has(keyCKS) {
		first := c.networks[0]
		if !c.usable(first) {
			return
		}
		cks.Spec.ManagedResourceSpec = managedSpec(first.config, Manage)
		cks.Spec.ForProvider = cloudv1.CKSClusterParameters{
			Name: fmt.Sprintf("%s - %s - %s", c.cluster, c.xr.Name, c.xr.Namespace),
			Zone: cloudv1.Lookup{ID: first.found.ZoneID},
		}
	}
	cks.Spec.ManagementPolicies = Manage
	c.want(partCKS, keyCKS, cks)
}

// retireUnused lets go of the networks that neither the spec nor the binding names, and of the
// configs that nothing rendered uses.
func (c *clusterPlan) retireUnused() {
	known, usedConfigs := parts(c.all), sets.New[string]()
	for _, child := range c.observed {
		if mg, ok := child.(cloudv1.Managed); ok {
			usedConfigs.Insert(configOf(mg))
		}
		if part := PartOf(child); isNetworkPart(part) && !slices.Contains(known, part) {
			c.settled.Insert(part)
		}
	}
	c.settled.Insert(partConfig)
	for key, child := range c.observed {
		if PartOf(child) == partConfig && usedConfigs.Has(child.GetName()) {
			c.keep(key)
		}
	}
}

func configOf(mg cloudv1.Managed) string {
	if ref := mg.GetProviderConfigReference(); ref != nil {
		return ref.Name
	}
	return ""
}

func (c *clusterPlan) status(public *infrav1.PublicEndpoint) infrav1.CloudStackClusterStatus {
	status := infrav1.CloudStackClusterStatus{PublicEndpoint: public, ForeignEndpoint: c.foreignEndpoint}
	cks, _ := c.wanted[keyCKS].(*cloudv1.CKSCluster)
	if cks != nil {
		status.CloudStackClusterID = As[cloudv1.CKSCluster](c.observed, keyCKS).Status.AtProvider.ID
	}
	for _, n := range c.networks {
		// A control-plane machine must not be placed without the rules that it has to join.
		if !c.usable(n) || !c.ready(c.keysOf(n.part)...) || public == nil && c.natNetwork() != nil {
			continue
		}
		group := As[cloudv1.NodeSecurityGroup](c.observed, securityKey(n))
		if c.guarded(n) && !IsReady(group) {
			continue
		}
		for _, domain := range n.domains {
			placement := infrav1.Placement{
				FailureDomain:  domain,
				Part:           n.part,
				ProviderConfig: n.config,
				ZoneID:         n.found.ZoneID,
				NetworkID:      n.found.ID,
				NetworkName:    n.found.Name,
				BehindNAT:      n.found.Type.BehindNAT(),
			}
			if c.guarded(n) {
				placement.SecurityGroupID = group.Status.AtProvider.ID
			}
			// Keys of another account or installation could not see the registration.
			if cks != nil && configOf(cks) == placement.ProviderConfig {
				placement.CKSCluster = cks.Name
			}
			status.Placements = append(status.Placements, placement)
		}
	}
	for _, n := range c.all {
		if n == c.natNetwork() && len(n.domains) == 0 {
			continue // The endpoint cannot leave it.
		}
		// After a restore, what a removed domain left behind must be found before it can go.
		looking := slices.ContainsFunc(c.keysOf(n.part), func(key string) bool { return !LookedAt(c.observed[key]) })
		if n.lacksVPC() || c.has(n.part) && !looking {
			status.RemovedFailureDomains = append(status.RemovedFailureDomains, n.formerDomains...)
		}
	}
	return status
}

// failureDomains leaves out a domain that was added to a live cluster and refused, where Cluster
// API would otherwise put control-plane machines. It is never empty: that would clear the Cluster's list.
func (c *clusterPlan) failureDomains() []clusterv1.FailureDomain {
	anyAdmitted := slices.ContainsFunc(c.networks, func(n *network) bool { return n.admitted })
	var domains []clusterv1.FailureDomain
	for _, n := range c.networks {
		if anyAdmitted && !n.admitted {
			continue
		}
		for _, name := range n.domains {
			domains = append(domains, clusterv1.FailureDomain{
				Name:         name,
				ControlPlane: new(c.suitsControlPlane(n)),
				// CAPC's attribute, for tools that read it.
				Attributes: map[string]string{"MetaHashName": fmt.Sprintf("%x", md5.Sum([]byte(name+c.cluster)))},
			})
		}
	}
	return domains
}
