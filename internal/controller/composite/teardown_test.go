package composite_test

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
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func TestTeardownOrder(t *testing.T) {
	cluster, machine := fixture.Deleted(fixture.NewInfrastructure()), fixture.Deleted(fixture.BoundMachine("w1", "workers", "a"))
	var ofCluster, allDeleted fixture.Objects
	for name, child := range map[string]cloudv1.Managed{
		"rule": &cloudv1.LoadBalancerRule{}, "group": &cloudv1.AffinityGroup{}, "cks": &cloudv1.CKSCluster{},
		"address": &cloudv1.PublicIP{}, "network": &cloudv1.Network{}, "acl": &cloudv1.NetworkACL{}, "vpc": &cloudv1.VPC{},
	} {
		ofCluster = append(ofCluster, fixture.ChildOf(cluster, name, child))
		allDeleted = append(allDeleted, fixture.Deleted(fixture.Held(name, name, child.DeepCopyObject().(cloudv1.Managed))))
	}
	stages := [][]string{{"cks", "group", "rule"}, {"address"}, {"network"}, {"acl"}, {"vpc"}, {"config"}}

	for name, tc := range map[string]struct {
		xr       composite.Object
		children fixture.Objects
		want     [][]string
	}{
		"a cluster's children go stage by stage": {
			cluster.DeepCopy(), append(ofCluster, fixture.ChildOf(cluster, "config", &configv1.ProviderConfig{})), stages,
		},
		"holds keep that order if all are deleted at once": {cluster.DeepCopy(), allDeleted, stages[:5]},
		"a VM goes after what is attached to it": {machine, fixture.Objects{
			fixture.ChildOf(machine, "vm", &cloudv1.VirtualMachine{}), fixture.ChildOf(machine, "ssh", &cloudv1.PortForwardRule{}),
			fixture.ChildOf(machine, "member", &cloudv1.LoadBalancerMember{}), fixture.ChildOf(machine, "cks", &cloudv1.CKSMember{}),
		}, [][]string{{"cks", "member", "ssh"}, {"vm"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := fixture.NewWorld(t, append(tc.children, tc.xr)...)
			var got [][]string
			for w.Reconcile(tc.xr) {
				w.Reconcile(tc.xr) // A second pass must not start the next stage.
				going := w.Children(fixture.MayGo)
				if len(going) == 0 {
					t.Fatalf("the teardown is stuck after %v", got)
				}
				got = append(got, fixture.NamesOf(going))
				for _, child := range going {
					child.SetFinalizers(nil)
					w.Must(w.Kube.Update(t.Context(), child))
				}
			}
			w.Expect(tc.want, got)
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
	network := fixture.ChildOf(fixture.NewInfrastructure(), "network", &cloudv1.Network{})
	blocked := network.DeepCopy()
	blocked.SetConditions(xpv2.Condition{
		Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: cloudv1.ReasonInUse, Message: "it has VMs",
	})
	foreign := network.DeepCopy()
	foreign.OwnerReferences[0].UID = "uid-of-a-predecessor"
	failing := func() *infrav1.CloudStackMachine {
		xr := fixture.BoundMachine("w1", "workers", "a")
		xr.SetConditions(compose.Unready(problem.New(cloudv1.ReasonUnreachable, "no answer")))
		return xr
	}
	pausedCluster := fixture.NewCluster()
	pausedCluster.Spec.Paused = new(true)
	justNow := func(xr *cluster) { xr.DeletionTimestamp = new(metav1.Now()) }
	started := []string{"network"}

	for name, tc := range map[string]struct {
		edit   func(*cluster)
		others fixture.Objects
		want   result
	}{
		"a cluster without children goes at once": {nil, nil, result{Gone: true}},
		"a predecessor's child is left alone":     {nil, fixture.Objects{foreign}, result{Gone: true}},
		"a quick deletion writes no status":       {justNow, fixture.Objects{network}, result{Deleted: started}},
		"a slow one says what it waits for": {
			nil, fixture.Objects{network}, result{Deleted: started, Report: "Deleting: waiting for Network network to be deleted"},
		},
		"a blocked child's cause shows at once": {
			justNow, fixture.Objects{blocked}, result{Deleted: started, Report: "InUse: Network network: it has VMs"},
		},

		"nothing goes while a machine is left": {
			nil, fixture.Objects{network, failing()}, result{Report: "Deleting: waiting for CloudStackMachine w1 to be deleted"},
		},
		"what blocks its deletion shows too": {
			justNow, fixture.Objects{network, fixture.Deleted(failing())}, result{Report: "Unreachable: CloudStackMachine w1: no answer"},
		},

		"nothing goes while Crossplane may still compose": {
			func(xr *cluster) { meta.AddFinalizer(xr, fixture.CrossplaneFinalizer) }, fixture.Objects{network},
			result{Report: "Deleting: waiting for Crossplane to remove its finalizer"},
		},
		"nor during a pause": {
			nil, fixture.Objects{network, pausedCluster}, result{Report: "Paused: the deletion goes on when the cluster is unpaused"},
		},
		"nor in a move": {
			func(xr *cluster) { xr.Annotations = map[string]string{infrav1.AnnotationDeleteForMove: ""} }, fixture.Objects{network}, result{},
		},
		"a pause that no Cluster can end leaves the children": {
			func(xr *cluster) { xr.Annotations = map[string]string{clusterv1.PausedAnnotation: ""} }, fixture.Objects{network}, result{Gone: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			xr := fixture.Deleted(fixture.NewInfrastructure())
			if tc.edit != nil {
				tc.edit(xr)
			}
			w := fixture.NewWorld(t, append(tc.others, xr)...)
			exists := w.Reconcile(xr)
			w.Expect(tc.want, result{Gone: !exists, Deleted: fixture.NamesOf(w.Children(fixture.MayGo)), Report: fixture.ReportOf(xr)})
		})
	}
}

func TestMissingChildrenAreMadeAgain(t *testing.T) {
	machine := fixture.Deleted(fixture.BoundMachine("w1", "workers", "a"))
	machine.Spec.Binding.Attachments.SSH = &infrav1.SSHForward{PublicIP: "address", Port: 2200}
	foreground := machine.DeepCopy()
	meta.AddFinalizer(foreground, metav1.FinalizerDeleteDependents)
	cluster := fixture.Deleted(fixture.NewInfrastructure("a"))
	cluster.Spec.Binding = &infrav1.ClusterBinding{Cluster: fixture.Cluster}

	vm := func() *cloudv1.VirtualMachine {
		vm := fixture.ChildOf(machine, "vm", &cloudv1.VirtualMachine{})
		vm.Name = machine.Name
		return vm
	}
	restored, unrelated := vm(), vm()
	restored.OwnerReferences = nil
	unrelated.OwnerReferences, unrelated.Annotations = nil, nil

	for name, tc := range map[string]struct {
		xr     composite.Object
		others fixture.Objects
		want   []string
	}{
		"a VM, without attachments or the right to create": {machine, nil, []string{"VirtualMachine [Observe Delete] deleted"}},
		"not while the garbage collector would take it":    {foreground, nil, nil},
		"a paused one gets back the right to delete": {
			machine, fixture.Objects{fixture.Paused(vm())}, []string{"VirtualMachine [Observe Delete] deleted"},
		},
		"one that a restore left ownerless is taken back": {machine, fixture.Objects{restored}, []string{"VirtualMachine [*] deleted"}},
		"somebody's own object of that name is not":       {machine, fixture.Objects{unrelated}, []string{"VirtualMachine [*]"}},
		"a network stays until it has been looked for":    {cluster, nil, []string{"ProviderConfig", "Network [Observe Delete]"}},
	} {
		t.Run(name, func(t *testing.T) {
			xr := tc.xr.DeepCopyObject().(composite.Object)
			w := fixture.NewWorld(t, append(tc.others, xr)...)
			for range 3 {
				// Beside somebody's own object, it has nothing to wait for.
				if !w.Reconcile(xr) && !slices.Contains(tc.others, client.Object(unrelated)) {
					t.Fatal("the composite went before its resources")
				}
			}
			var got []string
			for _, child := range w.Children(func(client.Object) bool { return true }) {
				words := reflect.TypeOf(child).Elem().Name()
				if mg, ok := child.(cloudv1.Managed); ok {
					words += fmt.Sprint(" ", mg.GetManagementPolicies())
				}
				if meta.WasDeleted(child) {
					words += " deleted"
				}
				got = append(got, words)
			}
			w.Expect(tc.want, got)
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
		xr := fixture.Deleted(fixture.BoundMachine("w1", "workers", "a"))
		w := fixture.NewWorld(t, xr)
		w.Cache.Client = staleCache{w.Kube}
		for range 3 {
			w.Expect(true, w.Reconcile(xr))
			time.Sleep(time.Hour)
		}
		w.Cache.Client = w.Kube
		w.Reconcile(xr)
		w.Expect([]string{"w1"}, fixture.NamesOf(w.Children(fixture.MayGo)))
	})
}

func TestAVMStaysUntilItsMachineIsDeleted(t *testing.T) {
	xr, machine := fixture.Deleted(fixture.BoundMachine("w1", "workers", "a")), &clusterv1.Machine{
		ObjectMeta: fixture.Metadata("w1", clusterv1.MachineFinalizer),
	}
	xr.OwnerReferences = fixture.ControlledBy(clusterv1.GroupVersion, "Machine", "w1")
	w := fixture.NewWorld(t, xr, machine, fixture.ChildOf(xr, "vm", &cloudv1.VirtualMachine{}))
	w.Reconcile(xr)
	w.Expect([]any{"Deleting: waiting for Machine w1 to be deleted", 0}, []any{fixture.ReportOf(xr), len(w.Children(fixture.MayGo))})

	w.Must(w.Kube.Delete(t.Context(), machine))
	w.Reconcile(xr)
	w.Expect([]string{"vm"}, fixture.NamesOf(w.Children(fixture.MayGo)))
}
