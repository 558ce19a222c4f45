package cloudstackcluster

import (
	"errors"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func TestWhenAKubeconfigIsKept(t *testing.T) {
	for name, tc := range map[string]struct{ needed, secretDeleted, clusterDeleted, want bool }{
		"while an inventory is to come":         {needed: true, want: true},
		"also once it goes with its Cluster":    {needed: true, secretDeleted: true, clusterDeleted: true, want: true},
		"not if it is deleted by itself":        {needed: true, secretDeleted: true},
		"nor once the inventory has been taken": {secretDeleted: true, clusterDeleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			object := func(name string, deleted, held bool) metav1.ObjectMeta {
				o := metav1.ObjectMeta{Namespace: "team", Name: name, Finalizers: []string{"example.com/other"}}
				if deleted {
					o.DeletionTimestamp = new(metav1.Now())
				}
				if held {
					o.Finalizers = append(o.Finalizers, infrav1.FinalizerInventory)
				}
				return o
			}
			secret := &corev1.Secret{ObjectMeta: object("prod-kubeconfig", tc.secretDeleted, tc.secretDeleted)}
			cluster := &clusterv1.Cluster{ObjectMeta: object("prod", tc.clusterDeleted, false)}
			xr := &infrav1.CloudStackCluster{ObjectMeta: object("prod-abcde", false, tc.needed)}
			xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: "prod"}
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}
			kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(secret, cluster, xr, namespace).Build()
			err := kubeconfigKeeper{kube, kube, kube}.keep(t.Context(), client.ObjectKeyFromObject(cluster))
			err = errors.Join(err, kube.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
			if err != nil || meta.FinalizerExists(secret, infrav1.FinalizerInventory) != tc.want {
				t.Errorf("it has the finalizers %q: %v", secret.Finalizers, err)
			}
		})
	}
}
