package adapter

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// mayGo reports whether a child's controller would now delete its resource.
func mayGo(child client.Object) bool { return meta.WasDeleted(child) && !isHeld(child) }

func TestTeardownOrder(t *testing.T) {
	cluster, machine := deleted(newInfrastructure()), deleted(boundMachine("w1", "workers", "a"))
	var ofCluster, allDeleted objects
	for name, child := range map[string]cloudv1.Managed{
		"rule": &cloudv1.LoadBalancerRule{}, "group": &cloudv1.AffinityGroup{}, "cks": &cloudv1.CKSCluster{},
		"address": &cloudv1.PublicIP{}, "network": &cloudv1.Network{}, "acl": &cloudv1.NetworkACL{}, "vpc": &cloudv1.VPC{},
	} {
		ofCluster = append(ofCluster, childOf(cluster, name, child))
		allDeleted = append(allDeleted, deleted(held(name, name, child.DeepCopyObject().(cloudv1.Managed))))
	}
	stages := [][]string{{"cks", "group", "rule"}, {"address"}, {"network"}, {"acl"}, {"vpc"}, {"config"}}

	for name, tc := range map[string]struct {
		xr       composite
		children objects
		want     [][]string
	}{
		"a cluster's children go stage by stage":           {cluster.DeepCopy(), append(ofCluster, childOf(cluster, "config", &configv1.ProviderConfig{})), stages},
		"holds keep that order if all are deleted at once": {cluster.DeepCopy(), allDeleted, stages[:5]},
		"a VM goes after what is attached to it": {machine, objects{
			childOf(machine, "vm", &cloudv1.VirtualMachine{}), childOf(machine, "ssh", &cloudv1.PortForwardRule{}),
			childOf(machine, "member", &cloudv1.LoadBalancerMember{}), childOf(machine, "cks", &cloudv1.CKSMember{}),
		}, [][]string{{"cks", "member", "ssh"}, {"vm"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, append(tc.children, tc.xr)...)
			var got [][]string
			for w.reconcile(tc.xr) {
				w.reconcile(tc.xr) // A second pass must not start the next stage.
				going := w.children(mayGo)
				if len(going) == 0 {
					t.Fatalf("the teardown is stuck after %v", got)
				}
				got = append(got, namesOf(going))
				for _, child := range going {
					child.SetFinalizers(nil)
					w.must(w.kube.Update(t.Context(), child))
				}
			}
			w.expect(tc.want, got)
		})
	}
}

func TestTeardownWaits(t *testing.T) {
	type (
		cluster = infrav1.CloudStackCluster
		result  struct {
			Gone    bool
			Deleted []string
			Report  string
		}
	)
	network := childOf(newInfrastructure(), "network", &cloudv1.Network{})
	blocked := network.DeepCopy()
	blocked.SetConditions(xpv2.Condition{Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: cloudv1.ReasonInUse, Message: "it has VMs"})
	foreign := network.DeepCopy()
	foreign.OwnerReferences[0].UID = "uid-of-a-namesake"
	failing := func() *infrav1.CloudStackMachine {
		xr := boundMachine("w1", "workers", "a")
		xr.SetConditions(*compose.NotReady(cloudv1.ReasonUnreachable, "no answer"))
		return xr
	}
	pausedCluster := newCluster()
	pausedCluster.Spec.Paused = new(true)
	justNow := func(xr *cluster) { xr.DeletionTimestamp = new(metav1.Now()) }
	started := []string{"network"}

	for name, tc := range map[string]struct {
		edit   func(*cluster)
		others objects
		want   result
	}{
		"a cluster without children goes at once": {nil, nil, result{Gone: true}},
		"a namesake's child is left alone":        {nil, objects{foreign}, result{Gone: true}},
		"a quick deletion writes no status":       {justNow, objects{network}, result{Deleted: started}},
		"a slow one says what it waits for":       {nil, objects{network}, result{Deleted: started, Report: "Deleting: waiting for Network network to be deleted"}},
		"a blocked child's cause shows at once":   {justNow, objects{blocked}, result{Deleted: started, Report: "InUse: Network network: it has VMs"}},

		"nothing goes while a machine is left": {nil, objects{network, failing()}, result{Report: "Deleting: waiting for CloudStackMachine w1 to be deleted"}},
		"what blocks its deletion shows too":   {justNow, objects{network, deleted(failing())}, result{Report: "Unreachable: CloudStackMachine w1: no answer"}},

		"nothing goes while Crossplane may still compose": {
			func(xr *cluster) { meta.AddFinalizer(xr, crossplaneFinalizer) }, objects{network},
			result{Report: "Deleting: waiting for Crossplane to remove its finalizer"},
		},
		"nor during a pause": {nil, objects{network, pausedCluster}, result{Report: "Paused: the deletion goes on when the cluster is unpaused"}},
		"nor in a move":      {func(xr *cluster) { xr.Annotations = map[string]string{infrav1.AnnotationDeleteForMove: ""} }, objects{network}, result{}},
		"a pause that no Cluster can end leaves the children": {
			func(xr *cluster) { xr.Annotations = map[string]string{clusterv1.PausedAnnotation: ""} }, objects{network}, result{Gone: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			xr := deleted(newInfrastructure())
			if tc.edit != nil {
				tc.edit(xr)
			}
			w := newWorld(t, append(tc.others, xr)...)
			exists := w.reconcile(xr)
			w.expect(tc.want, result{Gone: !exists, Deleted: namesOf(w.children(mayGo)), Report: reportOf(xr)})
		})
	}
}

func TestMissingChildrenAreMadeAgain(t *testing.T) {
	machine := deleted(boundMachine("w1", "workers", "a"))
	machine.Spec.Binding.Attachments.SSH = &infrav1.SSHForward{PublicIP: "address", Port: 2200}
	foreground := machine.DeepCopy()
	meta.AddFinalizer(foreground, metav1.FinalizerDeleteDependents)
	cluster := deleted(newInfrastructure("a"))
	cluster.Spec.Binding = &infrav1.ClusterBinding{Cluster: testCluster}

	vm := func() *cloudv1.VirtualMachine {
		vm := childOf(machine, "vm", &cloudv1.VirtualMachine{})
		vm.Name = machine.Name
		return vm
	}
	restored, unrelated := vm(), vm()
	restored.OwnerReferences = nil
	unrelated.OwnerReferences, unrelated.Annotations = nil, nil

	for name, tc := range map[string]struct {
		xr     composite
		others objects
		want   []string
	}{
		"a VM, without attachments or the right to create": {machine, nil, []string{"VirtualMachine [Observe Delete] deleted"}},
		"not while the garbage collector would take it":    {foreground, nil, nil},
		"a paused one gets back the right to delete":       {machine, objects{paused(vm())}, []string{"VirtualMachine [Observe Delete] deleted"}},
		"one that a restore left ownerless is taken back":  {machine, objects{restored}, []string{"VirtualMachine [*] deleted"}},
		"somebody's own object of that name is not":        {machine, objects{unrelated}, []string{"VirtualMachine [*]"}},
		"a network stays until it has been looked for":     {cluster, nil, []string{"ProviderConfig", "Network [Observe Delete]"}},
	} {
		t.Run(name, func(t *testing.T) {
			xr := tc.xr.DeepCopyObject().(composite)
			w := newWorld(t, append(tc.others, xr)...)
			for range 3 {
				// Beside somebody's own object, it has nothing to wait for.
				if !w.reconcile(xr) && !slices.Contains(tc.others, client.Object(unrelated)) {
					t.Fatal("the composite went before its resources")
				}
			}
			var got []string
			for _, child := range w.children(func(client.Object) bool { return true }) {
				words := reflect.TypeOf(child).Elem().Name()
				if mg, ok := child.(cloudv1.Managed); ok {
					words += fmt.Sprint(" ", mg.GetManagementPolicies())
				}
				if meta.WasDeleted(child) {
					words += " deleted"
				}
				got = append(got, words)
			}
			w.expect(tc.want, got)
		})
	}
}

// staleCache hides every VirtualMachine, as a cache that is far behind would.
type staleCache struct{ client.Client }

func (c staleCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if _, hidden := list.(*cloudv1.VirtualMachineList); hidden {
		return nil
	}
	return c.Client.List(ctx, list, opts...)
}

func TestAMachineOutlastsAVMThatTheCacheLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		xr := deleted(boundMachine("w1", "workers", "a"))
		w := newWorld(t, xr)
		w.machines.teardown.kube = staleCache{w.kube}
		for range 3 {
			w.expect(true, w.reconcile(xr))
			time.Sleep(time.Hour)
		}
		w.machines.teardown.kube = w.kube
		w.reconcile(xr)
		w.expect([]string{"w1"}, namesOf(w.children(mayGo)))
	})
}

func TestAVMStaysUntilItsMachineIsDeleted(t *testing.T) {
	xr, machine := deleted(boundMachine("w1", "workers", "a")), &clusterv1.Machine{ObjectMeta: metadata("w1", clusterv1.MachineFinalizer)}
	xr.OwnerReferences = controlledBy(clusterv1.GroupVersion, "Machine", "w1")
	w := newWorld(t, xr, machine, childOf(xr, "vm", &cloudv1.VirtualMachine{}))
	w.reconcile(xr)
	w.expect([]any{"Deleting: waiting for Machine w1 to be deleted", 0}, []any{reportOf(xr), len(w.children(mayGo))})

	w.must(w.kube.Delete(t.Context(), machine))
	w.reconcile(xr)
	w.expect([]string{"vm"}, namesOf(w.children(mayGo)))
}
