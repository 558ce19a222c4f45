//go:build real

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// callFromTheOffice sends requests until it is stopped.
func (e *env) callFromTheOffice(address string, timeout time.Duration) (stop func() polling) {
	ctx, cancel := context.WithCancel(e.Context())
	done := make(chan polling, 1)
	go func() {
		var polled polling
		wait.Until(func() {
			if polled.sent++; !reachesWithin(timeout, office, address) {
				polled.failed++
			}
		}, 100*time.Millisecond, ctx.Done())
		done <- polled
	}()
	return func() polling {
		cancel()
		return <-done
	}
}

// answersInARow calls from the office until a request fails or enough have been answered.
func answersInARow(address string, enough int) (answered int) {
	for answered < enough && reaches(office, address) {
		answered++
	}
	return answered
}

// expectLocalServiceWhileADrainWaits leaves the shop one Pod, which its disruption budget holds on a node that a roll is to replace.
func (e *env) expectLocalServiceWhileADrainWaits(in *env, shop string, machines int) {
	in.kubectl("scale", "deployment/shop", "--replicas=1")
	edit(in, "shop", func(s *corev1.Service) { s.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal })
	e.eventually("one Pod to be left", func() error { return equal("their number", len(list[corev1.PodList](in).Items), 1) })
	pod := list[corev1.PodList](in).Items[0]
	e.eventually("the router to find the Pod's node", func() error { return equal("the answers in a row", answersInARow(shop, 10), 10) })

	// The router takes a new member for healthy until its first check, and hands a request on to another after five seconds.
	stop := e.callFromTheOffice(shop, 30*time.Second)
	edit(e, "demo", func(c *claim) { c.Spec.Workers[0].Labels["rolled"] = "twice" })
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonProgressing, "shop/"+pod.Name, "disruption budget shop")
	e.must(equal("whether the Pod's Machine is being deleted", get[clusterv1.Machine](e, pod.Spec.NodeName).DeletionTimestamp != nil, true))
	e.must(equal("the answers while the drain waits", answersInARow(shop, 50), 50))
	polled := stop()
	e.must(equal(fmt.Sprint("the number of failures among ", polled.sent, " requests"), polled.failed, 0))
	e.Logf("none of %d requests to the Local Service failed", polled.sent)

	in.kubectl("scale", "deployment/shop", "--replicas=2")
	awaitGone[clusterv1.Machine](e, pod.Spec.NodeName)
	e.awaitClaim("demo", machines)
}

// expectServiceThroughARoll replaces the workers while a client outside calls a Service, and then deletes its namespace.
func (e *env) expectServiceThroughARoll(machines int) {
	addresses := len(e.made(simulator.KindPublicIP))
	in, shop := e.openShop()
	e.must(equal("a stranger's access", reaches(stranger, shop), false))
	e.expectNoKeyInside(in)

	stop := e.callFromTheOffice(shop, 5*time.Second)
	old := slices.DeleteFunc(e.machines("demo"), isControlPlane)
	edit(e, "demo", func(c *claim) { c.Spec.Workers[0].Labels = map[string]platformv1.LabelValue{"rolled": "yes"} })
	for _, machine := range old {
		awaitGone[clusterv1.Machine](e, machine.Name)
	}
	e.awaitClaim("demo", machines)
	polled := stop()
	if e.Logf("%d of %d requests failed", polled.failed, polled.sent); polled.failed*100 > polled.sent {
		e.Error("the Service was interrupted by the roll")
	}

	e.expectLocalServiceWhileADrainWaits(in, shop, machines)
	in.tool("kubectl", "delete", "namespace", "shop")
	e.eventually("the address to be released", func() error {
		return equal("the number of addresses", len(e.made(simulator.KindPublicIP)), addresses)
	})
}
