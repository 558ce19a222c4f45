package pendingdeletion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// postpone records a deletion and copies its keys. It can be repeated.
func (r *reconciler) postpone(ctx context.Context, mg cloudv1.Managed, kind, id string) error {
	config, secret, err := r.options.Connector.Source(ctx, mg)
	if err != nil {
		return err
	}
	config.Spec.SecretRef.Namespace, config.Spec.AllowImport = secret.Namespace, false
	// A resource that is taken back and set aside again gets a new record, which the removal of the old one cannot hit.
	name := strings.ToLower(kind) + "-" + string(mg.GetUID())
	pending := &configv1.PendingDeletion{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: configv1.PendingDeletionSpec{
			Object: configv1.DeletedObject{Kind: kind, Namespace: mg.GetNamespace(), Name: mg.GetName()},
			ID:     id, Config: config.Spec, SecretUID: secret.UID,

			SecretCopyRef: configv1.SecretReference{Namespace: r.options.Namespace, Name: name},
		},
	}
	if err = r.kube.Create(ctx, pending); apierrors.IsAlreadyExists(err) {
		err = r.options.Connector.Secrets().Get(ctx, client.ObjectKeyFromObject(pending), pending)
	}
	if err != nil {
		return fmt.Errorf("cannot create PendingDeletion %s: %w", pending.Name, err)
	}
	return r.copyKeys(ctx, pending, secret)
}

// emptyCopy does not go by the spec, or whoever may edit that could have the keys written to any namespace.
func (r *reconciler) emptyCopy(pending *configv1.PendingDeletion) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.options.Namespace, Name: pending.Name}}
}

// copyKeys keeps a copy of the keys in the provider's namespace. A finalizer on the Secret itself would block its namespace's
// deletion.
func (r *reconciler) copyKeys(ctx context.Context, pending *configv1.PendingDeletion, original *corev1.Secret) error {
	keys := map[string][]byte{}
	for _, key := range []string{
		cloudstack.KeyAPIURL, cloudstack.KeyAPIKey, cloudstack.KeySecretKey,
		cloudstack.KeyVerifySSL, cloudstack.KeyAllowHTTP, cloudstack.KeyCACert, configv1.KeyInstallation,
	} {
		if value, ok := original.Data[key]; ok {
			keys[key] = value
		}
	}
	kept := r.emptyCopy(pending)
	err := r.options.Connector.Secrets().Get(ctx, client.ObjectKeyFromObject(kept), kept)
	switch {
	case apierrors.IsNotFound(err):
		kept.Data = keys
		kept.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: configv1.GroupVersion.String(), Kind: configv1.PendingDeletionKind, Name: pending.Name, UID: pending.UID,
		}}
		err = client.IgnoreAlreadyExists(r.kube.Create(ctx, kept))
	case err == nil && !equality.Semantic.DeepEqual(kept.Data, keys):
		kept.Data = keys
		err = r.kube.Update(ctx, kept)
	}
	if err != nil {
		return fmt.Errorf("cannot keep the keys in Secret %s: %w", client.ObjectKeyFromObject(kept), err)
	}
	return nil
}

// withKeys acts with the original Secret while that exists, so that rotated keys apply. Keys that do not see the resource
// may be another account's, so they neither replace the copy nor end the deletion by themselves. No grant is checked: the
// object had them when it was deleted, and only the provider and the cluster's administrators can write a PendingDeletion.
func (r *reconciler) withKeys(ctx context.Context, pending *configv1.PendingDeletion, act func(*credentials.Connection) error) error {
	config, original := credentials.Config{Spec: pending.Spec.Config}, &corev1.Secret{}
	try := func() error {
		connection, err := r.options.Connector.ConnectWith(ctx, config)
		if err != nil {
			return err
		}
		return act(connection)
	}
	switch err := r.options.Connector.Secrets().Get(ctx, config.Secret(), original); {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("cannot read the credentials Secret %s: %w", config.Secret(), err)
	case err != nil || original.UID != pending.Spec.SecretUID:
		config.Spec.SecretRef = pending.Spec.SecretCopyRef
		return try()
	}

	switch err := try(); {
	case err == nil || cloudstack.MayBeInUseByVMs(err):
		return cmp.Or(r.copyKeys(ctx, pending, original), err)
	case !errors.Is(err, errUnseen):
		return err
	}
	config.Spec.SecretRef = pending.Spec.SecretCopyRef
	err := try()
	if lifecycle.ReasonOf(err) == cloudv1.ReasonCredentialsInvalid {
		return errGone // The keys were rotated, and the new ones do not see the resource.
	}
	return err
}

// remove ends a deletion. Were it cut short, the garbage collector would take the copy.
func (r *reconciler) remove(ctx context.Context, pending *configv1.PendingDeletion) error {
	err := r.kube.Delete(ctx, pending, client.Preconditions{UID: &pending.UID})
	if apierrors.IsForbidden(err) {
		// Only the prerequisites let the provider delete its own objects.
		err = r.report(ctx, pending, configv1.ReasonDeleted, "nothing is left to do; delete this object, and apply prerequisites.yaml")
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	return client.IgnoreNotFound(r.kube.Delete(ctx, r.emptyCopy(pending)))
}
