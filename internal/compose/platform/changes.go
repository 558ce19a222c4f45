package platform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// pending describes the step from one blueprint to the next, or why there is no next.
func (r *renderer) pending(cause platformv1.Cause, from, to *blueprint, refused *refusal) platformv1.PendingChange {
	if refused != nil {
		return platformv1.PendingChange{Cause: cause, Message: refused.message, WaitsFor: platformv1.WaitCorrection}
	}
	return platformv1.PendingChange{Cause: cause, Message: differences(from.renewed(), to.renewed()), Replaces: r.replacement(from, to)}
}

// replacement counts the machines that one blueprint has, and the next would replace.
func (r *renderer) replacement(from, to *blueprint) (replaced platformv1.Replacement) {
	before, after := r.models(from), r.models(to)
	switch {
	case from.Encryption == "" && to.APIServer.EncryptSecrets:
		replaced.ControlPlane = 2 * from.ControlPlane.Replicas // Once for each EncryptionStage.
	case before[""] != after[""] || from.APIServer.EncryptSecrets != to.APIServer.EncryptSecrets:
		replaced.ControlPlane = from.ControlPlane.Replicas
	}
	for _, p := range from.Workers {
		if model, stays := after[p.Name]; stays && before[p.Name] != model {
			replaced.Pools = append(replaced.Pools, platformv1.PoolReplacement{Name: p.Name, Machines: r.desired(p)})
		}
	}
	return replaced
}

// models has a digest of what each pool's machines are made from, once they have followed the control plane.
func (r *renderer) models(b *blueprint) map[platformv1.Name]string {
	trial := &renderer{xr: r.xr, blueprint: b}
	models := map[platformv1.Name]string{"": trial.kubeadmControlPlane().Annotations[annotationRollout]}
	for _, p := range b.Workers {
		if p.Image = b.ControlPlane.Image; !p.Removed {
			// Cluster API changes the template's labels, and its times for a drain, in place.
			machine := trial.machineDeployment(p).Spec.Template.Spec
			models[p.Name] = digest([]any{machine.Version, machine.Bootstrap, machine.InfrastructureRef})
		}
	}
	return models
}

// differences puts into words what sets two blueprints apart.
func differences(from, to *blueprint) string {
	var parts []string
	note := func(before, after any, format string, args ...any) {
		if part := fmt.Sprintf(format, args...); digest(before) != digest(after) && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	before, after := from.ControlPlane.Image, to.ControlPlane.Image
	note(before.Version, after.Version, "version %s", after.Version)
	note([]any{before.Template, before.Format}, []any{after.Template, after.Format}, "image %s", after.Template)
	note(from.ControlPlane.Size, to.ControlPlane.Size, "size %s", to.ControlPlane.Size.Name)
	for _, p := range to.Workers {
		note(cmp.Or(from.pool(p.Name), &p).Size, p.Size, "size %s", p.Size.Name)
	}
	for _, a := range slices.Concat(to.AddOns, from.AddOns) {
		note(from.addOn(a.Name), to.addOn(a.Name), "add-on %s", a.Name)
	}
	note([]any{from.Nodes, from.RevisedSetup}, []any{to.Nodes, to.RevisedSetup}, "node settings")
	note(coreDNSOf(before), coreDNSOf(after), "CoreDNS %s", coreDNSOf(after))
	note(from.APIServer, to.APIServer, "API server settings")
	note(from.KubeVIPImage, to.KubeVIPImage, "kube-vip")
	note(from.Infrastructure.FailureDomains, to.Infrastructure.FailureDomains, "zones")
	note(from.Infrastructure.LoadBalancer, to.Infrastructure.LoadBalancer, "allow-list")
	return cmp.Or(strings.Join(parts, ", "), "settings")
}

func (b *blueprint) addOn(name platformv1.Name) *addOn {
	if i := slices.IndexFunc(b.AddOns, func(a addOn) bool { return a.Name == name }); i >= 0 {
		return &b.AddOns[i]
	}
	return nil
}
