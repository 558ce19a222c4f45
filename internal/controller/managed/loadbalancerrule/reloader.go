package loadbalancerrule

import (
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// The router reloads HAProxy only if the set of lines in its file has changed. The lines for an algorithm and for sources
// do not name their rule, so a change is lost if other rules have both the old line and the new. A reloader prevents
// that: it is a rule without members on a spare port, made before such a change and deleted after it. Its lines are
// its own, so the router reloads when they come and when they go, and no connection is cut.

const (
	reloaderName = "provider-cloudstack-reload"
	// Reloaders take ports below this one. Those above are for the trial rules of clusters.
	lastReloaderPort = 65000
)

func (e *external) findReloader(ctx context.Context) (*cloudstack.LoadBalancerRule, error) {
	all, err := e.Cloud.LoadBalancerRules.List(ctx, e.Fresh)
	if err != nil {
		return nil, err
	}
	for _, r := range all.Items {
		if r.Name == reloaderName && int32(r.PublicPort) != e.Spec.PublicPort && lifecycle.MarksOf(r.Description, nil).KeptBy(e.Marker) {
			return &r, nil
		}
	}
	return nil, nil
}

func (e *external) createReloader(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	balancers, err := e.Cloud.LoadBalancerRules.List(ctx, e.Fresh)
	if err != nil {
		return cloudstack.Started{}, err
	}
	forwards, err := e.Cloud.PortForwardRules.List(ctx, e.Fresh)
	if err != nil {
		return cloudstack.Started{}, err
	}
	taken := func(port cloudstack.Port) bool {
		return slices.ContainsFunc(balancers.Items, func(b cloudstack.LoadBalancerRule) bool {
			return b.PublicIPID == r.PublicIPID && b.PublicPort == port
		}) || slices.ContainsFunc(forwards.Items, func(f cloudstack.PortForwardRule) bool {
			return f.PublicIPID == r.PublicIPID && f.PublicPort <= port && port <= f.PublicEndPort
		})
	}
	// The rules of one address often change together, so each begins to look at another port.
	port := lastReloaderPort - r.PublicPort%1000
	for taken(port) {
		port--
	}
	return e.Cloud.CreateLoadBalancerRule(ctx, cloudstack.LoadBalancerRule{
		Name: reloaderName, Description: e.Marker.String(), Algorithm: r.Algorithm, Protocol: r.Protocol,
		PublicIPID: r.PublicIPID, NetworkID: r.NetworkID, PublicPort: port, PrivatePort: port,
	})
}
