package fleet

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// CollectTimeout keeps a cache that is still filling from failing the whole scrape.
const CollectTimeout = 2 * time.Second

// clusterMetric avoids the labels namespace and cluster, which Prometheus gives to the provider's own Pod.
func clusterMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("cloudstack_cluster_"+name, help, append([]string{"cluster_namespace", "cluster_name"}, labels...), nil)
}

var (
	infoMetric         = clusterMetric("info", "1 for each cluster.", "profile", "version", "image")
	phaseMetric        = clusterMetric("phase", "1 for the cluster's phase.", "phase")
	readyMetric        = clusterMetric("machines_ready", "Machines with a Ready Node.", "role")
	desiredMetric      = clusterMetric("machines_desired", "Machines that there should be.", "role")
	coresMetric        = clusterMetric("cores", "Cores of the VMs that are not stopped.")
	memoryMetric       = clusterMetric("memory_bytes", "Memory of the VMs that are not stopped.")
	certificatesMetric = clusterMetric("certificates_expiry_timestamp_seconds", "When the first control-plane machine's certificates end.")
	versionMetric      = clusterMetric("version_expiry_timestamp_seconds", "When the cluster's version expires.")
	pendingMetric      = clusterMetric("pending_machines", "Machines that a pending change will replace.", "cause", "waits_for")
	warningMetric      = clusterMetric("warning", "1 for each of the cluster's warnings.", "reason")

	rolloutMetric = prometheus.NewDesc("cloudstack_rollout_phase", "1 for the rollout's phase.",
		[]string{"rollout", "profile", "phase"}, nil)
	rolloutClustersMetric = prometheus.NewDesc("cloudstack_rollout_clusters", "Clusters of a rollout that is not complete.",
		[]string{"rollout", "state"}, nil)
)

// ClusterMetrics sums up a cache's clusters when it is scraped.
func ClusterMetrics(cache client.Reader, log logr.Logger) prometheus.Collector {
	return collector(cache, log, readClusters, collectCluster)
}

// RolloutMetrics does the same for its rollouts, whose kind may be installed later.
func RolloutMetrics(cache client.Reader, log logr.Logger) prometheus.Collector {
	return collector(cache, log, readRollouts, collectRollout)
}

func collector[T any](
	cache client.Reader, log logr.Logger, read func(context.Context, client.Reader, string) ([]T, error),
	collect func(chan<- prometheus.Metric, T),
) prometheus.CollectorFunc {
	return func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), CollectTimeout)
		defer cancel()
		all, err := read(ctx, cache, "")
		if err != nil {
			log.Info("A part of the fleet is missing from the metrics", "cause", err.Error())
		}
		for _, item := range all {
			collect(out, item)
		}
	}
}

func collectRollout(out chan<- prometheus.Metric, rollout Rollout) {
	out <- prometheus.MustNewConstMetric(rolloutMetric, prometheus.GaugeValue, 1, rollout.Name, rollout.Profile, string(rollout.Phase))
	if rollout.Phase == platformv1.RolloutComplete {
		return
	}
	states := map[platformv1.RolloutState]float64{}
	for _, cluster := range rollout.Clusters {
		states[cluster.State]++
	}
	for state, n := range states {
		out <- prometheus.MustNewConstMetric(rolloutClustersMetric, prometheus.GaugeValue, n, rollout.Name, string(state))
	}
}

func collectCluster(out chan<- prometheus.Metric, c Cluster) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), append([]string{c.Namespace, c.Name}, labels...)...)
	}
	gauge(infoMetric, 1, c.Profile, c.Version, c.Image)
	gauge(phaseMetric, 1, string(c.Phase))
	for role, replicas := range map[platformv1.Role]platformv1.Replicas{
		platformv1.RoleControlPlane: c.ControlPlane, platformv1.RoleWorkers: c.Workers,
	} {
		gauge(readyMetric, int64(replicas.Ready), string(role))
		gauge(desiredMetric, int64(replicas.Desired), string(role))
	}
	gauge(coresMetric, c.Cores)
	gauge(memoryMetric, c.MemoryMiB<<20)
	if c.CertificatesExpire != nil {
		gauge(certificatesMetric, c.CertificatesExpire.Unix())
	}
	if c.VersionExpires != nil {
		gauge(versionMetric, c.VersionExpires.Unix())
	}
	for _, change := range c.Pending {
		gauge(pendingMetric, int64(change.Replaces.Machines()), string(change.Cause), string(change.WaitsFor))
	}
	for _, warning := range c.Warnings {
		gauge(warningMetric, 1, string(warning.Reason))
	}
}
