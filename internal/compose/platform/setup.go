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
		if model, outdated := before[p.Name]; outdated && !p.Removed && model != r.model(r.blueprint, *p) {
			p.Setup = latestSetup
		}
	}
}
