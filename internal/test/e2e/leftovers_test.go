package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/orphans"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// provision does what the CSI driver does. With no policy, there is no PersistentVolume.
func (x exposed) provision(policy corev1.PersistentVolumeReclaimPolicy, vm string) (id string) {
	name := "pvc-" + string(uuid.NewUUID())
	id = x.change("createVolume", "name", name, "zoneid", x.idOf("listZones", "zone1"),
		"diskofferingid", x.idOf("listDiskOfferings", "disk-custom"), "size", "1")
	if vm != "" {
		x.change("attachVolume", "id", id, "virtualmachineid", vm)
	}
	if policy != "" {
		x.in.create(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeReclaimPolicy: policy,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: incluster.CSIDriver, VolumeHandle: id},
			},
		}})
	}
	return id
}

// balance does what the cloud controller does for a Service, and returns the ID of its address.
func (x exposed) balance(uid string, vms ...string) (id string) {
	id = x.change("associateIpAddress", "networkid", x.network)
	rule := x.change("createLoadBalancerRule", "name", incluster.BalancerName(uid)+"-tcp-8443", "algorithm", "roundrobin",
		"publicipid", id, "publicport", "8443", "privateport", "30443", "openfirewall", "false")
	x.change("createFirewallRule", "ipaddressid", id, "protocol", "tcp", "startport", "8443", "endport", "8443")
	if len(vms) > 0 {
		x.change("assignToLoadBalancerRule", "id", rule, "virtualmachineids", strings.Join(vms, ","))
	}
	return id
}

func (e *env) leftIDs(kinds ...string) (ids []string) {
	for _, kind := range kinds {
		for _, item := range e.made(kind) {
			ids = append(ids, item.ID)
		}
	}
	return slices.Sorted(slices.Values(ids))
}

// reported returns what orphans says of each resource.
func (e *env) reported(code int) map[string]string {
	found, said := report[orphans.Report](e, code, "", "orphans", "-n", e.ns, "--secret", credentialsName), map[string]string{}
	for verdict, resources := range map[string][]orphans.Resource{"orphan": found.Orphans, "unjudged": found.Unjudged} {
		for _, r := range resources {
			said[r.ID] = fmt.Sprintf("%s %s: %s", verdict, r.Kind, r.Evidence)
		}
	}
	return said
}

func TestWhatTheClustersSoftwareMade(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster(e.borrowedNetwork(), 1, func(_ *platformv1.CloudProfile, c *claim) {
		c.Spec.LoadBalancers, c.Spec.Volumes = new(false), infrav1.VolumesDelete
	})
	_, vms := x.workers()
	const deleted, retained = corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain
	x.provision(deleted, vms[0])
	x.provision(deleted, "")
	kept, unnamed := x.provision(retained, vms[0]), x.provision("", "")
	x.balance(string(x.expose("web", nil, 8443).UID), vms...)
	requested := x.balance(string(x.expose("fixed", func(s *corev1.ServiceSpec) { s.LoadBalancerIP = "192.0.2.1" }, 8443).UID), vms...)
	earlier := x.balance(string(uuid.NewUUID()))

	// The VMs stay for as long as the load balancers do.
	if onSimulator(t, "a refused call") {
		e.must(e.control.AddFault(e.ctx, simulator.Fault{
			Command: "deleteFirewallRule", Effect: simulator.EffectError, Text: "the router is away",
		}))
		remove[claim](e, "demo")
		e.eventually("the claim to say why it stays", func() error {
			message := get[claim](e, "demo").Status.Message
			return equal("whether "+message+" does", strings.Contains(message, "the router is away"), true)
		})
		// The garbage collector may or may not have come this far by itself.
		for _, vm := range list[cloudv1.VirtualMachineList](e).Items {
			force[cloudv1.VirtualMachine](e, vm.Name)
			awaitReason[cloudv1.VirtualMachine](e, vm.Name, xpv2.TypeReady, xpv2.ReasonUnavailable, "to be looked for")
		}
		e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 2))
		e.must(equal("the number of Services", len(list[corev1.ServiceList](x.in).Items), 1))
		e.must(e.control.ClearFaults(e.ctx))
	} else {
		remove[claim](e, "demo")
	}
	awaitGone[claim](e, "demo")

	e.expectSame("what is left", slices.Sorted(slices.Values([]string{kept, unnamed, requested, earlier})),
		e.leftIDs(simulator.KindVolume, simulator.KindPublicIP))
	rules := e.leftIDs(simulator.KindLoadBalancerRule, simulator.KindFirewallRule)
	e.must(equal("the number of rules, which are the earlier cluster's", len(rules), 2))
	said := e.reported(1)
	leftOver := e.leftIDs(simulator.KindVolume, simulator.KindPublicIP, simulator.KindLoadBalancerRule, simulator.KindFirewallRule)
	e.expectSame("what orphans lists", leftOver, slices.Sorted(maps.Keys(said)))
	e.expectWords("its word on the kept volume", said[kept], "orphan Volume", e.ns+"/demo")
	e.expectWords("its word on the requested address", said[requested], "orphan PublicIP", e.ns+"/demo")
	e.expectWords("its word on the other volume", said[unnamed], "unjudged Volume", "CSI driver")
	e.expectWords("its word on the earlier address", said[earlier], "orphan PublicIP", "cloud controller")
}

func TestAClusterThatDoesNotAnswerLosesItsRulesAndKeepsItsVolumes(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster(e.borrowedNetwork(), 1, func(_ *platformv1.CloudProfile, c *claim) {
		c.Spec.LoadBalancers, c.Spec.Volumes = new(false), infrav1.VolumesDelete
	})
	_, vms := x.workers()
	volume, address := x.provision(corev1.PersistentVolumeReclaimDelete, vms[0]), x.balance(string(x.expose("web", nil, 8443).UID), vms...)
	controlPlane := e.controlPlaneMachines()[0]
	e.must(e.cs.SetVMState(e.ctx, vmID(controlPlane), "Stopped"))
	remove[claim](e, "demo")
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, infrav1.ReasonUnreachable, "waiting up to 1m0s")
	awaitGone[claim](e, "demo")

	left := e.leftIDs(simulator.KindVolume, simulator.KindPublicIP, simulator.KindLoadBalancerRule, simulator.KindFirewallRule)
	e.expectSame("what is left", slices.Sorted(slices.Values([]string{volume, address})), left)
	said := e.reported(1)
	e.expectSame("what orphans lists", left, slices.Sorted(maps.Keys(said)))
	e.expectWords("its word on the volume", said[volume], e.ns+"/demo")
}

// TestVolumesOfANamespaceThatIsDeleted has a neighbour in another namespace, to which one workload has moved.
func TestVolumesOfANamespaceThatIsDeleted(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster("old", 0, func(_ *platformv1.CloudProfile, c *claim) { c.Spec.Volumes = infrav1.VolumesDelete })
	other := *e
	other.ns = e.createNamespace()
	other.create(sandbox.Credentials(other.ns, credentialsName, e.cs.URL(), e.cs.User()))
	neighbour := other.exposedCluster("new", 0, nil)

	x.provision(corev1.PersistentVolumeReclaimDelete, "")
	moved, kept := x.provision(corev1.PersistentVolumeReclaimDelete, ""), x.provision(corev1.PersistentVolumeReclaimRetain, "")
	for _, volume := range list[corev1.PersistentVolumeList](x.in).Items {
		if volume.Spec.CSI.VolumeHandle == moved {
			neighbour.in.create(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.Name}, Spec: volume.Spec})
		}
	}
	e.kubectl("delete", "namespace", e.ns, "--wait=false")
	awaitGone[corev1.Namespace](e, e.ns)
	said := other.reported(0)
	e.expectWords("orphans' word on the moved volume", said[moved], "unjudged Volume", "another cluster")
	e.expectWords("its word on the kept volume", said[kept], e.ns+"/demo")
	neighbour.delete()
	e.expectSame("the volumes", slices.Sorted(slices.Values([]string{moved, kept})), e.leftIDs(simulator.KindVolume))
}
