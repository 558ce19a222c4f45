package kubernetescluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// quickDrain is how long a drain may take before it is worth a word.
	quickDrain = 20 * time.Second
	// deadAfter is as long as a health check waits for a silent Node, so a repair does not wait again.
	deadAfter = 5 * time.Minute
)

func (s *scope) watchDrains(ctx context.Context) error {
	leaving := leavingInOrder(s.machines)
	if len(leaving) > 0 {
		s.ComeBack(obstacleRetry)
	}
	s.status.Obstacles.Drain = longestDrain(leaving, s.now)
	return s.skipDeadDrains(ctx, leaving)
}

// leavingInOrder returns the deleted Machines, the first to be deleted first.
func leavingInOrder(machines []*clusterv1.Machine) (leaving []*clusterv1.Machine) {
	for _, machine := range machines {
		if meta.WasDeleted(machine) {
			leaving = append(leaving, machine)
		}
	}
	slices.SortFunc(leaving, func(a, b *clusterv1.Machine) int {
		return cmp.Or(a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return leaving
}

// longestDrain repeats Cluster API's words, which name each Pod and its disruption budget.
func longestDrain(leaving []*clusterv1.Machine, now time.Time) string {
	for _, machine := range leaving {
		deleting := apimeta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
		if deleting == nil || now.Sub(machine.DeletionTimestamp.Time) < quickDrain {
			continue
		}
		switch deleting.Reason {
		case clusterv1.MachineDeletingDrainingNodeReason, clusterv1.MachineDeletingWaitingForVolumeDetachReason:
			return quote(fmt.Sprintf("Machine %s waits: %s", machine.Name, deleting.Message))
		}
	}
	return ""
}

// isDead goes only by what the cluster says of the Node. A cluster that does not answer says nothing.
func isDead(machine *clusterv1.Machine, now time.Time) bool {
	ready := apimeta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	return ready != nil && now.Sub(ready.LastTransitionTime.Time) >= deadAfter &&
		(ready.Reason == clusterv1.MachineNodeReadyUnknownReason || ready.Reason == clusterv1.MachineNodeNotReadyReason)
}

// skipDeadDrains ends a wait that protects nothing: a disruption budget would hold a dead Node's Pods for good.
func (s *scope) skipDeadDrains(ctx context.Context, leaving []*clusterv1.Machine) (err error) {
	skip := map[string]string{clusterv1.ExcludeNodeDrainingAnnotation: "true", clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation: "true"}
	for _, machine := range leaving {
		if _, skipped := machine.Annotations[clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation]; !skipped && isDead(machine, s.now) {
			err = errors.Join(err, s.annotate(ctx, machine, skip))
		}
	}
	return err
}

// annotate sends no computed patch, because the cache has few of a Machine's annotations.
func (s *scope) annotate(ctx context.Context, machine *clusterv1.Machine, annotations map[string]string) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: annotations}})
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(s.kube.Patch(ctx, machine.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}
