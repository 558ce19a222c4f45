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
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags:            cloudstack.ResourcePortForwardRule,
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.PortForwardRule, v1alpha1.PortForwardRuleParameters]
}

type candidate = lifecycle.Candidate[cloudstack.PortForwardRule]

func (e *external) Key() string {
	return fmt.Sprint(e.Spec.PublicIPID, " ", e.Spec.Protocol, " ", e.Spec.PublicPort)
}

func (e *external) onPort(r cloudstack.PortForwardRule) bool {
	return r.PublicIPID == e.Spec.PublicIPID && strings.EqualFold(r.Protocol, e.Spec.Protocol) && int32(r.PublicPort) == e.Spec.PublicPort
}

func (e *external) onTarget(r cloudstack.PortForwardRule) bool {
	return r.VMID == e.Spec.VirtualMachineID && int32(r.PrivatePort) == e.Spec.PrivatePort
}

// Find puts a rule at the key only if it leads to our VM too, or a create could
// take another's rule for ours. Plan reports such a rule as a conflict.
func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.Env, e.Cloud.PortForwardRules, func(r cloudstack.PortForwardRule) candidate {
		marks := lifecycle.MarksOf("", r.Tags)
		atKey := e.onPort(r) && e.onTarget(r) && !rules.OthersRevoked(e.Env, e.Object, r.State, marks)
		replaceable := e.onPort(r) && marks.KeptBy(e.Marker)
		return candidate{ID: r.ID, Marks: marks, AtKey: atKey, Differs: !atKey && !replaceable}
	})
}

func (e *external) Vet(ctx context.Context, c candidate) error {
	_, err := e.PublicIP(ctx, c.Resource.PublicIPID)
	if err == nil {
		_, err = e.VM(ctx, c.Resource.VMID)
	}
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.PortForwardRule) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Address = r.State, r.PublicIP
	if !e.onTarget(r) && e.Spec.VirtualMachineID != "" {
		// Our own rule, to a VM that the reference has moved on from.
		return lifecycle.Health{Problem: conflict(r), Discard: e.MayCreate}, nil
	}
	return rules.Health(e.Env, r.State), nil
}

func conflict(r cloudstack.PortForwardRule) error {
	return lifecycle.Blocked(v1alpha1.ReasonConflict,
		"%s:%d is already forwarded to port %d of VM %s", r.PublicIP, r.PublicPort, r.PrivatePort, r.VMID)
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	networkID, err := rules.Tier(ctx, e.Env, e.Spec.PublicIPID, &e.Spec.NetworkLink)
	if err != nil {
		return nil, err
	}
	vm, err := e.VM(ctx, e.Spec.VirtualMachineID)
	if err != nil {
		return nil, err
	}
	taken, err := e.Cloud.PortForwardRules.Find(ctx, e.Fresh, func(r cloudstack.PortForwardRule) bool {
		return e.onPort(r) && r.State != cloudstack.RuleDeleting
	})
	if err != nil {
		return nil, err
	}
	if len(taken) > 0 {
		return nil, conflict(taken[0])
	}
	return lifecycle.Call(e.Cloud.CreatePortForwardRule, cloudstack.PortForwardRuleSpec{
		PublicIPID: e.Spec.PublicIPID, NetworkID: networkID, VMID: vm.ID, Protocol: e.Spec.Protocol,
		PublicPort: int(e.Spec.PublicPort), PrivatePort: int(e.Spec.PrivatePort),
	}), nil
}

func (e *external) Delete(ctx context.Context, r cloudstack.PortForwardRule) (cloudstack.Started, error) {
	return e.Cloud.DeletePortForwardRule(ctx, r.ID)
}
