package managed_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// awaitTimeout allows for a machine that is busy with other work.
const awaitTimeout = 45 * time.Second

var (
	allPolicies   = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	observeOnly   = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	observeDelete = xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionDelete}
)

// world is a namespace with a provider config for a simulated cloud.
type world struct {
	*testing.T
	ctx       context.Context
	namespace string
	server    *simulator.Server
	control   *simulator.Control
	// outside acts on the cloud as somebody other than the provider.
	outside *cloudstack.Client
	// apiURL is where the provider is told that the cloud is.
	apiURL string
}

func newWorld(t *testing.T) *world { return newWorldWith(t, configv1.ProviderConfigSpec{}) }

func newWorldWith(t *testing.T, config configv1.ProviderConfigSpec) *world {
	return newWorldOn(t, simulator.Options{Settings: simulator.Generous}, config)
}

func newWorldOn(t *testing.T, cloud simulator.Options, config configv1.ProviderConfigSpec) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, ctx: context.Background()}
	var err error
	w.server, err = simulator.Start(cloud)
	w.must(err)
	t.Cleanup(func() { _ = w.server.Close() })
	w.control, w.apiURL = w.server.Control(), w.server.URL()

	pool, err := newPool(0)
	w.must(err)
	t.Cleanup(pool.Close)
	keys := w.server.User()
	w.outside, err = pool.Client(cloudstack.Credentials{URL: w.server.URL(), APIKey: keys.APIKey, SecretKey: keys.SecretKey},
		cloudstack.Scope{Project: config.Project})
	w.must(err)
	return w.neighbour(config)
}

// neighbour returns another namespace with the same cloud and keys.
func (w *world) neighbour(config configv1.ProviderConfigSpec) *world {
	w.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	w.must(kube.Create(w.ctx, namespace))
	other := *w
	other.namespace = namespace.Name

	config.SecretRef.Name = "keys"
	other.must(kube.Create(w.ctx, &corev1.Secret{ObjectMeta: other.named("keys"), StringData: w.secretData(w.server.User())}))
	other.must(kube.Create(w.ctx, &configv1.ProviderConfig{ObjectMeta: other.named("default"), Spec: config}))
	return &other
}

func (w *world) secretData(keys simulator.Keys) map[string]string {
	return map[string]string{cloudstack.KeyAPIURL: w.apiURL, cloudstack.KeyAPIKey: keys.APIKey, cloudstack.KeySecretKey: keys.SecretKey}
}

func (w *world) useKeys(keys simulator.Keys) {
	w.Helper()
	secret := &corev1.Secret{ObjectMeta: w.named("keys")}
	w.edit(secret, func() { secret.StringData = w.secretData(keys) })
}

func (w *world) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, want, got any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("%s: -want +got:\n%s", what, diff)
	}
}

// eventually waits until check has no complaint.
func (w *world) eventually(check func() (complaint string)) {
	w.Helper()
	deadline := time.Now().Add(awaitTimeout)
	for complaint := check(); complaint != ""; complaint = check() {
		if time.Now().After(deadline) {
			w.Fatal(complaint)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// create makes the object under a name, and leaves it in mg as the API server has it.
func (w *world) create(name string, mg v1alpha1.Managed) {
	w.Helper()
	mg.SetNamespace(w.namespace)
	mg.SetName(name)
	mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: "default"})
	w.must(kube.Create(w.ctx, mg))
	// What a test leaves would go on polling a simulator that is gone.
	left := mg.DeepCopyObject().(v1alpha1.Managed)
	w.Cleanup(func() {
		if !kerrors.IsNotFound(cached.Get(w.ctx, client.ObjectKeyFromObject(left), left)) {
			w.orphan(left)
		}
	})
}

// edit changes the latest version of an object.
func (w *world) edit(obj client.Object, change func()) {
	w.Helper()
	// A controller that keeps failing writes many times a second here, and can win several races in a row.
	manyTries := retry.DefaultRetry
	manyTries.Steps = 200
	w.must(client.IgnoreNotFound(retry.RetryOnConflict(manyTries, func() error {
		if err := kube.Get(w.ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		change()
		return kube.Update(w.ctx, obj)
	})))
}

// await waits until the object, which it keeps refreshed, is as wanted.
func (w *world) await(mg v1alpha1.Managed, what string, wanted func() bool) {
	w.Helper()
	key, uid, generation := client.ObjectKeyFromObject(mg), mg.GetUID(), mg.GetGeneration()
	w.eventually(func() string {
		if err := cached.Get(w.ctx, key, mg); err != nil {
			return err.Error()
		}
		if mg.GetUID() == uid && mg.GetGeneration() >= generation && wanted() {
			return ""
		}
		status, _ := json.Marshal(reflect.ValueOf(mg).Elem().FieldByName("Status").Interface())
		return fmt.Sprintf("%T %s is not %s: %s", mg, key.Name, what, status)
	})
}

func isReady(mg v1alpha1.Managed) bool {
	return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
}

func isSettled(mg v1alpha1.Managed) bool {
	synced := mg.GetCondition(xpv2.TypeSynced)
	return synced.Status == corev1.ConditionTrue && synced.ObservedGeneration == mg.GetGeneration() && blockedReason(mg) == ""
}

func blockedReason(mg v1alpha1.Managed) xpv2.ConditionReason {
	return mg.GetCondition(v1alpha1.TypeBlocked).Reason
}

// ready waits for the object to be ready with the given ownership, and returns its ID.
func (w *world) ready(mg v1alpha1.Managed, ownership v1alpha1.Ownership) string {
	w.Helper()
	w.await(mg, "ready and "+string(ownership), func() bool {
		at := mg.Observed()
		return isReady(mg) && isSettled(mg) && at.Ownership == ownership && at.Claiming == "" && at.ID == meta.GetExternalName(mg)
	})
	return mg.Observed().ID
}

// owned creates an object, and returns its ID once it is ready.
func (w *world) owned(name string, mg v1alpha1.Managed) string {
	w.Helper()
	w.create(name, mg)
	return w.ready(mg, v1alpha1.Owned)
}

func (w *world) blocked(mg v1alpha1.Managed, reason xpv2.ConditionReason, words ...string) {
	w.Helper()
	w.await(mg, fmt.Sprintf("blocked by %s %q", reason, words), func() bool {
		for _, word := range words {
			if !strings.Contains(mg.GetCondition(v1alpha1.TypeBlocked).Message, word) {
				return false
			}
		}
		return blockedReason(mg) == reason
	})
}

func (w *world) gone(mg v1alpha1.Managed) {
	w.Helper()
	w.eventually(func() string {
		// The cache may also lack an object because it has yet to see it.
		key := client.ObjectKeyFromObject(mg)
		if kerrors.IsNotFound(cached.Get(w.ctx, key, mg)) && kerrors.IsNotFound(kube.Get(w.ctx, key, mg)) {
			return ""
		}
		return fmt.Sprintf("%T %s is still there: %+v", mg, key.Name, mg.GetCondition(v1alpha1.TypeBlocked))
	})
}

func (w *world) delete(objects ...v1alpha1.Managed) {
	w.Helper()
	for _, mg := range objects {
		w.must(kube.Delete(w.ctx, mg))
	}
	for _, mg := range objects {
		w.gone(mg)
	}
}

// orphan removes the object and leaves its resource, as a move does.
func (w *world) orphan(mg v1alpha1.Managed) {
	w.Helper()
	w.edit(mg, func() {
		mg.SetManagementPolicies(observeOnly)
		mg.SetFinalizers(nil)
	})
	w.must(client.IgnoreNotFound(kube.Delete(w.ctx, mg)))
	if _, own := mg.GetLabels()[ownProviderLabel]; !own {
		w.gone(mg)
	}
}

func (w *world) inventory() simulator.Inventory {
	w.Helper()
	inventory, err := w.control.Inventory(w.ctx)
	w.must(err)
	return inventory
}

func (w *world) calls() map[string]int {
	w.Helper()
	calls, err := w.control.Calls(w.ctx)
	w.must(err)
	return calls
}

func (w *world) changes() map[string]int {
	calls := w.calls()
	maps.DeleteFunc(calls, func(command string, _ int) bool { return !simulator.IsMutating(command) })
	return calls
}

func (w *world) fault(f simulator.Fault) {
	w.Helper()
	w.must(w.control.AddFault(w.ctx, f))
}

// deny leaves the user the provider's role, less one command.
func (w *world) deny(command string) {
	w.Helper()
	role := slices.DeleteFunc(cloudstack.Commands(), func(c string) bool { return c == command })
	w.must(w.control.SetRole(w.ctx, simulator.Owner{Account: simulator.UserAccount}, role))
}

func (w *world) onRelease(release simulator.Release) {
	w.Helper()
	w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{Release: &release}))
}

// awaitCalls waits for n more calls of a command.
func (w *world) awaitCalls(command string, n int) {
	w.Helper()
	want := w.calls()[command] + n
	w.eventually(func() string {
		if got := w.calls()[command]; got < want {
			return fmt.Sprintf("%s was called %d times, want %d", command, got, want)
		}
		return ""
	})
}

// awaitConfigSeen waits until the shared provider has the latest versions of the namespace's config and Secret.
// Until then it may give them their finalizers again.
func (w *world) awaitConfigSeen() {
	w.Helper()
	for name, obj := range map[string]client.Object{"default": &configv1.ProviderConfig{}, "keys": kubeapi.Metadata("Secret")} {
		key := client.ObjectKey{Namespace: w.namespace, Name: name}
		w.eventually(func() string {
			latest, seen := obj.DeepCopyObject().(client.Object), obj.DeepCopyObject().(client.Object)
			w.must(kube.Get(w.ctx, key, latest))
			if err := providerCache.Get(w.ctx, key, seen); err != nil || seen.GetResourceVersion() != latest.GetResourceVersion() {
				return fmt.Sprintf("the provider has yet to see the latest %s: %v", key, err)
			}
			return ""
		})
	}
}

// quiet checks that further polls, counted by a list command, change nothing anywhere.
func (w *world) quiet(list string) {
	w.Helper()
	w.awaitConfigSeen()
	changes, written := w.changes(), writes.in(w.namespace)
	w.awaitCalls(list, 3)
	w.equal("mutating calls", changes, w.changes())
	w.equal("Kubernetes writes", written, writes.in(w.namespace))
}
