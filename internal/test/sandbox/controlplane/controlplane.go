// Package controlplane runs etcd, kube-apiserver and kube-controller-manager as
// local processes, and helps to install further controllers beside them.
package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

// The names of the control plane's processes, which are also their programs'.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
)

// A ControlPlane is a Kubernetes cluster without nodes.
type ControlPlane struct {
	// Checkout provides the programs.
	Checkout tools.Checkout
	// Dir holds all state.
	Dir string
	// Processes runs its processes. Closing the group stops the control plane.
	Processes *process.Group
	// Certificates serve every TLS endpoint.
	Certificates Certificates
	// EtcdURL is etcd's client address, over plain HTTP.
	EtcdURL string
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Config is the same identity, without a client-side rate limit.
	Config *rest.Config
	// Client is an uncached administrator. It knows the built-in kinds, CRDs
	// and Crossplane's own.
	Client client.Client

	http *http.Client
}

// Start runs an empty control plane in the group and waits until it serves.
func Start(ctx context.Context, checkout tools.Checkout, dir string, processes *process.Group) (*ControlPlane, error) {
	certificates, err := newCertificates(filepath.Join(dir, "certificates"))
	if err != nil {
		return nil, err
	}
	var etcdPort, peerPort, serverPort int
	if err := process.FreePorts(&etcdPort, &peerPort, &serverPort); err != nil {
		return nil, err
	}
	c := &ControlPlane{
		Checkout:     checkout,
		Dir:          dir,
		Processes:    processes,
		Certificates: certificates,
		EtcdURL:      "http://" + process.Address(etcdPort),
		Kubeconfig:   filepath.Join(dir, "kubeconfig"),
		Config: &rest.Config{
			Host:            "https://" + process.Address(serverPort),
			TLSClientConfig: rest.TLSClientConfig{CAData: certificates.CA, CertData: certificates.Cert, KeyData: certificates.Key},
			QPS:             -1,
		},
	}
	if err := c.connect(); err != nil {
		return nil, err
	}
	if err := c.startEtcd(ctx, "http://"+process.Address(peerPort)); err != nil {
		return nil, err
	}
	if err := c.startAPIServer(ctx, serverPort); err != nil {
		return nil, err
	}
	err = c.start(ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--controllers=garbagecollector,namespace,serviceaccount,clusterrole-aggregation",
		// As in a real cluster, so that admission policies can tell its controllers from an administrator.
		"--use-service-account-credentials",
		"--leader-elect=false",
		"--secure-port=0",
	)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) connect() error {
	admin := &clientcmdapi.AuthInfo{ClientCertificateData: c.Certificates.Cert, ClientKeyData: c.Certificates.Key}
	if err := c.writeKubeconfig(c.Kubeconfig, metav1.NamespaceDefault, admin); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		xpextv1.AddToScheme, pkgv1.AddToScheme, pkgv1beta1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return fmt.Errorf("cannot register the kinds: %w", err)
	}
	quiet := rest.CopyConfig(c.Config)
	quiet.WarningHandlerWithContext = rest.NoWarnings{}
	var err error
	if c.http, err = rest.HTTPClientFor(quiet); err != nil {
		return fmt.Errorf("cannot create an HTTP client: %w", err)
	}
	if c.Client, err = client.New(quiet, client.Options{Scheme: scheme, HTTPClient: c.http}); err != nil {
		return fmt.Errorf("cannot create a client: %w", err)
	}
	return nil
}

func (c *ControlPlane) start(program string, args ...string) error {
	// The API server's CPU limits everything in the sandbox, and much of it goes to collecting garbage.
	env := []string{"GOGC=300", "GOMEMLIMIT=" + cmp.Or(os.Getenv("GOMEMLIMIT"), "3GiB")}
	return c.Processes.Start(process.Member{Spec: process.Spec{Name: program, Path: c.Checkout.Program(program), Args: args, Env: env}})
}

func (c *ControlPlane) startEtcd(ctx context.Context, peerURL string) error {
	data := filepath.Join(c.Dir, "etcd")
	if err := os.RemoveAll(data); err != nil {
		return fmt.Errorf("cannot remove an earlier run's data: %w", err)
	}
	err := c.start(Etcd,
		"--data-dir="+data,
		"--listen-client-urls="+c.EtcdURL,
		"--advertise-client-urls="+c.EtcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
		"--log-level=warn",
	)
	if err != nil {
		return err
	}
	return c.AwaitHTTP(ctx, Etcd, c.EtcdURL+"/health")
}

func (c *ControlPlane) startAPIServer(ctx context.Context, port int) error {
	file := func(name string) string { return filepath.Join(c.Certificates.Dir, name) }
	err := c.start(APIServer,
		"--etcd-servers="+c.EtcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(port),
		// The reconciler refuses to publish a loopback address.
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=127.255.0.0/20",
		"--authorization-mode=RBAC",
		"--client-ca-file="+file("ca.crt"),
		"--tls-cert-file="+file("tls.crt"),
		"--tls-private-key-file="+file("tls.key"),
		"--service-account-issuer="+c.Config.Host,
		"--service-account-key-file="+file("tls.key"),
		"--service-account-signing-key-file="+file("tls.key"),
	)
	if err != nil {
		return err
	}
	return c.AwaitHTTP(ctx, APIServer, c.Config.Host+"/readyz")
}

// KubeconfigFor returns the path of a kubeconfig that has a ServiceAccount's
// token and no other right. It creates the ServiceAccount if need be.
func (c *ControlPlane) KubeconfigFor(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := c.Ensure(ctx, account); err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))}}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("cannot get a token for %s/%s: %w", namespace, name, err)
	}
	path := filepath.Join(c.Dir, "serviceaccounts", namespace, name)
	return path, c.writeKubeconfig(path, namespace, &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

func (c *ControlPlane) writeKubeconfig(path, namespace string, user *clientcmdapi.AuthInfo) error {
	const name = "sandbox"
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return fmt.Errorf("cannot write a kubeconfig: %w", err)
	}
	return nil
}
