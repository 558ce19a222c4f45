package platform_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

const (
	older, current, patched, newer = "v1.32.9", "v1.33.5", "v1.33.6", "v1.34.3"

	controlPlaneKey = "control-plane"
	generalKey      = "pool.general"
	publicKey       = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK"
	otherKey        = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLLL"
)

var serving = xpv2.Condition{Type: xpv2.TypeReady, Status: "True", Reason: xpv2.ReasonAvailable}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// at reads a time in UTC. The tests begin on 1 March 2027, a Monday.
func at(text string) time.Time { return must(time.Parse("2006-01-02 15:04", text)) }

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// convert copies a value through JSON, as the API server does.
func convert[T any](value any) (converted T) {
	check(json.Unmarshal(must(json.Marshal(value)), &converted))
	return converted
}

func field(object compose.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// applied returns what of some children Crossplane writes.
func applied(children compose.Children) map[string]map[string]any {
	all := convert[map[string]map[string]any](children)
	for _, child := range all {
		delete(child, "status")
		delete(child["metadata"].(map[string]any), "generation")
	}
	return all
}

func condition(result compose.Result, kind xpv2.ConditionType) xpv2.Condition {
	status := xpv2.ConditionedStatus{Conditions: result.Conditions}
	return status.GetCondition(kind)
}

func workers(name platformv1.Name, replicas int32) platformv1.Pool {
	return platformv1.Pool{Name: name, Size: "medium", Replicas: &replicas}
}

// A world plays Crossplane for one KubernetesCluster, and checks at each rendering what must always hold.
type world struct {
	t *testing.T
	platform.Inputs
	xr       *platformv1.KubernetesCluster
	spec     *platformv1.KubernetesClusterSpec
	offer    *platformv1.CloudProfileSpec
	observed compose.Children
	result   compose.Result
	capi     clusterAPI
	// addOns has the reason that the provider gives for an add-on, if that is not Ready.
	addOns func(platform.Delivery) xpv2.ConditionReason
	// sources has the content of the add-ons' sources that have been edited.
	sources map[platformv1.Name]string
	// slowRemoval has the provider go on listing the add-ons that a cluster no longer has.
	slowRemoval bool
}

// newWorld asks for a cluster behind NAT, with one pool.
func newWorld(t *testing.T) *world {
	w := &world{t: t, xr: &platformv1.KubernetesCluster{}, observed: compose.Children{}, capi: clusterAPI{}}
	w.Profile, w.Now = &platformv1.CloudProfile{}, at("2027-03-01 12:00")
	check(yaml.UnmarshalStrict(must(os.ReadFile("testdata/inputs/profile.yaml")), w.Profile))
	w.spec, w.offer = &w.xr.Spec, &w.Profile.Spec
	w.xr.SetGroupVersionKind(platformv1.GroupVersion.WithKind(platformv1.ClusterKind))
	w.xr.Namespace, w.xr.Name = "team", "prod"
	*w.spec = platformv1.KubernetesClusterSpec{
		Profile: w.Profile.Name, Version: current,
		ControlPlane: platformv1.ControlPlane{Size: "medium"},
		Workers:      []platformv1.Pool{workers("general", 2)},
	}
	return w
}

// acrossZones asks instead for a virtual IP, SSH keys and a second pool that is autoscaled.
func (w *world) acrossZones() *world {
	w.offer.Zones = []platformv1.Zone{
		{Name: "a", Zone: "Zone A", Network: platformv1.Network{Name: "shared-a"}},
		{Name: "b", Network: platformv1.Network{Name: "shared-b"}},
	}
	w.offer.VirtualIP = &platformv1.VirtualIP{CIDRs: []infrav1.CIDR{"203.0.113.0/28"}, KubeVIPImage: "registry.example.com/kube-vip:v1"}
	w.offer.ExternalCloudProvider = true
	w.spec.API.VirtualIP = "203.0.113.5"
	w.spec.SSH = &platformv1.SSH{AuthorizedKeys: []string{publicKey + " laptop"}}
	w.spec.Workers = append(w.spec.Workers, platformv1.Pool{
		Name: "gpu", Size: "large", Autoscaling: &platformv1.Autoscaling{Min: 1, Max: 5},
		Labels: map[string]platformv1.LabelValue{"example.com/gpu": "yes", "node-role.kubernetes.io/gpu": ""},
		Taints: []platformv1.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}},
	})
	return w
}

func (w *world) controlPlane() *controlplanev1.KubeadmControlPlane {
	return w.observed[controlPlaneKey].(*controlplanev1.KubeadmControlPlane)
}

func (w *world) deployment(key string) *clusterv1.MachineDeployment {
	return w.observed[key].(*clusterv1.MachineDeployment)
}

func (w *world) infrastructure() *infrav1.CloudStackCluster {
	return w.observed["infrastructure"].(*infrav1.CloudStackCluster)
}

func (w *world) keys(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.observed)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

// render runs the function once and applies its result.
func (w *world) render() *world {
	w.t.Helper()
	inputs := func() string { return string(must(json.Marshal([]any{w.xr, w.observed, w.Profile}))) }
	before := inputs()
	result := must(platform.Cluster(w.xr, w.observed, w.Inputs))
	w.result = result
	if inputs() != before {
		w.t.Fatal("rendering changed its inputs")
	}
	// The provider writes that part of the status.
	last := w.xr.Status
	w.xr.Status = w.result.Status.(platformv1.KubernetesClusterStatus)
	w.xr.Status.AddOns = last.AddOns
	w.xr.Status.Supplies = last.Supplies
	w.xr.Status.CertificatesExpire = last.CertificatesExpire
	w.xr.Status.Rollout = last.Rollout
	w.xr.Status.Obstacles = last.Obstacles
	w.xr.SetConditions(condition(w.result, platformv1.TypeClusterReady))
	if w.result.Ready {
		w.xr.SetConditions(serving)
	}

	for key := range w.observed {
		if kept, retired := w.result.Children[key] != nil, slices.Contains(w.result.Retired, key); kept == retired {
			w.t.Fatalf("%s is rendered: %t, and retired: %t", key, kept, retired)
		}
	}
	next := compose.Children{}
	for key, child := range w.result.Children {
		next[key] = store(child, w.observed[key])
	}
	w.observed = next

	if err := w.capi.stranded(w.observed); err != nil {
		w.t.Fatal(err)
	}
	calledReady := w.result.Ready && !last.Provisioned || w.xr.Status.Phase == platformv1.PhaseReady
	if err := w.capi.unfinished(w.observed); err != nil && calledReady {
		w.t.Fatalf("Ready although %v", err)
	}
	return w
}

func (w *world) deliveries() []platform.Delivery {
	cluster, ok := w.observed["cluster"].(*clusterv1.Cluster)
	if !ok {
		return nil
	}
	return must(platform.Deliveries(cluster))
}

// store keeps the old object's status, and counts generations.
func store(wanted, old compose.Object) compose.Object {
	stored := reflect.New(reflect.TypeOf(wanted).Elem()).Interface().(compose.Object)
	check(json.Unmarshal(must(json.Marshal(wanted)), stored))
	stored.SetGeneration(1)
	if deployment, ok := stored.(*clusterv1.MachineDeployment); ok {
		defaultReplicas(deployment, old)
	}
	if old == nil || !field(stored, "Status").IsValid() {
		return stored
	}
	if cluster, ok := stored.(*clusterv1.Cluster); ok {
		cluster.Spec.ControlPlaneEndpoint = old.(*clusterv1.Cluster).Spec.ControlPlaneEndpoint
	}
	field(stored, "Status").Set(field(old, "Status"))
	stored.SetGeneration(old.GetGeneration())
	if spec := field(stored, "Spec"); spec.IsValid() && !reflect.DeepEqual(spec.Interface(), field(old, "Spec").Interface()) {
		stored.SetGeneration(old.GetGeneration() + 1)
	}
	return stored
}

// settle renders until nothing changes, and calls the watchers each time. Cluster API takes a step
// after every second rendering, so that each also meets a status that is behind.
func (w *world) settle(watchers ...func()) *world {
	w.t.Helper()
	state := func() string { return string(must(json.Marshal([]any{w.xr, w.observed}))) }
	for range 200 {
		before := state()
		for range 2 {
			w.render()
			for _, watch := range watchers {
				watch()
			}
		}
		w.reportAddOns()
		if w.capi.step(w.observed); state() == before {
			return w
		}
	}
	w.t.Fatal("the cluster never settles")
	return nil
}

// ready settles the cluster, which must then be as it was asked for.
func (w *world) ready(watchers ...func()) *world {
	w.t.Helper()
	if status := w.settle(watchers...).xr.Status; status.Phase != platformv1.PhaseReady || !w.result.Ready {
		w.t.Fatalf("the cluster is %s, want Ready: %s", status.Phase, status.Message)
	}
	return w
}

func (w *world) wantRefusal(reason xpv2.ConditionReason, words string) {
	w.t.Helper()
	accepted := condition(w.result, platformv1.TypeAccepted)
	if accepted.Status != "False" || accepted.Reason != reason || !strings.Contains(accepted.Message, words) {
		w.t.Errorf("Accepted is %s, %s: %q; want %s with %q", accepted.Status, accepted.Reason, accepted.Message, reason, words)
	}
	equal(w.t, "whether a field is blamed", true, w.result.Refusal != nil && w.result.Refusal.Field != "")
	equal(w.t, "phase", platformv1.PhaseRefused, w.xr.Status.Phase)
	equal(w.t, "message", accepted.Message, w.xr.Status.Message)
}
