package adapter

import (
	"context"
	"maps"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

// contendedRetry is how often to ask again for a port or an endpoint that somebody else has.
const contendedRetry = 10 * time.Second

type machineReconciler struct {
	kube      client.Client
	lister    *lister
	gate      *gate
	headStart *headStart
	teardown  *teardown
	written   ownWrites
}

func newMachineReconciler(kube client.Client, live client.Reader, lister *lister) *machineReconciler {
	return &machineReconciler{
		kube: kube, lister: lister, gate: newGate(), teardown: &teardown{kube: kube, live: live},
		headStart: &headStart{kube: kube, live: live, composition: &stockComposition{live: live}},
	}
}

// machineOwners is what a machine belongs to. Any of it may be nil.
type machineOwners struct {
	machine        *clusterv1.Machine
	cluster        *clusterv1.Cluster
	infrastructure *infrav1.CloudStackCluster
}

func (r *machineReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	xr := &infrav1.CloudStackMachine{}
	if found, err := get(ctx, r.kube, req.Namespace, req.Name, xr); err != nil {
		return reconcile.Result{}, err
	} else if !found {
		r.lister.machines.forget(req.NamespacedName)
		r.teardown.forget(req.NamespacedName)
		r.written.forget(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	if !r.lister.machines.caughtUp(xr) || r.written.missingFrom(xr) {
		return reconcile.Result{}, nil
	}
	retry, err := r.reconcile(ctx, xr)
	return reconcile.Result{RequeueAfter: retry}, stale.Ignore(err)
}

func (r *machineReconciler) reconcile(ctx context.Context, xr *infrav1.CloudStackMachine) (retry time.Duration, err error) {
	if elsewhere, err := handledElsewhere(ctx, r.kube, xr); elsewhere || err != nil {
		return 0, err
	}
	owners, err := r.ownersOf(ctx, xr)
	if err != nil {
		return 0, err
	}
	paused := isPaused(xr, owners.cluster, xr.Spec.Paused)
	if meta.WasDeleted(xr) {
		d := machineDeletion(xr, owners, paused)
		d.awaited = owners.awaitedSurvey(ctx, r.kube)
		return r.teardown.run(ctx, d)
	}
	if owners.machine == nil && xr.Spec.Binding == nil {
		// Any write now could make Cluster API lose its optimistic lock, and discard the clone.
		return 0, nil
	}
	if wait := r.gate.wait(xr, owners.machine); wait > 0 && !paused {
		return wait, nil
	}

	next := xr.DeepCopy()
	defer r.written.note(xr, next)
	meta.AddFinalizer(next, infrav1.FinalizerTeardown)
	next.Spec.Paused = paused
	if err := guardMove(ctx, r.kube, next, machineChildKinds(), paused); err != nil {
		return 0, err
	}
	var (
		awaited *xpv2.Condition
		vm      *cloudv1.VirtualMachine
	)
	if !paused {
		if vm, err = r.unpublishedVM(ctx, xr); err != nil {
			return 0, err
		}
		publishProviderID(next, vm)
		if awaited, err = r.bind(ctx, next, owners, vm); err != nil {
			return 0, err
		}
	}

	rendering, err := r.headStart.render(ctx, next)
	if err == nil {
		err = save(ctx, r.kube, xr, next, !equality.Semantic.DeepEqual(xr.Spec.Binding, next.Spec.Binding))
	}
	if err != nil {
		r.lister.machines.forget(client.ObjectKeyFromObject(xr))
		return 0, err
	}
	if rendering != nil {
		if err := r.headStart.apply(ctx, next, rendering); err != nil {
			return 0, err
		}
	}
	if awaited != nil {
		return 0, report(ctx, r.kube, next, *awaited)
	}
	if owners.infrastructure != nil && lacksSSHPort(next, owners.infrastructure) || waitsForRoom(next, vm) {
		return contendedRetry, nil
	}
	return 0, r.deleteMisplaced(ctx, next, vm)
}

func (r *machineReconciler) ownersOf(ctx context.Context, xr *infrav1.CloudStackMachine) (machineOwners, error) {
	var owners machineOwners
	var clusterName string
	machine := &clusterv1.Machine{}
	if found, err := getOwner(ctx, r.kube, xr, "Machine", machine); err != nil {
		return owners, err
	} else if found {
		owners.machine, clusterName = machine, machine.Spec.ClusterName
	} else if xr.Spec.Binding != nil {
		clusterName = xr.Spec.Binding.VM.Cluster
	}

	err := owners.readCluster(ctx, r.kube, xr.Namespace, clusterName)
	return owners, err
}

func (o *machineOwners) readCluster(ctx context.Context, kube client.Reader, namespace, name string) error {
	cluster := &clusterv1.Cluster{}
	if found, err := get(ctx, kube, namespace, name, cluster); !found {
		return err
	}
	o.cluster = cluster
	if !references(cluster.Spec.InfrastructureRef, infrav1.ClusterKind) {
		return nil
	}
	infrastructure := &infrav1.CloudStackCluster{}
	found, err := get(ctx, kube, namespace, cluster.Spec.InfrastructureRef.Name, infrastructure)
	if found {
		o.infrastructure = infrastructure
	}
	return err
}

// unpublishedVM returns a machine's VirtualMachine for as long as it may still be replaced, and otherwise nil.
func (r *machineReconciler) unpublishedVM(ctx context.Context, xr *infrav1.CloudStackMachine) (*cloudv1.VirtualMachine, error) {
	if xr.Spec.ProviderID != "" || xr.Spec.Binding == nil {
		return nil, nil
	}
	vm := &cloudv1.VirtualMachine{}
	if found, err := get(ctx, r.kube, xr.Namespace, xr.Name, vm); !found || !metav1.IsControlledBy(vm, xr) {
		return nil, err
	}
	return vm, nil
}

// publishProviderID waits until the VM runs, because from then on a failed one is not replaced.
func publishProviderID(xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine) {
	if vm != nil && vm.Status.AtProvider.ID != "" && vm.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && !compose.Misplaced(xr, vm) {
		xr.Spec.ProviderID = infrav1.ProviderIDPrefix + vm.Status.AtProvider.ID
	}
}

func machineDeletion(xr *infrav1.CloudStackMachine, owners machineOwners, paused bool) deletion {
	d := deletion{
		xr: xr, kind: infrav1.MachineKind, kinds: machineChildKinds(), paused: paused, clusterExists: owners.cluster != nil,
		// What is attached to a VM goes with it, so only the VM is worth finding again.
		render: func(observed compose.Children) compose.Result {
			live := xr.DeepCopy()
			live.Spec.Paused = false
			result := compose.Machine(live, observed)
			maps.DeleteFunc(result.Children, func(_ string, child compose.Object) bool { return partOf(child) != compose.PartVM })
			return result
		},
	}
	// Only the deletion of its Machine removes a VM.
	if xr.Spec.Binding != nil && owners.machine != nil && !meta.WasDeleted(owners.machine) {
		d.users = []client.Object{owners.machine}
	}
	return d
}

// faultOf returns a composite's ResourcesReady condition if it needs attention, without its times.
func faultOf(xr composite) *xpv2.Condition {
	condition := xr.GetCondition(infrav1.TypeResourcesReady)
	if condition.Status != corev1.ConditionFalse || !infrav1.IsFault(condition.Reason) {
		return nil
	}
	return compose.NotReady(condition.Reason, "%s", condition.Message)
}
