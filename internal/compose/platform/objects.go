package platform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// Keys and names are a stored format: changing one deletes an object and creates another.
const (
	keyCluster        = "cluster"
	keyInfrastructure = "infrastructure"
	keyControlPlane   = "control-plane"

	labelPart        = "platform.cloudstack.crossplane.io/part"
	partCluster      = "cluster"
	partControlPlane = "control-plane"
	partAddOns       = "add-ons"

	// annotationRollout is a digest of all that replaces machines. It tells whether an observed
	// object has the blueprint's settings yet, whatever defaults Cluster API has added.
	annotationRollout = "platform.cloudstack.crossplane.io/rollout"

	autoscalerCapacity = "capacity.cluster-autoscaler.kubernetes.io/"

	unhealthySeconds   = 5 * 60
	nodeStartupSeconds = 20 * 60
	// detachSeconds bounds the wait for volumes after a drain that has a timeout.
	detachSeconds = 5 * 60
	// nodeDeletionSeconds come on top of both, since Cluster API counts from the Machine's deletion.
	nodeDeletionSeconds = 5 * 60
)

var scheme = apis.NewScheme()

func deploymentKey(p pool) string { return PoolKey(p.Name) }

// PoolKey returns the key of a worker pool's MachineDeployment.
func PoolKey(name platformv1.Name) string { return "pool." + string(name) }

func poolPart(p pool) string { return "pool-" + digest(p.Name) }

func (r *renderer) name(role string, content any) string { return childName(r.xr.Name, role, content) }

// childName fits a label value. The digest keeps apart clusters and pools whose names run together.
func childName(cluster, role string, content any) string {
	return fmt.Sprintf("%s-%s", strings.TrimRight(fmt.Sprintf("%.30s-%.23s", strings.ReplaceAll(cluster, ".", "-"), role), "-"), digest([]any{cluster, role, content}))
}

// add passes on none of the composite's own metadata, which would take a GitOps tool's tracking with it.
func (r *renderer) add(part, key, name string, child compose.Object) {
	kinds, _, _ := scheme.ObjectKinds(child)
	child.GetObjectKind().SetGroupVersionKind(kinds[0])
	child.SetNamespace(r.xr.Namespace)
	child.SetName(name)
	meta.AddLabels(child, map[string]string{labelPart: part, clusterv1.ClusterNameLabel: r.xr.Name})
	r.children[key] = child
}

func reference(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: kind, Name: name}
}

func (r *renderer) render() {
	name := r.xr.Name
	r.add(partCluster, keyCluster, name, &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Labels: plainLabels(r.ClusterLabels), Annotations: map[string]string{AnnotationBlueprint: r.stored()}},
		Spec: clusterv1.ClusterSpec{
			Paused: r.pauseForAnnotation(),
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{string(r.PodCIDR)}},
				Services: clusterv1.NetworkRanges{CIDRBlocks: []string{string(r.ServiceCIDR)}},
			},
			InfrastructureRef: reference(infrav1.GroupVersion.Group, infrav1.ClusterKind, name),
			ControlPlaneRef:   reference(controlplanev1.GroupVersion.Group, "KubeadmControlPlane", name),
		},
	})
	r.add(partCluster, keyInfrastructure, name, &infrav1.CloudStackCluster{Spec: infrav1.CloudStackClusterSpec{ClusterSettings: r.clusterSettings()}})
	r.add(partCluster, "machines", name, &platformv1.MachineIndex{})

	r.add(partControlPlane, keyControlPlane, name, r.kubeadmControlPlane())
	r.addMachineTemplate(partControlPlane, r.ControlPlane)
	health := r.healthCheck(map[string]string{clusterv1.MachineControlPlaneLabel: ""}, r.ControlPlane)
	if r.Sleep == asleep || r.Sleep == waking {
		health.Annotations = map[string]string{clusterv1.PausedAnnotation: "true"}
	}
	r.add(partControlPlane, "health.control-plane", r.name(partControlPlane, nil), health)

	for _, p := range r.Workers {
		part, deployment := poolPart(p), r.machineDeployment(p)
		r.add(part, deploymentKey(p), deployment.Name, deployment)
		r.addMachineTemplate(part, p)
		config := deployment.Spec.Template.Spec.Bootstrap.ConfigRef.Name
		r.add(part, "bootstrap."+config, config, &bootstrapv1.KubeadmConfigTemplate{Spec: bootstrapv1.KubeadmConfigTemplateSpec{
			Template: bootstrapv1.KubeadmConfigTemplateResource{Spec: r.machineConfig(r.xr.Name, p)},
		}})
		r.add(part, "health."+deploymentKey(p), deployment.Name, r.healthCheck(deployment.Spec.Selector.MatchLabels, p))
	}
	r.addAddOns()
	r.retire()
}

func plainLabels(labels map[string]platformv1.LabelValue) map[string]string {
	plain := make(map[string]string, len(labels))
	for key, value := range labels {
		plain[key] = string(value)
	}
	return plain
}

func machineSettings(p pool) infrav1.MachineSettings {
	settings := infrav1.MachineSettings{
		Offering:         infrav1.Identifier{Name: cmp.Or(p.Size.Offering, string(p.Size.Name))},
		Template:         infrav1.Identifier{Name: p.Image.Template},
		RootDiskSizeInGB: p.Size.RootDiskSizeInGB,
		Details:          p.Size.Details,
		// One host's failure should take few machines, and a small cloud must still fit them all.
		Affinity:           infrav1.AffinitySoftAnti,
		FailureDomainNames: p.Zones,
	}
	if p.StrictAntiAffinity {
		settings.Affinity = infrav1.AffinityAnti
	}
	if disk := p.Size.DataDisk; disk != nil {
		settings.DiskOffering = infrav1.DiskOffering{Identifier: infrav1.Identifier{Name: disk.Offering}, CustomSizeInGB: disk.SizeInGB}
	}
	for _, network := range p.Size.Networks {
		settings.AdditionalNetworks = append(settings.AdditionalNetworks, infrav1.MachineNetwork{Identifier: infrav1.Identifier{Name: network}})
	}
	return settings
}

// machineTemplate is named after its content: Cluster API replaces machines when the name changes.
func (r *renderer) machineTemplate(p pool) clusterv1.ContractVersionedObjectReference {
	return reference(infrav1.GroupVersion.Group, infrav1.MachineTemplateKind,
		r.name(cmp.Or(string(p.Name), partControlPlane), []any{p.Name, machineSettings(p)}))
}

func (r *renderer) addMachineTemplate(part string, p pool) {
	name := r.machineTemplate(p).Name
	r.add(part, "machine."+name, name, &infrav1.CloudStackMachineTemplate{Spec: infrav1.CloudStackMachineTemplateSpec{
		Template: infrav1.MachineTemplateResource{Spec: machineSettings(p)},
	}})
}

// deletionOf returns the times for a machine's removal. Without a timeout, nothing is cut short.
func deletionOf(drainTimeout int32) clusterv1.MachineDeletionSpec {
	// By default Cluster API gives up on deleting the Node after 10 seconds. Its connection to the cluster may have ended in
	// the VM that has just gone, it takes longer than that to notice, and the Node would stay for good.
	if drainTimeout == 0 {
		return clusterv1.MachineDeletionSpec{NodeDeletionTimeoutSeconds: new(int32(0))}
	}
	// A Pod that has outlasted the drain never lets go of its volumes.
	detach := min(drainTimeout, detachSeconds)
	return clusterv1.MachineDeletionSpec{
		NodeDrainTimeoutSeconds: &drainTimeout, NodeVolumeDetachTimeoutSeconds: &detach,
		NodeDeletionTimeoutSeconds: new(drainTimeout + detach + nodeDeletionSeconds),
	}
}

func (r *renderer) kubeadmControlPlane() *controlplanev1.KubeadmControlPlane {
	spec := controlplanev1.KubeadmControlPlaneSpec{
		Version: string(r.ControlPlane.Image.Version),
		MachineTemplate: controlplanev1.KubeadmControlPlaneMachineTemplate{Spec: controlplanev1.KubeadmControlPlaneMachineTemplateSpec{
			InfrastructureRef: r.machineTemplate(r.ControlPlane),
		}},
		KubeadmConfigSpec: r.controlPlaneConfig(r.xr.Name),
	}
	annotations := map[string]string{annotationRollout: digest(spec)}
	// These replace no machine, so they come after the digest.
	spec.Replicas, spec.MachineTemplate.Spec.Deletion.NodeDeletionTimeoutSeconds = new(r.ControlPlane.Replicas), deletionOf(0).NodeDeletionTimeoutSeconds
	spec.KubeadmConfigSpec.ClusterConfiguration.DNS.ImageTag = string(coreDNSOf(r.ControlPlane.Image))
	spec.Rollout.Before.CertificatesExpiryDays = r.renewAt
	if r.WithoutKubeProxy {
		annotations[controlplanev1.SkipKubeProxyAnnotation] = "true"
	}
	return &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: spec}
}

func (r *renderer) machineDeployment(p pool) *clusterv1.MachineDeployment {
	name := r.name(string(p.Name), "pool")
	selector := map[string]string{clusterv1.ClusterNameLabel: r.xr.Name, clusterv1.MachineDeploymentNameLabel: name}
	labels := labelsSetBy(byClusterAPI, p.Labels)
	maps.Copy(labels, selector)
	config := reference(bootstrapv1.GroupVersion.Group, "KubeadmConfigTemplate", r.name(string(p.Name), r.machineConfig(r.xr.Name, p)))

	deployment := &clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: r.xr.Name,
		Selector:    metav1.LabelSelector{MatchLabels: selector},
		Template: clusterv1.MachineTemplateSpec{
			ObjectMeta: clusterv1.ObjectMeta{Labels: labels},
			Spec: clusterv1.MachineSpec{
				ClusterName:       r.xr.Name,
				Version:           string(p.Image.Version),
				Bootstrap:         clusterv1.Bootstrap{ConfigRef: config},
				InfrastructureRef: r.machineTemplate(p),
			},
		},
	}}
	deployment.Name = name
	deployment.Annotations = map[string]string{annotationRollout: digest(deployment.Spec.Template)}
	// These replace no machine, so they come after the digest.
	deployment.Spec.Template.Spec.Deletion = deletionOf(p.Rollout.DrainTimeoutSeconds)
	if p.Rollout.MaxSurge != nil || p.Rollout.MaxUnavailable != nil {
		deployment.Spec.Rollout.Strategy = clusterv1.MachineDeploymentRolloutStrategy{
			Type:          clusterv1.RollingUpdateMachineDeploymentStrategyType,
			RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{MaxSurge: p.Rollout.MaxSurge, MaxUnavailable: p.Rollout.MaxUnavailable},
		}
	}
	// Cluster API leaves the repair of an outdated machine to the rollout, so that must go on meanwhile.
	waits := r.isHeld(p) || slices.Contains(r.behind, p.Name)
	if waits && !apimeta.IsStatusConditionTrue(r.deployment(p).Status.Conditions, clusterv1.MachineDeploymentRemediatingCondition) {
		deployment.Spec.Paused = new(true)
	}
	if r.Sleep != "" {
		emptyForSleep(deployment, p)
		return deployment
	}
	if p.Autoscaling == nil {
		deployment.Spec.Replicas = new(p.Replicas)
		return deployment
	}
	// Replicas within the bounds are left out, since Crossplane's apply would take them back from
	// the autoscaler. Nothing else brings them within new bounds, which the profile's limit counts on.
	if now := r.deployment(p).Spec.Replicas; now != nil && *now != r.desired(p) {
		deployment.Spec.Replicas = new(r.desired(p))
	}
	// The autoscaler needs the labels and taints to tell whether a pool with no Nodes would fit a Pod.
	maps.Copy(deployment.Annotations, map[string]string{
		clusterv1.AutoscalerMinSizeAnnotation: fmt.Sprint(p.Autoscaling.Min),
		clusterv1.AutoscalerMaxSizeAnnotation: fmt.Sprint(p.Autoscaling.Max),
		autoscalerCapacity + "labels":         joinLabels(r.withTopology(plainLabels(p.Labels), p, r.onlyZone(p))),
		autoscalerCapacity + "taints":         joinTaints(p),
	})
	maps.DeleteFunc(deployment.Annotations, func(_, value string) bool { return value == "" })
	return deployment
}

// onlyZone returns the zone of a pool that has just one, and otherwise "".
func (r *renderer) onlyZone(p pool) string {
	switch domains := r.Infrastructure.FailureDomains; {
	case len(p.Zones) == 1:
		return p.Zones[0]
	case len(domains) == 1:
		return domains[0].Name
	}
	return ""
}

// healthCheck replaces unhealthy machines, unless so many are that the cause must lie elsewhere.
func (r *renderer) healthCheck(selector map[string]string, p pool) *clusterv1.MachineHealthCheck {
	selector = maps.Clone(selector)
	selector[clusterv1.ClusterNameLabel] = r.xr.Name
	// A Node that dies falls silent, and is Unknown. One that still pulls its CNI says False.
	notReady := func(status corev1.ConditionStatus) clusterv1.UnhealthyNodeCondition {
		seconds := int32(unhealthySeconds)
		if status == corev1.ConditionFalse {
			seconds = nodeStartupSeconds
		}
		return clusterv1.UnhealthyNodeCondition{Type: corev1.NodeReady, Status: status, TimeoutSeconds: &seconds}
	}
	return &clusterv1.MachineHealthCheck{Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: r.xr.Name,
		Selector:    metav1.LabelSelector{MatchLabels: selector},
		Checks: clusterv1.MachineHealthCheckChecks{
			NodeStartupTimeoutSeconds: new(int32(nodeStartupSeconds)),
			UnhealthyNodeConditions:   []clusterv1.UnhealthyNodeCondition{notReady(corev1.ConditionUnknown), notReady(corev1.ConditionFalse)},
		},
		Remediation: clusterv1.MachineHealthCheckRemediation{
			TriggerIf: clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: fmt.Sprintf("[0-%d]", max(1, p.most()*2/5))},
		},
	}}
}
