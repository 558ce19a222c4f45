package cloudstackmachine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// place picks a machine's failure domain: its own, else its Machine's, else the emptiest that has room.
func place(
	xr *infrav1.CloudStackMachine, owners machineOwners, pool string, others siblings, eligible func(infrav1.Placement) bool,
) (infrav1.Placement, *problem.Problem) {
	infrastructure := owners.infrastructure
	var names []string
	for _, domain := range infrastructure.Spec.FailureDomains {
		names = append(names, domain.Name)
	}
	asked := cmp.Or(xr.Spec.FailureDomainName, owners.machine.Spec.FailureDomain)
	if asked != "" && !slices.Contains(names, asked) {
		return infrav1.Placement{}, problem.New(infrav1.ReasonFailureDomainUnknown,
			"CloudStackCluster %s has no failure domain %q; it has %s", infrastructure.Name, asked, strings.Join(names, ", "))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !xr.Spec.MayBeIn(name) })
	if len(names) == 0 || asked != "" && !slices.Contains(names, asked) {
		return infrav1.Placement{}, problem.New(infrav1.ReasonFailureDomainUnknown,
			"failureDomainNames allows only %s, and the machine cannot be in any of those", strings.Join(xr.Spec.FailureDomainNames, ", "))
	}
	// The status may still list a domain that has just left the spec.
	ready := slices.DeleteFunc(slices.Clone(infrastructure.Status.Placements), func(p infrav1.Placement) bool {
		return !slices.Contains(names, p.FailureDomain) || asked != "" && p.FailureDomain != asked || eligible != nil && !eligible(p)
	})
	if len(ready) == 0 {
		return infrav1.Placement{}, problem.New(infrav1.ReasonWaitingForCluster,
			"waiting for failure domain %s of CloudStackCluster %s", cmp.Or(asked, strings.Join(names, " or ")), infrastructure.Name)
	}
	first := ready[0]
	ready = slices.DeleteFunc(ready, func(p infrav1.Placement) bool { return !suits(p, xr.Spec.Networks) })
	switch len(ready) {
	case 0:
		return infrav1.Placement{}, problem.New(infrav1.ReasonNetworkMismatch,
			"the first of spec.networks is %q, and must be %q, the network of failure domain %s",
			cmp.Or(xr.Spec.Networks[0].ID, xr.Spec.Networks[0].Name), first.NetworkName, first.FailureDomain)
	case 1:
		return ready[0], nil
	}
	machines := others()
	full := fullDomains(machines, time.Now())
	if roomy := slices.DeleteFunc(slices.Clone(ready), func(p infrav1.Placement) bool { return full.Has(p.FailureDomain) }); len(roomy) > 0 {
		ready = roomy
	}
	return emptiest(ready, pool, machines), nil
}

func suits(placement infrav1.Placement, networks []infrav1.MachineNetwork) bool {
	switch {
	case len(networks) == 0:
		return true
	case networks[0].ID != "":
		return networks[0].ID == placement.NetworkID
	}
	return strings.EqualFold(networks[0].Name, placement.NetworkName)
}

// emptiest spreads each pool evenly and, between equals, the cluster as a whole.
func emptiest(placements []infrav1.Placement, pool string, machines []*infrav1.CloudStackMachine) infrav1.Placement {
	inPool, inCluster := map[string]int{}, map[string]int{}
	for _, machine := range machines {
		if meta.WasDeleted(machine) {
			continue
		}
		vm := machine.Spec.Binding.VM
		inCluster[vm.FailureDomain]++
		if vm.Pool == pool {
			inPool[vm.FailureDomain]++
		}
	}
	return slices.MinFunc(placements, func(a, b infrav1.Placement) int {
		return cmp.Or(inPool[a.FailureDomain]-inPool[b.FailureDomain], inCluster[a.FailureDomain]-inCluster[b.FailureDomain])
	})
}
