package credentials

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// FinalizerInUse keeps a config and its Secret while a managed resource uses them.
const FinalizerInUse = "cloudstack.crossplane.io/in-use"

func needsHold(o client.Object) bool {
	return o.GetDeletionTimestamp() == nil && !controllerutil.ContainsFinalizer(o, FinalizerInUse)
}

func (c *Connector) holdConfig(ctx context.Context, config client.Object) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if !needsHold(config) {
			return nil
		}
		held := config.DeepCopyObject().(client.Object)
		controllerutil.AddFinalizer(held, FinalizerInUse)
		err := c.kube.Patch(ctx, held, client.MergeFromWithOptions(config, client.MergeFromWithOptimisticLock{}))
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

// holdSecret needs no lock, because a strategic merge adds to the list of finalizers.
func (c *Connector) holdSecret(ctx context.Context, secret *corev1.Secret) error {
	if !needsHold(secret) {
		return nil
	}
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, FinalizerInUse))
	if err := c.kube.Patch(ctx, secret.DeepCopy(), patch); err != nil {
		return fmt.Errorf("cannot hold the credentials Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}
