package cloudstack

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const outcomeSuccess = "Success"

type metrics struct {
	calls   *prometheus.CounterVec
	latency *prometheus.HistogramVec
	heldOff *prometheus.CounterVec
	jobs    *prometheus.CounterVec
}

func newMetrics(r prometheus.Registerer) (*metrics, error) {
	m := &metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cloudstack_api_calls_total",
			Help: "Calls made to CloudStack. The outcome is Success or the reason for the failure.",
		}, []string{"endpoint", "command", "outcome"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "cloudstack_api_call_duration_seconds",
			Help:    "Time that CloudStack took to answer a call.",
			Buckets: []float64{.025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30},
		}, []string{"endpoint", "command"}),
		heldOff: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cloudstack_api_calls_held_off_total",
			Help: "Calls that failed without being made, because the endpoint was down or at its limit.",
		}, []string{"endpoint", "reason"}),
		jobs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cloudstack_jobs_total",
			Help: "Jobs that were started, and polls that found a job Done, Failed or Unknown.",
		}, []string{"endpoint", "result"}),
	}
	if r == nil {
		return m, nil
	}
	if err := errors.Join(r.Register(m.calls), r.Register(m.latency), r.Register(m.heldOff), r.Register(m.jobs)); err != nil {
		return nil, fmt.Errorf("register CloudStack metrics: %w", err)
	}
	return m, nil
}

func (m *metrics) observeCall(endpoint, command string, took time.Duration, err error) {
	m.calls.WithLabelValues(endpoint, command, cmp.Or(string(KindOf(err)), outcomeSuccess)).Inc()
	m.latency.WithLabelValues(endpoint, command).Observe(took.Seconds())
}

// forget drops the series of an endpoint that is no longer used.
func (m *metrics) forget(endpoint string) {
	labels := prometheus.Labels{"endpoint": endpoint}
	m.calls.DeletePartialMatch(labels)
	m.latency.DeletePartialMatch(labels)
	m.heldOff.DeletePartialMatch(labels)
	m.jobs.DeletePartialMatch(labels)
}
