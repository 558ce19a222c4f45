package pendingdeletion

import (
	"cmp"
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
)

const collectTimeout = 5 * time.Second

var (
	countMetric = prometheus.NewDesc("cloudstack_pending_deletions",
		"Resources that are set aside until CloudStack has expunged their VMs.", []string{"kind", "reason"}, nil)
	oldestMetric = prometheus.NewDesc("cloudstack_pending_deletion_oldest_seconds",
		"The age of the oldest PendingDeletion, or 0.", nil, nil)
)

// collector counts the cached PendingDeletions when it is scraped.
type collector struct {
	cache client.Reader
	log   logr.Logger
}

func (collector) Describe(out chan<- *prometheus.Desc) {
	out <- countMetric
	out <- oldestMetric
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	list := &configv1.PendingDeletionList{}
	if err := c.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		c.log.Info("Pending deletions are missing from the metrics", "cause", err.Error())
		return
	}
	counts := map[[2]string]int{}
	var oldest time.Duration
	for _, pending := range list.Items {
		counts[[2]string{pending.Spec.Object.Kind, cmp.Or(pending.Status.Reason, configv1.ReasonAwaitingExpunge)}]++
		oldest = max(oldest, time.Since(pending.CreationTimestamp.Time))
	}
	for labels, count := range counts {
		out <- prometheus.MustNewConstMetric(countMetric, prometheus.GaugeValue, float64(count), labels[:]...)
	}
	out <- prometheus.MustNewConstMetric(oldestMetric, prometheus.GaugeValue, oldest.Seconds())
}
