package guest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	tokenID     = "abcdef"
	tokenSecret = "0123456789abcdef"
	token       = tokenID + "." + tokenSecret

	registration = `nodeRegistration:
  name: '{{ local_hostname }}'
  kubeletExtraArgs:
  - name: provider-id
    value: cloudstack:///'{{ ds.meta_data.instance_id }}'
`
)

// workload plays Cluster API for one cluster: it makes the keys and the user
// data, and looks at the result through the endpoint.
type workload struct {
	t          *testing.T
	endpoint   string
	ca, etcdCA *authority
	// files are those of a control-plane node.
	files  map[string][]byte
	config *rest.Config
	client kubernetes.Interface
}

func newTestAuthority(t *testing.T) *authority {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "kubernetes"}, key)
	must(t, err)
	certPEM, err := certutil.EncodeCertificates(certificate)
	must(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	ca, err := newAuthority(certPEM, keyPEM)
	must(t, err)
	return ca
}

func newWorkload(t *testing.T, endpoint string, files map[string][]byte) *workload {
	w := &workload{t: t, endpoint: endpoint, ca: newTestAuthority(t), etcdCA: newTestAuthority(t)}
	signer := newTestAuthority(t)
	w.files = map[string][]byte{
		defaultCertificatesDir + "/ca.crt":      w.ca.certPEM,
		defaultCertificatesDir + "/ca.key":      w.ca.keyPEM,
		defaultCertificatesDir + "/etcd/ca.crt": w.etcdCA.certPEM,
		defaultCertificatesDir + "/etcd/ca.key": w.etcdCA.keyPEM,
		defaultCertificatesDir + "/sa.key":      signer.keyPEM,
		defaultCertificatesDir + "/sa.pub":      pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: signer.Leaf.RawSubjectPublicKeyInfo}),
	}
	maps.Copy(w.files, files)
	admin, err := w.ca.issue(pkix.Name{CommonName: "admin", Organization: []string{adminsGroup}}, defaultValidity)
	must(t, err)
	w.config = &rest.Config{
		Host: "https://" + endpoint, QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: w.ca.certPEM, CertData: admin.certPEM, KeyData: admin.keyPEM},
	}
	w.client, err = kubernetes.NewForConfig(w.config)
	must(t, err)
	return w
}

func (w *workload) initData() []byte {
	return cloudConfig("init", fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.33.2
controlPlaneEndpoint: %s
apiServer: {certSANs: [api.example.com]}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
%s`, w.endpoint, registration), w.files)
}

func (w *workload) joinConfig(token string, ca *authority) string {
	return fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken: {token: %s, apiServerEndpoint: %q, caCertHashes: [%q]}
%s`, token, w.endpoint, publicKeyHash(ca.Leaf), registration)
}

func (w *workload) workerData() []byte { return cloudConfig("join", w.joinConfig(token, w.ca), nil) }

func (w *workload) controlPlaneData(files map[string][]byte) []byte {
	return cloudConfig("join", w.joinConfig(token, w.ca)+"controlPlane: {}", files)
}

func (w *workload) createToken() {
	w.t.Helper()
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-" + tokenID},
		Type:       corev1.SecretTypeBootstrapToken,
		StringData: map[string]string{
			"token-id": tokenID, "token-secret": tokenSecret,
			"usage-bootstrap-authentication": "true", "auth-extra-groups": bootstrappersGroup,
		},
	}
	// The administrator's role binding takes a moment to reach the authorizer.
	eventually(w.t, "the bootstrap token", func() error {
		return create(w.t.Context(), w.client.CoreV1().Secrets(metav1.NamespaceSystem), secret)
	})
}

// nodeView is what Cluster API reads of a Node and its Pods.
type nodeView struct {
	ProviderID, Version string
	Ready               corev1.ConditionStatus
	Taints              []string
	Pods, ReadyPods     int
}

// awaitNode takes an empty view to mean that neither the Node nor any Pod of it exists.
func (w *workload) awaitNode(name string, want nodeView) {
	w.t.Helper()
	eventually(w.t, "Node "+name, func() error {
		nodes, err := w.client.CoreV1().Nodes().List(w.t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name})
		if err != nil {
			return err
		}
		pods, err := w.client.CoreV1().Pods("").List(w.t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
		if err != nil {
			return err
		}
		got := nodeView{Pods: len(pods.Items)}
		for _, node := range nodes.Items {
			got.ProviderID, got.Version = node.Spec.ProviderID, node.Status.NodeInfo.KubeletVersion
			for _, condition := range node.Status.Conditions {
				if condition.Type == corev1.NodeReady {
					got.Ready = condition.Status
				}
			}
			for _, taint := range node.Spec.Taints {
				got.Taints = append(got.Taints, taint.ToString())
			}
		}
		for _, pod := range pods.Items {
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
					got.ReadyPods++
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return errors.New("-want +got:\n" + diff)
		}
		return nil
	})
}

// forward connects to a port of a Pod in kube-system, by SPDY inside a WebSocket.
func (w *workload) forward(pod string, port int) (net.Conn, error) {
	request := w.client.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").Name(pod).SubResource("portforward")
	dialer, err := portforward.NewSPDYOverWebsocketDialer(request.URL(), w.config)
	if err != nil {
		return nil, err
	}
	session, _, err := dialer.Dial(portForwardProtocol)
	if err != nil {
		return nil, err
	}
	w.t.Cleanup(func() { _ = session.Close() })
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(port))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	if _, err := session.CreateStream(headers); err != nil {
		return nil, err
	}
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	data, err := session.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go splice(far, data)
	return near, nil
}

func (w *workload) apiServerCertificate(node string) *x509.Certificate {
	w.t.Helper()
	conn, err := w.forward("kube-apiserver-"+node, defaultAPIPort)
	must(w.t, err)
	defer conn.Close()
	client := tls.Client(conn, &tls.Config{RootCAs: w.ca.pool(), ServerName: "api.example.com"})
	must(w.t, client.HandshakeContext(w.t.Context()))
	return client.ConnectionState().PeerCertificates[0]
}

// etcd returns a client of one Node's etcd member, with a certificate from ca.
func (w *workload) etcd(node string, ca *authority) *grpc.ClientConn {
	w.t.Helper()
	identity, err := ca.issue(pkix.Name{CommonName: "client"}, defaultValidity)
	must(w.t, err)
	secured := credentials.NewTLS(&tls.Config{RootCAs: w.etcdCA.pool(), Certificates: []tls.Certificate{identity.Certificate}})
	conn, err := grpc.NewClient("passthrough:///"+loopback,
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return w.forward("etcd-"+node, etcdClientPort) }),
		grpc.WithTransportCredentials(secured))
	must(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close() })
	return conn
}
