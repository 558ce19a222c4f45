package extras

import (
	"fmt"
	"io"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpfake "github.com/crossplane/crossplane-runtime/v2/pkg/resource/fake"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	extrasv1 "github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/extras/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

var (
	scheme = apis.NewScheme(extrasv1.AddToScheme)
	anyID  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // Terraform's debug lines would bury a failure.
	m.Run()
}

// state is what a user can see of an object, and what it did since the last look.
type state struct {
	Ready, Gone bool
	// Owns is the name of the resource that it records as its own, if CloudStack has that.
	Owns string
	// Blocked is the condition's reason and message.
	Blocked string
	// Changes are its calls that could change CloudStack.
	Changes string
}

// world runs one object, through Crossplane's reconciler and the guard, against a simulator.
type world struct {
	*testing.T
	kube    client.Client
	keys    *credentials.Connector
	control *simulator.Control
	sim     *simulator.Server
	// somebody acts in the same account.
	somebody *cloudstack.SDKAdapter

	mg         object
	connector  *connector
	reconciler reconcile.Reconciler
	changes    []string
	// theirs is the ID of the resource that somebody else made. A state has THEIRS in its place.
	theirs string
}

// access changes the provider config and its Secret.
type access func(*configv1.ProviderConfig, *corev1.Secret)

func newWorld(t *testing.T, mg object, grant access) *world {
	t.Parallel()
	w := &world{T: t, mg: mg}
	sim, err := simulator.Start(simulator.Options{Settings: simulator.Generous})
	w.must(err)
	t.Cleanup(func() { w.must(sim.Close()) })
	pool, err := cloudstack.NewPool(cloudstack.Options{})
	w.must(err)
	t.Cleanup(pool.Close)
	w.sim = sim
	user := sim.User()
	cloud, err := pool.Client(cloudstack.Credentials{URL: sim.URL(), APIKey: user.APIKey, SecretKey: user.SecretKey}, cloudstack.Scope{})
	w.must(err)
	w.control, w.somebody = sim.Control(), cloud.SDKAdapter(t.Context())

	config := &configv1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "default"}}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "keys"},
		Data:       map[string][]byte{"api-url": []byte(sim.URL()), "api-key": []byte(user.APIKey), "secret-key": []byte(user.SecretKey)},
	}
	if grant != nil {
		grant(config, secret)
	}
	config.Spec.SecretRef = configv1.SecretReference{Namespace: secret.Namespace, Name: secret.Name}

	mg.SetNamespace("team")
	mg.SetName("object")
	mg.SetUID("uid")
	// With the finalizer from the start, the guard also decides on the deletion of an object that it has only refused.
	mg.SetFinalizers([]string{managed.FinalizerName})
	mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: config.Name})
	if mg.GetManagementPolicies() == nil {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
	}
	w.kube = fake.NewClientBuilder().WithScheme(scheme).WithObjects(config, secret, mg).WithStatusSubresource(mg).Build()
	w.keys = credentials.NewConnector(w.kube, w.kube, pool)
	w.restart(time.Hour)
	return w
}

// restart loses all that the program knew. The reconciler has those of setup's options that bear on the guard.
func (w *world) restart(settlePeriod time.Duration) {
	gvk, err := w.kube.GroupVersionKindFor(w.mg)
	w.must(err)
	all := kinds.All()
	w.connector = newConnector(w.kube, w.keys, all[slices.IndexFunc(all, func(k kinds.Kind) bool { return k.Name == gvk.Kind })], settlePeriod)
	w.reconciler = managed.NewReconciler(&xpfake.Manager{Client: w.kube, Scheme: scheme}, resource.ManagedKind(gvk),
		managed.WithExternalConnector(w.connector), managed.WithManagementPolicies(),
		managed.WithDeterministicExternalName(true), managed.WithInitializers(), managed.WithCreationGracePeriod(0))
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// pass reconciles once, and reports whether that started a change in the background.
func (w *world) pass() (started bool) {
	w.Helper()
	began := time.Now()
	_, err := w.reconciler.Reconcile(w.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(w.mg)})
	w.must(err)
	op := w.connector.trackers.Tracker(w.mg).LastOperation
	return (op.IsRunning() || op.IsEnded()) && !op.StartTime().Before(began)
}

// record runs a function, and notes the changes that CloudStack is asked for meanwhile.
func (w *world) record(run func()) {
	w.Helper()
	before, err := w.control.Calls(w.Context())
	w.must(err)
	run()
	after, err := w.control.Calls(w.Context())
	w.must(err)
	for _, command := range slices.Sorted(maps.Keys(after)) {
		if simulator.IsMutating(command) {
			w.changes = append(w.changes, slices.Repeat([]string{command}, after[command]-before[command])...)
		}
	}
}

func (w *world) awaitEnd() {
	w.Helper()
	select {
	case ended := <-w.connector.ended:
		if got, want := client.ObjectKeyFromObject(ended.Object), client.ObjectKeyFromObject(w.mg); got != want {
			w.Errorf("the end of a change wakes %s, not %s", got, want)
		}
	case <-time.After(time.Minute):
		w.Fatal("the end of a change woke nothing")
	}
}

// reconcile makes some passes, and lets each one's change end before the next.
func (w *world) reconcile(passes int) {
	w.Helper()
	for range passes {
		w.record(func() {
			if w.pass() {
				w.awaitEnd()
			}
		})
	}
}

// settle makes more passes than any case needs, so that a repeated change would show.
func (w *world) settle() { w.Helper(); w.reconcile(5) }

func (w *world) edit(change func()) {
	w.Helper()
	w.must(w.kube.Get(w.Context(), client.ObjectKeyFromObject(w.mg), w.mg))
	change()
	w.must(w.kube.Update(w.Context(), w.mg))
}

func (w *world) delete() { w.Helper(); w.must(w.kube.Delete(w.Context(), w.mg)) }

func (w *world) fault(f simulator.Fault) { w.Helper(); w.must(w.control.AddFault(w.Context(), f)) }

func (w *world) makeTheirGroup(name string) {
	w.Helper()
	groups := w.somebody.SDK.SecurityGroup
	group, err := groups.CreateSecurityGroup(groups.NewCreateSecurityGroupParams(name))
	w.must(err)
	w.theirs = group.Id
}

func (w *world) foundID() string { return w.mg.GetAnnotations()[lifecycle.AnnotationFoundID] }

func (w *world) expect(want state) {
	w.Helper()
	got := state{Changes: strings.Join(w.changes, " ")}
	w.changes = nil
	err := w.kube.Get(w.Context(), client.ObjectKeyFromObject(w.mg), w.mg)
	if got.Gone = apierrors.IsNotFound(err); !got.Gone {
		w.must(err)
		got.Ready = w.mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
		got.Owns = w.nameOf(w.foundID())
		if w.theirs != "" && w.foundID() == w.theirs {
			got.Owns = "THEIRS"
		}
		if blocked := w.mg.GetCondition(cloudv1.TypeBlocked); blocked.Status == corev1.ConditionTrue {
			got.Blocked = anyID.ReplaceAllStringFunc(fmt.Sprintf("%s: %s", blocked.Reason, blocked.Message), func(id string) string {
				if id == w.theirs {
					return "THEIRS"
				}
				return "ID"
			})
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("-want +got:\n%s\nSynced: %s", diff, w.mg.GetCondition(xpv2.TypeSynced).Message)
	}
}

func (w *world) nameOf(id string) string {
	inventory, err := w.control.Inventory(w.Context())
	w.must(err)
	// A key pair is known by its name.
	if i := slices.IndexFunc(inventory, func(item simulator.Item) bool { return item.ID == id || item.Name == id }); i >= 0 {
		return inventory[i].Name
	}
	return ""
}

func newGroup(name string, policies ...xpv2.ManagementAction) *extrasv1.SecurityGroup {
	group := &extrasv1.SecurityGroup{}
	group.Spec.ForProvider.Name, group.Spec.ManagementPolicies = &name, policies
	return group
}
