//go:build real

package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// mirroredRegistry has its images nowhere but in the mirror.
const mirroredRegistry = "images.example.org"

// organisation is an identity provider and a registry mirror, each with a private CA of its own.
type organisation struct {
	issuer, mirror     string
	issuerCA, mirrorCA platformv1.Certificates
	signer             *rsa.PrivateKey
}

// serveTLS listens beside the rig's registry.
func (e *env) serveTLS(handler http.Handler) (address string, ca platformv1.Certificates) {
	host := simulator.PublicGateway.Addr().String()
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	e.must(err)
	pair, err := tls.X509KeyPair(chain, key)
	e.must(err)
	listener, err := new(net.ListenConfig).Listen(e.ctx, "tcp4", host+":0")
	e.must(err)
	server := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute},
		TLS:      &tls.Config{Certificates: []tls.Certificate{pair}},
	}
	server.StartTLS()
	e.Cleanup(server.Close)
	return server.URL, platformv1.Certificates(chain[strings.LastIndex(string(chain), "-----BEGIN"):])
}

func (e *env) startOrganisation() *organisation {
	o := &organisation{}
	var err error
	o.signer, err = rsa.GenerateKey(rand.Reader, 2048)
	e.must(err)
	o.issuer, o.issuerCA = e.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// One document serves as both the discovery and the set of keys.
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{
			"issuer": "https://" + r.Host, "jwks_uri": "https://" + r.Host + "/keys",
			"keys": []any{map[string]string{
				"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(o.signer.N.Bytes()),
			}},
		})
	}))
	registry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: datacenter.RegistryHost})
	o.mirror, o.mirrorCA = e.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "robot" || password != "p@ss'word" {
			http.Error(w, "wrong login", http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, r)
	}))
	return o
}

func (o *organisation) offer(p *platformv1.CloudProfileSpec) {
	p.APIServer = platformv1.APIServerSettings{
		OIDC: &platformv1.OIDC{
			IssuerURL: platformv1.URL(o.issuer), ClientID: "kubernetes", CA: o.issuerCA,
			Bindings: []platformv1.GroupBinding{{Group: "readers", ClusterRole: "view"}},
		},
		Audit: &platformv1.Audit{}, EncryptSecrets: true,
	}
	p.Nodes = platformv1.NodeSettings{
		RegistryMirrors: []platformv1.RegistryMirror{{
			Registry: mirroredRegistry, URL: platformv1.URL(o.mirror + "/v2/mirrored"), CA: o.mirrorCA,
			SecretRef: &platformv1.SecretReference{Namespace: p.Credentials.Namespace, Name: "registry-login"},
		}},
		TrustedCAs:          o.issuerCA,
		Kubelet:             &platformv1.Kubelet{MaxPods: 77},
		Files:               []platformv1.File{{Path: "/etc/awkward", Content: awkwardText}},
		PreKubeadmCommands:  []string{"cp /etc/awkward /etc/before"},
		PostKubeadmCommands: []string{`test -f /etc/kubernetes/kubelet.conf`, "cp /etc/before /etc/after"},
	}
}

func (e *env) token(o *organisation, user string, groups ...string) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims, err := json.Marshal(map[string]any{
		"iss": o.issuer, "aud": "kubernetes", "sub": user, "groups": groups, "exp": time.Now().Add(time.Hour).Unix(),
	})
	e.must(err)
	signed := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, o.signer, crypto.SHA256, sum[:])
	e.must(err)
	return signed + "." + encode(signature)
}

// onControlPlane runs a script on each control-plane node, and returns all that they print.
func (e *env) onControlPlane(script string) (out string) {
	e.Helper()
	for _, machine := range e.machines("demo") {
		if isControlPlane(machine) {
			printed, err := e.Datacenter.Exec(e.ctx, vmID(machine), "sh", "-c", script)
			e.must(err)
			out += string(printed)
		}
	}
	return out
}

// expectSignIn uses the published kubeconfig, with a token in the place of the browser's.
func (e *env) expectSignIn(o *organisation) {
	kubeconfig := e.file(get[corev1.ConfigMap](e, "demo-sign-in").Data["kubeconfig"])
	as := func(token string, args ...string) (string, error) {
		out, err := e.Run(e.ctx, "kubectl", append([]string{"--kubeconfig", kubeconfig, "--token", token}, args...)...)
		return string(out), err
	}
	reader, stranger := e.token(o, "reader", "readers"), e.token(o, "stranger", "others", "system:masters")
	e.eventually("the reader to list Pods", func() error {
		_, err := as(reader, "get", "pods", "-A")
		return err
	})
	for _, attempt := range [][]string{{reader, "get", "secrets"}, {reader, "create", "configmap", "mine"}, {stranger, "get", "pods"}} {
		if _, err := as(attempt[0], attempt[1:]...); err == nil || !strings.Contains(err.Error(), "forbidden") {
			e.Errorf("kubectl %v gave %v, want it forbidden", attempt[1:], err)
		}
	}
	e.eventually("the audit log", func() error {
		logged := e.onControlPlane(`grep -h '"username":"oidc:reader"' /var/log/kubernetes/audit/audit.log || true`)
		return equal("whether it has the refused request", slices.ContainsFunc(strings.Split(logged, "\n"), func(line string) bool {
			return strings.Contains(line, `"resource":"secrets"`) && strings.Contains(line, `"code":403`)
		}), true)
	})
}

// expectEncryption searches etcd's files, in which a ConfigMap shows that the search works.
func (e *env) expectEncryption() {
	in := e.inside("demo", metav1.NamespaceDefault)
	in.create(&corev1.Secret{ObjectMeta: in.meta("canary"), StringData: map[string]string{"a": "canary-in-a-secret"}},
		&corev1.ConfigMap{ObjectMeta: in.meta("canary"), Data: map[string]string{"a": "canary-in-a-configmap"}})
	e.must(equal("the Secret", string(get[corev1.Secret](in, "canary").Data["a"]), "canary-in-a-secret"))
	found := slices.Compact(slices.Sorted(slices.Values(strings.Fields(e.onControlPlane(
		`grep -rhaoE 'canary-in-a-(secret|configmap)|k8s:enc:secretbox' /var/lib/etcd`)))))
	e.expectSame("what etcd's files show", []string{"canary-in-a-configmap", "k8s:enc:secretbox"}, found)
}

func (e *env) expectNodeSettings(o *organisation) {
	in := e.inside("demo", metav1.NamespaceDefault)
	for _, node := range list[corev1.NodeList](in).Items {
		e.expectSame("the Node's zone, size and Pods", []string{"zone1", "medium", "77"},
			[]string{node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelInstanceTypeStable], node.Status.Capacity.Pods().String()})
	}
	worker := vmID(slices.DeleteFunc(e.machines("demo"), isControlPlane)[0])
	e.eventually("the commands after kubeadm", func() error {
		written, _ := e.Datacenter.Exec(e.ctx, worker, "cat", "/etc/after")
		return equal("their file", string(written), awkwardText)
	})
	_, err := e.Datacenter.Exec(e.ctx, worker, "wget", "-qO-", o.issuer)
	e.must(err)

	mirrored := datacenter.Image{Entrypoint: []string{"echo", "from the mirror"}}
	e.must(e.Datacenter.Registry.Push(e.ctx, "example.com/mirrored/team/app:v1", mirrored))
	in.kubectl("run", "mirrored", "--restart=Never", "--image="+mirroredRegistry+"/team/app:v1")
	in.awaitKubectl("the mirrored image to run", "from the mirror", "logs", "mirrored")
	in.kubectl("delete", "pod", "mirrored")
}
