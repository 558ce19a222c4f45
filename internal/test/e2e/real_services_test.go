//go:build real

package e2e

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// openShop runs a web server behind a Service, and returns where the office reaches it.
func (e *env) openShop() (in *env, shop string) {
	in = e.inside("demo", "shop")
	e.must(e.Datacenter.Registry.Push(e.ctx, "example.com/shop:v1", datacenter.Image{}))
	manifest, err := os.ReadFile("testdata/shop.yaml")
	e.must(err)
	in.apply(strings.ReplaceAll(string(manifest), "OFFICE", office))
	in.kubectl("rollout", "status", "deployment/shop")
	shop = in.awaitVerdict("shop", "Ready") + ":80"
	e.eventually("the office to reach the Service", func() error { return equal("its access", reaches(office, shop), true) })
	return in, shop
}

// expectServiceThroughARoll replaces the workers while a client outside calls a Service, and then deletes its namespace.
func (e *env) expectServiceThroughARoll(machines int) {
	addresses := len(e.made(simulator.KindPublicIP))
	in, shop := e.openShop()
	e.must(equal("a stranger's access", reaches(stranger, shop), false))
	e.expectNoKeyInside(in)

	ctx, stop := context.WithCancel(e.Context())
	defer stop()
	done := make(chan polling, 1)
	go func() {
		var polled polling
		wait.Until(func() {
			if polled.sent++; !reaches(office, shop) {
				polled.failed++
			}
		}, 100*time.Millisecond, ctx.Done())
		done <- polled
	}()
	old := slices.DeleteFunc(e.machines("demo"), isControlPlane)
	edit(e, "demo", func(c *claim) { c.Spec.Workers[0].Labels = map[string]platformv1.LabelValue{"rolled": "yes"} })
	for _, machine := range old {
		awaitGone[clusterv1.Machine](e, machine.Name)
	}
	e.awaitClaim("demo", machines)
	stop()
	polled := <-done
	if e.Logf("%d of %d requests failed", polled.failed, polled.sent); polled.failed*100 > polled.sent {
		e.Error("the Service was interrupted by the roll")
	}

	in.tool("kubectl", "delete", "namespace", "shop")
	e.eventually("the address to be released", func() error { return equal("the number of addresses", len(e.made(simulator.KindPublicIP)), addresses) })
}
