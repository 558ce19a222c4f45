package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

// maxQuestions is how many neighbours are asked at once.
const maxQuestions = 16

// unwantedByNeighbours returns those of some volumes that no other cluster of the account has a PersistentVolume for. A
// workload that was moved brings its volume along, which is detached whenever its Pod does not run. A neighbour that stays
// silent may want any of them.
func (s *scope) unwantedByNeighbours(ctx context.Context, cloud *cloudstack.Client, volumes []string) ([]string, error) {
	neighbours, err := s.neighbours(ctx, cloud)
	if err != nil {
		return nil, err
	}
	said := make([]*answers, len(neighbours))
	var asking errgroup.Group
	asking.SetLimit(maxQuestions)
	for i, neighbour := range neighbours {
		asking.Go(func() (err error) {
			said[i], err = s.ask(ctx, neighbour)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		log.FromContext(ctx).Info("Another cluster of the account has not named its volumes", "cause", err.Error())
		if s.progress.asking.goesOn(answerTimeout) {
			// The cause would show another team's endpoint.
			return nil, fmt.Errorf("%w up to %s for the account's other clusters to name their volumes; all are kept if one does not",
				errWaiting, answerTimeout)
		}
		return nil, nil
	}
	return slices.DeleteFunc(volumes, func(id string) bool {
		return slices.ContainsFunc(said, func(a *answers) bool { return a.volumes[id].Name != "" })
	}), nil
}

// neighbours returns the other living clusters that have a VM in an account, and so could attach its volumes.
func (s *scope) neighbours(ctx context.Context, cloud *cloudstack.Client) (living []client.ObjectKey, _ error) {
	machines := &infrav1.CloudStackMachineList{}
	vms, err := cloud.VMs.List(ctx, cloudstack.Cached(faultRetry))
	if err := errors.Join(err, s.kube.List(ctx, machines, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, err
	}
	inAccount, clusters := sets.New[string](), sets.New[client.ObjectKey]()
	for _, vm := range vms.Items {
		inAccount.Insert(infrav1.ProviderIDPrefix + vm.ID)
	}
	for _, machine := range machines.Items {
		if machine.Spec.Binding != nil && inAccount.Has(machine.Spec.ProviderID) {
			clusters.Insert(client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.Binding.VM.Cluster})
		}
	}
	for key := range clusters.Delete(s.key) {
		cluster := &clusterv1.Cluster{}
		if err := s.kube.Get(ctx, key, cluster, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if workload.Started(cluster) && !meta.WasDeleted(cluster) {
			living = append(living, key)
		}
	}
	return living, nil
}
