package cleanup

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func TestATryHoldsUpNoReconcileAndIsPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := NewWorkers(nil, nil, nil)
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()
		must(0, w.Start(t.Context(), queue))
		xr := &infrav1.CloudStackCluster{}
		xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: "prod"}
		answers := make(chan error)
		try := func() Outcome {
			defer synctest.Wait()
			return w.try("inventory", func(*scope, context.Context) (bool, error) { err := <-answers; return err == nil, err }, xr, nil)
		}
		if try() != (Outcome{}) || queue.Len() != 0 {
			t.Error("there is news before the cluster has answered")
		}

		answers <- fmt.Errorf("%w for the cluster", errWaiting)
		synctest.Wait()
		if got := try(); got.Blocked == nil || got.Blocked.Reason != infrav1.ReasonUnreachable || queue.Len() != 1 {
			t.Errorf("after a silence the outcome is %+v, with %d requests", got, queue.Len())
		}
		select {
		case answers <- nil:
			t.Error("the next try came at once")
		default:
		}

		time.Sleep(faultRetry)
		synctest.Wait()
		try()
		answers <- nil
		synctest.Wait()
		if got := try(); got != (Outcome{Done: true}) {
			t.Errorf("in the end the outcome is %+v", got)
		}
	})
}
