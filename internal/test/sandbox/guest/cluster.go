package guest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// cluster is what one kubeadm init founded. All its control-plane guests share one API server.
type cluster struct {
	fleet       *Fleet
	name        string
	dir         string
	config      *clusterConfiguration
	keys        *clusterKeys
	servingCert keyPair
	// hosts are the names and addresses that its certificates are for.
	hosts []string
	// controlPlane runs the API server while a control-plane guest has power.
	controlPlane *sharedTask

	mu sync.Mutex
	// members is keyed by node name.
	members map[string]*member
	etcd    etcdState
	vips    map[string]*virtualIP
	// server is nil unless the API server is ready, and failure then says why it last ended.
	server  *apiServer
	failure error
}

// member is a guest's place in a cluster. It outlasts a reboot.
type member struct {
	cluster *cluster
	vmID    string
	plan    *plan
	// config is the cluster's configuration at the time of joining, which fixes the guest's version.
	config *clusterConfiguration
	// certificate is that of a control-plane guest's own API server, from which Cluster API reads when to renew it.
	certificate keyPair

	// The cluster's lock guards the rest.

	// power ends when the VM halts.
	power context.Context
	// registered says that the Node was created, and reporting that its kubelet has done so since the last boot.
	registered, reporting bool
}

func newCluster(fleet *Fleet, p *plan) (*cluster, error) {
	keys, err := loadClusterKeys(p.files, p.cluster)
	if err != nil {
		return nil, err
	}
	firstSubnet, _, _ := strings.Cut(p.cluster.Networking.ServiceSubnet, ",")
	services, err := netip.ParsePrefix(firstSubnet)
	if err != nil {
		return nil, fmt.Errorf("invalid serviceSubnet: %w", err)
	}
	hosts := slices.Concat(p.cluster.APIServer.CertSANs, p.node.addresses, []string{
		p.endpoint.host, p.node.name, services.Masked().Addr().Next().String(),
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc." + p.cluster.Networking.DNSDomain,
	})
	validity := cmp.Or(p.cluster.CertificateValidityPeriod.Duration, defaultValidity)
	servingCert, err := keys.ca.issue(pkix.Name{CommonName: "kube-apiserver"}, validity, hosts...)
	if err != nil {
		return nil, err
	}

	name := p.node.name + "-" + strings.ToLower(rand.Text()[:8])
	c := &cluster{
		fleet:       fleet,
		name:        name,
		dir:         filepath.Join(fleet.options.Dir, "clusters", name),
		config:      p.cluster,
		keys:        keys,
		servingCert: servingCert,
		hosts:       hosts,
		members:     map[string]*member{},
		vips:        map[string]*virtualIP{},
	}
	c.controlPlane = &sharedTask{tasks: &fleet.tasks, run: c.runControlPlane}
	return c, nil
}

// admit adds a guest to the cluster, and to etcd if it is to run the control plane.
func (c *cluster) admit(power context.Context, vmID string, p *plan, config *clusterConfiguration) (*member, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other, ok := c.members[p.node.name]; ok && other.running() {
		return nil, fmt.Errorf("VM %s is already the Node %s", other.vmID, p.node.name)
	}
	m := &member{cluster: c, vmID: vmID, plan: p, config: config, power: power}
	if m.hostsEtcd() && len(c.members) > 0 && !c.etcd.hasQuorum() {
		return nil, errors.New("cannot add a member to etcd, which has lost its quorum")
	}
	if p.controlPlane() {
		var err error
		left := cmp.Or(config.CertificateValidityPeriod.Duration, defaultValidity) - c.fleet.nextAge()
		if m.certificate, err = c.keys.ca.issue(pkix.Name{CommonName: "kube-apiserver"}, left, c.hosts...); err != nil {
			return nil, err
		}
	}
	if m.hostsEtcd() {
		c.etcd.add(m)
	}
	c.members[p.node.name] = m
	return m, nil
}

func (c *cluster) member(nodeName string) *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.members[nodeName]
}

// membersWhere calls match with the cluster's lock held.
func (c *cluster) membersWhere(match func(*member) bool) []*member {
	c.mu.Lock()
	defer c.mu.Unlock()
	var matches []*member
	for _, m := range c.members {
		if match(m) {
			matches = append(matches, m)
		}
	}
	return matches
}

// runControlPlane keeps the API server up, as a kubelet does with a static Pod.
func (c *cluster) runControlPlane(ctx context.Context) {
	for {
		err := c.runAPIServer(ctx)
		c.setAPIServer(nil, err)
		if !pause(ctx, time.Second) {
			return
		}
	}
}

func (c *cluster) setAPIServer(server *apiServer, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server, c.failure = server, failure
}

// awaitAPIServer waits for a starting API server, but not for one that has failed.
func (c *cluster) awaitAPIServer(ctx context.Context) (*apiServer, error) {
	for {
		c.mu.Lock()
		server, failure := c.server, c.failure
		c.mu.Unlock()
		if server != nil || failure != nil {
			return server, failure
		}
		if !pause(ctx, firstRetry) {
			return nil, errors.New("the API server is not ready")
		}
	}
}

// memberChanged brings a member's Node up to date. An API server that starts later does so for all.
func (c *cluster) memberChanged(m *member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server != nil {
		c.server.nodes.queue.Add(m.plan.node.name)
	}
}

// start runs the member's part of the cluster until power ends.
func (m *member) start(power context.Context) {
	c := m.cluster
	c.mu.Lock()
	m.power, m.reporting = power, false
	c.mu.Unlock()
	context.AfterFunc(power, func() { c.memberChanged(m) })
	if m.plan.controlPlane() {
		c.controlPlane.hold(power)
	}
	if m.plan.vip != "" {
		c.virtualIP(m).listener.hold(power)
	}
}

func (m *member) markRegistered() {
	m.cluster.mu.Lock()
	m.registered, m.reporting = true, true
	m.cluster.mu.Unlock()
	m.cluster.memberChanged(m)
}

func (m *member) hasRegistered() bool {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	return m.registered
}

// ready reports whether the member's kubelet is in touch with the cluster.
func (m *member) ready() bool {
	m.cluster.mu.Lock()
	defer m.cluster.mu.Unlock()
	return m.reporting && m.running()
}

// running needs the cluster's lock.
func (m *member) running() bool { return m.power.Err() == nil }

func (m *member) hostsEtcd() bool { return m.plan.controlPlane() && m.cluster.keys.etcdCA != nil }

// dialAPIServer connects to the API server as this member's. The connection breaks when the VM halts.
func (m *member) dialAPIServer(ctx context.Context) (net.Conn, error) {
	c := m.cluster
	c.mu.Lock()
	server, power := c.server, m.power
	serving := server != nil && m.running() && (!m.hostsEtcd() || c.etcd.includes(m) && c.etcd.hasQuorum())
	c.mu.Unlock()
	if !serving {
		return nil, fmt.Errorf("the API server of %s is down: %w", m.plan.node.name, syscall.ECONNREFUSED)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", server.address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the API server of %s: %w", m.plan.node.name, err)
	}
	return closeWith(power, conn), nil
}
