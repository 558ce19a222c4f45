package cleanup

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a cluster beside a neighbour, on one network, with all that their software has made.
type site struct {
	*testing.T
	sim     *simulator.Server
	cloud   *cloudstack.Client
	zone    string
	network string
	vm      string
	answers answers
	// doomed has the IDs of what must go, and kept of what must stay with the cluster's mark.
	doomed, kept sets.Set[string]
}

var served = marker.For("default", "team", "PublicIP", "demo-default-web")

func newSite(t *testing.T) *site {
	sim, pool := must(simulator.Start(simulator.Options{Settings: simulator.Generous})),
		must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6, ListInterval: 1}))
	t.Cleanup(func() { pool.Close(); must(0, sim.Close()) })
	s := &site{T: t, sim: sim, doomed: sets.New[string](), kept: sets.New[string]()}
	s.cloud = must(pool.Client(cloudstack.Credentials{URL: sim.URL(), APIKey: sim.User().APIKey, SecretKey: sim.User().SecretKey},
		cloudstack.Scope{}))
	s.answers = answers{balancers: map[string]corev1.Service{}, volumes: map[string]corev1.PersistentVolume{}}
	s.zone = must(s.cloud.LookupZone(t.Context(), cloudstack.Ref{Name: "zone1"})).ID
	offering := must(s.cloud.LookupNetworkOffering(t.Context(), s.zone,
		cloudstack.Ref{Name: "DefaultIsolatedNetworkOfferingWithSourceNatService"}))
	s.network = s.done(s.cloud.CreateNetwork(t.Context(),
		cloudstack.NetworkSpec{Name: "net", DisplayText: "net", ZoneID: s.zone, OfferingID: offering.ID}))
	s.vm = s.deploy("node")
	neighbour := s.deploy("neighbour")

	acquired, requested, shared, theirs, abandoned := s.address(), s.address(), s.address(), s.address(), s.address()
	s.doomed.Insert(acquired, abandoned).Insert(slices.Concat(
		s.balance(acquired, 8001, new(""), s.vm), s.balance(acquired, 8002, new("")),
		s.balance(requested, 8001, new("192.0.2.1"), s.vm), s.balance(shared, 8001, new(""), s.vm))...)
	s.kept.Insert(requested)
	s.balance(shared, 8002, nil, neighbour)
	// The cluster names this Service, but the rule serves a VM that is not its own.
	s.balance(theirs, 8001, new(""), neighbour, s.vm)
	s.done(s.cloud.CreateTags(t.Context(), cloudstack.ResourcePublicIP, abandoned,
		map[string]string{served.TagKey(marker.Owner, s.network): marker.TagValue}))

	const deleted, retained = corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain
	s.doomed.Insert(s.volume("", deleted, s.vm), s.volume("", deleted, ""))
	inherited := s.volume("", deleted, "")
	s.done(s.cloud.CreateTags(t.Context(), cloudstack.ResourceVolume, inherited,
		map[string]string{served.TagKey(marker.From, ""): "team/earlier"}))
	s.kept.Insert(s.volume("", retained, s.vm), s.volume("database", deleted, ""), inherited)
	s.volume("", deleted, neighbour)
	s.volume("", "", "")
	return s
}

func (s *site) done(started cloudstack.Started, err error) string {
	if must(0, err); started.JobID != "" {
		s.until(func(ctx context.Context) (bool, error) {
			job := must(s.cloud.Job(ctx, started.JobID))
			return job.State != cloudstack.JobPending, job.Err
		})
	}
	return started.ID
}

func (s *site) until(done wait.ConditionWithContextFunc) {
	s.Helper()
	if err := wait.PollUntilContextTimeout(s.Context(), 15*time.Millisecond, time.Minute, true, done); err != nil {
		s.Fatal(err)
	}
}

// call is for the commands that only the CSI driver needs.
func (s *site) call(form url.Values) string {
	form.Set("response", "json")
	form.Set("apiKey", s.sim.User().APIKey)
	form.Set("signature", simulator.Sign(form, s.sim.User().SecretKey))
	response := must(http.PostForm(s.sim.URL(), form)) //nolint:bodyclose // It is closed below.
	defer response.Body.Close()
	var reply map[string]cloudstack.Started
	must(0, json.NewDecoder(response.Body).Decode(&reply))
	for _, started := range reply {
		return s.done(started, nil)
	}
	return ""
}

func (s *site) deploy(name string) string {
	return s.done(s.cloud.DeployVM(s.Context(), cloudstack.VMSpec{
		Name: name, ZoneID: s.zone, Networks: []cloudstack.VMNetwork{{NetworkID: s.network}},
		TemplateID:        must(s.cloud.LookupTemplate(s.Context(), s.zone, cloudstack.Ref{Name: "kube"})).ID,
		ServiceOfferingID: must(s.cloud.LookupServiceOffering(s.Context(), s.zone, cloudstack.Ref{Name: "small"})).ID,
	}))
}

func (s *site) address() string {
	return s.done(s.cloud.AssociatePublicIP(s.Context(), cloudstack.PublicIPSpec{ZoneID: s.zone, NetworkID: s.network}))
}

// balance makes the cloud controller's two rules. The cluster has their Service if that has a requested address, or "".
func (s *site) balance(address string, port int, requested *string, vms ...string) []string {
	name := incluster.BalancerName(string(uuid.NewUUID()))
	if requested != nil {
		s.answers.balancers[name] = corev1.Service{Spec: corev1.ServiceSpec{LoadBalancerIP: *requested}}
	}
	rule := s.done(s.cloud.CreateLoadBalancerRule(s.Context(), cloudstack.LoadBalancerRule{
		Name: fmt.Sprint(name, "-tcp-", port), Algorithm: "roundrobin", PublicIPID: address,
		PublicPort: cloudstack.Port(port), PrivatePort: 30000,
	}))
	if len(vms) > 0 {
		s.done(s.cloud.AssignToLoadBalancer(s.Context(), rule, vms...))
	}
	traffic := cloudstack.Traffic{Protocol: "tcp", StartPort: cloudstack.Port(port), EndPort: cloudstack.Port(port)}
	return []string{rule, s.done(s.cloud.CreateFirewallRule(s.Context(), cloudstack.FirewallRule{PublicIPID: address, Traffic: traffic}))}
}

func (s *site) volume(name string, policy corev1.PersistentVolumeReclaimPolicy, vm string) string {
	if name == "" {
		name = "pvc-" + string(uuid.NewUUID())
	}
	offering := must(s.cloud.LookupDiskOffering(s.Context(), s.zone, cloudstack.Ref{Name: "disk-custom"}))
	id := s.call(url.Values{"command": {"createVolume"}, "name": {name}, "zoneid": {s.zone}, "diskofferingid": {offering.ID}, "size": {"1"}})
	if vm != "" {
		s.call(url.Values{"command": {"attachVolume"}, "id": {id}, "virtualmachineid": {vm}})
	}
	if policy != "" {
		s.answers.volumes[id] = corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{PersistentVolumeReclaimPolicy: policy},
		}
	}
	return id
}

func (s *site) account(deletesVolumes bool) *account {
	return &account{
		cloud: s.cloud, jobs: &cloudstack.Follower{}, answers: &s.answers, deletesVolumes: deletesVolumes, abandoned: []marker.Marker{served},
		cluster: marker.For("default", "team", "CloudStackCluster", "demo"), name: "team/demo", uid: "uid",
		networks: sets.New(s.network), vms: sets.New(s.vm),
		unwanted: func(_ context.Context, _ *cloudstack.Client, volumes []string) ([]string, error) { return volumes, nil },
	}
}

func (s *site) ids() sets.Set[string] {
	ids := sets.New[string]()
	for _, item := range must(s.sim.Control().Inventory(s.Context())) {
		if item.Kind != simulator.KindTag && item.Kind != simulator.KindVirtualMachine {
			ids.Insert(item.ID)
		}
	}
	return ids
}

// cleanUp carries out the plans as the controller does, and checks what is left. A crash comes after every step.
func (s *site) cleanUp(deletesVolumes, crashing bool) (failures int) {
	want, w := s.ids().Difference(s.doomed), s.account(deletesVolumes)
	for _, disk := range must(s.cloud.VolumesOf(s.Context(), s.vm)) {
		if disk.Type == cloudstack.VolumeRoot {
			want.Delete(disk.ID)
		}
	}
	carryOut := func(plan func(*account, context.Context) ([]lifecycle.Change, error)) {
		s.until(func(ctx context.Context) (bool, error) {
			if crashing {
				w = s.account(deletesVolumes)
			}
			done, err := w.advance(ctx, func(ctx context.Context) ([]lifecycle.Change, error) { return plan(w, ctx) })
			if err != nil {
				failures++
			}
			return done, nil
		})
	}
	carryOut((*account).tags)
	// The Services have been deleted by now, and only a provider that has run all along remembers them.
	if crashing {
		clear(s.answers.balancers)
	}
	carryOut((*account).balancerRemovals)
	s.done(s.cloud.DestroyVM(s.Context(), s.vm, cloudstack.DestroyOptions{Expunge: true}))
	carryOut((*account).volumeRemovals)

	if diff := cmp.Diff(sets.List(want), sets.List(s.ids())); diff != "" {
		s.Errorf("what is left differs (-want +got):\n%s", diff)
	}
	marked := sets.New[string]()
	for _, volume := range must(s.cloud.DataVolumes(s.Context())) {
		if marker.Origins(volume.Tags)[w.cluster] == "team/demo" {
			marked.Insert(volume.ID)
		}
	}
	for _, ip := range must(s.cloud.PublicIPs.List(s.Context(), cloudstack.Fresh())).Items {
		if marker.Origins(ip.Tags)[w.cluster] == "team/demo" {
			marked.Insert(ip.ID)
		}
	}
	if !marked.Equal(s.kept) {
		s.Errorf("%v have the cluster's mark, want %v", sets.List(marked), sets.List(s.kept))
	}
	return failures
}

func TestVolumesAreKeptByDefault(t *testing.T) {
	s := newSite(t)
	for id := range s.answers.volumes {
		if s.doomed.Has(id) {
			s.doomed.Delete(id)
			s.kept.Insert(id)
		}
	}
	if failures := s.cleanUp(false, false); failures > 0 {
		t.Errorf("%d steps failed", failures)
	}
}

func TestASilentClustersVolumesAreKeptAndMarked(t *testing.T) {
	s := newSite(t)
	attached := s.volume("", "", s.vm)
	s.answers = answers{silent: true}
	w := s.account(true)
	s.until(func(ctx context.Context) (bool, error) { return w.advance(ctx, w.tags) })
	for _, volume := range must(s.cloud.DataVolumes(t.Context())) {
		marked := marker.Origins(volume.Tags)[w.cluster] != ""
		if marked != (volume.VMID == s.vm) || volume.ID == attached && !marked || volume.Tags[w.discard()] != "" {
			t.Errorf("volume %s of VM %q has the tags %v", volume.Name, volume.VMID, volume.Tags)
		}
	}
}

// TestFaultMatrix brings each fault on each call of a cleanup, with and without a crash after every step.
func TestFaultMatrix(t *testing.T) {
	clean := newSite(t)
	before := must(clean.sim.Control().Calls(t.Context()))
	clean.cleanUp(true, false)
	effects := []simulator.Effect{
		simulator.EffectError, simulator.EffectErrorAfter, simulator.EffectDropReply, simulator.EffectFailJob, simulator.EffectCancelJob,
	}
	// A case mostly waits for jobs, so more run at once than there are cores.
	cases, running := 0, errgroup.Group{}
	running.SetLimit(8)
	for command, calls := range must(clean.sim.Control().Calls(t.Context())) {
		if !simulator.IsMutating(command) || command == "destroyVirtualMachine" {
			continue
		}
		for skip := range calls - before[command] {
			for _, effect := range effects {
				if command == "deleteVolume" && (effect == simulator.EffectFailJob || effect == simulator.EffectCancelJob) {
					continue
				}
				for _, crashing := range []bool{false, true} {
					cases++
					running.Go(func() error {
						t.Run(fmt.Sprint(command, "/", skip, "/", effect, "/", crashing), func(t *testing.T) {
							s := newSite(t)
							must(0, s.sim.Control().AddFault(t.Context(), simulator.Fault{Command: command, Effect: effect, Skip: skip, Times: 1}))
							if s.cleanUp(true, crashing) == 0 && !crashing {
								t.Error("the fault was not reported")
							}
						})
						return nil
					})
				}
			}
		}
	}
	must(0, running.Wait())
	if cases != 142 {
		t.Errorf("the matrix has %d cases; say so in docs/reliability.md, and here", cases)
	}
}
