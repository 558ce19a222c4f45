package platform

import (
	"cmp"
	"slices"
	"strings"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// pending describes the step from one blueprint to the next, or why there is no next.
func (r *renderer) pending(cause platformv1.Cause, from, to *blueprint, refused *refusal) platformv1.PendingChange {
	if refused != nil {
		return platformv1.PendingChange{Cause: cause, Message: refused.message, WaitsFor: platformv1.WaitCorrection}
	}
	return platformv1.PendingChange{Cause: cause, Message: differences(from, to), Replaces: r.replacement(from, to)}
}

// replacement counts the machines that one blueprint has, and the next would replace.
func (r *renderer) replacement(from, to *blueprint) (replaced platformv1.Replacement) {
	before, after := r.models(from), r.models(to)
	switch {
	case from.Encryption.Stage == "" && to.APIServer.EncryptSecrets:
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

// models has each pool's model, once the workers have followed the control plane.
func (r *renderer) models(b *blueprint) map[platformv1.Name]string {
	models := map[platformv1.Name]string{}
	for _, p := range b.pools() {
		p.Image = b.ControlPlane.Image
		models[p.Name] = r.model(b, p)
	}
	return models
}

// model is a digest of what a pool's machines are made from. They are replaced when it changes.
func (r *renderer) model(b *blueprint, p pool) string {
	trial := &renderer{xr: r.xr, blueprint: b}
	if p.role() == platformv1.RoleControlPlane {
		return trial.kubeadmControlPlane().Annotations[annotationRollout]
	}
	// Cluster API changes the template's labels, and its times for a drain, in place.
	machine := trial.machineDeployment(p).Spec.Template.Spec
	return digest([]any{machine.Version, machine.Bootstrap, machine.InfrastructureRef})
}

// differences puts into words what sets two blueprints apart.
func differences(from, to *blueprint) string {
	var parts []string
	for _, s := range profileSettings {
		if s.changes == nil {
			continue
		}
		for _, part := range s.changes(from, to) {
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "settings")
}

// changeOf describes a setting by a name, if what a blueprint holds of it has changed.
func changeOf(name string, held func(*blueprint) any) func(from, to *blueprint) []string {
	return func(from, to *blueprint) []string { return ifChanged(held(from), held(to), name) }
}

func ifChanged(before, after any, description string) []string {
	if digest(before) == digest(after) {
		return nil
	}
	return []string{description}
}

func versionChange(from, to *blueprint) []string {
	version := to.ControlPlane.Image.Version
	return ifChanged(from.ControlPlane.Image.Version, version, "version "+string(version))
}

func imageChange(from, to *blueprint) []string {
	before, after := from.ControlPlane.Image, to.ControlPlane.Image
	return ifChanged([]any{before.Template, before.Format}, []any{after.Template, after.Format}, "image "+after.Template)
}

func coreDNSChange(from, to *blueprint) []string {
	tag := coreDNSOf(to.ControlPlane.Image)
	return ifChanged(coreDNSOf(from.ControlPlane.Image), tag, "CoreDNS "+string(tag))
}

func sizeChanges(from, to *blueprint) []string {
	changes := ifChanged(from.ControlPlane.Size, to.ControlPlane.Size, "size "+string(to.ControlPlane.Size.Name))
	for _, p := range to.Workers {
		changes = append(changes, ifChanged(cmp.Or(from.pool(p.Name), &p).Size, p.Size, "size "+string(p.Size.Name))...)
	}
	return changes
}

func addOnChanges(from, to *blueprint) (changes []string) {
	for _, a := range slices.Concat(to.AddOns, from.AddOns) {
		changes = append(changes, ifChanged(from.addOn(a.Name), to.addOn(a.Name), "add-on "+string(a.Name))...)
	}
	return changes
}

func (b *blueprint) addOn(name platformv1.Name) *addOn {
	if i := slices.IndexFunc(b.AddOns, func(a addOn) bool { return a.Name == name }); i >= 0 {
		return &b.AddOns[i]
	}
	return nil
}
