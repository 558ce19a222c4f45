package departure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/services"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

// patience is how long a deleted cluster is waited for to answer, and again to remove its own load balancers.
const patience = time.Minute

type errUnreachable struct{ error }

// progress spares work that a restarted provider does again.
type progress struct {
	uid types.UID
	// answers is nil until the cluster has given them, or has been given up.
	answers *answers
	// jobs are by provider config.
	jobs map[string]*cloudstack.Follower
	// woken has the stopped VMs that have been asked to start.
	woken sets.Set[string]
	// answering, looking, removing and asking are waits for the cluster, its Networks, its cloud controller and its neighbours.
	answering, looking, removing, asking grace
}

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

func (s *scope) progress() *progress {
	if p, found := s.memory.Load(s.key); found && p.(*progress).uid == s.xr.UID {
		return p.(*progress)
	}
	p := &progress{uid: s.xr.UID, jobs: map[string]*cloudstack.Follower{}, woken: sets.New[string]()}
	s.memory.Store(s.key, p)
	return p
}

func (s *scope) survey(ctx context.Context) (done bool, err error) {
	p := s.progress()
	if p.answers == nil {
		wait := patience
		if s.xr.Spec.ControlPlanePower != "" {
			wait = wakingPatience
			s.wake(ctx, p)
		}
		patient := p.answering.goesOn(wait)
		found, err := s.ask(ctx, s.key)
		// Without a kubeconfig, or a machine to run the API on, there is nothing to wait for.
		if hopeless := apierrors.IsNotFound(err) || len(s.machines) == 0; err != nil && !hopeless && patient {
			return false, errUnreachable{fmt.Errorf("waiting up to %s for the cluster to name its load balancers and volumes: %w", wait, err)}
		} else if err != nil {
			log.FromContext(ctx).Info("The cluster has not named its load balancers and volumes", "cause", err.Error())
			found = &answers{silent: true}
		}
		p.answers = found
	}
	sweepers, err := s.sweepers(ctx)
	if err != nil {
		return false, err
	}
	// After a move or a restore, the Networks have yet to be made and to look.
	if len(sweepers) == 0 && len(s.xr.Spec.Binding.OccupiedParts) > 0 && p.looking.goesOn(patience) {
		return false, nil
	}
	for _, w := range sweepers {
		if done, err := w.advance(ctx, w.tags); !done {
			return false, err
		}
		if len(w.serving) > 0 && p.removing.goesOn(patience) && !s.deleteServices(ctx, w.serving) {
			return false, nil
		}
		if done, err := w.advance(ctx, w.balancerRemovals); !done {
			return false, err
		}
	}
	return true, nil
}

func (s *scope) sweep(ctx context.Context) (done bool, err error) {
	if deleting, err := s.deletesVolumes(ctx); !deleting {
		return err == nil, err
	}
	sweepers, err := s.sweepers(ctx)
	if err != nil {
		return false, err
	}
	for _, w := range sweepers {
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

// deletesVolumes wants the word of every layer, since a change to Keep may not have come down before the deletion.
func (s *scope) deletesVolumes(ctx context.Context) (bool, error) {
	if s.xr.Spec.Volumes != infrav1.VolumesDelete {
		return false, nil
	}
	claim, whole := &platformv1.KubernetesClusterClaim{}, &platformv1.KubernetesCluster{}
	if err := errors.Join(client.IgnoreNotFound(s.live.Get(ctx, s.key, claim)), client.IgnoreNotFound(s.live.Get(ctx, s.key, whole))); err != nil {
		return false, err
	}
	return (claim.Name == "" || claim.Spec.Volumes == infrav1.VolumesDelete) && (whole.Name == "" || whole.Spec.Volumes == infrav1.VolumesDelete), nil
}

// sweepers returns one for each set of keys with which the cluster has found a network.
func (s *scope) sweepers(ctx context.Context) (all []*sweeper, err error) {
	networks := &cloudv1.NetworkList{}
	if err := s.kube.List(ctx, networks, client.InNamespace(s.key.Namespace)); err != nil {
		return nil, err
	}
	deleting, err := s.deletesVolumes(ctx)
	if err != nil {
		return nil, err
	}
	vms, p, byConfig := sets.New[string](), s.progress(), map[string]*sweeper{}
	for _, machine := range s.machines {
		vms.Insert(strings.TrimPrefix(machine.Spec.ProviderID, infrav1.ProviderIDPrefix))
	}
	for _, network := range networks.Items {
		if !metav1.IsControlledBy(&network, &s.xr) || network.Status.AtProvider.ID == "" {
			continue
		}
		config := network.GetProviderConfigReference()
		if byConfig[config.Name] == nil {
			connection, err := s.connector.ConnectToRead(ctx, s.key.Namespace, config)
			if err != nil {
				return nil, err
			}
			p.jobs[config.Name] = cmp.Or(p.jobs[config.Name], &cloudstack.Follower{})
			w := &sweeper{
				cloud: connection.Client, jobs: p.jobs[config.Name], answers: cmp.Or(p.answers, &answers{}), deletesVolumes: deleting,
				cluster: marker.For(connection.Installation, s.key.Namespace, infrav1.ClusterKind, s.xr.Name), name: s.key.String(), uid: string(s.xr.UID),
				networks: sets.New[string](), vms: vms, unwanted: s.unwantedByNeighbours,
			}
			if w.abandoned, err = s.abandoned(ctx, connection.Installation, w.served); err != nil {
				return nil, err
			}
			byConfig[config.Name], all = w, append(all, w)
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
