// Package portforwardrule manages port forwarding rules.
package portforwardrule

import (
	"context"
	"fmt"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the PortForwardRule kind.
var Kind = lifecycle.Kind[*v1alpha1.PortForwardRule, cloudstack.PortForwardRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.PortForwardRule) lifecycle.External[cloudstack.PortForwardRule] {
		return &external{env: env, mg: mg, spec: &mg.Spec.ForProvider}
	},
	Tags:            cloudstack.ResourcePortForwardRule,
	UnmarkedAtFirst: true,
}

type external struct {
	env  *lifecycle.Env
	mg   *v1alpha1.PortForwardRule
	spec *v1alpha1.PortForwardRuleParameters
}

type candidate = lifecycle.Candidate[cloudstack.PortForwardRule]

func (e *external) Key() string {
	return fmt.Sprint(e.spec.PublicIPID, " ", e.spec.Protocol, " ", e.spec.PublicPort)
}

func (e *external) onPort(r cloudstack.PortForwardRule) bool {
	return r.PublicIPID == e.spec.PublicIPID && strings.EqualFold(r.Protocol, e.spec.Protocol) && int32(r.PublicPort) == e.spec.PublicPort
}

func (e *external) onTarget(r cloudstack.PortForwardRule) bool {
	return r.VMID == e.spec.VirtualMachineID && int32(r.PrivatePort) == e.spec.PrivatePort
}

// Find puts a rule at the key only if it leads to our VM too, or a create could
// take another's rule for ours. Plan reports such a rule as a conflict.
func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.env, e.env.Cloud.PortForwardRules, func(r cloudstack.PortForwardRule) candidate {
		marks := lifecycle.MarksOf("", r.Tags)
		atKey := e.onPort(r) && e.onTarget(r) && !rules.OthersRevoked(e.env, e.mg, r.State, marks)
		replaceable := e.onPort(r) && marks.KeptBy(e.env.Marker)
		return candidate{ID: r.ID, Marks: marks, AtKey: atKey, Differs: !atKey && !replaceable}
	})
}

func (e *external) Vet(ctx context.Context, c candidate) error {
	_, err := e.env.PublicIP(ctx, c.Resource.PublicIPID)
	if err == nil {
		_, err = e.env.VM(ctx, c.Resource.VMID)
	}
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.PortForwardRule) (lifecycle.Health, error) {
	at := &e.mg.Status.AtProvider
	at.State, at.Address = r.State, r.PublicIP
	if !e.onTarget(r) && e.spec.VirtualMachineID != "" {
		// Our own rule, to a VM that the reference has moved on from.
		return lifecycle.Health{Problem: conflict(r), Discard: e.env.MayCreate}, nil
	}
	return rules.Health(e.env, r.State), nil
}

func conflict(r cloudstack.PortForwardRule) error {
	return lifecycle.Blocked(v1alpha1.ReasonConflict,
		"%s:%d is already forwarded to port %d of VM %s", r.PublicIP, r.PublicPort, r.PrivatePort, r.VMID)
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	networkID, err := rules.Tier(ctx, e.env, e.spec.PublicIPID, &e.spec.NetworkLink)
	if err != nil {
		return nil, err
	}
	vm, err := e.env.VM(ctx, e.spec.VirtualMachineID)
	if err != nil {
		return nil, err
	}
	taken, err := e.env.Cloud.PortForwardRules.Find(ctx, e.env.Fresh, func(r cloudstack.PortForwardRule) bool {
		return e.onPort(r) && r.State != cloudstack.RuleDeleting
	})
	if err != nil {
		return nil, err
	}
	if len(taken) > 0 {
		return nil, conflict(taken[0])
	}
	return lifecycle.Call(e.env.Cloud.CreatePortForwardRule, cloudstack.PortForwardRuleSpec{
		PublicIPID: e.spec.PublicIPID, NetworkID: networkID, VMID: vm.ID, Protocol: e.spec.Protocol,
		PublicPort: int(e.spec.PublicPort), PrivatePort: int(e.spec.PrivatePort),
	}), nil
}

func (e *external) Delete(ctx context.Context, r cloudstack.PortForwardRule) (cloudstack.Started, error) {
	return e.env.Cloud.DeletePortForwardRule(ctx, r.ID)
}
