package adopt

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// importRules decides which unmarked resources CAPC made for one cluster alone. The others stay borrowed.
type importRules struct {
	// uids and hosts are those of the source's other CloudStackClusters that CAPC still runs.
	uids, hosts []string
	// networks lists those that an object's keys can see.
	networks func(preview.Finding) []cloudstack.Network
}

func (m *migration) importRulesFor(ctx context.Context, v *view) (*importRules, error) {
	clusters, err := graph.List(ctx, m.Source, infrav1.GroupVersion.WithKind(infrav1.ClusterKind), "")
	if err != nil {
		return nil, fmt.Errorf("cannot list the source's other clusters: %w", err)
	}
	r := &importRules{networks: func(f preview.Finding) []cloudstack.Network {
		// A failure shows in the look at the tier, and stops the adoption.
		all, _ := f.Connection.Client.Networks.Find(ctx, v.engine.Fresh, func(cloudstack.Network) bool { return true })
		return all
	}}
	for _, other := range clusters {
		if other.GetUID() != v.xr.UID {
			r.uids = append(r.uids, string(other.GetUID()))
			r.hosts = append(r.hosts, graph.Text(other, "spec", "controlPlaneEndpoint", "host"))
		}
	}
	return r, nil
}

// isExclusive reports whether CAPC made a resource, and none of its other clusters uses it.
func (r *importRules) isExclusive(tags cloudstack.Tags) bool {
	return capc.Made(tags) && !slices.ContainsFunc(capc.Users(tags), func(uid string) bool { return slices.Contains(r.uids, uid) })
}

func (r *importRules) hasBorrowedTier(f preview.Finding, vpcID string) bool {
	return slices.ContainsFunc(r.networks(f), func(n cloudstack.Network) bool {
		return n.VPCID == vpcID && (n.ACLID != "" || !r.isExclusive(n.Tags))
	})
}

// imports decides by CAPC's tags. For the kinds that CAPC does not tag, it decides by the name or the parent.
func (r *importRules) imports(f preview.Finding, resource any) bool {
	switch resource := resource.(type) {
	case cloudstack.VM:
		return resource.ID == meta.GetExternalName(f.Object)
	case cloudstack.VPC:
		// It cannot be deleted under a tier that stays.
		return r.isExclusive(resource.Tags) && !r.hasBorrowedTier(f, resource.ID)
	case cloudstack.Network:
		// A tier of ours would get an ACL list of ours, in place of the one that its traffic relies on.
		return r.isExclusive(resource.Tags) && resource.ACLID == ""
	case cloudstack.PublicIP:
		// CAPC does not tag a new address for its cluster.
		return r.isExclusive(resource.Tags) && !slices.Contains(r.hosts, resource.Address)
	case cloudstack.LoadBalancerRule:
		return resource.Name == compose.APIRuleName
	case cloudstack.FirewallRule:
		// CloudStack opened the firewall along with CAPC's load balancer rule.
		_, ingress := f.Object.(*cloudv1.FirewallRule)
		return ingress || slices.ContainsFunc(r.networks(f), func(n cloudstack.Network) bool {
			return n.ID == resource.NetworkID && r.isExclusive(n.Tags)
		})
	}
	return false
}

// mark tags what the inspection picked, as each object's own import would.
func (m *migration) mark(ctx context.Context) error {
	v, err := m.inspectSettled(ctx)
	if err != nil {
		return err
	}
	for _, f := range v.findings {
		if f.Imported {
			tags := map[string]string{f.Marker.TagKey(marker.Owner, f.Marks.Scope): marker.TagValue}
			if err := m.retag(ctx, f, (*cloudstack.Client).CreateTags, tags); err != nil {
				return err
			}
		}
	}
	return nil
}

// unmark takes the cluster's markers off, so that nothing of ours finds the resources again.
func (m *migration) unmark(ctx context.Context) error {
	v, err := m.inspect(ctx)
	if err != nil {
		return err
	}
	for _, f := range v.findings {
		harmless := []xpv2.ConditionReason{cloudv1.ReasonConflict, cloudv1.ReasonVMNotFound}
		if f.Resource == nil && len(f.Problems) > 0 && !slices.Contains(harmless, lifecycle.ReasonOf(f.Problems[0])) {
			return f.Problems[0]
		}
	}
	// Children go before their parents, because some are found only through a parent's marker.
	for _, f := range slices.Backward(v.findings) {
		tags := map[string]string{}
		for _, key := range f.Marks.Tags {
			if owner, _ := marker.Parse(key); owner == f.Marker {
				tags[key] = marker.TagValue
			}
		}
		if err := m.retag(ctx, f, (*cloudstack.Client).DeleteTags, tags); err != nil {
			return err
		}
	}
	return nil
}

// forgetCAPC removes CAPC's tags from what the cluster owns now, and the groups that CAPC would have removed.
func (m *migration) forgetCAPC(ctx context.Context) error {
	if err := m.setSourceStage(ctx, forgetting); err != nil {
		return err
	}
	v, err := m.inspect(ctx)
	if err != nil {
		return err
	}
	for _, f := range v.findings {
		tags := map[string]string{}
		for key, value := range tagsOf(f) {
			stale := f.Marks.OwnedBy(f.Marker) && (key == capc.TagCreated || len(capc.Users(map[string]string{key: value})) > 0)
			// On what we only borrow from CAPC, this cluster's tag keeps CAPC from deleting it with another cluster.
			if stale || key == capc.TagClusterPrefix+string(v.xr.UID) && !capc.Made(tagsOf(f)) {
				tags[key] = value
			}
		}
		if err := m.retag(ctx, f, (*cloudstack.Client).DeleteTags, tags); err != nil {
			return err
		}
		if f.Kind() == "Network" && f.Connection != nil {
			if err := m.deleteEmptyGroups(ctx, f.Connection.Client); err != nil {
				return err
			}
		}
	}
	return nil
}

func tagsOf(f preview.Finding) cloudstack.Tags { return kinds.Describe(f.Resource).Tags }

func (m *migration) deleteEmptyGroups(ctx context.Context, cloud *cloudstack.Client) error {
	groups, err := cloud.AffinityGroups.Find(ctx, cloudstack.Fresh(), func(g cloudstack.AffinityGroup) bool {
		return capc.GroupOwner(g.Name) == string(m.from.Cluster.GetUID()) && len(g.VMIDs) == 0
	})
	for _, group := range groups {
		started, err := cloud.DeleteAffinityGroup(ctx, group.ID)
		if err := m.finish(ctx, cloud, started, err); err != nil && !cloudstack.IsNotFound(err) {
			return err
		}
	}
	return err
}

type tagCall func(*cloudstack.Client, context.Context, cloudstack.ResourceType, string, map[string]string) (cloudstack.Started, error)

func (m *migration) retag(ctx context.Context, f preview.Finding, call tagCall, tags map[string]string) error {
	if len(tags) == 0 {
		return nil
	}
	m.Progress("  %s %s", f.Kind(), f.Summary())
	started, err := call(f.Connection.Client, ctx, f.Tags, f.Object.Observed().ID, tags)
	return m.finish(ctx, f.Connection.Client, started, err)
}

// finish waits for the job of a call that went well.
func (m *migration) finish(ctx context.Context, cloud *cloudstack.Client, started cloudstack.Started, err error) error {
	if err != nil {
		return err
	}
	return cloud.Await(ctx, started, graph.PollInterval/5)
}

// importGroups has the provider import CAPC's affinity groups, which can take no marker. It names one that is not owned yet.
func (m *migration) importGroups(ctx context.Context) (string, error) {
	groups, err := kubeapi.List[cloudv1.AffinityGroup](ctx, m.Target, kubeapi.OfCluster(m.Cluster.Namespace, m.Cluster.Name))
	if err != nil {
		return "", err
	}
	for _, o := range m.to.All(infrav1.GroupVersion.Group, infrav1.MachineKind) {
		name := graph.Text(o, "spec", "cloudstackAffinityRef", "name")
		if capc.GroupOwner(name) == "" {
			continue
		}
		i := slices.IndexFunc(groups, func(g *cloudv1.AffinityGroup) bool { return g.Spec.ForProvider.Name == name })
		if i >= 0 && groups[i].Status.AtProvider.Ownership == cloudv1.Owned {
			continue
		}
		if i >= 0 && groups[i].Annotations[lifecycle.AnnotationFoundID] != "" {
			// An external name that the provider did not write asks for an import.
			before := groups[i].DeepCopy()
			meta.RemoveAnnotations(groups[i], lifecycle.AnnotationFoundID)
			// Removing that annotation alone would wait for the next poll.
			meta.AddAnnotations(groups[i], map[string]string{meta.AnnotationKeyReconcileRequestedAt: before.ResourceVersion})
			if err := m.Target.Patch(ctx, groups[i], client.MergeFrom(before)); err != nil {
				return "", err
			}
		}
		return "the import of affinity group " + name, nil
	}
	return "", nil
}
