package profile

import (
	"context"
	"errors"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

func setupOffers(mgr ctrl.Manager) error {
	kube := mgr.GetClient()
	admits := func(profile *platformv1.CloudProfile, namespace client.Object) bool {
		return profile.Admits(namespace.GetName())
	}
	return ctrl.NewControllerManagedBy(mgr).Named("cloudoffer").
		For(&platformv1.CloudProfile{}).
		Owns(&platformv1.CloudOffer{}).
		Watches(&corev1.Namespace{}, profilesWhere(kube, admits), builder.OnlyMetadata).
		Complete(reconcile.AsReconciler(kube, offerReconciler{kube}))
}

// offerReconciler keeps a profile's offers. Those of a deleted profile are left to the garbage collector.
type offerReconciler struct{ kube client.Client }

func (r offerReconciler) Reconcile(ctx context.Context, profile *platformv1.CloudProfile) (reconcile.Result, error) {
	namespaces, err := kubeapi.ListLike(ctx, r.kube, kubeapi.Metadata("Namespace"))
	for _, namespace := range namespaces {
		if !meta.WasDeleted(namespace) && !meta.WasDeleted(profile) {
			err = errors.Join(err, r.offer(ctx, profile, namespace.Name))
		}
	}
	return reconcile.Result{}, err
}

func (r offerReconciler) offer(ctx context.Context, profile *platformv1.CloudProfile, namespace string) error {
	offer := &platformv1.CloudOffer{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: profile.Name}}
	exists, err := kubeapi.Get(ctx, r.kube, namespace, profile.Name, offer)
	if err != nil {
		return err
	}
	if !profile.Admits(namespace) && exists {
		return client.IgnoreNotFound(r.kube.Delete(ctx, offer))
	}
	wanted := resolve.OfferOf(profile)
	current := metav1.IsControlledBy(offer, profile) && equality.Semantic.DeepEqual(offer.Spec, wanted)
	if !profile.Admits(namespace) || !profile.Checked() || current {
		return nil
	}
	offer.Spec = wanted
	offer.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: platformv1.GroupVersion.String(), Kind: platformv1.ProfileKind, Name: profile.Name, UID: profile.UID, Controller: new(true),
	}}
	if exists {
		err = r.kube.Update(ctx, offer)
	} else {
		err = r.kube.Create(ctx, offer)
	}
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return kubeapi.IgnoreStaleOnCreate(err)
}
