package credentials_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	namespaces = configv1.AnnotationAllowedNamespaces
	accounts   = configv1.AnnotationAllowedAccounts
	projects   = configv1.AnnotationAllowedProjects
	imports    = configv1.AnnotationAllowImport
)

type (
	grants = map[string]string
	spec   = configv1.ProviderConfigSpec
)

var (
	scheme     = apis.NewScheme(corev1.AddToScheme)
	local      = &xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: "default"}
	everywhere = &xpv2.ProviderConfigReference{Kind: configv1.ClusterProviderConfigKind, Name: "default"}
)

func newSecret(namespace string, annotations grants) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "keys", Annotations: annotations},
		Data: map[string][]byte{
			"api-url": []byte("https://localhost:8443/client/api"), "api-key": []byte("first"), "secret-key": []byte("hush"),
		},
	}
}

// newConfig returns a config of namespace team.
func newConfig(secretNamespace string, s spec) *configv1.ProviderConfig {
	s.SecretRef = configv1.SecretReference{Namespace: secretNamespace, Name: "keys"}
	return &configv1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "default"}, Spec: s}
}

func newKube(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
}

func newConnector(t *testing.T, kube client.Client, live client.Reader) *credentials.Connector {
	t.Helper()
	pool, err := cloudstack.NewPool(cloudstack.Options{})
	check(t, err)
	t.Cleanup(pool.Close)
	return credentials.NewConnector(kube, live, pool)
}

func user(ref *xpv2.ProviderConfigReference) *cloudv1.Network {
	network := &cloudv1.Network{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "net"}}
	network.SetProviderConfigReference(ref)
	return network
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome puts the result of connecting into words.
func outcome(connection *credentials.Connection, err error) string {
	var refused *problem.Problem
	switch {
	case errors.As(err, &refused):
		return string(refused.Reason) + ": " + refused.Message
	case err != nil:
		return "failed: " + err.Error()
	case connection.AllowImport:
		return "may import"
	}
	return "connected"
}

// wantOutcome connects, and checks that the config and Secret are held only if that succeeds.
func wantOutcome(t *testing.T, want string, ref *xpv2.ProviderConfigReference, objects ...client.Object) {
	t.Helper()
	kube := newKube(objects...)
	connection, err := newConnector(t, kube, kube).Connect(t.Context(), user(ref))
	if got := outcome(connection, err); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, object := range objects {
		check(t, kube.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		if held := slices.Contains(object.GetFinalizers(), credentials.FinalizerInUse); held != (err == nil) {
			t.Errorf("%T is held: %t, after error %v", object, held, err)
		}
	}
}

const closed = "NotGranted: the credentials Secret vault/keys was not found, or does not list namespace team in its annotation " +
	namespaces

func TestGrants(t *testing.T) {
	unlisted := func(namespace, what, annotation string) string {
		return fmt.Sprintf("NotGranted: the credentials Secret %s/keys does not list %s in its annotation %s", namespace, what, annotation)
	}
	ci := spec{Domain: "eng", Account: "ci"}
	for name, tc := range map[string]struct {
		namespace string
		grants    grants
		spec      spec
		want      string
	}{
		"own Secret":                {"team", nil, spec{}, "connected"},
		"closed Secret":             {"vault", nil, spec{}, closed},
		"empty grant":               {"vault", grants{namespaces: ""}, spec{}, closed},
		"similar names":             {"vault", grants{namespaces: "team-b,tea,te*"}, spec{}, closed},
		"closed hides the rest":     {"vault", grants{accounts: "*", projects: "*"}, ci, closed},
		"listed namespace":          {"vault", grants{namespaces: "other, team "}, spec{}, "connected"},
		"any namespace":             {"vault", grants{namespaces: "*"}, spec{}, "connected"},
		"account without grant":     {"team", nil, ci, unlisted("team", "account ROOT/eng/ci", accounts)},
		"listed account":            {"team", grants{accounts: "ROOT/admin, ROOT/eng/ci"}, ci, "connected"},
		"account spelled anew":      {"team", grants{accounts: "eng/ci"}, spec{Domain: "/Root/eng/", Account: "ci"}, "connected"},
		"any account":               {"team", grants{accounts: "*"}, ci, "connected"},
		"same name in other domain": {"team", grants{accounts: "ROOT/ci"}, ci, unlisted("team", "account ROOT/eng/ci", accounts)},
		"path as an account": {
			"team", grants{accounts: "ROOT/eng/ci"}, spec{Account: "eng/ci"}, unlisted("team", "account ROOT/eng/ci", accounts),
		},
		"slash as an account":      {"team", nil, spec{Account: "/"}, unlisted("team", "account ROOT/", accounts)},
		"project, own Secret":      {"team", nil, spec{Project: "web"}, "connected"},
		"project, own, restricted": {"team", grants{projects: "db"}, spec{Project: "web"}, unlisted("team", `project "web"`, projects)},
		"project, foreign Secret":  {"vault", grants{namespaces: "*"}, spec{Project: "web"}, unlisted("vault", `project "web"`, projects)},
		"listed project":           {"vault", grants{namespaces: "*", projects: "db,web"}, spec{Project: "web"}, "connected"},
		"import, own Secret":       {"team", nil, spec{AllowImport: true}, "may import"},
		"import, foreign Secret":   {"vault", grants{namespaces: "*", imports: "other"}, spec{AllowImport: true}, "connected"},
		"import, granted":          {"vault", grants{namespaces: "*", imports: "team"}, spec{}, "may import"},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutcome(t, tc.want, local, newConfig(tc.namespace, tc.spec), newSecret(tc.namespace, tc.grants))
		})
	}
}

func TestClusterProviderConfig(t *testing.T) {
	const refused = "NotGranted: ClusterProviderConfig default does not list namespace team in spec.allowedNamespaces"
	for name, tc := range map[string]struct {
		allowed []string
		spec    spec
		ref     *xpv2.ProviderConfigReference
		want    string
	}{
		"nobody":              {nil, spec{}, everywhere, refused},
		"others":              {[]string{"other"}, spec{}, everywhere, refused},
		"listed":              {[]string{"other", "team"}, spec{}, everywhere, "connected"},
		"by default":          {[]string{"*"}, spec{}, nil, "connected"},
		"needs no annotation": {[]string{"*"}, spec{Account: "ci", Project: "web", AllowImport: true}, everywhere, "may import"},
	} {
		t.Run(name, func(t *testing.T) {
			config := &configv1.ClusterProviderConfig{
				ObjectMeta: metav1.ObjectMeta{Name: "default"},
				Spec:       configv1.ClusterProviderConfigSpec{ProviderConfigSpec: newConfig("vault", tc.spec).Spec, AllowedNamespaces: tc.allowed},
			}
			wantOutcome(t, tc.want, tc.ref, config, newSecret("vault", nil))
		})
	}
}

func TestMissingAndBroken(t *testing.T) {
	wantOutcome(t, "CredentialsNotFound: ProviderConfig default was not found", local)
	wantOutcome(t, "CredentialsNotFound: ClusterProviderConfig default was not found", nil, newConfig("", spec{}))
	wantOutcome(t, "CredentialsNotFound: the credentials Secret team/keys was not found", local, newConfig("", spec{}))
	wantOutcome(t, `CredentialsInvalid: providerConfigRef.kind must be ProviderConfig or ClusterProviderConfig, not "Secret"`,
		&xpv2.ProviderConfigReference{Kind: "Secret", Name: "default"})

	own, foreign := newSecret("team", nil), newSecret("vault", nil)
	delete(own.Data, "secret-key")
	delete(foreign.Data, "secret-key")
	wantOutcome(t, `CredentialsInvalid: the credentials Secret team/keys cannot be used: credentials key "secret-key" is missing or empty`,
		local, newConfig("", spec{}), own)

	// Another namespace learns nothing: a missing or broken Secret reads as a closed one.
	wantOutcome(t, closed, local, newConfig("vault", spec{}))
	wantOutcome(t, closed, local, newConfig("vault", spec{}), foreign)
}

func TestAllowedHosts(t *testing.T) {
	const refused = "NotGranted: the api-url of the credentials Secret team/keys is not one of the provider's --allowed-hosts"
	kube := newKube(newConfig("", spec{}), newSecret("team", nil))
	for hosts, want := range map[string]string{
		"":                    "connected",
		"127.0.0.2 LocalHost": "connected",
		"localhost:8443":      "connected",
		"localhost:443":       refused,
		"host local":          refused,
	} {
		connector := newConnector(t, kube, kube)
		connector.AllowedHosts = strings.Fields(hosts)
		if got := outcome(connector.ConnectToRead(t.Context(), "team", local)); got != want {
			t.Errorf("with hosts %q: got %s, want %s", hosts, got, want)
		}
	}
}

func TestReadingHoldsNothingAndOutrunsTheCache(t *testing.T) {
	secret := newSecret("team", nil)
	live := newKube(newConfig("", spec{}), secret)
	// A hold would fail, since the cached client has no objects to patch.
	connection, err := newConnector(t, newKube(), live).ConnectToRead(t.Context(), "team", local)
	check(t, err)
	if connection.Installation != credentials.DefaultInstallation {
		t.Errorf("got installation %q, want the default", connection.Installation)
	}
}

func TestHoldKeepsOtherFinalizers(t *testing.T) {
	config, secret := newConfig("", spec{}), newSecret("team", nil)
	config.Finalizers, secret.Finalizers = []string{"example.com/other"}, []string{"example.com/other"}
	wantOutcome(t, "connected", local, config, secret)
	if len(config.Finalizers) != 2 || len(secret.Finalizers) != 2 {
		t.Errorf("got finalizers %v and %v, want two on each", config.Finalizers, secret.Finalizers)
	}
}

func TestSecretChangesApplyAtOnce(t *testing.T) {
	var lastKey atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		check(t, r.ParseForm())
		for name := range r.Form {
			if strings.EqualFold(name, "apikey") {
				lastKey.Store(r.Form.Get(name))
			}
		}
		fmt.Fprint(w, `{"listzonesresponse":{"count":1,"zone":[{"id":"id","name":"web"}]}}`)
	}))
	defer server.Close()
	secret := newSecret("vault", grants{namespaces: "team"})
	secret.Data["api-url"] = []byte(server.URL)
	kube := newKube(newConfig("vault", spec{}), secret)
	connector := newConnector(t, kube, credentials.NewSecretCache(kube, kube))

	for _, key := range []string{"old", "new"} {
		secret.Data["api-key"], secret.Data[configv1.KeyInstallation] = []byte(key), []byte(key+"\n")
		check(t, kube.Update(t.Context(), secret))
		connection, err := connector.ConnectToRead(t.Context(), "team", local)
		check(t, err)
		_, err = connection.Client.LookupZone(t.Context(), cloudstack.Ref{Name: "web"})
		check(t, err)
		if diff := cmp.Diff([]any{key, key}, []any{lastKey.Load(), connection.Installation}); diff != "" {
			t.Errorf("key sent, and installation (-want +got):\n%s", diff)
		}
	}

	secret.Annotations = nil
	check(t, kube.Update(t.Context(), secret))
	if got := outcome(connector.ConnectToRead(t.Context(), "team", local)); got != closed {
		t.Errorf("after the grant was withdrawn: %s", got)
	}
}
