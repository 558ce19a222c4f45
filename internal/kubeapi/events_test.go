package kubeapi

import (
	"context"
	"io"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestWhatWasFoundIsQueuedDespiteAFailure(t *testing.T) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	Enqueue(func(_ context.Context, changed client.Object) ([]*corev1.Secret, error) {
		return []*corev1.Secret{secret("of-"+changed.GetName(), "1")}, io.EOF
	}).Create(t.Context(), event.CreateEvent{Object: secret("a", "1")}, queue)
	queue.ShutDown()
	if request, _ := queue.Get(); request.Name != "of-a" || queue.Len() > 0 {
		t.Errorf("got %v and %d more", request, queue.Len())
	}
}

func TestTheEarliestWishToComeBackCounts(t *testing.T) {
	var r Requeue
	for _, after := range []time.Duration{time.Minute, time.Second, time.Hour} {
		r.ComeBack(after)
	}
	if r.RequeueAfter != time.Second {
		t.Errorf("got %s", r.RequeueAfter)
	}
}
