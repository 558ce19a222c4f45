package services

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// leaveTimeout is how long a Machine's drain waits for CloudStack to take it out of its rules.
const leaveTimeout = 2 * time.Minute

func vmOf(machine *clusterv1.Machine) string {
	return strings.TrimPrefix(machine.Spec.ProviderID, infrav1.ProviderIDPrefix)
}

// vms returns those of the cluster's Machines, and among them those that are not being deleted. Only these can serve: a
// Node's own word on its VM is the team's input, and could name another cluster's.
func (s *scope) vms() (all, staying sets.Set[string]) {
	all, staying = sets.New[string](), sets.New[string]()
	for _, machine := range s.machines {
		if machine.Spec.ProviderID != "" {
			all.Insert(vmOf(machine))
			if !meta.WasDeleted(machine) {
				staying.Insert(vmOf(machine))
			}
		}
	}
	return all, staying
}

// findCandidates notes the Nodes that may serve, by their VM.
func (s *scope) findCandidates() {
	var all sets.Set[string]
	all, s.staying = s.vms()
	s.nodes = map[string]*node{}
	for _, object := range s.watch.nodes.GetStore().List() {
		n := object.(*node)
		if vm := strings.TrimPrefix(n.ProviderID, infrav1.ProviderIDPrefix); all.Has(vm) && !n.Excluded {
			s.nodes[vm] = n
		}
	}
}

// targets returns the VMs that are to serve a Service, in order. It narrows the candidates only while some are left, since a
// node in doubt is better than none.
//
// The members of a Local Service do not follow its Pods. The router's own check finds those, also while we are away. But a
// node that is being drained stays for as long as it has one, since no other node passes connections on to it.
func (s *service) targets(r request) (vms []string) {
	ready, serving := sets.New[string](), sets.New[string]()
	if r.Local {
		for _, object := range s.watch.endpoints.GetStore().List() {
			if e := object.(*endpoints); e.Service == s.key {
				ready.Insert(e.Ready...)
				serving.Insert(e.Serving...)
			}
		}
	}
	needed := func(vm string) bool { return serving.Has(s.nodes[vm].Name) }
	vms = slices.DeleteFunc(sets.List(sets.KeySet(s.nodes)), func(vm string) bool { return !s.staying.Has(vm) && !needed(vm) })
	if r.Forwarded {
		vms = preferring(vms, func(vm string) bool { return ready.Has(s.nodes[vm].Name) })
		vms = preferring(vms, s.staying.Has)
	}
	s.able = preferring(vms, func(vm string) bool { return !s.nodes[vm].NotReady })
	return preferring(s.able, func(vm string) bool { return !s.nodes[vm].Leaving || !r.Forwarded && needed(vm) })
}

// preferring returns the good VMs, or all if none is.
func preferring(vms []string, good func(vm string) bool) []string {
	if better := slices.DeleteFunc(slices.Clone(vms), func(vm string) bool { return !good(vm) }); len(better) > 0 {
		return better
	}
	return vms
}

// latest returns the VMs of the MachineSet to which the youngest of some VMs belongs. A rollout replaces those last.
func (s *scope) latest(vms []string) sets.Set[string] {
	among, bySet := sets.New(vms...), map[string][]string{}
	youngest := &clusterv1.Machine{}
	for _, machine := range s.machines {
		if !among.Has(vmOf(machine)) {
			continue
		}
		set := machine.Labels[clusterv1.MachineSetNameLabel]
		bySet[set] = append(bySet[set], vmOf(machine))
		if machine.CreationTimestamp.After(youngest.CreationTimestamp.Time) {
			youngest = machine
		}
	}
	return sets.New(bySet[youngest.Labels[clusterv1.MachineSetNameLabel]]...)
}

// delayDrains keeps each Machine that serves from being drained, and comes back when its time is up.
func (s *scope) delayDrains(ctx context.Context, serving sets.Set[string]) (err error) {
	for _, machine := range s.machines {
		_, hooked := machine.Annotations[infrav1.AnnotationLeaveLoadBalancers]
		// A Machine that has served once keeps the hook while any does, or every move of a Pod would cost a write.
		wanted := serving.Has(vmOf(machine)) || hooked && len(serving) > 0
		if meta.WasDeleted(machine) {
			left := leaveTimeout - time.Since(machine.DeletionTimestamp.Time)
			wanted = hooked && serving.Has(vmOf(machine)) && left > 0
			if wanted {
				s.ComeBack(left)
			}
		}
		if wanted == hooked {
			continue
		}
		value := "null"
		if wanted {
			value = `"provider-cloudstack"`
		}
		// The cache has no other annotation, so a computed patch could remove them all.
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, infrav1.AnnotationLeaveLoadBalancers, value)
		err = errors.Join(err, client.IgnoreNotFound(s.kube.Patch(ctx, machine.DeepCopy(), client.RawPatch(types.MergePatchType, patch))))
	}
	return err
}
