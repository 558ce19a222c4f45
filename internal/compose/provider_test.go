package compose_test

import (
	"cmp"
	"reflect"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const (
	freeAddress      = "203.0.113.10"
	takenAddress     = "203.0.113.66"
	sourceNATAddress = "203.0.113.1"
)

// provider writes the status that the managed resources' controllers would.
type provider struct {
	// networks says what each network is, or would be. Those with an ID exist beforehand.
	networks map[string]cloudv1.NetworkObservation
	// made holds the names of the objects whose resources were created.
	made map[string]bool
	// faults block all resources of a kind, with a message.
	faults map[string]string
	// refusal, if set, blocks every resource that does not exist yet.
	refusal xpv2.ConditionReason
	// untracked are the VMs on each network that no object stands for.
	untracked []string
	// onAddress and onNetwork are other people's rules.
	onAddress, onNetwork []cloudv1.ForeignRule
	// holder is the network or VPC that the public address was acquired for.
	holder cloudv1.PublicIPObservation
}

func newProvider() *provider {
	return &provider{made: map[string]bool{}, faults: map[string]string{}, networks: map[string]cloudv1.NetworkObservation{
		"isolated":   {Type: cloudv1.NetworkIsolated, CIDR: "10.1.0.0/24"},
		"isolated-b": {Type: cloudv1.NetworkIsolated, CIDR: "10.2.0.0/24"},
		"tier":       {Type: cloudv1.NetworkVPCTier, CIDR: "10.3.0.0/24"},
		"routed":     {Type: cloudv1.NetworkRouted, CIDR: "10.4.0.0/24"},
		"routed-b":   {Type: cloudv1.NetworkRouted, CIDR: "10.5.0.0/24"},
		"shared":     {Type: cloudv1.NetworkShared, CIDR: "10.6.0.0/24", Observation: borrowed("id-shared")},
		"shared-b":   {Type: cloudv1.NetworkShared, CIDR: "10.7.0.0/24", Observation: borrowed("id-shared-b")},
	}}
}

func borrowed(id string) cloudv1.Observation {
	return cloudv1.Observation{ID: id, Ownership: cloudv1.Borrowed}
}

func allows(mg cloudv1.Managed, action xpv2.ManagementAction) bool {
	policies := mg.GetManagementPolicies()
	return slices.Contains(policies, xpv2.ManagementActionAll) || slices.Contains(policies, action)
}

func (p *provider) delete(child compose.Object) {
	if mg, ok := child.(cloudv1.Managed); ok && allows(mg, xpv2.ManagementActionDelete) {
		delete(p.made, mg.GetName())
	}
}

func (p *provider) reconcile(mg cloudv1.Managed) {
	mg.SetConditions(xpv2.Condition{Type: xpv2.TypeSynced, Status: corev1.ConditionTrue, Reason: xpv2.ReasonReconcileSuccess})
	if message := p.faults[reflect.TypeOf(mg).Elem().Name()]; message != "" {
		mg.SetConditions(xpv2.Condition{
			Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: cloudv1.ReasonNotFound, Message: message,
		})
		return
	}
	if p.refusal != "" && !p.made[mg.GetName()] {
		mg.SetConditions(xpv2.Condition{Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: p.refusal, Message: "refused"})
		return
	}
	var ready bool
	if network, ok := mg.(*cloudv1.Network); ok {
		ready, network.Status.UntrackedVMs, network.Status.ForeignRules = p.network(network), p.untracked, p.onNetwork
	} else {
		ready = p.ensure(mg)
		p.describe(mg, ready)
	}
	if ready {
		mg.SetConditions(xpv2.Condition{Type: xpv2.TypeReady, Status: corev1.ConditionTrue, Reason: xpv2.ReasonAvailable})
	}
}

// ensure creates a resource if its policies allow that, and reports whether it exists.
func (p *provider) ensure(mg cloudv1.Managed) bool {
	if allows(mg, xpv2.ManagementActionCreate) {
		p.made[mg.GetName()] = true
	}
	if p.made[mg.GetName()] {
		*mg.Observed() = cloudv1.Observation{ID: "id-" + mg.GetName(), Ownership: cloudv1.Owned}
	}
	return p.made[mg.GetName()]
}

func (p *provider) network(network *cloudv1.Network) (ready bool) {
	params, found := network.Spec.ForProvider, &network.Status.AtProvider
	known := p.networks[params.Name]
	if params.VPCRef != nil && known.ID == "" {
		if !p.made[params.VPCRef.Name] {
			return false
		}
		known.VPCID, known.ACLID = "id-"+params.VPCRef.Name, params.ACLID
	}
	known.Name, known.ZoneID = params.Name, "id-"+params.Zone.Name
	if known.Type.BehindNAT() {
		known.SourceNATAddress = sourceNATAddress
	}
	if *found = known; known.ID != "" || p.ensure(network) {
		return true
	}
	*found = cloudv1.NetworkObservation{ZoneID: known.ZoneID, Type: known.Type, Services: known.Services, ZoneNetworking: known.ZoneNetworking}
	return false
}

func (p *provider) describe(mg cloudv1.Managed, exists bool) {
	switch mg := mg.(type) {
	case *cloudv1.VPC:
		mg.Status.AtProvider.ZoneID = "id-" + mg.Spec.ForProvider.Zone.Name
	case *cloudv1.PublicIP:
		params, found := mg.Spec.ForProvider, &mg.Status.AtProvider
		found.Address = cmp.Or(params.Address, freeAddress)
		switch {
		case found.Address == takenAddress:
			found.ID, found.State, found.NetworkID = "id-taken", "Allocated", "id-elsewhere"
		case !exists:
			found.State = cloudv1.PublicIPFree
		default:
			if params.NetworkRef != nil {
				p.holder.NetworkID = "id-" + params.NetworkRef.Name
			}
			p.holder.VPCID = cmp.Or(params.VPCID, p.holder.VPCID)
			found.NetworkID, found.VPCID, mg.Status.ForeignRules = p.holder.NetworkID, p.holder.VPCID, p.onAddress
		}
	case *cloudv1.PortForwardRule:
		mg.Status.AtProvider.Address = freeAddress
	case *cloudv1.VirtualMachine:
		if found := &mg.Status.AtProvider; exists {
			found.State, found.CPUs, found.MemoryMiB = "Running", 2, 4096
			if mg.Spec.ForProvider.Offering.Name == "tiny" {
				found.CPUs, found.MemoryMiB = 1, 512
			}
			found.NICs = []cloudv1.NIC{{Address: "10.1.0.20"}}
		}
	}
}
