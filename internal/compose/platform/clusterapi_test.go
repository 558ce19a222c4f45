package platform_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// A model is all that a machine is made from. The templates are given by their keys.
type model struct {
	Version, Template, ConfigTemplate, InlineConfig string
}

type machine struct {
	Model model
	Ready bool
}

// clusterAPI holds the machines of the control plane and of each pool, by their owner's key. It
// changes one machine of each at a step, and adds a new one before it removes an old one.
type clusterAPI map[string][]machine

// wishOf returns what a child asks for, if it is one that has machines.
func wishOf(child compose.Object) (wish model, replicas int, ok bool) {
	switch child := child.(type) {
	case *controlplanev1.KubeadmControlPlane:
		config := child.Spec.KubeadmConfigSpec
		// CoreDNS is changed in place.
		config.ClusterConfiguration.DNS = bootstrapv1.DNS{}
		return model{
			Version: child.Spec.Version, Template: "machine." + child.Spec.MachineTemplate.Spec.InfrastructureRef.Name,
			InlineConfig: fmt.Sprint(convert[any](config)),
		}, int(*child.Spec.Replicas), true
	case *clusterv1.MachineDeployment:
		spec := child.Spec.Template.Spec
		return model{
			Version: spec.Version, Template: "machine." + spec.InfrastructureRef.Name, ConfigTemplate: "bootstrap." + spec.Bootstrap.ConfigRef.Name,
		}, int(*child.Spec.Replicas), true
	}
	return model{}, 0, false
}

// defaultReplicas is Cluster API's webhook: an autoscaled pool keeps its count, or starts at its minimum.
func defaultReplicas(deployment *clusterv1.MachineDeployment, old compose.Object) {
	if deployment.Spec.Replicas != nil {
		return
	}
	deployment.Spec.Replicas = new(int32(must(strconv.ParseInt(deployment.Annotations[clusterv1.AutoscalerMinSizeAnnotation], 10, 32))))
	if old, ok := old.(*clusterv1.MachineDeployment); ok {
		deployment.Spec.Replicas = new(*old.Spec.Replicas)
	}
}

func (c clusterAPI) step(children compose.Children) {
	infrastructure, ok := children["infrastructure"].(*infrav1.CloudStackCluster)
	if !ok {
		return
	}
	if infrastructure.GetCondition(xpv2.TypeSynced).ObservedGeneration != infrastructure.Generation {
		power := slices.DeleteFunc(
			slices.Clone(infrastructure.Status.Conditions),
			func(c xpv2.Condition) bool { return c.Type != infrav1.TypeControlPlaneStopped },
		)
		infrastructure.Status.Conditions = append([]xpv2.Condition{
			{Type: xpv2.TypeSynced, Status: "True", Reason: xpv2.ReasonReconcileSuccess, ObservedGeneration: infrastructure.Generation},
			{Type: xpv2.TypeReady, Status: "True", Reason: xpv2.ReasonAvailable},
		}, power...)
		return
	}
	cluster := children["cluster"].(*clusterv1.Cluster)
	if power := infrastructure.Spec.ControlPlanePower; power != "" && c.switchPower(infrastructure, cluster, power) {
		return
	}
	cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{
		Host: cmp.Or(infrastructure.Spec.ControlPlaneEndpoint.Host, "198.51.100.7"),
		Port: 6443,
	}
	if slices.ContainsFunc(c[controlPlaneKey], func(m machine) bool { return m.Ready }) {
		cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterAvailableCondition, Status: "True", Reason: "Available"}}
		if infrastructure.GetCondition(infrav1.TypeControlPlaneStopped).Status == "False" {
			cluster.Status.Conditions = append(
				cluster.Status.Conditions,
				metav1.Condition{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: "True"},
			)
		}
	}
	for key, child := range children {
		if wish, replicas, ok := wishOf(child); ok {
			if !isPaused(child) {
				c[key] = advance(c[key], wish, replicas)
			}
			report(child, c[key], wish)
		}
	}
}

// switchPower plays the adapter, and reports whether that was this step's work. Nothing else moves in a stopped cluster.
func (c clusterAPI) switchPower(infrastructure *infrav1.CloudStackCluster, cluster *clusterv1.Cluster, power cloudv1.PowerState) bool {
	stopped := xpv2.Condition{Type: infrav1.TypeControlPlaneStopped, Status: "False", ObservedGeneration: infrastructure.Generation}
	if power == cloudv1.PowerStopped {
		stopped.Status, cluster.Status.Conditions = "True", nil
	}
	switched := infrastructure.GetCondition(stopped.Type) != stopped
	infrastructure.Status.Conditions = append(infrastructure.Status.Conditions[:2], stopped)
	return switched || power == cloudv1.PowerStopped
}

func isPaused(child compose.Object) bool {
	deployment, ok := child.(*clusterv1.MachineDeployment)
	return ok && deployment.Spec.Paused != nil
}

func advance(machines []machine, wish model, replicas int) []machine {
	machines = slices.Clone(machines)
	booting := slices.IndexFunc(machines, func(m machine) bool { return !m.Ready })
	old := slices.IndexFunc(machines, func(m machine) bool { return m.Model != wish })
	switch {
	case booting >= 0:
		machines[booting].Ready = true
	case len(machines) > replicas:
		return slices.Delete(machines, max(old, 0), max(old, 0)+1)
	case len(machines) < replicas || old >= 0:
		return append(machines, machine{Model: wish})
	}
	return machines
}

func report(child compose.Object, machines []machine, wish model) {
	var total, ready, upToDate int32
	perVersion := map[string]int32{}
	for _, m := range machines {
		total++
		perVersion[m.Model.Version]++
		if m.Ready {
			ready++
		}
		if m.Model == wish {
			upToDate++
		}
	}
	var versions []clusterv1.StatusVersion
	for _, version := range slices.Sorted(maps.Keys(perVersion)) {
		versions = append(versions, clusterv1.StatusVersion{Version: version, Replicas: perVersion[version]})
	}
	var conditions []metav1.Condition
	if upToDate < total {
		conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, Status: "True"}}
	}
	switch child := child.(type) {
	case *controlplanev1.KubeadmControlPlane:
		child.Status = controlplanev1.KubeadmControlPlaneStatus{
			ObservedGeneration: child.Generation, Replicas: &total, ReadyReplicas: &ready, AvailableReplicas: &ready, UpToDateReplicas: &upToDate,
			Version: versions[0].Version, Versions: versions, Conditions: conditions,
			Initialization: controlplanev1.KubeadmControlPlaneInitializationStatus{ControlPlaneInitialized: new(ready > 0)},
		}
	case *clusterv1.MachineDeployment:
		child.Status = clusterv1.MachineDeploymentStatus{
			ObservedGeneration: child.Generation, Replicas: &total, ReadyReplicas: &ready, AvailableReplicas: &ready, UpToDateReplicas: &upToDate,
			Versions: versions, Conditions: conditions,
		}
	}
}

// stranded finds a machine whose owner or template is gone.
func (c clusterAPI) stranded(children compose.Children) error {
	for owner, machines := range c {
		for _, m := range machines {
			for _, key := range []string{owner, m.Model.Template, m.Model.ConfigTemplate} {
				if key != "" && children[key] == nil {
					return fmt.Errorf("%s is gone, and a machine of %s needs it", key, owner)
				}
			}
		}
	}
	return nil
}

// unfinished says how the machines differ from what the children ask for.
func (c clusterAPI) unfinished(children compose.Children) error {
	if len(c[controlPlaneKey]) == 0 {
		return errors.New("there is no control plane")
	}
	for key, child := range children {
		wish, replicas, ok := wishOf(child)
		if !ok || isPaused(child) {
			continue
		}
		wish.Version = c[controlPlaneKey][0].Model.Version
		if asked, _, _ := wishOf(child); asked != wish || !slices.Equal(c[key], slices.Repeat([]machine{{wish, true}}, replicas)) {
			return fmt.Errorf("%s is not at %d ready machines of %s", key, replicas, asked.Version)
		}
	}
	return nil
}

func (c clusterAPI) versions(key string) []string {
	var versions []string
	for _, m := range c[key] {
		versions = append(versions, m.Model.Version)
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}
