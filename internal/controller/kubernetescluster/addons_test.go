package kubernetescluster

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon/installer"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
)

const (
	password = "hunter2"
	shared   = `{"name":"keys","secretRef":{"namespace":"platform","name":"keys"}}`
)

var prod = client.ObjectKey{Namespace: "team", Name: "prod"}

func manifestWith(value string) map[string][]byte {
	return map[string][]byte{"a.yaml": []byte("{apiVersion: v1, kind: Secret, metadata: {name: keys}, key: " + value + "}")}
}

// world is a cluster with one add-on. The installer's tests and the end-to-end ones have real clusters; this has the clock.
type world struct {
	*testing.T
	*reconciler
	profile *platformv1.CloudProfile
	source  *corev1.Secret
	cluster *clusterv1.Cluster
	clock   time.Time

	// These are the workload cluster: what it has taken, and what it answers.
	request string
	taken   []addon.Object
	pruned  []addon.Object
	applied bool
	failure error
	away    error

	reads, visits, repairs int
}

func newWorld(t *testing.T, pinned string) *world {
	w := &world{T: t, clock: time.Now()}
	xr := &platformv1.KubernetesCluster{ObjectMeta: metav1.ObjectMeta{Namespace: prod.Namespace, Name: prod.Name, UID: "xr"}}
	xr.Spec.Profile = "standard"
	w.cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{
		Namespace: prod.Namespace, Name: prod.Name, OwnerReferences: []metav1.OwnerReference{{UID: xr.UID, Controller: new(true)}},
	}}
	w.cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: "127.0.0.1", Port: 6443}
	w.cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	w.profile = &platformv1.CloudProfile{ObjectMeta: metav1.ObjectMeta{Name: xr.Spec.Profile}, Spec: platformv1.CloudProfileSpec{
		AllowedNamespaces: []string{prod.Namespace},
		AddOns:            []platformv1.AddOn{{Name: "keys", SecretRef: &platformv1.AddOnSource{Namespace: "platform", Name: "keys"}}},
	}}
	w.source = &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "keys"}, Type: corev1.SecretTypeOpaque, Data: manifestWith(password),
	}
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithStatusSubresource(xr).
		WithObjects(xr, w.cluster, w.profile, w.source).Build()
	live := interceptor.NewClient(kube, interceptor.Funcs{
		Get: func(ctx context.Context, kube client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			w.reads++
			return kube.Get(ctx, key, object)
		},
		// The fake cannot select Secrets by their type.
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return nil },
	})
	w.reconciler = &reconciler{kube: kube, metadata: kube, live: live, sources: live, digests: lru.New(10), rollouts: rollout.NewFeed()}
	w.restart()
	w.pin(pinned)
	return w
}

func (w *world) restart() {
	w.applier = newApplier(w.kube, w.live, w.live)
	w.applier.now = func() time.Time { return w.clock }
	w.applier.sync = w.sync
	w.applier.reported = make(chan event.GenericEvent, 100)
}

func (w *world) pin(pinned string) { w.storeBlueprint(`{"addOns":[` + pinned + `]}`) }

func (w *world) remove() {
	w.storeBlueprint(`{"removedAddOns":[` + strings.Replace(shared, "}}", `},"removed":true}`, 1) + `]}`)
}

func (w *world) storeBlueprint(stored string) {
	w.cluster.Annotations = map[string]string{platformv1.AnnotationBlueprint: stored}
	w.must(w.kube.Update(w.Context(), w.cluster))
}

func (w *world) sync(
	ctx context.Context, _ client.ObjectKey, addOns, removed []installer.AddOn, repair bool,
) ([]installer.Result, error) {
	w.visits++
	if repair {
		w.repairs++
	}
	if w.away != nil {
		return nil, w.away
	}
	if len(removed) > 0 {
		var err error
		w.pruned, err = removed[0].Read(ctx, false)
		return []installer.Result{{Name: removed[0].Name, Applied: true, Err: err}}, nil
	}
	if a := addOns[0]; a.Request != w.request {
		objects, err := a.Read(ctx, w.request != "")
		if err != nil {
			return []installer.Result{{Name: a.Name, Err: err}}, nil //nolint:nilerr // It is in the result.
		}
		w.request, w.taken = a.Request, objects
	}
	return []installer.Result{
		{Name: addOns[0].Name, Record: "record", Digest: addon.Digest(w.taken), Applied: w.applied, Err: w.failure},
	}, nil
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) after(d time.Duration) []platformv1.AddOnStatus {
	w.Helper()
	w.clock = w.clock.Add(d)
	for _, controller := range []reconcile.Reconciler{w.applier, w.reconciler} {
		_, err := controller.Reconcile(w.Context(), reconcile.Request{NamespacedName: prod})
		w.must(err)
	}
	xr := &platformv1.KubernetesCluster{}
	w.must(w.kube.Get(w.Context(), prod, xr))
	return xr.Status.AddOns
}

func (w *world) expect(d time.Duration, reason xpv2.ConditionReason, words string) platformv1.AddOnStatus {
	w.Helper()
	got := w.after(d)[0]
	if got.Reason != reason || !strings.Contains(got.Message, words) || strings.Contains(got.Message, password) {
		w.Fatalf("the add-on is %s: %q; want %s with %q", got.Reason, got.Message, reason, words)
	}
	return got
}

func (w *world) expectTaken(value string) {
	w.Helper()
	got := ""
	if len(w.taken) > 0 {
		got = w.taken[0].Manifest.Object["key"].(string)
	}
	if got != value {
		w.Errorf("the cluster has %q, want %q", got, value)
	}
}

func (w *world) store(files map[string][]byte) {
	w.source.Data = files
	w.must(w.kube.Update(w.Context(), w.source))
}

func settled(t *testing.T) *world {
	w := newWorld(t, shared)
	w.expect(0, platformv1.ReasonReady, "")
	w.reads, w.visits, w.repairs = 0, 0, 0
	return w
}

func TestASettledAddOnIsOnlyRepaired(t *testing.T) {
	w := settled(t)
	w.expect(repairInterval/2, platformv1.ReasonReady, "")
	w.expect(repairInterval/2, platformv1.ReasonReady, "")
	if w.reads != 0 || w.visits != 1 || w.repairs != 1 {
		t.Errorf("there were %d reads, %d visits and %d repairs", w.reads, w.visits, w.repairs)
	}
}

func TestAnEditWaitsForTheNextRequest(t *testing.T) {
	w := settled(t)
	w.store(map[string][]byte{"a.yaml": append(manifestWith(password)["a.yaml"], " # A comment."...)})
	if w.expect(0, platformv1.ReasonReady, "").Edited {
		t.Error("a comment counts as an edit")
	}
	w.store(manifestWith("rotated"))
	if !w.expect(repairInterval, platformv1.ReasonReady, "").Edited {
		t.Error("the edit is not reported")
	}
	w.expectTaken(password)

	w.pin(strings.Replace(shared, "}}", `},"edits":1}`, 1))
	if w.expect(0, platformv1.ReasonReady, "").Edited {
		t.Error("the edit is reported after it was taken")
	}
	w.expectTaken("rotated")
}

func TestABrokenSourceChangesNothing(t *testing.T) {
	for name, restarts := range map[string]bool{"running": false, "restarted": true} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			if restarts {
				w.restart()
			}
			w.store(map[string][]byte{"a.yaml": []byte("key: *" + password)})
			w.expect(0, platformv1.ReasonAddOnInvalid, "a.yaml: document 1 is not YAML")
			w.store(manifestWith("corrected"))
			if !w.expect(0, platformv1.ReasonReady, "").Edited {
				t.Error("the correction is not pending")
			}
			w.must(w.kube.Delete(t.Context(), w.source))
			w.expect(0, platformv1.ReasonAddOnNotFound, "Secret platform/keys was not found")
			w.expectTaken(password)
		})
	}
}

func TestASharedSourceIsReadOnlyWhileItIsOffered(t *testing.T) {
	for name, withdraw := range map[string]func(*platformv1.CloudProfileSpec){
		"namespace": func(s *platformv1.CloudProfileSpec) { s.AllowedNamespaces = []string{"other"} },
		"source":    func(s *platformv1.CloudProfileSpec) { s.AddOns[0].SecretRef.Name = "other" },
	} {
		t.Run(name, func(t *testing.T) {
			fresh, running := newWorld(t, shared), settled(t)
			for _, w := range []*world{fresh, running} {
				withdraw(&w.profile.Spec)
				w.must(w.kube.Update(t.Context(), w.profile))
				w.store(manifestWith("rotated"))
			}
			fresh.expect(0, platformv1.ReasonAddOnNotFound, "no longer offers Secret platform/keys")
			fresh.expectTaken("")
			if running.expect(repairInterval, platformv1.ReasonReady, "").Edited || running.reads > 0 {
				t.Error("the source was read")
			}
			running.expectTaken(password)
		})
	}
}

func withFormerCopy(t *testing.T) *world {
	w := newWorld(t, shared)
	deliveries, err := platform.Deliveries(w.cluster)
	w.must(err)
	w.must(w.kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: prod.Namespace, Name: deliveries[0].FormerCopy.Name},
		Type:       addonsv1.ClusterResourceSetSecretType,
		Data:       manifestWith("running"),
	}))
	return w
}

func TestAnEarlierReleasesCopyIsWhatTheClusterHas(t *testing.T) {
	w := withFormerCopy(t)
	if !w.expect(0, platformv1.ReasonReady, "").Edited {
		t.Error("the source's other content is not pending")
	}
	w.expectTaken("running")
}

func TestAnInlineSourceMayComeLate(t *testing.T) {
	w := newWorld(t, `{"name":"cni","digest":"0"}`)
	w.expect(0, platformv1.ReasonProgressing, "was not found")
	w.expect(graceOf[installer.Transient], platformv1.ReasonAddOnRefused, "was not found")
}

func TestAFailureIsAFaultOnceItLasts(t *testing.T) {
	for kind, grace := range graceOf {
		for applied, fault := range map[bool]xpv2.ConditionReason{false: platformv1.ReasonAddOnRefused, true: platformv1.ReasonAddOnUnhealthy} {
			w := newWorld(t, shared)
			w.applied, w.failure = applied, &installer.Failure{Kind: kind, Message: "the cause"}
			w.expect(0, platformv1.ReasonProgressing, "the cause")
			w.expect(grace-time.Second, platformv1.ReasonProgressing, "the cause")
			w.expect(problemRetry, fault, "the cause")
			w.restart()
			w.expect(0, fault, "the cause")
			w.failure = nil
			w.expect(problemRetry, platformv1.ReasonReady, "")
		}
	}
}

func TestAnOutageBlamesNoAddOn(t *testing.T) {
	w := settled(t)
	w.away = io.EOF
	w.expect(repairInterval, platformv1.ReasonReady, "")
	w.expect(time.Hour, platformv1.ReasonReady, "")
}

func TestAWithdrawnSourcesFaultEndsWithoutAVisit(t *testing.T) {
	w := settled(t)
	w.must(w.kube.Delete(t.Context(), w.source))
	w.expect(0, platformv1.ReasonAddOnNotFound, "")
	w.restart()
	w.away = io.EOF
	w.profile.Spec.AddOns[0].SecretRef.Name = "successor"
	w.must(w.kube.Update(t.Context(), w.profile))
	w.expect(0, platformv1.ReasonProgressing, "")
}

func TestARemovalIsReportedUntilTheBlueprintEndsIt(t *testing.T) {
	w := settled(t)
	w.away = io.EOF
	w.remove()
	if !w.expect(0, platformv1.ReasonProgressing, "EOF").Removed {
		t.Error("it is not marked as removed")
	}
	w.away = nil
	w.expect(problemRetry, platformv1.ReasonReady, "")

	w.pin("")
	w.visits = 0
	if left := w.after(time.Hour); len(left) > 0 || w.visits > 0 {
		t.Errorf("%v is left, after %d visits to a cluster with no add-on", left, w.visits)
	}
}

func TestOnlyAFormerCopySaysWhatAnUnrecordedAddOnHad(t *testing.T) {
	for w, want := range map[*world]int{newWorld(t, shared): 0, withFormerCopy(t): 1} {
		w.remove()
		if w.expect(0, platformv1.ReasonReady, ""); len(w.pruned) != want {
			t.Errorf("%d objects are pruned, want %d", len(w.pruned), want)
		}
	}
}

func TestARepeatedRemovalDoesNotTurnToTheFormerCopy(t *testing.T) {
	w := withFormerCopy(t)
	w.expect(0, platformv1.ReasonReady, "")
	w.remove()
	w.visits = 0
	for range 2 {
		if w.expect(repairInterval, platformv1.ReasonReady, ""); len(w.pruned) > 0 {
			t.Fatal("the former copy's objects are pruned, whoever has made them")
		}
	}
	if w.visits != 2 {
		t.Errorf("there were %d visits", w.visits)
	}
}
