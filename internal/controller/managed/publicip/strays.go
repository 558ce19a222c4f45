package publicip

import (
	"cmp"
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

func (e *external) reportStrays(ctx context.Context, ip cloudstack.PublicIP) error {
	if !rules.MayHaveStrays(e.mg, e.mg.Status.StrayRules) {
		return nil
	}
	marksOn := func(addressID, text string, tags cloudstack.Tags) marker.Marks {
		if addressID != ip.ID {
			return marker.Marks{}
		}
		return lifecycle.MarksOf(text, tags)
	}
	cloud, namespace := e.env.Cloud, e.mg.Namespace
	openings, openingsErr := rules.Strays(ctx, e.env, namespace, "FirewallRule", cloud.FirewallRules(),
		func(r cloudstack.FirewallRule) (v1alpha1.StrayRule, marker.Marks) {
			return rules.Stray(r.ID, r.Traffic, r.CIDRs), marksOn(r.PublicIPID, "", r.Tags)
		})
	balancers, balancersErr := rules.Strays(ctx, e.env, namespace, "LoadBalancerRule", cloud.LoadBalancerRules(),
		func(r cloudstack.LoadBalancerRule) (v1alpha1.StrayRule, marker.Marks) {
			stray := rules.Stray(r.ID, cloudstack.Traffic{Protocol: "tcp", StartPort: r.PublicPort}, r.CIDRs)
			stray.PrivatePort = int32(r.PrivatePort)
			return stray, marksOn(r.PublicIPID, r.Description, r.Tags)
		})
	forwards, forwardsErr := rules.Strays(ctx, e.env, namespace, "PortForwardRule", cloud.PortForwardRules(),
		func(r cloudstack.PortForwardRule) (v1alpha1.StrayRule, marker.Marks) {
			stray := rules.Stray(r.ID, cloudstack.Traffic{Protocol: r.Protocol, StartPort: r.PublicPort}, nil)
			stray.PrivatePort, stray.VirtualMachineID = int32(r.PrivatePort), r.VMID
			return stray, marksOn(r.PublicIPID, "", r.Tags)
		})
	if err := cmp.Or(openingsErr, balancersErr, forwardsErr); err != nil {
		return err
	}
	e.mg.Status.StrayRules = slices.Concat(openings, balancers, forwards)
	return nil
}
