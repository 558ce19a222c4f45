package managed_test

import (
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// openPorts returns the first port of each of a group's rules, which is 0 for the members' own.
func (w *world) openPorts(groupID string) (ports []int) {
	for _, rule := range current(w, w.outside.SecurityGroups, groupID).Ingress {
		ports = append(ports, int(rule.StartPort))
	}
	return slices.Sorted(slices.Values(ports))
}

// removeSecurityGroup may have to outrun the provider, which puts the members' rule back.
func (w *world) removeSecurityGroup(id string) {
	w.eventually(func() string {
		for _, rule := range current(w, w.outside.SecurityGroups, id).Ingress {
			if rule.Peer != "" {
				w.done(w.outside.RevokeIngress(w.ctx, id, rule.ID))
			}
		}
		if _, err := w.outside.DeleteSecurityGroup(w.ctx, id); err != nil {
			return err.Error()
		}
		return ""
	})
}

func TestASecurityGroupKeepsItsRulesWhileItHasMembers(t *testing.T) {
	w := newWorld(t)
	before, group, vm := w.inventory(), &v1alpha1.NodeSecurityGroup{}, newVM()
	id := w.owned("nodes", group)
	p := &vm.Spec.ForProvider
	p.Zone.Name, p.Networks[0].Name, p.SecurityGroupIDs = simulator.SecurityGroupZone, simulator.SecurityGroupZone, []string{id}
	w.equal("the VM's groups", []cloudstack.Ref{{ID: id, Name: "nodes"}}, current(w, w.outside.VMs, w.owned("vm", vm)).SecurityGroups)

	w.must(kube.Delete(w.ctx, group))
	w.blocked(group, v1alpha1.ReasonInUse, "vm")
	w.equal("its rules", []int{0}, w.openPorts(id))
	w.delete(vm)
	w.gone(group)
	w.equal("inventory", before, w.inventory())
}
