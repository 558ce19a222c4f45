package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/services"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

// answerTimeout is how long a deleted cluster is waited for to answer, and again to remove its own load balancers.
const answerTimeout = time.Minute

// grace begins with the first try, since the provider may have been away when the cluster was deleted.
type grace struct{ began time.Time }

func (g *grace) goesOn(length time.Duration) bool {
	g.began = cmp.Or(g.began, time.Now())
	return time.Since(g.began) < length
}

// answers are what a cluster says that it has. They are its team's input.
type answers struct {
	// balancers are the Services that a cloud controller may serve, by how its rules' names begin.
	balancers map[string]corev1.Service
	// served are the keys of the Services that the provider serves.
	served []string
	// volumes are the CSI driver's PersistentVolumes, by the ID that they name.
	volumes map[string]corev1.PersistentVolume
	// silent is true if the cluster has given none.
	silent bool
}

func (s *scope) takeInventory(ctx context.Context) (done bool, err error) {
	p := s.progress
	if p.answers == nil {
		wait := answerTimeout
		if s.xr.Spec.ControlPlanePower != "" {
			wait = wakeTimeout
			s.wake(ctx)
		}
		inTime := p.answering.goesOn(wait)
		found, err := s.ask(ctx, s.key)
		// Without a kubeconfig, or a machine to run the API on, there is nothing to wait for.
		if hopeless := apierrors.IsNotFound(err) || len(s.machines) == 0; err != nil && !hopeless && inTime {
			return false, fmt.Errorf("%w up to %s for the cluster to name its load balancers and volumes: %w", errWaiting, wait, err)
		} else if err != nil {
			log.FromContext(ctx).Info("The cluster has not named its load balancers and volumes", "cause", err.Error())
			found = &answers{silent: true}
		}
		p.answers = found
	}
	accounts, err := s.accounts(ctx)
	if err != nil {
		return false, err
	}
	// After a move or a restore, the Networks have yet to be made and to look.
	if len(accounts) == 0 && len(s.xr.Spec.Binding.OccupiedParts) > 0 && p.looking.goesOn(answerTimeout) {
		return false, nil
	}
	for _, w := range accounts {
		if done, err := w.advance(ctx, w.tags); !done {
			return false, err
		}
		if len(w.serving) > 0 && p.removing.goesOn(answerTimeout) && !s.deleteServices(ctx, w.serving) {
			return false, nil
		}
		if done, err := w.advance(ctx, w.balancerRemovals); !done {
			return false, err
		}
	}
	return true, nil
}

func (s *scope) deleteVolumes(ctx context.Context) (done bool, err error) {
	if deleting, err := s.deletesVolumes(ctx); !deleting {
		return err == nil, err
	}
	accounts, err := s.accounts(ctx)
	if err != nil {
		return false, err
	}
	for _, w := range accounts {
		if done, err := w.advance(ctx, w.volumeRemovals); !done {
			return false, err
		}
	}
	return true, nil
}

func (s *scope) ask(ctx context.Context, cluster client.ObjectKey) (*answers, error) {
	inside, err := workload.Connect(ctx, s.live, cluster, nil)
	if err != nil {
		return nil, err
	}
	defer inside.Close()
	ctx, cancel := context.WithTimeout(ctx, workload.RequestTimeout)
	defer cancel()
	all, err := inside.Core.Services(corev1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	volumes, err := inside.Core.PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := &answers{balancers: map[string]corev1.Service{}, volumes: map[string]corev1.PersistentVolume{}}
	for _, service := range all.Items {
		if meta.FinalizerExists(&service, services.Finalizer) {
			found.served = append(found.served, service.Namespace+"/"+service.Name)
		} else if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			found.balancers[incluster.BalancerName(string(service.UID))] = service
		}
	}
	for _, volume := range volumes.Items {
		// Of two that name one volume, the one that keeps it decides.
		if csi := volume.Spec.CSI; csi != nil && csi.Driver == incluster.CSIDriver &&
			found.volumes[csi.VolumeHandle].Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
			found.volumes[csi.VolumeHandle] = volume
		}
	}
	return found, nil
}

// deleteServices keeps the cloud controller from making their rules again, and lets it remove all that it knows of.
// It reports whether they are gone.
func (s *scope) deleteServices(ctx context.Context, all []corev1.Service) (gone bool) {
	inside, err := workload.Connect(ctx, s.live, s.key, nil)
	if err != nil {
		return true
	}
	defer inside.Close()
	ctx, cancel := context.WithTimeout(ctx, workload.RequestTimeout)
	defer cancel()
	gone = true
	for _, service := range all {
		err := inside.Core.Services(service.Namespace).Delete(ctx, service.Name, metav1.DeleteOptions{})
		gone = gone && apierrors.IsNotFound(err)
	}
	return gone
}

// deletesVolumes is true only if the CloudStackCluster, and any claim and KubernetesCluster, all ask for it. A change to Keep
// may not have come down before the deletion.
func (s *scope) deletesVolumes(ctx context.Context) (bool, error) {
	if s.xr.Spec.Volumes != infrav1.VolumesDelete {
		return false, nil
	}
	claim, cluster := &platformv1.KubernetesClusterClaim{}, &platformv1.KubernetesCluster{}
	for _, layer := range []client.Object{claim, cluster} {
		if err := s.live.Get(ctx, s.key, layer); client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err) {
			return false, err
		}
	}
	return (claim.Name == "" || claim.Spec.Volumes == infrav1.VolumesDelete) &&
		(cluster.Name == "" || cluster.Spec.Volumes == infrav1.VolumesDelete), nil
}

// accounts returns one for each set of keys with which the cluster has found a network.
func (s *scope) accounts(ctx context.Context) (all []*account, err error) {
	networks := &cloudv1.NetworkList{}
	if err := s.kube.List(ctx, networks, client.InNamespace(s.key.Namespace)); err != nil {
		return nil, err
	}
	deleting, err := s.deletesVolumes(ctx)
	if err != nil {
		return nil, err
	}
	p := s.progress
	if p.jobs == nil {
		p.jobs = map[string]*cloudstack.Follower{}
	}
	vms, byConfig := sets.New[string](), map[string]*account{}
	for _, machine := range s.machines {
		vms.Insert(strings.TrimPrefix(machine.Spec.ProviderID, infrav1.ProviderIDPrefix))
	}
	for _, network := range networks.Items {
		if !metav1.IsControlledBy(&network, s.xr) || network.Status.AtProvider.ID == "" {
			continue
		}
		config := network.GetProviderConfigReference()
		if byConfig[config.Name] == nil {
			connection, err := s.connector.ConnectToRead(ctx, s.key.Namespace, config)
			if err != nil {
				return nil, err
			}
			p.jobs[config.Name] = cmp.Or(p.jobs[config.Name], &cloudstack.Follower{})
			w := &account{
				cloud: connection.Client, jobs: p.jobs[config.Name], answers: cmp.Or(p.answers, &answers{}), deletesVolumes: deleting,
				cluster: marker.For(connection.Installation, s.key.Namespace, infrav1.ClusterKind, s.xr.Name),
				name:    s.key.String(), uid: string(s.xr.UID),
				networks: sets.New[string](), vms: vms, unwanted: s.unwantedByNeighbours,
			}
			if w.abandoned, err = s.abandoned(ctx, connection.Installation, w.served); err != nil {
				return nil, err
			}
			byConfig[config.Name] = w
			all = append(all, w)
		}
		byConfig[config.Name].networks.Insert(network.Status.AtProvider.ID)
	}
	return all, nil
}

// abandoned returns the markers of the Services' addresses that have no object, as just after a restore.
func (s *scope) abandoned(ctx context.Context, installation string, served []string) (markers []marker.Marker, err error) {
	for _, service := range served {
		name := services.AddressName(s.xr.Name, service)
		if err := s.kube.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: name}, &cloudv1.PublicIP{}); apierrors.IsNotFound(err) {
			markers = append(markers, marker.For(installation, s.key.Namespace, "PublicIP", name))
		} else if err != nil {
			return nil, err
		}
	}
	return markers, nil
}

// wakeTimeout is for a control plane that has to boot before it can answer.
const wakeTimeout = 5 * time.Minute

// wake starts the control plane of a cluster that was deleted during hibernation, since only the cluster can name its volumes.
// Its VMs' objects may be deleted already, and would start nothing. A VM that cannot start holds the deletion up no longer
// than a cluster that does not answer.
func (s *scope) wake(ctx context.Context) {
	for _, machine := range s.machines {
		id := machine.Spec.PinnedVM()
		if machine.Spec.Binding.Power == "" || slices.Contains(s.progress.woken, id) {
			continue
		}
		if started, err := s.start(ctx, machine.Spec.Binding.VM, id); err != nil {
			log.FromContext(ctx).Info("Cannot start a VM for the inventory", "machine", machine.Name, "cause", err.Error())
		} else if started {
			s.progress.woken = append(s.progress.woken, id)
		}
	}
}

func (s *scope) start(ctx context.Context, bound infrav1.VMBinding, id string) (started bool, err error) {
	connection, err := s.connector.ConnectToRead(ctx, s.key.Namespace, compose.ConfigRef(bound.ProviderConfig))
	if err != nil {
		return false, err
	}
	vm, _, err := connection.Client.VMs.Get(ctx, cloudstack.Cached(faultRetry), id)
	if err != nil || vm.State != cloudstack.VMStopped {
		return false, err
	}
	_, err = connection.Client.StartVM(ctx, id)
	return err == nil, err
}
