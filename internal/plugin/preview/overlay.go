package preview

import (
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// Overlay reads a management cluster as if further objects were in it. It writes nothing.
type Overlay struct {
	client.Client
	// Hidden is a CloudStackCluster that lists leave out.
	Hidden  client.ObjectKey
	objects map[overlayKey]client.Object
}

type overlayKey struct {
	kind reflect.Type
	name client.ObjectKey
}

// Add hides any stored object of the same name.
func (o *Overlay) Add(object client.Object) {
	o.objects[overlayKey{reflect.TypeOf(object), client.ObjectKeyFromObject(object)}] = object
}

// Get prefers an added object. It never gives a stored managed resource, which a preview makes anew.
func (o *Overlay) Get(ctx context.Context, name client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	if object, added := o.objects[overlayKey{reflect.TypeOf(into), name}]; added {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
		return nil
	}
	if _, managed := into.(cloudv1.Managed); managed {
		return nil
	}
	return o.Client.Get(ctx, name, into, opts...)
}

// List adds to a list of CloudStackClusters, which is how endpoints in use are found.
func (o *Overlay) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := o.Client.List(ctx, list, opts...)
	if clusters, ok := list.(*infrav1.CloudStackClusterList); ok {
		clusters.Items = slices.DeleteFunc(clusters.Items, func(xr infrav1.CloudStackCluster) bool {
			return client.ObjectKeyFromObject(&xr) == o.Hidden
		})
		for _, object := range o.objects {
			if cluster, ok := object.(*infrav1.CloudStackCluster); ok {
				clusters.Items = append(clusters.Items, *cluster)
			}
		}
	}
	return err
}
