package lifecycle

import (
	"cmp"
	"context"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// DefaultSettlePeriod is the longest that a new resource may be missing from lists.
const DefaultSettlePeriod = 30 * time.Second

// Options configure the controllers of every kind. A zero duration takes its default.
type Options struct {
	xpcontroller.Options

	// Connector gives each object its CloudStack client.
	Connector *credentials.Connector

	// DeletionAwaits names what must happen before a deleted object's resource may go, or returns "". It may be nil.
	DeletionAwaits func(ctx context.Context, mg metav1.Object) string

	// Postpone is given each resource that has been set aside.
	Postpone Postponer
	// Namespace is the provider's own.
	Namespace string

	// Metrics receives the histograms of every kind. It may be nil.
	Metrics prometheus.Registerer

	// SettlePeriod is how long a call of unclear outcome is given to take effect
	// before it is made again.
	SettlePeriod time.Duration
	// JobPoll is the first wait for a job; later ones grow. Default 300ms.
	JobPoll time.Duration
	// MinBackoff and MaxBackoff bound the wait after a failure. Default 1s and 30s.
	MinBackoff, MaxBackoff time.Duration
}

// WithDefaults fills in what is zero.
func (o Options) WithDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, "crossplane-system")
	o.PollInterval = cmp.Or(o.PollInterval, 45*time.Second)
	o.SettlePeriod = cmp.Or(o.SettlePeriod, DefaultSettlePeriod)
	o.JobPoll = cmp.Or(o.JobPoll, 300*time.Millisecond)
	o.MinBackoff = cmp.Or(o.MinBackoff, time.Second)
	o.MaxBackoff = cmp.Or(o.MaxBackoff, 30*time.Second)
	return o
}

// backoff is the wait after the nth failure in a row.
func (o Options) backoff(n int) time.Duration {
	return min(o.MinBackoff<<min(max(n-1, 0), 16), o.MaxBackoff)
}

// UntilTick brings all idle objects back at the same moment, so that one list serves them.
func UntilTick(interval time.Duration) time.Duration {
	return time.Until(time.Now().Truncate(interval).Add(interval)) + time.Millisecond
}
