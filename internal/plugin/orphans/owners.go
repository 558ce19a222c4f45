package orphans

import (
	"cmp"
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// owners is what lives in the management cluster, with its markers under one installation's name.
type owners struct {
	installation, hash string
	living             sets.Set[marker.Marker]
	// inUse has the IDs of the resources that living objects use, whether or not they have marked them.
	inUse sets.Set[string]
	// namespaces gives the name for a namespace's hash, as far as they could be listed.
	namespaces map[string]string
	// unsettled names, by namespace, a composite that may have resources but no objects for them.
	unsettled map[string]string
	// pending has the PendingDeletions by their resources' IDs. It is nil if they may not be listed.
	pending map[string]*configv1.PendingDeletion
}

func listOwners(ctx context.Context, kube client.Client, installation, namespace string) (*owners, error) {
	o := &owners{
		installation: installation, hash: marker.For(installation, "", "", "").Installation,
		living: sets.New[marker.Marker](), inUse: sets.New[string](), namespaces: map[string]string{}, unsettled: map[string]string{},
	}
	list := func(into client.ObjectList) error {
		if err := kube.List(ctx, into, client.InNamespace(namespace)); err != nil && !apimeta.IsNoMatchError(err) {
			return fmt.Errorf("cannot list the owners: %w", err)
		}
		return nil
	}
	// The composites are listed first, so that the children of a settled one are in the lists that follow.
	clusters, machines := &infrav1.CloudStackClusterList{}, &infrav1.CloudStackMachineList{}
	if err := cmp.Or(list(clusters), list(machines)); err != nil {
		return nil, err
	}
	for _, xr := range clusters.Items {
		o.noteIfUnsettled(xr.GetCondition(infrav1.TypeResourcesReady), &xr, "CloudStackCluster")
	}
	for _, xr := range machines.Items {
		if xr.Spec.PinnedVM() != "" {
			o.add(&xr, "VirtualMachine", xr.Spec.PinnedVM())
			o.noteIfUnsettled(xr.GetCondition(infrav1.TypeResourcesReady), &xr, "CloudStackMachine")
		}
	}
	for _, kind := range cloudv1.Kinds() {
		all := kind.NewList()
		if err := list(all); err != nil {
			return nil, err
		}
		for _, mg := range all.GetItems() {
			o.add(mg, kind.Name, mg.(cloudv1.Managed).Observed().ID)
		}
	}
	// These are listed after the objects, because an object stays until its PendingDeletion exists.
	switch pending, err := listPending(ctx, kube); {
	case err == nil:
		o.pending = map[string]*configv1.PendingDeletion{}
		for _, p := range pending {
			o.pending[p.Spec.ID] = p
		}
	case !apierrors.IsForbidden(err):
		return nil, err
	}
	return o, o.addNamespaces(ctx, kube, namespace)
}

func (o *owners) add(object client.Object, kind, id string) {
	o.living.Insert(marker.For(o.installation, object.GetNamespace(), kind, object.GetName()))
	o.inUse.Insert(id)
}

func (o *owners) addNamespaces(ctx context.Context, kube client.Client, only string) (err error) {
	all := []*corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: only}}}
	if only == "" {
		all, err = kubeapi.List[corev1.Namespace](ctx, kube)
	}
	for _, namespace := range all {
		o.namespaces[marker.For(o.installation, namespace.Name, "", "").Namespace] = namespace.Name
	}
	return err
}

func listPending(ctx context.Context, kube client.Client) ([]*configv1.PendingDeletion, error) {
	pending, err := kubeapi.List[configv1.PendingDeletion](ctx, kube)
	if apimeta.IsNoMatchError(err) {
		return nil, nil
	}
	return pending, err
}

// noteIfUnsettled records a composite that has not rendered all its children, as after a move or a restore.
func (o *owners) noteIfUnsettled(resources xpv2.Condition, xr client.Object, kind string) {
	if resources.Status != corev1.ConditionTrue && !meta.WasDeleted(xr) {
		o.unsettled[xr.GetNamespace()] = kind + " " + xr.GetName()
	}
}

// capcUIDs returns the UIDs of the CloudStackClusters in CAPC's management cluster.
func capcUIDs(ctx context.Context, source client.Client) (sets.Set[string], error) {
	clusters := &metav1.PartialObjectMetadataList{}
	clusters.SetGroupVersionKind(infrav1.GroupVersion.WithKind(infrav1.ClusterKind + "List"))
	if err := source.List(ctx, clusters); err != nil {
		return nil, fmt.Errorf("cannot list CAPC's clusters: %w", err)
	}
	uids := sets.New[string]()
	for _, cluster := range clusters.Items {
		uids.Insert(string(cluster.UID))
	}
	return uids, nil
}
