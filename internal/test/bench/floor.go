package bench

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

type manager = ctrl.Manager

func newManager(kube *rest.Config, scheme *runtime.Scheme) (manager, error) {
	return ctrl.NewManager(kube, ctrl.Options{
		Scheme:     scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Controller: config.Controller{MaxConcurrentReconciles: 20, SkipNameValidation: new(true)},
	})
}

// installFloor serves our kinds, so that both sides get the same workload, with the least that the
// contract allows: no schema, no finalizer, and two writes for a machine.
func installFloor(ctx context.Context, plane *controlplane.ControlPlane, mgr manager) error {
	for _, kind := range []string{infrav1.ClusterKind, infrav1.MachineKind, infrav1.MachineTemplateKind} {
		crd := sandbox.BareCRD(kind, clusterv1.GroupVersion.Version)
		if err := plane.Ensure(ctx, crd); err != nil {
			return err
		}
		if err := plane.AwaitCRD(ctx, crd.Name); err != nil {
			return err
		}
	}
	f := &floor{kube: mgr.GetClient()}
	err := ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.CloudStackCluster{}).
		Complete(reconcile.AsReconciler(f.kube, floorClusters{f}))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).For(&infrav1.CloudStackMachine{}).Complete(reconcile.AsReconciler(f.kube, floorMachines{f}))
}

type floor struct {
	kube client.Client
	// due has, by UID, when each machine is to be provisioned. It is zero once that is done.
	due sync.Map
}

type floorClusters struct{ *floor }

func (f floorClusters) Reconcile(ctx context.Context, cluster *infrav1.CloudStackCluster) (reconcile.Result, error) {
	if cluster.Status.Initialization.Provisioned {
		return reconcile.Result{}, nil
	}
	before := cluster.DeepCopy()
	cluster.Status.Initialization.Provisioned = true
	return reconcile.Result{}, f.kube.Status().Patch(ctx, cluster, client.MergeFrom(before))
}

type floorMachines struct{ *floor }

func (f floorMachines) Reconcile(ctx context.Context, machine *infrav1.CloudStackMachine) (reconcile.Result, error) {
	if owner := metav1.GetControllerOfNoCopy(machine); owner == nil || owner.Kind != "Machine" {
		return reconcile.Result{}, nil
	}
	stored, _ := f.due.LoadOrStore(machine.UID, time.Now().Add(deployTime))
	if due := stored.(time.Time); due.IsZero() {
		return reconcile.Result{}, nil
	} else if wait := time.Until(due); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}

	before := machine.DeepCopy()
	machine.Spec.ProviderID = infrav1.ProviderIDPrefix + string(machine.UID)
	if err := f.kube.Patch(ctx, machine, client.MergeFrom(before)); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot set the provider ID: %w", err)
	}
	before = machine.DeepCopy()
	machine.Status.Initialization.Provisioned = true
	if err := f.kube.Status().Patch(ctx, machine, client.MergeFrom(before)); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot mark the machine as provisioned: %w", err)
	}
	f.due.Store(machine.UID, time.Time{})
	return reconcile.Result{}, nil
}
