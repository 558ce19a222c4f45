package guest

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

const portForwardProtocol = "portforward.k8s.io"

// gateway is the API server's way to a cluster's kubelets. It is a CONNECT
// proxy whose only destination is itself, in the role of a kubelet that
// forwards ports. The API server turns WebSocket forwards into SPDY.
type gateway struct {
	cluster *cluster
	url     string
	server  *http.Server
	routes  *http.ServeMux
	tunnels *handoffListener
	// etcd is nil when the cluster's etcd is external.
	etcd *etcdServer
}

func startGateway(c *cluster) (*gateway, error) {
	config, err := c.keys.ca.mutualTLS("kubelet")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the kubelets: %w", err)
	}
	g := &gateway{cluster: c, url: "https://" + listener.Addr().String(), routes: http.NewServeMux(), tunnels: newHandoffListener()}
	if c.keys.etcdCA != nil {
		if g.etcd, err = startEtcdServer(c); err != nil {
			_ = listener.Close()
			return nil, err
		}
	}
	g.routes.HandleFunc("/portForward/kube-system/{pod}", g.portForward)
	g.routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "a simulated kubelet only forwards the ports of etcd and kube-apiserver", http.StatusNotImplemented)
	})
	g.server = &http.Server{Handler: g, ErrorLog: log.New(io.Discard, "", 0)}
	for _, l := range []net.Listener{listener, g.tunnels} {
		go func() { _ = g.server.Serve(tls.NewListener(l, config)) }()
	}
	return g, nil
}

func (g *gateway) close() {
	_ = g.server.Close()
	if g.etcd != nil {
		g.etcd.stop()
	}
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		g.tunnel(w, r)
		return
	}
	g.routes.ServeHTTP(w, r)
}

// tunnel connects the API server to the kubelet at an address, until that VM halts.
func (g *gateway) tunnel(w http.ResponseWriter, r *http.Request) {
	var power context.Context
	g.cluster.membersWhere(func(m *member) bool {
		node := m.plan.node
		here := m.running() && (node.name == r.URL.Hostname() || slices.Contains(node.addresses, r.URL.Hostname()))
		if here {
			power = m.power
		}
		return here
	})
	if power == nil || r.URL.Port() != strconv.Itoa(kubeletPort) {
		http.Error(w, "no route to host", http.StatusBadGateway)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		_ = conn.Close()
		return
	}
	g.tunnels.handOff(closeWith(power, conn))
}

// portForward serves a session in which each forwarded connection is an error
// stream followed by a data stream, paired by a request ID.
func (g *gateway) portForward(w http.ResponseWriter, r *http.Request) {
	pod := r.PathValue("pod")
	hosts := g.cluster.membersWhere(func(m *member) bool {
		name := m.plan.node.name
		return m.plan.controlPlane() && m.running() && (pod == "etcd-"+name || pod == "kube-apiserver-"+name)
	})
	if len(hosts) == 0 {
		http.Error(w, "the Pod "+pod+" listens on no port", http.StatusNotFound)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{portForwardProtocol}); err != nil {
		return
	}
	var errorStreams sync.Map
	session := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replySent <-chan struct{}) error {
		request := stream.Headers().Get(corev1.PortForwardRequestIDHeader)
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeError {
			errorStreams.Store(request, stream)
			return nil
		}
		errorStream, ok := errorStreams.LoadAndDelete(request)
		if !ok {
			return fmt.Errorf("request %q has no error stream", request)
		}
		go func() {
			<-replySent
			g.forward(r.Context(), hosts[0], stream, errorStream.(httpstream.Stream))
		}()
		return nil
	})
	if session == nil {
		return
	}
	defer session.Close()
	<-session.CloseChan()
}

// forward ignores which of its Pods was named, since they all share the host's network.
func (g *gateway) forward(ctx context.Context, m *member, data, errorStream httpstream.Stream) {
	defer errorStream.Close()
	defer data.Close()
	var conn net.Conn
	var err error
	switch port := data.Headers().Get(corev1.PortHeader); {
	case port == strconv.Itoa(m.plan.apiPort):
		conn, err = m.showCertificate(ctx)
	case port == strconv.Itoa(etcdClientPort) && m.hostsEtcd():
		conn, err = g.etcd.dial(m)
	default:
		err = fmt.Errorf("nothing listens on port %s of %s", port, m.plan.node.name)
	}
	if err != nil {
		fmt.Fprint(errorStream, err)
		return
	}
	splice(data, conn)
}

// showCertificate stands in for a member's own API server as far as the handshake, which is all that Cluster API
// wants of a forwarded port. The shared server has one certificate for all.
func (m *member) showCertificate(ctx context.Context) (net.Conn, error) {
	shared, err := m.dialAPIServer(ctx)
	if err != nil {
		return nil, err
	}
	_ = shared.Close()
	near, far := net.Pipe()
	go func() {
		server := tls.Server(far, &tls.Config{Certificates: []tls.Certificate{m.certificate.Certificate}, MinVersion: tls.VersionTLS12})
		_, _ = io.Copy(io.Discard, server)
		_ = far.Close()
	}()
	return near, nil
}
