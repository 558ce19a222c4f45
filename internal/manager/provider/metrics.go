package provider

import (
	"context"
	"sync"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
)

// The first three have the names and labels that every Crossplane provider gives them.
var (
	existsMetric = prometheus.NewDesc("crossplane_managed_resource_exists",
		"Managed resources that exist.", []string{"gvk"}, nil)
	readyMetric = prometheus.NewDesc("crossplane_managed_resource_ready",
		"Managed resources whose Ready condition is True.", []string{"gvk"}, nil)
	syncedMetric = prometheus.NewDesc("crossplane_managed_resource_synced",
		"Managed resources whose Synced condition is True.", []string{"gvk"}, nil)
	blockedMetric = prometheus.NewDesc("cloudstack_managed_resource_blocked",
		"Managed resources whose Blocked condition is True.", []string{"kind", "reason"}, nil)
)

// resourceMetrics counts the cached managed resources when it is scraped. Crossplane's own state recorder
// would copy them all on a timer, and stop the provider when a list fails.
func resourceMetrics(cache client.Reader, crds xpcontroller.Gate, log logr.Logger) prometheus.CollectorFunc {
	// served has the names of the kinds with a CRD. Only the leader learns of any, so replicas never count an object twice.
	var served sync.Map
	for _, kind := range cloudv1.Kinds() {
		crds.Register(func() { served.Store(kind.Name, true) }, cloudv1.GroupVersion.WithKind(kind.Name))
	}
	return func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), fleet.CollectTimeout)
		defer cancel()
		for _, kind := range cloudv1.Kinds() {
			if _, isServed := served.Load(kind.Name); !isServed {
				continue
			}
			if err := count(ctx, cache, kind, out); err != nil {
				log.Info("A kind is missing from the metrics", "kind", kind.Name, "cause", err.Error())
			}
		}
	}
}

func count(ctx context.Context, cache client.Reader, kind cloudv1.Kind, out chan<- prometheus.Metric) error {
	list := kind.NewList()
	if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	objects := list.GetItems()
	ready, synced, blocked := 0, 0, map[xpv2.ConditionReason]int{}
	for _, object := range objects {
		if object.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
			ready++
		}
		if object.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue {
			synced++
		}
		if condition := object.GetCondition(cloudv1.TypeBlocked); condition.Status == corev1.ConditionTrue {
			blocked[condition.Reason]++
		}
	}

	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	gvk := cloudv1.GroupVersion.WithKind(kind.Name).String()
	gauge(existsMetric, len(objects), gvk)
	gauge(readyMetric, ready, gvk)
	gauge(syncedMetric, synced, gvk)
	for reason, n := range blocked {
		gauge(blockedMetric, n, kind.Name, string(reason))
	}
	return nil
}
