package guest

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// foundCluster is the start of kubeadm init.
func (g *guest) foundCluster(power context.Context, p *plan) (*member, error) {
	c, err := newCluster(g.fleet, p)
	if err != nil {
		return nil, permanentError{err}
	}
	g.fleet.addCluster(c)
	return c.admit(power, g.id, p, p.cluster)
}

// joinCluster is the start of kubeadm join: the guest and the cluster prove themselves to each other.
func (g *guest) joinCluster(ctx, power context.Context, p *plan) (*member, error) {
	ca, err := g.discoverCA(ctx, p)
	if err != nil {
		return nil, err
	}
	c, err := g.clusterAt(ctx, p.endpoint, ca)
	if err != nil {
		return nil, err
	}
	stored, err := g.readConfigMap(ctx, p.endpoint, &tls.Config{RootCAs: ca}, p.discovery.Token, metav1.NamespaceSystem, kubeadmConfigName)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s with the bootstrap token: %w", kubeadmConfigName, err)
	}
	config, err := parseClusterConfiguration([]byte(stored.Data[clusterConfigurationKey]))
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", kubeadmConfigName, err)
	}
	if p.controlPlane() {
		keys, err := loadClusterKeys(p.files, config)
		if err != nil {
			return nil, permanentError{err}
		}
		if !keys.ca.Leaf.Equal(c.keys.ca.Leaf) || !bytes.Equal(keys.serviceAccountKey, c.keys.serviceAccountKey) {
			return nil, permanentError{errors.New("the keys in the user data are not those of the cluster")}
		}
	}
	return c.admit(power, g.id, p, config)
}

// discoverCA reads the cluster's CA from an endpoint that it cannot verify yet, and holds it against the pinned hashes.
func (g *guest) discoverCA(ctx context.Context, p *plan) (*x509.CertPool, error) {
	info, err := g.readConfigMap(ctx, p.endpoint, &tls.Config{InsecureSkipVerify: true}, "", metav1.NamespacePublic, clusterInfoName)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the control-plane endpoint %s: %w", p.endpoint, err)
	}
	kubeconfig, err := clientcmd.Load([]byte(info.Data[clusterInfoKey]))
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", clusterInfoName, err)
	}
	for _, entry := range kubeconfig.Clusters {
		certificates, err := certutil.ParseCertsPEM(entry.CertificateAuthorityData)
		if err != nil {
			return nil, fmt.Errorf("cannot parse the CA in %s: %w", clusterInfoName, err)
		}
		for _, certificate := range certificates {
			pins := func(hash string) bool { return strings.EqualFold(hash, publicKeyHash(certificate)) }
			if len(p.discovery.CACertHashes) == 0 || slices.ContainsFunc(p.discovery.CACertHashes, pins) {
				pool := x509.NewCertPool()
				pool.AddCert(certificate)
				return pool, nil
			}
		}
	}
	return nil, fmt.Errorf("the CA of the cluster at %s matches none of caCertHashes", p.endpoint)
}

// register is the end of init and of join, and what the kubelet does at every later boot.
func (g *guest) register(ctx context.Context, m *member) error {
	c := m.cluster
	server, err := c.awaitAPIServer(ctx)
	if err != nil {
		return err
	}
	answering, err := g.clusterAt(ctx, m.plan.endpoint, c.keys.ca.pool())
	if err != nil {
		return errors.Join(err, c.vipFailure(m.plan.vip))
	}
	if answering != c {
		return fmt.Errorf("another cluster answers at %s", m.plan.endpoint)
	}
	if m.plan.cluster != nil && !m.hasRegistered() {
		if err := createClusterObjects(ctx, server.client, m.plan, c.keys.ca); err != nil {
			return err
		}
	}
	if err := registerNode(ctx, server.client, m); err != nil {
		return err
	}
	m.markRegistered()
	return nil
}

// clusterAt returns the cluster that answers the guest at an endpoint.
func (g *guest) clusterAt(ctx context.Context, at endpoint, ca *x509.CertPool) (*cluster, error) {
	conn, err := g.dial(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the control-plane endpoint %s: %w", at, err)
	}
	client := tls.Client(conn, &tls.Config{RootCAs: ca, ServerName: at.host})
	defer client.Close()
	if err := client.HandshakeContext(ctx); err != nil {
		return nil, fmt.Errorf("cannot reach the control-plane endpoint %s: %w", at, err)
	}
	c := g.fleet.clusterServing(client.ConnectionState().PeerCertificates[0].Raw)
	if c == nil {
		return nil, fmt.Errorf("the server at %s is not one of this simulator's clusters", at)
	}
	return c, nil
}

// readConfigMap makes one request from inside the guest.
func (g *guest) readConfigMap(
	ctx context.Context, at endpoint, config *tls.Config, token, namespace, name string,
) (*corev1.ConfigMap, error) {
	client, err := corev1client.NewForConfig(&rest.Config{
		Host:        "https://" + at.String(),
		BearerToken: token,
		Transport: &http.Transport{
			DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return g.dial(ctx, at) },
			TLSClientConfig:   config,
			DisableKeepAlives: true,
		},
	})
	if err != nil {
		return nil, err
	}
	// The client's own retries would hide the reason for ten seconds.
	configMap := &corev1.ConfigMap{}
	return configMap, client.RESTClient().Get().Namespace(namespace).Resource("configmaps").Name(name).MaxRetries(0).Do(ctx).Into(configMap)
}

// dial connects from inside the guest: through the simulator's rules to one of
// its public addresses, and directly to any other loopback address.
func (g *guest) dial(ctx context.Context, to endpoint) (net.Conn, error) {
	cloud, err := g.fleet.network()
	if err != nil {
		return nil, err
	}
	address, err := loopbackAddress(to)
	if err != nil {
		return nil, err
	}
	conn, err := cloud.DialFrom(ctx, g.id, address)
	if errors.Is(err, simulator.ErrNotPublic) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return conn, err
}
