package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const leading = "leader_election_master_status"

func crdsOf(plurals ...string) (paths []string) {
	for _, plural := range append(plurals, "providerconfigs", "clusterproviderconfigs") {
		paths = append(paths, crdPrefix+plural+".yaml")
	}
	return paths
}

func TestStandbyTakesOverFromALeaderWhoseCallHangs(t *testing.T) {
	w := newWorld(t, crdsOf("networks")...)
	leader := w.start("--cloudstack-timeout=10m")
	leader.awaitSum(leading, 1)
	standby := w.start()

	w.network("first")
	w.awaitReady("first", &cloudv1.Network{})
	w.must(w.cloud.AddFault(t.Context(), simulator.Fault{Command: "createNetwork", Effect: simulator.EffectHang, Times: 1}))
	w.network("second")
	w.eventually("the call that hangs", func() error {
		if w.calls("createNetwork") < 2 {
			return errors.New("it has not been made")
		}
		return nil
	})
	leader.awaitProbes()
	standby.awaitProbes()
	for _, metric := range []string{
		leading, "cloudstack_api_calls_total", "controller_runtime_reconcile_total", "crossplane_managed_resource_exists",
	} {
		if got := standby.sum(metric); got != 0 {
			t.Errorf("the standby's %s is %v, want 0", metric, got)
		}
	}

	leader.terminate()
	began := time.Now()
	standby.awaitSum(leading, 1)
	took := time.Since(began)
	t.Logf("The standby led after %s", took)
	if took > 30*time.Second {
		t.Error("the standby waited for the lease to expire")
	}
	w.awaitReady("second", &cloudv1.Network{})
	if got := w.calls("createNetwork"); got != 2 {
		t.Errorf("two networks took %d calls of createNetwork", got)
	}

	w.start().terminate()
	standby.awaitSum(leading, 1)
}

func TestEndsWhileALookHangs(t *testing.T) {
	w := newWorld(t, crdsOf("networks")...)
	provider := w.start("--cloudstack-timeout=10m")
	w.must(w.cloud.AddFault(t.Context(), simulator.Fault{Command: "listNetworks", Effect: simulator.EffectHang}))
	w.network("web")
	w.eventually("the call that hangs", func() error {
		if w.calls("listNetworks") == 0 {
			return errors.New("it has not been made")
		}
		return nil
	})
	provider.terminate()
}

func TestStartsWhatItCan(t *testing.T) {
	const serving = "cloudstack_cluster_api_serving"
	w := newWorld(t, crdsOf()...)
	provider := w.start()
	provider.awaitSum(leading, 1)

	t.Log("One kind is activated, and works without the others")
	w.installCRDs(envtest.CRDInstallOptions{Paths: []string{crdPrefix + "networks.yaml"}})
	network := &cloudv1.Network{}
	w.network("web")
	w.awaitReady("web", network)
	w.remove(network)
	provider.awaitProbes()

	t.Log("All CRDs arrive, but not the role")
	checkout, err := tools.Find()
	w.must(err)
	w.installCRDs(envtest.CRDInstallOptions{
		Paths: []string{
			crdDir,
			checkout.Share("capi-core", "crd", "bases", "cluster.x-k8s.io_clusters.yaml"),
			checkout.Share("capi-core", "crd", "bases", "cluster.x-k8s.io_machines.yaml"),
		},
		CRDs: []*extv1.CustomResourceDefinition{w.compositeCRD("cloudstackclusters"), w.compositeCRD("cloudstackmachines")},
	})
	provider.awaitLog("Clusters are not being served")
	provider.awaitLog("apply prerequisites.yaml")
	w.cluster("demo")
	w.affinityGroup("web")
	w.awaitReady("web", &cloudv1.AffinityGroup{})
	provider.awaitProbes()
	provider.awaitSum(serving, 0)

	t.Log("The role arrives")
	w.create(w.read(root + "cluster/prerequisites/rbac.yaml"))
	provider.awaitSum(serving, 1)
	w.eventually("the adapter to take the cluster on", func() error {
		cluster := &infrav1.CloudStackCluster{}
		w.must(w.kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "demo"}, cluster))
		if !slices.Contains(cluster.Finalizers, "cloudstack.crossplane.io/teardown") {
			return fmt.Errorf("its finalizers are %q", cluster.Finalizers)
		}
		return nil
	})
	provider.awaitProbes()
	provider.terminate()
}

// compositeCRD stands in for Crossplane, which makes a CRD of each XRD. Their specs are alike.
func (w *world) compositeCRD(plural string) *extv1.CustomResourceDefinition {
	w.Helper()
	crd := &extv1.CustomResourceDefinition{}
	w.must(yaml.Unmarshal([]byte(w.read(root+"package/configuration/apis/"+plural+".yaml")), crd))
	crd.TypeMeta = metav1.TypeMeta{}
	crd.Spec.Versions[0].Storage = true
	crd.Spec.Versions[0].Subresources = &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}}
	return crd
}

// cluster makes a Cluster and, as Cluster API would leave it, its CloudStackCluster.
func (w *world) cluster(name string) {
	w.Helper()
	owner := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: clusterv1.ClusterSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: infrav1.GroupVersion.Group, Kind: infrav1.ClusterKind, Name: name,
		}},
	}
	w.must(w.kube.Create(w.Context(), owner))
	w.create(fmt.Sprintf(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata:
  name: %[1]s
  labels: {cluster.x-k8s.io/cluster-name: %[1]s}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: %[1]s, uid: %[2]q}]
spec:
  failureDomains:
    - name: one
      acsEndpoint: {name: cloudstack, namespace: default}
      zone: {name: zone1, network: {name: %[1]s}}`, name, owner.UID))
}
