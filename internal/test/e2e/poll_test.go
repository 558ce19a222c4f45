package e2e

import (
	"context"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type polling struct {
	sent, failed int
	longestGap   time.Duration
}

// poll reads a ConfigMap over and over, each time on a new connection, until it is stopped.
func (e *env) poll(config *rest.Config, timeout time.Duration, configMap client.ObjectKey) (stop func() polling) {
	config = rest.CopyConfig(config)
	config.Timeout, config.NextProtos = timeout, []string{"http/1.1"}
	transport, err := rest.HTTPClientFor(config)
	e.must(err)
	api, err := kubernetes.NewForConfigAndClient(config, transport)
	e.must(err)

	ctx, cancel := context.WithCancel(e.Context())
	done := make(chan polling, 1)
	go func() {
		var polled polling
		answered := time.Now()
		wait.Until(func() {
			utilnet.CloseIdleConnectionsFor(transport.Transport)
			err := api.CoreV1().RESTClient().Get().Namespace(configMap.Namespace).Resource("configmaps").Name(configMap.Name).
				MaxRetries(0).Do(e.ctx).Error()
			polled.sent++
			polled.longestGap = max(polled.longestGap, time.Since(answered))
			if err != nil {
				polled.failed++
				return
			}
			answered = time.Now()
		}, 200*time.Millisecond, ctx.Done())
		done <- polled
	}()
	return func() polling {
		cancel()
		return <-done
	}
}
