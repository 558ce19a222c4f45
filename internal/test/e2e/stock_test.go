package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func (e *env) countPendingDeletions() int {
	e.Helper()
	all := &configv1.PendingDeletionList{}
	e.must(e.kube.List(e.ctx, all))
	return len(slices.DeleteFunc(all.Items, func(p configv1.PendingDeletion) bool { return p.Spec.Object.Namespace != e.ns }))
}

// The keys may neither expunge nor see destroyed VMs, and their Secret goes with the namespace.
func TestAClusterIsDeletedAndMadeAgainBeforeItsVMsAreExpunged(t *testing.T) {
	e := newEnv(t)
	start := func(host string) (networkID, address string) {
		settings := isolated("web")
		settings.ControlPlaneEndpoint.Host = host
		e.bareCluster("web", settings)
		e.pool("web", "workers", 1, machineOf("medium"))
		e.awaitProvisioned("web", 1)
		return list[cloudv1.NetworkList](e).Items[0].Status.AtProvider.ID, get[infrav1.CloudStackCluster](e, "web").Spec.Endpoint().Host
	}
	stop := func() {
		e.deleteClusters("web")
		e.kubectl("delete", "--ignore-not-found", "cloudstackmachinetemplate/workers", "secret/"+e.bootstrapSecret("web").Name)
	}

	first, address := start("")
	stop()
	e.must(equal("pending deletions", e.countPendingDeletions(), 1))
	if second, _ := start(""); second == first {
		t.Fatal("the cluster that was made again has the old one's network")
	}
	stop()
	// Only the first network can have that address, which is its source NAT address.
	third, _ := start(address)
	e.must(equal("the network of a cluster that names the first one's address", third, first))

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}}
	e.must(e.kube.Delete(e.ctx, namespace))
	e.eventually("the namespace to go", func() error {
		return equal("gone", apierrors.IsNotFound(e.kube.Get(e.ctx, client.ObjectKeyFromObject(namespace), namespace)), true)
	})
	e.must(equal("pending deletions", e.countPendingDeletions(), 2))
	e.must(e.cs.Expunge(e.ctx))
	e.eventually("the networks to go", func() error { return equal("pending deletions", e.countPendingDeletions(), 0) })
	e.expectBaseline()
}
