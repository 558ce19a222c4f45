package platform_test

import (
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// claimWatch plays Crossplane for the claim above a world, and records what its team sees.
type claimWatch struct {
	*world
	above   *platformv1.XKubernetesCluster
	events  []string
	unready bool
}

func watchClaim(w *world) *claimWatch {
	c := &claimWatch{world: w.ready(), above: claimed(*w.spec)}
	c.look()
	c.events = nil
	return c
}

func (c *claimWatch) look() {
	ready := xpv2.Creating()
	if c.result.Ready {
		ready = xpv2.Available()
	}
	c.lookAt(append(c.result.Conditions, ready))
}

func (c *claimWatch) lookAt(conditions []xpv2.Condition) {
	cluster := c.xr.DeepCopy()
	cluster.Status.Conditions = conditions
	c.above.Spec.KubernetesClusterSpec = *c.spec
	result := must(platform.Claim(c.above, compose.Children{"cluster": cluster}))
	c.above.Status, c.unready = result.Status.(platformv1.KubernetesClusterStatus), c.unready || !result.Ready
	c.above.Status.Message = "no message is read back"
	c.above.SetConditions(result.Conditions...)
	for _, event := range result.Events {
		c.events = append(c.events, fmt.Sprint(event.Warning, " ", event.Reason))
	}
}

// follow looks once before the edit is rendered, and then after each rendering.
func (c *claimWatch) follow(watchers ...func()) {
	c.look()
	c.settle(append(watchers, c.look)...)
}

func TestEachChangeOfStateIsOneEvent(t *testing.T) {
	c := watchClaim(newWorld(t))
	c.spec.Version = older
	c.follow()
	c.spec.Version = newer
	c.follow()
	c.addOns = func(platform.Delivery) xpv2.ConditionReason { return platformv1.ReasonAddOnInvalid }
	c.follow()
	equal(t, "events", []string{"true Downgrade", "false Upgrading", "false Ready", "true AddOnInvalid"}, c.events)
}

func TestAWarningWaitsForItsReason(t *testing.T) {
	c := watchClaim(newWorld(t))
	earlier := c.result.Conditions
	c.spec.Version = older
	c.render()
	c.lookAt(earlier)
	c.follow()
	equal(t, "events", []string{"true Downgrade"}, c.events)
}

func TestAChangeToAnAddOnLeavesAClaimReady(t *testing.T) {
	c := watchClaim(newWorld(t))
	c.offer.AddOns[0].Manifest, c.spec.Revision = "changed", "2"
	c.follow()
	equal(t, "events", []string{"false Updating", "false Ready"}, c.events)
	equal(t, "whether it was ever unready", false, c.unready)
}

func TestOnlyAnEditWaitsForTheNetwork(t *testing.T) {
	w := newWorld(t).ready()
	// As when the adapter binds a new affinity group.
	w.infrastructure().Generation++
	equal(t, "phase", platformv1.PhaseReady, w.render().xr.Status.Phase)

	w.ready().spec.API.AllowedCIDRs = w.offer.ManagementCIDRs
	for range 3 {
		equal(t, "message until the edit is carried out", "changing the network's rules", w.render().xr.Status.Message)
		w.xr.Status.Message = "no message is read back"
	}
}

func TestAPausedClusterSaysSo(t *testing.T) {
	w := newWorld(t).ready()
	w.observed["cluster"].(*clusterv1.Cluster).Spec.Paused = new(true)
	w.render()
	equal(t, "phase and readiness", []any{platformv1.PhasePaused, true}, []any{w.xr.Status.Phase, w.result.Ready})
}
