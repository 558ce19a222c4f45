package providerconfig_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/providerconfig"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

var (
	kube      client.Client
	cached    client.Reader
	connector *credentials.Connector
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	// The tests wait for recounts and use no CPU, so they may all run at once.
	must(0, flag.Set("test.parallel", "16"))
	ctrl.SetLogger(klog.Background())
	rest, stop, err := apitest.Start("../../../package/provider/crds")
	must(0, err)
	defer stop()

	scheme := apis.NewScheme(corev1.AddToScheme)
	kube = must(client.New(rest, client.Options{Scheme: scheme}))
	mgr := must(ctrl.NewManager(rest, ctrl.Options{
		Scheme:  scheme,
		Metrics: server.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultTransform: credentials.TrimMetadata},
	}))
	cached = mgr.GetCache()
	pool := must(cloudstack.NewPool(cloudstack.Options{}))
	connector = credentials.NewConnector(mgr.GetClient(), credentials.NewSecretCache(mgr.GetCache(), mgr.GetAPIReader()), pool)

	ctx, cancel := context.WithCancel(context.Background())
	must(0, providerconfig.Setup(ctx, mgr, nil, connector))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	mgr.GetCache().WaitForCacheSync(ctx)
	m.Run()
	cancel()
	must(0, <-stopped)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create[T client.Object](t *testing.T, object T) T {
	t.Helper()
	check(t, kube.Create(t.Context(), object))
	return object
}

func remove(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		check(t, kube.Delete(t.Context(), object))
	}
}

func patch(t *testing.T, object client.Object, format string, args ...any) {
	t.Helper()
	check(t, kube.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func newNamespace(t *testing.T) string {
	return create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}).Name
}

func newSecret(t *testing.T, namespace, name string) *corev1.Secret {
	return create(t, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"owner": "team"}},
		StringData: map[string]string{"api-url": "https://localhost/client/api", "api-key": "key", "secret-key": "hush"},
	})
}

func newConfig(t *testing.T, namespace, secretNamespace string) *configv1.ProviderConfig {
	return create(t, &configv1.ProviderConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"},
		Spec:       configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Namespace: secretNamespace, Name: "keys"}},
	})
}

func newUser(t *testing.T, namespace string, of resource.ProviderConfig) *cloudv1.AffinityGroup {
	_, kind := credentials.EmptyConfig(client.ObjectKeyFromObject(of))
	user := &cloudv1.AffinityGroup{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "user"}}
	user.Spec.ForProvider.Type = cloudv1.HostAffinity
	user.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: kind, Name: of.GetName()})
	return create(t, user)
}

func await(t *testing.T, what string, done func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	check(t, controlplane.Await(ctx, what, done))
}

// connect tries again, as a controller would, while the cache catches up.
func connect(t *testing.T, user cloudv1.Managed) cloudv1.Managed {
	t.Helper()
	await(t, "a connection", func() error {
		// A Secret whose config the controllers have yet to see is released again, until the user's next reconcile.
		key := credentials.ConfigKey(user.GetNamespace(), user.GetProviderConfigReference())
		config, _ := credentials.EmptyConfig(key)
		if err := cached.Get(t.Context(), key, config); err != nil {
			return err
		}
		_, err := connector.Connect(t.Context(), user)
		return err
	})
	return user
}

// awaitStatus waits for the status to start with "<users> users, <Ready's reason>: <message>".
func awaitStatus(t *testing.T, config resource.ProviderConfig, want string) {
	t.Helper()
	await(t, "status "+want, func() error {
		fresh, _ := credentials.EmptyConfig(client.ObjectKeyFromObject(config))
		check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(config), fresh))
		ready := fresh.GetCondition(xpv2.TypeReady)
		got := fmt.Sprintf("%d users, %s: %s", fresh.GetUsers(), ready.Reason, ready.Message)
		if !strings.HasPrefix(got, want) || (ready.Status == corev1.ConditionTrue) != (ready.Reason == xpv2.ReasonAvailable) {
			return fmt.Errorf("it is %s, with Ready %s", got, ready.Status)
		}
		return nil
	})
}

func held(t *testing.T, object client.Object) bool {
	t.Helper()
	object.SetFinalizers(nil)
	check(t, client.IgnoreNotFound(kube.Get(t.Context(), client.ObjectKeyFromObject(object), object)))
	return slices.Contains(object.GetFinalizers(), credentials.FinalizerInUse)
}

func awaitRelease(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		await(t, "a release", func() error {
			if held(t, object) {
				return fmt.Errorf("%T %s is held", object, object.GetName())
			}
			return nil
		})
	}
}

func TestHeldWhileInUse(t *testing.T) {
	t.Parallel()
	team := newNamespace(t)
	secret, config := newSecret(t, team, "keys"), newConfig(t, team, "")
	user := connect(t, newUser(t, team, config))
	awaitStatus(t, config, "1 users, Available")

	remove(t, secret, config)
	awaitStatus(t, config, "1 users, Deleting: still used by AffinityGroup "+team+"/user")
	user.SetAnnotations(map[string]string{"crossplane.io/external-name": "its-resource"})
	connect(t, user)
	if !held(t, secret) || !held(t, config) {
		t.Fatal("the Secret or the config went before its user")
	}

	remove(t, user)
	awaitRelease(t, config, secret)
}

func TestSecretIsReleasedWithItsLastUser(t *testing.T) {
	t.Parallel()
	team := newNamespace(t)
	secret, config := newSecret(t, team, "keys"), newConfig(t, team, "")
	remove(t, connect(t, newUser(t, team, config)))
	awaitRelease(t, secret)
	if secret.Labels["owner"] != "team" || len(secret.Data) != 3 {
		t.Errorf("releasing left labels %v and %d keys", secret.Labels, len(secret.Data))
	}
}

func TestReplacedSecretIsReleased(t *testing.T) {
	t.Parallel()
	team := newNamespace(t)
	old, config := newSecret(t, team, "keys"), newConfig(t, team, "")
	connect(t, newUser(t, team, config))
	if !held(t, old) {
		t.Fatal("connecting did not hold the Secret")
	}
	newSecret(t, team, "next")
	patch(t, config, `{"spec":{"secretRef":{"name":"next"}}}`)
	awaitRelease(t, old)
}

func TestForeignConfigCannotPinASecret(t *testing.T) {
	t.Parallel()
	owner, stranger := newNamespace(t), newNamespace(t)
	secret, own, foreign := newSecret(t, owner, "keys"), newConfig(t, owner, ""), newConfig(t, stranger, owner)
	newUser(t, stranger, foreign)
	remove(t, connect(t, newUser(t, owner, own)), secret, own)
	awaitRelease(t, secret)
}

func TestUnlistedNamespaceCannotPinAClusterConfig(t *testing.T) {
	t.Parallel()
	owner, stranger := newNamespace(t), newNamespace(t)
	secret := newSecret(t, owner, "keys")
	config := &configv1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: owner}}
	config.Spec.SecretRef, config.Spec.AllowedNamespaces = configv1.SecretReference{Namespace: owner, Name: "keys"}, []string{owner}
	newUser(t, stranger, create(t, config))
	user := connect(t, newUser(t, owner, config))

	remove(t, secret, config)
	awaitStatus(t, config, "1 users, Deleting: still used by AffinityGroup "+owner+"/user")
	remove(t, user)
	awaitRelease(t, config, secret)
}

func TestReadyFollowsTheSecret(t *testing.T) {
	t.Parallel()
	owner, guest := newNamespace(t), newNamespace(t)
	own, foreign := newConfig(t, owner, ""), newConfig(t, guest, owner)
	awaitStatus(t, own, "0 users, CredentialsNotFound: the credentials Secret "+owner+"/keys was not found")

	secret := newSecret(t, owner, "keys")
	awaitStatus(t, own, "0 users, Available")
	awaitStatus(t, foreign, "0 users, NotGranted: the credentials Secret "+owner+"/keys was not found, or does not list")

	patch(t, secret, `{"metadata":{"annotations":{%q:%q}}}`, configv1.AnnotationAllowedNamespaces, guest)
	awaitStatus(t, foreign, "0 users, Available")

	patch(t, secret, `{"data":{"api-key":null}}`)
	awaitStatus(t, own, "0 users, CredentialsInvalid")
}
