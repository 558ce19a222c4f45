// Package loadbalancermember manages the membership of VMs in load balancer rules.
package loadbalancermember

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the LoadBalancerMember kind.
var Kind = lifecycle.Kind[*v1alpha1.LoadBalancerMember, cloudstack.LoadBalancerMember]{
	External: func(env *lifecycle.Env, mg *v1alpha1.LoadBalancerMember) lifecycle.External[cloudstack.LoadBalancerMember] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.LoadBalancerMember, v1alpha1.LoadBalancerMemberParameters]
	// ruleState is that of the rule, as Find saw it.
	ruleState string
}

type candidate = lifecycle.Candidate[cloudstack.LoadBalancerMember]

// Key is the rule and the VM. It serves as the ID too, since a membership has none.
func (e *external) Key() string { return e.Spec.LoadBalancerRuleID + "/" + e.Spec.VirtualMachineID }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	rule, found, err := e.Cloud.LoadBalancerRules.Get(ctx, e.Fresh, e.Spec.LoadBalancerRuleID)
	if !found {
		return nil, err
	}
	e.ruleState = rule.State
	member, found, err := e.Cloud.LoadBalancerMembers(rule.ID).Get(ctx, e.Fresh, e.Spec.VirtualMachineID)
	if !found {
		return nil, err
	}
	marks, err := e.MemberMarks(ctx, lifecycle.MarksOf(rule.Description, rule.Tags), member.ID)
	return []candidate{{Resource: member, ID: e.Key(), Marks: marks, AtKey: true}}, err
}

// Observe goes by the rule, as a member has no state. A job on any member puts the rule in Add until the router has
// been told, which casts no doubt on a member that was in force before.
func (e *external) Observe(_ context.Context, m cloudstack.LoadBalancerMember) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.VirtualMachineName = m.Name
	switch e.ruleState {
	case cloudstack.RuleDeleting:
		return lifecycle.Health{Problem: lifecycle.Blocked(v1alpha1.ReasonCloudStackError, "its load balancer rule is being deleted")}, nil
	case cloudstack.RuleActive:
		return lifecycle.Health{Unfinished: at.Applying}, nil
	}
	// While it claims its key and is no longer applying, its own job has just succeeded.
	inForce := !at.Applying && (at.Claiming != "" || reference.OfferedID(e.Object) == e.Key())
	return lifecycle.Health{Unapplied: !inForce, Unfinished: at.Applying}, nil
}

func (e *external) Update(ctx context.Context, _ cloudstack.LoadBalancerMember) (cloudstack.Started, error) {
	return e.Cloud.ApplyLoadBalancerRule(ctx, e.Spec.LoadBalancerRuleID)
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	rule, err := e.LoadBalancerRule(ctx, e.Spec.LoadBalancerRuleID)
	if err != nil {
		return nil, err
	}
	vm, err := e.VM(ctx, e.Spec.VirtualMachineID)
	if err != nil {
		return nil, err
	}
	if err := rules.CheckMember(rule, vm); err != nil {
		return nil, err
	}
	// The status is saved before the create.
	e.Object.Status.AtProvider.Applying = !e.Previewing
	return func(ctx context.Context) (cloudstack.Started, error) {
		started, err := e.Cloud.AssignToLoadBalancer(ctx, rule.ID, vm.ID)
		started.ID = e.Key()
		return started, err
	}, nil
}

func (e *external) Delete(ctx context.Context, m cloudstack.LoadBalancerMember) (cloudstack.Started, error) {
	return e.Cloud.RemoveFromLoadBalancer(ctx, e.Spec.LoadBalancerRuleID, m.ID)
}
