package progress

import (
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// advanceEncryption rolls the control plane through each EncryptionStage in turn.
func advanceEncryption(b *blueprint.Blueprint, in Inputs) {
	encryption := &b.Encryption
	encryption.KeyMade = encryption.KeyMade || encryption.Stage != "" && in.XR.Status.Supplies.EncryptionKey != ""
	allReady := in.Seen.Machines(b.ControlPlane).Ready == b.ControlPlane.Replicas
	switch wanted := b.APIServer.EncryptSecrets; {
	case wanted && encryption.Stage == "", !wanted && encryption.Stage == blueprint.EncryptionWriting:
		encryption.Stage = blueprint.EncryptionReading
	case wanted && b.Hibernation == "" && allReady && in.Seen.RolledOut(b, b.ControlPlane):
		encryption.Stage = blueprint.EncryptionWriting
	}
}

// upgradeWorkers waits until no control-plane machine has the old version.
func upgradeWorkers(b *blueprint.Blueprint, seen observed.Children) {
	image := b.ControlPlane.Image
	machines := seen.Machines(b.ControlPlane)
	if len(machines.Versions) == 0 || !machines.AllRun(image) || !seen.RolledOut(b, b.ControlPlane) {
		return
	}
	b.WorkerImage = image
	for i := range b.Workers {
		if !b.Workers[i].Removed {
			b.Workers[i].Image = image
		}
	}
}

// outdatedModels returns the models of the pools whose setup is not the latest.
func outdatedModels(c render.Cluster) map[platformv1.Name]string {
	models := map[platformv1.Name]string{}
	for _, p := range c.Pools() {
		if p.Setup < blueprint.LatestSetup {
			models[p.Name] = c.Model(p)
		}
	}
	return models
}

// catchUpSetup gives the latest setup to the pools whose models have changed since outdatedModels.
func catchUpSetup(c render.Cluster, seen observed.Children, before map[platformv1.Name]string) {
	for _, p := range c.AllPools() {
		model, outdated := before[p.Name]
		switch {
		case p.Removed:
		case p.FormerSetup != nil:
			settleSetup(c, seen, p)
		case outdated && model != c.Model(*p):
			p.FormerSetup = &blueprint.FormerSetup{Setup: p.Setup, Model: model}
			p.Setup = blueprint.LatestSetup
		}
	}
}

// settleSetup takes the new setup back with the change that brought it, so that the machines which are left can stay.
func settleSetup(c render.Cluster, seen observed.Children, p *blueprint.Pool) {
	newer := p.Setup
	p.Setup = p.FormerSetup.Setup
	if c.Model(*p) == p.FormerSetup.Model {
		p.FormerSetup = nil
		return
	}
	p.Setup = newer
	if seen.RolledOut(c.Blueprint, *p) {
		p.FormerSetup = nil
	}
}

// removePools scales a removed pool to zero once its successors can take its work, and lets go of it only when it has no
// machines. Crossplane deletes in the foreground, which would take the VMs from under Nodes that are still being drained.
func removePools(b *blueprint.Blueprint, seen observed.Children) {
	awaited := func(name platformv1.Name) bool {
		p := b.Pool(name)
		return p != nil && !p.Removed && seen.Machines(*p).Ready < seen.Desired(b, *p)
	}
	for _, p := range b.AllPools() {
		if p.Removed && !slices.ContainsFunc(p.Successors, awaited) {
			p.Replicas, p.Autoscaling, p.Successors = 0, nil, nil
		}
	}
	b.Workers = slices.DeleteFunc(b.Workers, func(p blueprint.Pool) bool {
		return p.Removed && len(p.Successors) == 0 && seen.Machines(p).Gone()
	})
}

// pausedPools has those that wait for a window, and those that let the control plane try a change first. One that its
// machines do not survive then costs no worker.
func pausedPools(b *blueprint.Blueprint, seen observed.Children, outsideWindow []platformv1.Name) (paused []platformv1.Name) {
	controlPlaneRolls := b.Hibernation == "" && !seen.RolledOut(b, b.ControlPlane)
	for _, p := range b.Workers {
		machines := seen.Machines(p)
		behind := controlPlaneRolls && !p.Removed && machines.Total > 0 &&
			(!seen.Applied(b, p) || ptr.Deref(seen.Deployment(p).Spec.Paused, false))
		// Cluster API leaves the repair of an outdated machine to the rollout, so that must go on meanwhile.
		repairing := apimeta.IsStatusConditionTrue(machines.Conditions, clusterv1.MachineDeploymentRemediatingCondition)
		if (behind || slices.Contains(outsideWindow, p.Name)) && !repairing {
			paused = append(paused, p.Name)
		}
	}
	return paused
}

// correctedReplicas leaves out the counts that are within their bounds, since Crossplane's apply would take them back from
// the autoscaler. Nothing else brings them within new bounds, which the profile's limit counts on.
func correctedReplicas(b *blueprint.Blueprint, seen observed.Children) map[platformv1.Name]int32 {
	replicas := map[platformv1.Name]int32{}
	for _, p := range b.Workers {
		if now := seen.Deployment(p).Spec.Replicas; p.Autoscaling != nil && now != nil && *now != seen.Awake(p) {
			replicas[p.Name] = seen.Awake(p)
		}
	}
	return replicas
}

// models has each pool's model, once the workers have followed the control plane.
func (in Inputs) models(b *blueprint.Blueprint) map[platformv1.Name]string {
	models := map[platformv1.Name]string{}
	for _, p := range b.Pools() {
		p.Image = b.ControlPlane.Image
		models[p.Name] = render.Cluster{Name: in.XR.Name, Blueprint: b}.Model(p)
	}
	return models
}

// replacement counts the machines that one blueprint has, and the next would replace.
func (in Inputs) replacement(from, to *blueprint.Blueprint) (replaced platformv1.Replacement) {
	before, after := in.models(from), in.models(to)
	switch {
	case from.Encryption.Stage == "" && to.APIServer.EncryptSecrets:
		replaced.ControlPlane = 2 * from.ControlPlane.Replicas // Once for each EncryptionStage.
	case before[""] != after[""] || from.APIServer.EncryptSecrets != to.APIServer.EncryptSecrets:
		replaced.ControlPlane = from.ControlPlane.Replicas
	}
	for _, p := range from.Workers {
		if model, stays := after[p.Name]; stays && before[p.Name] != model {
			replaced.Pools = append(replaced.Pools, platformv1.PoolReplacement{Name: p.Name, Machines: in.Seen.Desired(from, p)})
		}
	}
	return replaced
}
