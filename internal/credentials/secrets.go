package credentials

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// cachedSecrets is far above the number of credentials in any fleet.
const cachedSecrets = 1024

// TrimMetadata is a cache transform. It keeps a Secret's grants and drops other annotations, one of which, kubectl's,
// repeats its data. Labels stay only on what has no namespace, since Namespaces are selected by theirs.
func TrimMetadata(object any) (any, error) {
	if o, ok := object.(*metav1.PartialObjectMetadata); ok {
		o.OwnerReferences, o.ManagedFields = nil, nil
		if o.Namespace != "" {
			o.Labels = nil
		}
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool {
			return !strings.HasPrefix(key, "cloudstack.crossplane.io/")
		})
	}
	return object, nil
}

// secretCache keeps only the Secrets that were asked for, and learns of changes from a watch on
// metadata. Rotated keys then apply at once, and the cluster's other Secrets stay out of memory.
type secretCache struct {
	client.Reader
	metadata client.Reader
	secrets  *lru.Cache
}

// NewSecretCache returns a reader that asks live for a Secret only when the cache in metadata
// shows that it changed. All other reads go to live.
func NewSecretCache(metadata, live client.Reader) client.Reader {
	return &secretCache{Reader: live, metadata: metadata, secrets: lru.New(cachedSecrets)}
}

func (c *secretCache) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	secret, ok := object.(*corev1.Secret)
	if !ok {
		return c.Reader.Get(ctx, key, object, opts...)
	}
	if kept, ok := c.secrets.Get(key); ok {
		known, current := kept.(*corev1.Secret), kubeapi.Metadata("Secret")
		if c.metadata.Get(ctx, key, current) == nil && current.ResourceVersion == known.ResourceVersion {
			known.DeepCopyInto(secret)
			return nil
		}
		c.secrets.Remove(key)
	}
	if err := c.Reader.Get(ctx, key, secret, opts...); err != nil {
		return err
	}
	c.secrets.Add(key, secret.DeepCopy())
	return nil
}
