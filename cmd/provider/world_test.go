package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	// beProvider in the environment makes the test binary run main, which saves building the program.
	beProvider = "TEST_BE_PROVIDER"

	root      = "../../"
	crdDir    = root + "package/provider/crds"
	crdPrefix = crdDir + "/cloudstack.m.crossplane.io_"
	namespace = metav1.NamespaceDefault
	timeout   = 2 * time.Minute
)

var user = simulator.Owner{Account: simulator.UserAccount}

func TestMain(m *testing.M) {
	if os.Getenv(beProvider) != "" {
		main()
		return
	}
	ctrl.SetLogger(logr.Discard())
	m.Run()
}

// world is an API server and a simulator, in each of which the provider has its least rights.
type world struct {
	*testing.T
	admin      *rest.Config
	kube       client.Client
	cloud      *simulator.Control
	kubeconfig string
}

func newWorld(t *testing.T, crds ...string) *world {
	t.Parallel()
	w := &world{T: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	admin, stop, err := apitest.Start(crds...)
	w.must(err)
	t.Cleanup(stop)
	w.admin = admin
	w.kube, err = client.New(admin, client.Options{Scheme: apis.NewScheme()})
	w.must(err)
	w.runAs("provider-cloudstack")
	w.create(w.read("testdata/crossplane-role.yaml"))

	sim, err := simulator.Start(simulator.Options{Settings: simulator.Generous})
	w.must(err)
	t.Cleanup(func() { _ = sim.Close() })
	w.cloud = sim.Control()
	role, err := simulator.ReadRole(roleFile)
	w.must(err)
	w.must(w.cloud.SetRole(t.Context(), user, role))
	w.must(w.kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "cloudstack"},
		StringData: map[string]string{"api-url": sim.URL(), "api-key": sim.User().APIKey, "secret-key": sim.User().SecretKey},
	}))
	w.create(w.read(root + "examples/managed/providerconfig.yaml"))
	return w
}

// runAs sets the ServiceAccount of the providers that are started from now on.
func (w *world) runAs(account string) {
	w.Helper()
	w.must(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"test": {Server: w.admin.Host, CertificateAuthorityData: w.admin.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {
			ClientCertificateData: w.admin.CertData, ClientKeyData: w.admin.KeyData,
			Impersonate: "system:serviceaccount:crossplane-system:" + account,
		}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, w.kubeconfig))
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) eventually(what string, check func() error) {
	w.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			w.Fatalf("waiting for %s: %v", what, err)
		}
	}
}

func (w *world) read(path string) string {
	w.Helper()
	text, err := os.ReadFile(path)
	w.must(err)
	return string(text)
}

func (w *world) create(manifests string) {
	w.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return
		}
		w.must(err)
		object.SetNamespace(namespace)
		w.must(w.kube.Create(w.Context(), object))
	}
}

func (w *world) installCRDs(options envtest.CRDInstallOptions) {
	w.Helper()
	options.ErrorIfPathMissing, options.MaxTime = true, timeout
	_, err := envtest.InstallCRDs(w.admin, options)
	w.must(err)
}

func (w *world) managed(kind, name, parameters string) {
	w.Helper()
	w.create(fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: %s}
spec:
  providerConfigRef: {kind: ProviderConfig, name: default}
  forProvider: {%s}`, cloudv1.GroupVersion, kind, name, parameters))
}

func (w *world) network(name string) {
	w.Helper()
	w.managed("Network", name, "zone: {name: zone1}")
}

func (w *world) affinityGroup(name string) {
	w.Helper()
	w.managed("AffinityGroup", name, "type: host anti-affinity")
}

func (w *world) awaitReady(name string, object cloudv1.Managed) {
	w.Helper()
	w.eventually(name+" to be ready", func() error {
		w.must(w.kube.Get(w.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
		if object.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
			return fmt.Errorf("it is not: %+v", object.GetCondition(xpv2.TypeSynced))
		}
		return nil
	})
}

func (w *world) remove(object client.Object) {
	w.Helper()
	w.must(w.kube.Delete(w.Context(), object))
	w.eventually(object.GetName()+" to go", func() error {
		if err := w.kube.Get(w.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("it has the finalizers %q", object.GetFinalizers())
	})
}

func (w *world) calls(command string) int {
	w.Helper()
	calls, err := w.cloud.Calls(w.Context())
	w.must(err)
	return calls[command]
}
