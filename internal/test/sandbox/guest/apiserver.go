package guest

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

// egressSelection sends all that the API server dials, apart from etcd, to the
// kubelets' gateway. Nodes can then have any address, and a webhook that an
// add-on installs cannot lead it off this machine.
const egressSelection = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: &gateway
    proxyProtocol: HTTPConnect
    transport:
      tcp:
        url: %q
        tlsConfig: {caBundle: %q, clientCert: %q, clientKey: %q}
- name: controlplane
  connection: *gateway
`

// apiServer is one run of a cluster's kube-apiserver.
type apiServer struct {
	address string
	client  kubernetes.Interface
	nodes   *nodeController
}

// runAPIServer returns nil when ctx ends, and otherwise the reason why the API server did.
func (c *cluster) runAPIServer(ctx context.Context) error {
	admin, err := c.keys.ca.issue(pkix.Name{CommonName: "kubernetes-super-admin", Organization: []string{"system:masters"}}, defaultValidity)
	if err != nil {
		return err
	}
	gateway, err := startGateway(c)
	if err != nil {
		return err
	}
	defer gateway.close()
	if err := c.writeAPIServerFiles(admin, gateway.url); err != nil {
		return err
	}
	port, err := process.FreePort()
	if err != nil {
		return err
	}
	server := &apiServer{address: process.Address(port)}
	server.client, err = kubernetes.NewForConfig(&rest.Config{
		Host:           "https://" + server.address,
		QPS:            -1,
		ContentConfig:  rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: "kubernetes", CAData: c.keys.ca.certPEM, CertData: admin.certPEM, KeyData: admin.keyPEM,
		},
	})
	if err != nil {
		return fmt.Errorf("cannot make a client for the API server: %w", err)
	}

	child, err := process.Start(process.Spec{
		Name:    "kube-apiserver",
		Path:    c.fleet.options.APIServerBinary,
		Args:    c.apiServerArgs(port),
		LogFile: filepath.Join(c.dir, "kube-apiserver.log"),
	})
	if err != nil {
		return err
	}
	// A VM that loses power does not drain its connections either.
	defer child.Kill()
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-child.Exited()
		stop()
	}()

	if server.awaitReady(running) {
		server.nodes = newNodeController(c, server.client)
		c.setAPIServer(server, nil)
		server.nodes.run(running)
	}
	return child.Err()
}

func (s *apiServer) awaitReady(ctx context.Context) bool {
	for pause(ctx, firstRetry) {
		if s.client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil {
			return true
		}
	}
	return false
}

func (c *cluster) file(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) writeAPIServerFiles(client keyPair, gatewayURL string) error {
	if err := os.MkdirAll(c.dir, 0o750); err != nil {
		return fmt.Errorf("cannot create the cluster's folder: %w", err)
	}
	for name, content := range map[string][]byte{
		"ca.crt":        c.keys.ca.certPEM,
		"sa.key":        c.keys.serviceAccountKey,
		"sa.pub":        c.keys.serviceAccountPublicKey,
		"apiserver.crt": c.servingCert.certPEM,
		"apiserver.key": c.servingCert.keyPEM,
		"client.crt":    client.certPEM,
		"client.key":    client.keyPEM,
		"egress.yaml":   fmt.Appendf(nil, egressSelection, gatewayURL, c.file("ca.crt"), c.file("client.crt"), c.file("client.key")),
	} {
		if err := os.WriteFile(c.file(name), content, 0o600); err != nil {
			return fmt.Errorf("cannot write the API server's files: %w", err)
		}
	}
	return nil
}

func (c *cluster) apiServerArgs(port int) []string {
	return []string{
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + c.config.Networking.ServiceSubnet,
		"--allow-privileged",

		"--etcd-servers=" + c.fleet.options.EtcdURL,
		"--etcd-prefix=/guests/" + c.name,

		"--tls-cert-file=" + c.file("apiserver.crt"),
		"--tls-private-key-file=" + c.file("apiserver.key"),
		"--client-ca-file=" + c.file("ca.crt"),
		"--authorization-mode=RBAC",
		"--enable-bootstrap-token-auth",
		"--service-account-issuer=https://kubernetes.default.svc." + c.config.Networking.DNSDomain,
		"--service-account-key-file=" + c.file("sa.pub"),
		"--service-account-signing-key-file=" + c.file("sa.key"),

		"--egress-selector-config-file=" + c.file("egress.yaml"),
		"--kubelet-preferred-address-types=InternalIP,Hostname",
		"--kubelet-client-certificate=" + c.file("client.crt"),
		"--kubelet-client-key=" + c.file("client.key"),

		// These two count on a controller manager.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",

		// The rest saves CPU and memory. Compaction is left to the owner of the etcd.
		"--watch-cache=false",
		"--profiling=false",
		"--enable-priority-and-fairness=false",
		"--runtime-config=flowcontrol.apiserver.k8s.io/v1=false",
		"--feature-gates=APIServerIdentity=false",
		"--etcd-compaction-interval=0",
		"--etcd-count-metric-poll-period=0",
		"--etcd-db-metric-poll-interval=0",
	}
}
