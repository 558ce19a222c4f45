// Package controller starts the controllers of the managed kinds.
package controller

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/affinitygroup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/ckscluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cksmember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/egressrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/firewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/loadbalancermember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/loadbalancerrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/network"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/networkacl"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/networkaclrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/portforwardrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/publicip"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/routingfirewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/virtualmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/vpc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/lifecycle"
)

// Setup adds a controller for each managed kind to the manager.
func Setup(mgr ctrl.Manager, o lifecycle.Options) error {
	runtime := lifecycle.NewRuntime(mgr, o)
	for _, setup := range []func(*lifecycle.Runtime) error{
		affinitygroup.Kind.Setup,
		ckscluster.Kind.Setup,
		cksmember.Kind.Setup,
		egressrule.Kind.Setup,
		firewallrule.Kind.Setup,
		loadbalancermember.Kind.Setup,
		loadbalancerrule.Kind.Setup,
		network.Kind.Setup,
		networkacl.Kind.Setup,
		networkaclrule.Kind.Setup,
		portforwardrule.Kind.Setup,
		publicip.Kind.Setup,
		routingfirewallrule.Kind.Setup,
		virtualmachine.Kind.Setup,
		vpc.Kind.Setup,
	} {
		if err := setup(runtime); err != nil {
			return err
		}
	}
	return nil
}
