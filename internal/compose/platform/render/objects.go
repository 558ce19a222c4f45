// Package render turns a blueprint into objects. It reads no clock and no status.
package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

// Keys and names are a stored format: changing one deletes an object and creates another.
const (
	KeyCluster        = "cluster"
	KeyInfrastructure = "infrastructure"
	KeyControlPlane   = "control-plane"

	LabelPart        = "platform.cloudstack.crossplane.io/part"
	partCluster      = "cluster"
	partControlPlane = "control-plane"
	PartAddOns       = "add-ons"

	// AnnotationRollout is a digest of all that replaces machines. It tells whether an observed
	// object has the blueprint's settings yet, whatever defaults Cluster API has added.
	AnnotationRollout = "platform.cloudstack.crossplane.io/rollout"

	autoscalerCapacity = "capacity.cluster-autoscaler.kubernetes.io/"

	unhealthySeconds   = 5 * 60
	nodeStartupSeconds = 20 * 60
	// detachSeconds bounds the wait for volumes after a drain that has a timeout.
	detachSeconds = 5 * 60
	// nodeDeletionSeconds come on top of both, since Cluster API counts from the Machine's deletion.
	nodeDeletionSeconds = 5 * 60
	// hibernationDrainSeconds is short, since the last Nodes' Pods have nowhere to go, and their disruption budgets never give way.
	hibernationDrainSeconds = 5 * 60
)

var scheme = apis.NewScheme()

// A Cluster is a blueprint under a name. Its namespace matters only to Objects and Keep.
type Cluster struct {
	Namespace, Name string
	*blueprint.Blueprint
}

// Options are decided anew at each rendering, and are not stored. None of them replaces a machine.
type Options struct {
	Paused      bool
	PausedPools []platformv1.Name
	// RenewalDays is how long before its certificates end a control-plane machine is replaced.
	RenewalDays int32
	// Replicas has the autoscaled pools whose count is to be set.
	Replicas map[platformv1.Name]int32
	// Manifests has the content of the inline add-ons.
	Manifests map[platformv1.Name]string
}

// PoolKey returns the key of a worker pool's MachineDeployment.
func PoolKey(name platformv1.Name) string { return "pool." + string(name) }

// Part returns the LabelPart of the objects of a pool, or of the control plane.
func Part(p blueprint.Pool) string {
	if p.Role() == platformv1.RoleControlPlane {
		return partControlPlane
	}
	return "pool-" + blueprint.Digest(p.Name)
}

// ChildName fits a label value. The digest keeps apart clusters and pools whose names run together.
func ChildName(cluster, role string, content any) string {
	words := strings.TrimRight(fmt.Sprintf("%.30s-%.23s", strings.ReplaceAll(cluster, ".", "-"), role), "-")
	return words + "-" + blueprint.Digest([]any{cluster, role, content})
}

// InlineAddOn returns the key and the name of the ConfigMap with an add-on's manifest.
func InlineAddOn(cluster string, a blueprint.AddOn) (key, name string) {
	name = ChildName(cluster, string(a.Name), a.Digest)
	return "add-on." + name, name
}

// named passes on none of the composite's own metadata, which would take a GitOps tool's tracking with it.
func (c Cluster) named(part, name string, child compose.Object) compose.Object {
	kinds, _, _ := scheme.ObjectKinds(child)
	child.GetObjectKind().SetGroupVersionKind(kinds[0])
	child.SetNamespace(c.Namespace)
	child.SetName(name)
	meta.AddLabels(child, map[string]string{LabelPart: part, clusterv1.ClusterNameLabel: c.Name})
	return child
}

// NoResources empties a ClusterResourceSet, whose list must have an item. Cluster API skips one that does not exist.
var NoResources = []addonsv1.ResourceRef{{Kind: addon.KindConfigMap, Name: "add-ons-are-applied-by-provider-cloudstack"}}

// Keep renders an observed child again as it is, but empties an earlier release's ClusterResourceSet. During its deletion
// that could lose its binding first, apply everything again, and so erase what controllers have filled in.
func (c Cluster) Keep(child compose.Object) compose.Object {
	kept := compose.Bare(child)
	if set, ok := kept.(*addonsv1.ClusterResourceSet); ok {
		set.Spec.Resources = NoResources
	}
	return c.named(child.GetLabels()[LabelPart], child.GetName(), kept)
}

func reference(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: kind, Name: name}
}

// Objects returns all that the blueprint has.
func (c Cluster) Objects(options Options) compose.Children {
	infrastructure := &infrav1.CloudStackCluster{Spec: infrav1.CloudStackClusterSpec{ClusterSettings: c.ClusterSettings()}}
	controlPlane := c.kubeadmControlPlane()
	controlPlane.Spec.Rollout.Before.CertificatesExpiryDays = options.RenewalDays
	health := c.healthCheck(map[string]string{clusterv1.MachineControlPlaneLabel: ""}, c.ControlPlane)
	if c.ControlPlaneRests() {
		health.Annotations = map[string]string{clusterv1.PausedAnnotation: "true"}
	}
	children := compose.Children{
		KeyCluster:             c.named(partCluster, c.Name, c.cluster(options.Paused)),
		KeyInfrastructure:      c.named(partCluster, c.Name, infrastructure),
		"machines":             c.named(partCluster, c.Name, &platformv1.MachineIndex{}),
		KeyControlPlane:        c.named(partControlPlane, c.Name, controlPlane),
		"health.control-plane": c.named(partControlPlane, ChildName(c.Name, partControlPlane, nil), health),
	}
	for _, p := range c.AllPools() {
		children[c.TemplateKey(*p)] = c.named(Part(*p), c.machineTemplate(*p).Name, &infrav1.CloudStackMachineTemplate{
			Spec: infrav1.CloudStackMachineTemplateSpec{Template: infrav1.MachineTemplateResource{Spec: machineSettings(*p)}},
		})
	}
	for _, p := range c.Workers {
		deployment := c.machineDeployment(p)
		c.scale(deployment, p, options)
		children[PoolKey(p.Name)] = c.named(Part(p), deployment.Name, deployment)
		children["health."+PoolKey(p.Name)] = c.named(Part(p), deployment.Name, c.healthCheck(deployment.Spec.Selector.MatchLabels, p))
		config := deployment.Spec.Template.Spec.Bootstrap.ConfigRef.Name
		children["bootstrap."+config] = c.named(Part(p), config, &bootstrapv1.KubeadmConfigTemplate{
			Spec: bootstrapv1.KubeadmConfigTemplateSpec{Template: bootstrapv1.KubeadmConfigTemplateResource{Spec: c.MachineConfig(p)}},
		})
	}
	for _, a := range c.AddOns {
		if manifest := options.Manifests[a.Name]; manifest != "" {
			key, name := InlineAddOn(c.Name, a)
			children[key] = c.named(PartAddOns, name, &corev1.ConfigMap{Data: map[string]string{addon.InlineKey: manifest}})
		}
	}
	return children
}

func (c Cluster) cluster(paused bool) *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{
		ClusterNetwork: clusterv1.ClusterNetwork{
			Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{string(c.PodCIDR)}},
			Services: clusterv1.NetworkRanges{CIDRBlocks: []string{string(c.ServiceCIDR)}},
		},
		InfrastructureRef: reference(infrav1.GroupVersion.Group, infrav1.ClusterKind, c.Name),
		ControlPlaneRef:   reference(controlplanev1.GroupVersion.Group, "KubeadmControlPlane", c.Name),
	}}
	cluster.Labels = Plain(c.ClusterLabels)
	cluster.Annotations = map[string]string{platformv1.AnnotationBlueprint: c.Stored()}
	if paused {
		cluster.Spec.Paused = new(true)
	}
	return cluster
}

// Plain returns a copy of a map with its values as plain text. It is never nil.
func Plain[V ~string](typed map[string]V) map[string]string {
	plain := make(map[string]string, len(typed))
	for key, value := range typed {
		plain[key] = string(value)
	}
	return plain
}

func machineSettings(p blueprint.Pool) infrav1.MachineSettings {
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
		nic := infrav1.MachineNetwork{Identifier: infrav1.Identifier{Name: network}}
		settings.AdditionalNetworks = append(settings.AdditionalNetworks, nic)
	}
	return settings
}

// machineTemplate is named after its content: Cluster API replaces machines when the name changes.
func (c Cluster) machineTemplate(p blueprint.Pool) clusterv1.ContractVersionedObjectReference {
	return reference(infrav1.GroupVersion.Group, infrav1.MachineTemplateKind,
		ChildName(c.Name, cmp.Or(string(p.Name), partControlPlane), []any{p.Name, machineSettings(p)}))
}

// TemplateKey returns the key of a pool's machine template.
func (c Cluster) TemplateKey(p blueprint.Pool) string { return "machine." + c.machineTemplate(p).Name }

// RolloutDigest returns the AnnotationRollout of a pool, or of the control plane.
func (c Cluster) RolloutDigest(p blueprint.Pool) string {
	if p.Role() == platformv1.RoleControlPlane {
		return c.kubeadmControlPlane().Annotations[AnnotationRollout]
	}
	return c.machineDeployment(p).Annotations[AnnotationRollout]
}

// Model is a digest of what a pool's machines are made from. They are replaced when it changes.
func (c Cluster) Model(p blueprint.Pool) string {
	if p.Role() == platformv1.RoleControlPlane {
		return c.RolloutDigest(p)
	}
	// Cluster API changes the template's labels, and its times for a drain, in place.
	machine := c.machineDeployment(p).Spec.Template.Spec
	return blueprint.Digest([]any{machine.Version, machine.Bootstrap, machine.InfrastructureRef})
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

func (c Cluster) kubeadmControlPlane() *controlplanev1.KubeadmControlPlane {
	spec := controlplanev1.KubeadmControlPlaneSpec{
		Version: string(c.ControlPlane.Image.Version),
		MachineTemplate: controlplanev1.KubeadmControlPlaneMachineTemplate{Spec: controlplanev1.KubeadmControlPlaneMachineTemplateSpec{
			InfrastructureRef: c.machineTemplate(c.ControlPlane),
		}},
		KubeadmConfigSpec: c.ControlPlaneConfig(),
	}
	annotations := map[string]string{AnnotationRollout: blueprint.Digest(spec)}
	// These replace no machine, so they come after the digest.
	spec.Replicas = new(c.ControlPlane.Replicas)
	spec.MachineTemplate.Spec.Deletion.NodeDeletionTimeoutSeconds = deletionOf(0).NodeDeletionTimeoutSeconds
	spec.KubeadmConfigSpec.ClusterConfiguration.DNS.ImageTag = string(blueprint.CoreDNSOf(c.ControlPlane.Image))
	if c.WithoutKubeProxy {
		annotations[controlplanev1.SkipKubeProxyAnnotation] = "true"
	}
	return &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: spec}
}

func (c Cluster) machineDeployment(p blueprint.Pool) *clusterv1.MachineDeployment {
	name := ChildName(c.Name, string(p.Name), "pool")
	selector := map[string]string{clusterv1.ClusterNameLabel: c.Name, clusterv1.MachineDeploymentNameLabel: name}
	labels := labelsSetBy(ByClusterAPI, p.Labels)
	maps.Copy(labels, selector)
	config := ChildName(c.Name, string(p.Name), c.MachineConfig(p))

	deployment := &clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: c.Name,
		Selector:    metav1.LabelSelector{MatchLabels: selector},
		Template: clusterv1.MachineTemplateSpec{
			ObjectMeta: clusterv1.ObjectMeta{Labels: labels},
			Spec: clusterv1.MachineSpec{
				ClusterName:       c.Name,
				Version:           string(p.Image.Version),
				Bootstrap:         clusterv1.Bootstrap{ConfigRef: reference(bootstrapv1.GroupVersion.Group, "KubeadmConfigTemplate", config)},
				InfrastructureRef: c.machineTemplate(p),
			},
		},
	}}
	deployment.Name = name
	deployment.Annotations = map[string]string{AnnotationRollout: blueprint.Digest(deployment.Spec.Template)}
	// These replace no machine, so they come after the digest.
	deployment.Spec.Template.Spec.Deletion = deletionOf(p.Rollout.DrainTimeoutSeconds)
	if p.Rollout.MaxSurge != nil || p.Rollout.MaxUnavailable != nil {
		strategy := &deployment.Spec.Rollout.Strategy
		strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
		strategy.RollingUpdate.MaxSurge = p.Rollout.MaxSurge
		strategy.RollingUpdate.MaxUnavailable = p.Rollout.MaxUnavailable
	}
	return deployment
}

// scale says how many machines a pool has, and whether it is paused.
func (c Cluster) scale(deployment *clusterv1.MachineDeployment, p blueprint.Pool, options Options) {
	if slices.Contains(options.PausedPools, p.Name) {
		deployment.Spec.Paused = new(true)
	}
	if c.Hibernation != "" {
		// Without its annotations, the pool is no longer the autoscaler's.
		deployment.Spec.Replicas = new(int32(0))
		deployment.Spec.Template.Spec.Deletion = deletionOf(cmp.Or(p.Rollout.DrainTimeoutSeconds, hibernationDrainSeconds))
		return
	}
	if p.Autoscaling == nil {
		deployment.Spec.Replicas = new(p.Replicas)
		return
	}
	if replicas, set := options.Replicas[p.Name]; set {
		deployment.Spec.Replicas = &replicas
	}
	// The autoscaler needs the labels and taints to tell whether a pool with no Nodes would fit a Pod.
	maps.Copy(deployment.Annotations, map[string]string{
		clusterv1.AutoscalerMinSizeAnnotation: fmt.Sprint(p.Autoscaling.Min),
		clusterv1.AutoscalerMaxSizeAnnotation: fmt.Sprint(p.Autoscaling.Max),
		autoscalerCapacity + "labels":         joinLabels(c.withTopology(Plain(p.Labels), p, c.onlyZone(p))),
		autoscalerCapacity + "taints":         joinTaints(p),
	})
	maps.DeleteFunc(deployment.Annotations, func(_, value string) bool { return value == "" })
}

// onlyZone returns the zone of a pool that has just one, and otherwise "".
func (c Cluster) onlyZone(p blueprint.Pool) string {
	switch domains := c.Infrastructure.FailureDomains; {
	case len(p.Zones) == 1:
		return p.Zones[0]
	case len(domains) == 1:
		return domains[0].Name
	}
	return ""
}

// healthCheck replaces unhealthy machines, unless so many are that the cause must lie elsewhere.
func (c Cluster) healthCheck(selector map[string]string, p blueprint.Pool) *clusterv1.MachineHealthCheck {
	selector = maps.Clone(selector)
	selector[clusterv1.ClusterNameLabel] = c.Name
	// A Node that dies falls silent, and is Unknown. One that still pulls its CNI says False.
	notReady := []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(unhealthySeconds))},
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(nodeStartupSeconds))},
	}
	return &clusterv1.MachineHealthCheck{Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: c.Name,
		Selector:    metav1.LabelSelector{MatchLabels: selector},
		Checks: clusterv1.MachineHealthCheckChecks{
			NodeStartupTimeoutSeconds: new(int32(nodeStartupSeconds)), UnhealthyNodeConditions: notReady,
		},
		Remediation: clusterv1.MachineHealthCheckRemediation{
			TriggerIf: clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: fmt.Sprintf("[0-%d]", max(1, p.Most()*2/5))},
		},
	}}
}
