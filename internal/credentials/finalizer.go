package credentials

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// FinalizerInUse keeps a config and its Secret while a managed resource uses them.
const FinalizerInUse = "cloudstack.crossplane.io/in-use"

// annotationLastUser is written to a Secret that is being deleted, only to change its version.
const annotationLastUser = "cloudstack.crossplane.io/last-user"

// isNewUser reports whether a managed resource has nothing in CloudStack yet, and may make something.
func isNewUser(mg resource.ModernManaged) bool {
	return !meta.WasDeleted(mg) && meta.GetExternalCreatePending(mg).IsZero() && meta.GetExternalName(mg) == "" &&
		managed.NewManagementPoliciesResolver(true, mg.GetManagementPolicies()).ShouldCreate()
}

// admit keeps a new user off credentials that could be released at any moment. A deleted Secret that
// still has our finalizer will do, or one mistake would stop the repairs of every cluster that shares it. Writing
// to it fails a release that was decided before this user was counted.
func (c *Connector) admit(ctx context.Context, mg resource.ModernManaged, config client.Object, secret *corev1.Secret) error {
	if meta.WasDeleted(config) {
		return problem.New(ReasonNotFound, "provider config %s is being deleted, and takes no new users; name another one", config.GetName())
	}
	if !meta.WasDeleted(secret) || secret.Annotations[annotationLastUser] == string(mg.GetUID()) {
		return nil
	}
	touched := secret.DeepCopy()
	if controllerutil.ContainsFinalizer(secret, FinalizerInUse) {
		meta.AddAnnotations(touched, map[string]string{annotationLastUser: string(mg.GetUID())})
		if err := c.kube.Patch(ctx, touched, client.MergeFrom(secret)); err != nil {
			return fmt.Errorf("cannot hold the credentials Secret %s: %w", client.ObjectKeyFromObject(secret), err)
		}
	}
	if !controllerutil.ContainsFinalizer(touched, FinalizerInUse) {
		return problem.New(ReasonNotFound,
			"the credentials Secret %s is being deleted; create it again once it has gone", client.ObjectKeyFromObject(secret))
	}
	return nil
}

func needsFinalizer(o client.Object) bool {
	return o.GetDeletionTimestamp() == nil && !controllerutil.ContainsFinalizer(o, FinalizerInUse)
}

func (c *Connector) protectConfig(ctx context.Context, config client.Object) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if !needsFinalizer(config) {
			return nil
		}
		protected := config.DeepCopyObject().(client.Object)
		controllerutil.AddFinalizer(protected, FinalizerInUse)
		err := c.kube.Patch(ctx, protected, client.MergeFromWithOptions(config, client.MergeFromWithOptimisticLock{}))
		if apierrors.IsConflict(err) {
			if err := c.secrets.Get(ctx, client.ObjectKeyFromObject(config), config); err != nil {
				return err
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot hold provider config %s: %w", config.GetName(), err)
	}
	return nil
}

// protectSecret needs no lock, because a strategic merge adds to the list of finalizers.
func (c *Connector) protectSecret(ctx context.Context, secret *corev1.Secret) error {
	if !needsFinalizer(secret) {
		return nil
	}
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, FinalizerInUse))
	if err := c.kube.Patch(ctx, secret.DeepCopy(), patch); err != nil {
		return fmt.Errorf("cannot hold the credentials Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}
