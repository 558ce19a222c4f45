package cloudstackmachine

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// indexDelay folds the arrival of many machines into one write.
const indexDelay = time.Second

// SetupIndex adds the controller that keeps each MachineIndex up to date.
func SetupIndex(ctx context.Context, mgr ctrl.Manager, lister *composite.Lister) error {
	if err := lister.Index(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	enqueue := func(machine client.Object, q queue) {
		for _, request := range kubeapi.Request(machine.GetNamespace(), machine.GetLabels()[clusterv1.ClusterNameLabel]) {
			q.AddAfter(request, indexDelay)
		}
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&platformv1.MachineIndex{}).
		Watches(&infrav1.CloudStackMachine{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueue(e.Object, q) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { enqueue(e.Object, q) },
		}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &indexReconciler{kube: mgr.GetClient(), lister: lister}))
}

type indexReconciler struct {
	kube   client.Client
	lister *composite.Lister
}

func (r *indexReconciler) Reconcile(ctx context.Context, index *platformv1.MachineIndex) (reconcile.Result, error) {
	machines, err := r.lister.MachinesOf(ctx, index.Namespace, index.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	slices.SortFunc(machines, kubeapi.CompareNames)
	next := index.DeepCopy()
	next.Spec.ResourceRefs = nil
	for _, machine := range machines {
		next.Spec.ResourceRefs = append(next.Spec.ResourceRefs,
			platformv1.ResourceReference{APIVersion: infrav1.GroupVersion.String(), Kind: infrav1.MachineKind, Name: machine.Name})
	}
	return reconcile.Result{}, kubeapi.IgnoreStale(kubeapi.Save(ctx, r.kube, index, next, false))
}
