package platform

import platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"

// nodeSetup numbers the changes that releases have made to how a machine is set up. A release replaces no machine,
// so a pool gets them only when its machines are replaced anyway. The numbers are stored.
type nodeSetup int

const (
	// setupNodeIP tells the kubelet its VM's address.
	setupNodeIP nodeSetup = 1
	// setupDisksAndMetadata keeps what an image has below a data disk's mount, and reads Ignition's metadata as text.
	setupDisksAndMetadata nodeSetup = 2

	latestSetup = setupDisksAndMetadata
)

// formerSetup is what a pool had before its setup caught up.
type formerSetup struct {
	Setup nodeSetup `json:"setup,omitempty"`
	Model string    `json:"model"`
}

// outdatedModels returns the models of the pools whose setup is not the latest.
func (r *renderer) outdatedModels() map[platformv1.Name]string {
	models := map[platformv1.Name]string{}
	for _, p := range r.allPools() {
		if p.Setup < latestSetup && !p.Removed {
			models[p.Name] = r.model(r.blueprint, *p)
		}
	}
	return models
}

// catchUpSetup gives the latest setup to the pools whose models have changed since outdatedModels.
func (r *renderer) catchUpSetup(before map[platformv1.Name]string) {
	for _, p := range r.allPools() {
		model, outdated := before[p.Name]
		switch {
		case p.Removed:
		case p.FormerSetup != nil:
			r.settleSetup(p)
		case outdated && model != r.model(r.blueprint, *p):
			p.FormerSetup = &formerSetup{Setup: p.Setup, Model: model}
			p.Setup = latestSetup
		}
	}
}

// settleSetup takes the new setup back with the change that brought it, so that the machines which are left can stay.
func (r *renderer) settleSetup(p *pool) {
	newer := p.Setup
	p.Setup = p.FormerSetup.Setup
	if r.model(r.blueprint, *p) == p.FormerSetup.Model {
		p.FormerSetup = nil
		return
	}
	p.Setup = newer
	if isWorkers := p.role() == platformv1.RoleWorkers; isWorkers && r.rolledOut(*p) || !isWorkers && r.controlPlaneRolledOut() {
		p.FormerSetup = nil
	}
}
