package cleanup

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// maxChanges is how many are started at once.
const maxChanges = 20

// An account is a deleted cluster's part of one CloudStack account. Each of its plans is worked out from fresh lists, and is
// empty once it has been carried out, so it can be cut off anywhere. What only the cluster could tell is saved in tags before
// anything goes.
type account struct {
	cloud *cloudstack.Client
	jobs  *cloudstack.Follower
	*answers
	deletesVolumes bool
	// unwanted returns those of some volumes that may go.
	unwanted func(ctx context.Context, cloud *cloudstack.Client, volumes []string) ([]string, error)

	// cluster is the marker of the CloudStackCluster, which has the uid. name is for people.
	cluster   marker.Marker
	name, uid string
	// networks and vms are the IDs of the cluster's.
	networks, vms sets.Set[string]
	abandoned     []marker.Marker

	// serving are the Services that tags has found rules for.
	serving []corev1.Service
}

// advance starts the next changes of a plan once the last ones have ended, and reports whether none is left.
func (w *account) advance(ctx context.Context, plan func(context.Context) ([]lifecycle.Change, error)) (done bool, err error) {
	for w.jobs.Busy() {
		job, err := w.jobs.Poll(ctx, w.cloud)
		if job.State == cloudstack.JobPending {
			return false, nil
		}
		if err != nil || job.Err != nil && !cloudstack.IsNotFound(job.Err) {
			return false, errors.Join(err, job.Err)
		}
	}
	changes, err := plan(ctx)
	if err != nil {
		return false, err
	}
	for _, start := range changes[:min(len(changes), maxChanges)] {
		started, failure := start(ctx)
		w.jobs.Add(started)
		if !cloudstack.IsNotFound(failure) {
			err = errors.Join(err, failure)
		}
	}
	return len(changes) == 0, err
}

func (w *account) from() string    { return w.cluster.TagKey(marker.From, "") }
func (w *account) discard() string { return w.cluster.TagKey(marker.Discard, w.uid) }

// tag gives a resource those of the cluster's tags that it lacks, in one job.
func (w *account) tag(kind cloudstack.ResourceType, id string, has cloudstack.Tags, discard bool) []lifecycle.Change {
	tags := map[string]string{}
	for key, wanted := range map[string]bool{w.from(): true, w.discard(): discard} {
		if wanted && has[key] == "" {
			tags[key] = w.name
		}
	}
	if len(tags) == 0 {
		return nil
	}
	return []lifecycle.Change{func(ctx context.Context) (cloudstack.Started, error) { return w.cloud.CreateTags(ctx, kind, id, tags) }}
}

// tags is the plan that records what came from the cluster, and what is to go with it.
func (w *account) tags(ctx context.Context) (changes []lifecycle.Change, err error) {
	if changes, err = w.volumeTags(ctx); err != nil {
		return nil, err
	}
	addresses, err := w.addresses(ctx)
	w.serving = nil
	for _, a := range addresses {
		// The cloud controller keeps an address that a Service has asked for, and without the Service nobody knows.
		acquired := true
		for _, rule := range a.rules {
			service, known := w.balancers[incluster.BalancerOf(rule.Name)]
			acquired = acquired && known && strings.TrimSpace(service.Spec.LoadBalancerIP) == ""
			if known {
				w.serving = append(w.serving, service)
			}
		}
		if len(a.rules) > 0 && !a.shared {
			changes = append(changes, w.tag(cloudstack.ResourcePublicIP, a.ID, a.Tags, acquired)...)
		}
	}
	return changes, err
}

func (w *account) volumeTags(ctx context.Context) (changes []lifecycle.Change, err error) {
	if len(w.volumes) == 0 && !w.silent {
		return nil, nil
	}
	all, err := w.cloud.DataVolumes(ctx)
	for _, volume := range all {
		// A PersistentVolume can name any volume. One that another VM has is not this cluster's.
		claimed, named := w.volumes[volume.ID]
		// Of a silent cluster, only the volumes that its VMs have are known.
		named = named || w.silent && volume.VMID != "" && incluster.IsVolumeName(volume.Name)
		if !named || volume.VMID != "" && !w.vms.Has(volume.VMID) {
			continue
		}
		// The driver names what it makes after the PersistentVolume. Anything else was brought in from outside.
		origins := marker.Origins(volume.Tags)
		delete(origins, w.cluster)
		madeHere := volume.Name == claimed.Name && incluster.IsVolumeName(volume.Name) && len(origins) == 0
		discard := w.deletesVolumes && madeHere && claimed.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
		changes = append(changes, w.tag(cloudstack.ResourceVolume, volume.ID, volume.Tags, discard)...)
	}
	return changes, err
}

// volumeRemovals is the plan for after the VMs have gone. A volume that is attached by then has found another use. One that
// a cluster which was deleted at the same time has tagged to stay, stays.
func (w *account) volumeRemovals(ctx context.Context) (changes []lifecycle.Change, err error) {
	all, err := w.cloud.DataVolumes(ctx)
	var doomed []string
	for _, volume := range all {
		if volume.Tags[w.discard()] != "" && volume.VMID == "" && len(marker.Origins(volume.Tags)) <= 1 {
			doomed = append(doomed, volume.ID)
		}
	}
	if len(doomed) > 0 {
		doomed, err = w.unwanted(ctx, w.cloud, doomed)
	}
	for _, id := range doomed {
		changes = append(changes, lifecycle.Call(w.cloud.DeleteVolume, id))
	}
	return changes, err
}
