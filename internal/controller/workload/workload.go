// Package workload connects to a workload cluster. Its team controls all that the cluster answers.
package workload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryv1client "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const (
	// RequestTimeout bounds every call but a watch.
	RequestTimeout = 10 * time.Second

	// Workers is the number for a controller that calls workload clusters. It is high, so that those which do
	// not answer leave enough for the rest.
	Workers = 64

	// KubeconfigSuffix follows the Cluster's name in that of its kubeconfig.
	KubeconfigSuffix = "-kubeconfig"
)

// KubeconfigOf names the Secret in which Cluster API keeps a Cluster's kubeconfig.
func KubeconfigOf(cluster client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + KubeconfigSuffix}
}

// Started reports whether a cluster's API has ever answered.
func Started(cluster *clusterv1.Cluster) bool {
	return ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false)
}

// ChangedOrStarted passes the events of a Cluster whose spec has changed, or whose API has answered for the first time.
var ChangedOrStarted = kubeapi.Changed(func(before, after *clusterv1.Cluster) bool {
	return before.Generation != after.Generation || Started(before) != Started(after)
})

// Config takes only the address and the keys from a kubeconfig, which could also name files and programs.
func Config(kubeconfig []byte) (*rest.Config, error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return nil, errors.New("the cluster's kubeconfig cannot be read")
	}
	current := config.Contexts[config.CurrentContext]
	server, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if server == nil || user == nil {
		return nil, errors.New("the cluster's kubeconfig lacks its server or its user")
	}
	return &rest.Config{
		Host: server.Server, BearerToken: user.Token, QPS: -1, WarningHandlerWithContext: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{
			CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
	}, nil
}

// A Client reaches one cluster, over a connection of its own.
type Client struct {
	Core      corev1client.CoreV1Interface
	Discovery discoveryv1client.DiscoveryV1Interface
	config    *rest.Config
	http      *http.Client
}

// Connect makes no call to the cluster yet. wrap may be nil.
func Connect(ctx context.Context, secrets client.Reader, cluster client.ObjectKey, wrap transport.WrapperFunc) (*Client, error) {
	secret := &corev1.Secret{}
	if err := secrets.Get(ctx, KubeconfigOf(cluster), secret); err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config, err := Config(secret.Data["value"])
	if err != nil {
		return nil, err
	}
	// Naming the default proxy keeps client-go from sharing the transport, which could then not be closed.
	config.Proxy, config.WrapTransport, config.ContentType = http.ProxyFromEnvironment, wrap, runtime.ContentTypeProtobuf
	c := &Client{config: config}
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, fmt.Errorf("the cluster's kubeconfig cannot be used: %w", err)
	}
	if c.Core, err = corev1client.NewForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	c.Discovery, err = discoveryv1client.NewForConfigAndClient(config, c.http)
	return c, err
}

// AnyKind returns a client for objects of every kind, whose calls end after RequestTimeout.
func (c *Client) AnyKind() (client.Client, error) {
	config := rest.CopyConfig(c.config)
	config.ContentType = ""
	return client.New(config, client.Options{HTTPClient: &http.Client{Transport: c.http.Transport, Timeout: RequestTimeout}})
}

// Close ends the connection.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

// Shorten cuts what a cluster has said to a length that suits a status.
func Shorten(message string) string { return fmt.Sprintf("%.1024s", message) }

// Report gives a CloudStackCluster a condition whose message may hold the cluster's own words.
func Report(ctx context.Context, kube client.Client, xr *infrav1.CloudStackCluster, condition xpv2.Condition) error {
	condition.Message = Shorten(condition.Message)
	return composite.Report(ctx, kube, xr, condition)
}
