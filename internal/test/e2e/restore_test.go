package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const annotationBlockMove = "clusterctl.cluster.x-k8s.io/block-move"

// pause pauses a Cluster, and waits until none of its objects would take a resource with it.
func (e *env) pause(cluster string) {
	e.Helper()
	edit(e, cluster, func(c *clusterv1.Cluster) { c.Spec.Paused = new(true) })
	e.eventually("the pause to reach every child", func() error {
		for _, object := range e.objectsOf(cluster) {
			if _, blocked := object.GetAnnotations()[annotationBlockMove]; blocked {
				return fmt.Errorf("%s still blocks a move", object.GetName())
			}
		}
		return nil
	})
}

// objectsOf returns what a backup of a bare cluster holds, the Cluster last.
func (e *env) objectsOf(cluster string) []client.Object {
	objects := []client.Object{get[infrav1.CloudStackCluster](e, cluster)}
	for _, machine := range e.machines(cluster) {
		objects = append(objects, get[infrav1.CloudStackMachine](e, machine.Name), &machine)
	}
	return append(objects, get[clusterv1.Cluster](e, cluster))
}

// loseManagement takes a backup, and then removes a cluster's objects as if etcd had been lost.
// The backup has no UIDs, owners, statuses or managed resources.
func (e *env) loseManagement(cluster string) (backup []client.Object) {
	backup = e.objectsOf(cluster)
	e.pause(cluster)
	for _, object := range e.objectsOf(cluster) {
		patch := func(metadata string) {
			e.must(client.IgnoreNotFound(e.kube.Patch(e.ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":`+metadata+`}`)))))
		}
		patch(`{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}`)
		e.must(client.IgnoreNotFound(e.kube.Delete(e.ctx, object)))
		patch(`{"finalizers":null}`)
	}
	e.awaitNoObjects()
	// Cluster API made the Machines owners of the bootstrap data, which went with them.
	e.eventually("the bootstrap data", func() error {
		return client.IgnoreAlreadyExists(e.kube.Create(e.ctx, e.bootstrapSecret(cluster)))
	})
	for _, object := range backup {
		m := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
		*m = metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, Labels: m.Labels, Annotations: m.Annotations, Finalizers: m.Finalizers}
	}
	return backup
}

func TestRestore(t *testing.T) {
	e := newEnv(t)
	e.fullCluster("demo")
	e.awaitFullCluster("demo")
	inventory, mutations := fmt.Sprint(e.inventory()), e.mutations()

	e.create(e.loseManagement("demo")...)
	e.awaitFullCluster("demo")
	e.expectQuiet()
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
	e.must(equal("the inventory", fmt.Sprint(e.inventory()), inventory))

	// Restored paused and deleted before anything was composed, it still finds all that it had.
	backup := e.loseManagement("demo")
	for _, object := range backup {
		meta.AddAnnotations(object, map[string]string{infrav1.AnnotationAllowDeletion: ""})
		switch object := object.(type) {
		case *clusterv1.Cluster:
			object.Spec.Paused = new(true)
		case *infrav1.CloudStackCluster:
			object.Spec.Paused = true
		case *infrav1.CloudStackMachine:
			object.Spec.Paused = true
		}
	}
	slices.Reverse(backup)
	e.create(backup...)
	for _, object := range backup {
		e.must(e.kube.Delete(e.ctx, object))
	}
	e.awaitCluster("demo", infrav1.ReasonPaused, "unpaused")
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	// Cluster API tells a Machine of an unpause only through its MachineSet or the objects that it
	// owns. These have neither, and would wait ten minutes for a resync.
	e.eventually("the Machines to go", func() error {
		machines := e.machines("demo")
		for _, machine := range machines {
			touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"touched":%q}}}`, machine.ResourceVersion)
			e.must(client.IgnoreNotFound(e.kube.Patch(e.ctx, &machine, client.RawPatch(types.MergePatchType, touch))))
		}
		return equal("their number", len(machines), 0)
	})
	e.awaitNothingLeft()
}

// TestWithdrawnRulesGoAfterARestore restores a manifest that admits other sources than the lost objects did.
func TestWithdrawnRulesGoAfterARestore(t *testing.T) {
	t.Parallel()
	tier := isolated("tier")
	tier.FailureDomains[0].Zone.Network.VPC = infrav1.VPC{Identifier: infrav1.Identifier{Name: "vpc"}, CIDR: "10.249.0.0/16"}
	for name, settings := range map[string]infrav1.ClusterSettings{"isolated": isolated("net"), "tier": tier} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			settings.SSH.Enabled, settings.LoadBalancer.AllowedCIDRs = true, []infrav1.CIDR{"192.0.2.0/24"}
			settings.LoadBalancer.AdditionalPorts = []infrav1.Port{{Port: 8443, TargetPort: 8443}}
			e.bareCluster("demo", settings)
			e.awaitCluster("demo", infrav1.ReasonReady)
			backup := e.loseManagement("demo")
			backup[0].(*infrav1.CloudStackCluster).Spec.LoadBalancer = infrav1.LoadBalancer{AllowedCIDRs: []infrav1.CIDR{"198.51.100.0/24"}}
			e.create(backup...)
			e.eventually("the withdrawn source and port to be shut out", func() error {
				var rules string
				for _, command := range []string{"listFirewallRules", "listLoadBalancerRules", "listNetworkACLs"} {
					var reply any
					e.call(&reply, command)
					rules += fmt.Sprint(reply)
				}
				if strings.Contains(rules, "192.0.2.0/24") || strings.Contains(rules, "port:8443") || !strings.Contains(rules, "198.51.100.0/24") {
					return errors.New(rules)
				}
				return nil
			})
			e.awaitCluster("demo", infrav1.ReasonReady)
			e.tearDown("demo")
		})
	}
}

// TestRestoreWithoutADomain drops a failure domain in the very manifest that is restored.
func TestRestoreWithoutADomain(t *testing.T) {
	e := newEnv(t)
	settings, routed := e.onShared(1), domain("two", "zone2", "routed")
	routed.Zone.Network.Offering = "DefaultRoutedNetworkOffering"
	settings.FailureDomains = append(settings.FailureDomains, routed)
	e.bareCluster("demo", settings)
	machine := machineOf("medium")
	machine.FailureDomainName = "one"
	e.machine("demo", "node", false, machine)
	e.awaitProvisioned("demo", 1)
	e.must(equal("the number of networks made", len(e.made(simulator.KindNetwork)), 1))

	backup := e.loseManagement("demo")
	backup[0].(*infrav1.CloudStackCluster).Spec.FailureDomains = settings.FailureDomains[:1]
	e.create(backup...)
	e.awaitProvisioned("demo", 1)
	e.eventually("the dropped domain's network to go", func() error { return equal("their number", len(e.made(simulator.KindNetwork)), 0) })
	e.must(equal("the number of deployments", e.calls()["deployVirtualMachine"], 1))
	e.tearDown("demo")
}

// TestRestoredClusterWaitsForItsKeys deletes a restored cluster whose children have never been able to look.
func TestRestoredClusterWaitsForItsKeys(t *testing.T) {
	e := newEnv(t)
	// A borrowed network does not take the address and the rules with it.
	e.change("createNetwork", "name", "net", "zoneid", e.idOf("listZones", "zone1"),
		"networkofferingid", e.idOf("listNetworkOfferings", "DefaultIsolatedNetworkOfferingWithSourceNatService"))
	e.change("associateIpAddress", "networkid", e.idOf("listNetworks", "net"))
	e.markBaseline()
	e.bareCluster("demo", isolated("net"))
	e.awaitCluster("demo", infrav1.ReasonReady)
	backup := e.loseManagement("demo")
	keys, err := e.cs.RotateKeys(e.ctx, theUser)
	e.must(err)

	e.create(backup...)
	e.awaitCluster("demo", cloudv1.ReasonCredentialsInvalid)
	remove[clusterv1.Cluster](e, "demo")
	e.eventually("the deletion to wait", func() error {
		return equal("its finalizers", fmt.Sprint(get[infrav1.CloudStackCluster](e, "demo").Finalizers), "["+infrav1.FinalizerTeardown+"]")
	})
	e.awaitCluster("demo", cloudv1.ReasonCredentialsInvalid)
	edit(e, credentialsName, func(s *corev1.Secret) {
		s.StringData = map[string]string{"api-key": keys.APIKey, "secret-key": keys.SecretKey}
	})
	e.awaitNothingLeft()
}

// TestASecondClusterOfTheNameStops applies only what Git has, on each kind of network, and deletes it again.
func TestASecondClusterOfTheNameStops(t *testing.T) {
	t.Parallel()
	tier := isolated("tier")
	tier.FailureDomains[0].Zone.Network.VPC = infrav1.VPC{Identifier: infrav1.Identifier{Name: "vpc"}, CIDR: "10.249.0.0/16"}
	for name, settingsOf := range map[string]func(*env) infrav1.ClusterSettings{
		"tier":   func(*env) infrav1.ClusterSettings { return tier },
		"shared": func(e *env) infrav1.ClusterSettings { return e.onShared(1) },
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.bareCluster("demo", settingsOf(e))
			e.machine("demo", "demo-cp", true, machineOf("medium"))
			e.awaitProvisioned("demo", 1)
			e.awaitCluster("demo", infrav1.ReasonReady)
			backup := e.loseManagement("demo")
			mutations := e.mutations()

			e.create(&infrav1.CloudStackCluster{ObjectMeta: e.meta("demo"), Spec: infrav1.CloudStackClusterSpec{ClusterSettings: settingsOf(e)}},
				&clusterv1.Cluster{ObjectMeta: e.meta("demo"), Spec: clusterv1.ClusterSpec{InfrastructureRef: infraRef(infrav1.ClusterKind, "demo")}})
			e.awaitCluster("demo", infrav1.ReasonUntrackedVMs, "demo-cp", "kubectl cloudstack restore")
			remove[clusterv1.Cluster](e, "demo")
			e.awaitNoObjects()
			e.must(equal("the number of mutating calls", e.mutations(), mutations))

			e.create(backup...)
			e.awaitProvisioned("demo", 1)
			e.tearDown("demo")
		})
	}
}
