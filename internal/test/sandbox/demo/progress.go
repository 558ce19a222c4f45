package demo

import (
	"context"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

// await prints each milestone of the claim and its machines until the claim is Ready.
func (d *demo) await(ctx context.Context) error {
	started, printed := time.Now(), map[string]bool{}
	return controlplane.Await(ctx, "claim "+Cluster, func() error {
		claim, machines := &platformv1.KubernetesClusterClaim{}, &clusterv1.MachineList{}
		if err := d.client.Get(ctx, claimKey, claim); err != nil {
			return err
		}
		inCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: Cluster}
		if err := d.client.List(ctx, machines, client.InNamespace(namespace), inCluster); err != nil {
			return err
		}
		for _, line := range milestones(claim.Status, machines.Items) {
			if !printed[line] {
				printed[line] = true
				_, _ = fmt.Fprintf(d.Output, "[%4.0fs] %s\n", time.Since(started).Seconds(), line)
			}
		}
		if claim.Status.Phase != platformv1.PhaseReady || claim.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
			return fmt.Errorf("its phase is %q: %s", claim.Status.Phase, claim.Status.Message)
		}
		return nil
	})
}

func milestones(status platformv1.KubernetesClusterStatus, machines []clusterv1.Machine) []string {
	var lines []string
	for _, machine := range machines {
		if machine.Status.GetTypedPhase() == clusterv1.MachinePhaseRunning {
			lines = append(lines, fmt.Sprintf("Machine %s is Running", machine.Name))
		}
	}
	switch {
	case status.Phase == platformv1.PhaseReady:
		lines = append(lines, fmt.Sprintf("Ready: Kubernetes %s at %s", status.Version, status.Endpoint))
	case status.Phase != "":
		lines = append(lines, fmt.Sprintf("%s: %s", status.Phase, status.Message))
	}
	return lines
}
