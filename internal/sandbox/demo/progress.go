package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/sandbox/controlplane"
)

// await prints each milestone of the cluster and its machines until the last.
func (d *demo) await(ctx context.Context) error {
	started, printed := time.Now(), map[string]bool{}
	return controlplane.Await(ctx, "cluster "+Cluster, func() error {
		cluster, machines := &clusterv1.Cluster{}, &clusterv1.MachineList{}
		if err := d.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: Cluster}, cluster); err != nil {
			return err
		}
		if err := d.client.List(ctx, machines, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: Cluster}); err != nil {
			return err
		}
		for _, line := range milestones(cluster, machines.Items) {
			if !printed[line] {
				printed[line] = true
				_, _ = fmt.Fprintf(d.Output, "[%4.0fs] %s\n", time.Since(started).Seconds(), line)
			}
		}
		return pending(cluster, machines.Items)
	})
}

func milestones(cluster *clusterv1.Cluster, machines []clusterv1.Machine) []string {
	var lines []string
	if ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) {
		lines = append(lines, "The network and the load balancer are ready at "+cluster.Spec.ControlPlaneEndpoint.String())
	} else if c := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterInfrastructureReadyCondition); c != nil && c.Message != "" {
		lines = append(lines, "Infrastructure: "+c.Message)
	}
	if ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
		lines = append(lines, "The control plane answers")
	}
	for _, machine := range machines {
		if machine.Status.Phase != "" {
			lines = append(lines, fmt.Sprintf("Machine %s is %s", machine.Name, machine.Status.Phase))
		}
	}
	if meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterAvailableCondition) {
		lines = append(lines, "The cluster is Available")
	}
	return lines
}

// pending says what keeps the cluster from being complete, or returns nil.
func pending(cluster *clusterv1.Cluster, machines []clusterv1.Machine) error {
	available := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterAvailableCondition)
	if available == nil || cluster.Status.ControlPlane == nil || cluster.Status.Workers == nil {
		return errors.New("it has no status yet")
	}
	if !meta.IsStatusConditionTrue(cluster.Status.Conditions, available.Type) {
		return fmt.Errorf("it is not Available: %s", available.Message)
	}
	desired := ptr.Deref(cluster.Status.ControlPlane.DesiredReplicas, 0) + ptr.Deref(cluster.Status.Workers.DesiredReplicas, 0)
	if len(machines) != int(desired) {
		return fmt.Errorf("it has %d machines and wants %d", len(machines), desired)
	}
	for _, machine := range machines {
		running := machine.Status.GetTypedPhase() == clusterv1.MachinePhaseRunning
		if !running || !meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineReadyCondition) {
			return fmt.Errorf("machine %s is %s and not ready", machine.Name, machine.Status.Phase)
		}
	}
	return nil
}
