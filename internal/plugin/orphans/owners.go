package orphans

import (
	"context"
	"fmt"
	"slices"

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
)

// owners is what lives in the management cluster.
type owners struct {
	objects []owner
	// namespaces are those that exist, as far as they could be listed.
	namespaces []string
	// unsettled names, by namespace, a composite that may have resources but no objects for them.
	unsettled map[string]string
	// pending has the PendingDeletions by their resources' IDs. It is nil if they may not be listed.
	pending map[string]configv1.PendingDeletion
}

type owner struct {
	namespace, kind, name string
	// id is that of the resource that it uses, whether or not it has marked it.
	id string
}

func listOwners(ctx context.Context, kube client.Client, namespace string) (*owners, error) {
	o := &owners{unsettled: map[string]string{}, namespaces: []string{namespace}}
	list := func(into client.ObjectList) error {
		if err := kube.List(ctx, into, client.InNamespace(namespace)); err != nil && !apimeta.IsNoMatchError(err) {
			return fmt.Errorf("cannot list the owners: %w", err)
		}
		return nil
	}
	// Composites first: one that is settled now has its children in the lists that follow.
	clusters, machines := &infrav1.CloudStackClusterList{}, &infrav1.CloudStackMachineList{}
	for _, composites := range []client.ObjectList{clusters, machines} {
		if err := list(composites); err != nil {
			return nil, err
		}
	}
	for _, xr := range clusters.Items {
		o.noteIf(xr.GetCondition(infrav1.TypeResourcesReady), &xr, "CloudStackCluster")
	}
	for _, xr := range machines.Items {
		if xr.Spec.PinnedVM() != "" {
			o.objects = append(o.objects, owner{xr.Namespace, "VirtualMachine", xr.Name, xr.Spec.PinnedVM()})
			o.noteIf(xr.GetCondition(infrav1.TypeResourcesReady), &xr, "CloudStackMachine")
		}
	}
	for _, kind := range cloudv1.Kinds() {
		all := kind.NewList()
		if err := list(all); err != nil {
			return nil, err
		}
		for _, mg := range all.GetItems() {
			o.objects = append(o.objects, owner{mg.GetNamespace(), kind.Name, mg.GetName(), mg.(cloudv1.Managed).Observed().ID})
		}
	}
	// After the objects, each of which stays until its PendingDeletion exists.
	switch pending, err := listPending(ctx, kube); {
	case err == nil:
		o.pending = map[string]configv1.PendingDeletion{}
		for _, p := range pending {
			o.pending[p.Spec.ID] = p
		}
	case !apierrors.IsForbidden(err):
		return nil, err
	}
	if namespace == "" {
		all := &corev1.NamespaceList{}
		if err := kube.List(ctx, all); err != nil {
			return nil, fmt.Errorf("cannot list the namespaces: %w", err)
		}
		for _, ns := range all.Items {
			o.namespaces = append(o.namespaces, ns.Name)
		}
	}
	return o, nil
}

func listPending(ctx context.Context, kube client.Client) ([]configv1.PendingDeletion, error) {
	list := &configv1.PendingDeletionList{}
	if err := kube.List(ctx, list); err != nil && !apimeta.IsNoMatchError(err) {
		return nil, fmt.Errorf("cannot list the PendingDeletions: %w", err)
	}
	return list.Items, nil
}

// noteIf records a composite that has not rendered all its children, as after a move or a restore.
func (o *owners) noteIf(resources xpv2.Condition, xr client.Object, kind string) {
	if resources.Status != corev1.ConditionTrue && !meta.WasDeleted(xr) {
		o.unsettled[xr.GetNamespace()] = kind + " " + xr.GetName()
	}
}

// markerIndex is the owners' markers under one installation's name.
type markerIndex struct {
	installation string
	hash         string
	living       sets.Set[marker.Marker]
	// inUse has the IDs of the resources that living objects use.
	inUse sets.Set[string]
	// namespaces gives the name for a namespace's hash.
	namespaces map[string]string
}

func (o *owners) under(installation string) markerIndex {
	l := markerIndex{
		installation: installation, hash: marker.For(installation, "", "", "").Installation,
		living: sets.New[marker.Marker](), inUse: sets.New[string](), namespaces: map[string]string{},
	}
	for _, object := range o.objects {
		l.living.Insert(marker.For(installation, object.namespace, object.kind, object.name))
		l.inUse.Insert(object.id)
	}
	for _, namespace := range slices.DeleteFunc(slices.Clone(o.namespaces), func(n string) bool { return n == "" }) {
		l.namespaces[marker.For(installation, namespace, "", "").Namespace] = namespace
	}
	return l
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
