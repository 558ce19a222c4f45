package guest

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

func readyWorker(id, version string) nodeView {
	return nodeView{ProviderID: "cloudstack:///" + id, Version: version, Ready: corev1.ConditionTrue}
}

func readyControlPlane(id string) nodeView {
	view := readyWorker(id, "v1.33.2")
	view.Taints, view.Pods, view.ReadyPods = []string{controlPlaneRole + ":NoSchedule"}, 4, 4
	return view
}

func halted(view nodeView) nodeView {
	view.Ready, view.ReadyPods = corev1.ConditionUnknown, 0
	view.Taints = append(view.Taints, corev1.TaintNodeUnreachable+":NoSchedule", corev1.TaintNodeUnreachable+":NoExecute")
	return view
}

// balancedCluster is a cluster on an isolated network. Its steps build on each other.
type balancedCluster struct {
	*testCloud
	workload          *workload
	network, balancer string
	// vms holds IDs by name.
	vms map[string]string
}

func TestClusterBehindLoadBalancer(t *testing.T) {
	t.Parallel()
	c := &balancedCluster{testCloud: startCloud(t), vms: map[string]string{}}
	c.initWaitsForEachRule()
	c.joinNeedsTheRightUserData()
	c.growControlPlane()
	c.lateWorkerTakesTheNewVersionAndDrains()
	c.haltAndBoot()
	c.shrinkEtcd()
}

func (c *balancedCluster) add(name string, userData []byte) string {
	c.t.Helper()
	c.vms[name] = c.deploy(name, c.network, userData)
	return c.vms[name]
}

func (c *balancedCluster) initWaitsForEachRule() {
	offering := c.lookUp("listNetworkOfferings", "networkoffering", "name", "DefaultIsolatedNetworkOfferingWithSourceNatService")
	c.network = c.call("createNetwork", "name", "net", "displaytext", "net",
		"zoneid", c.zone, "networkofferingid", offering).text("network", "id")
	address := c.call("associateIpAddress", "networkid", c.network)
	freePort, err := process.FreePort()
	must(c.t, err)
	port := strconv.Itoa(freePort)
	c.workload = newWorkload(c.t, net.JoinHostPort(address.text("ipaddress", "ipaddress"), port), nil)

	first := c.add("cp-1", c.workload.initData())
	c.await(first, Bootstrapping, "allows no egress")
	c.call("createEgressFirewallRule", "networkid", c.network, "protocol", "all")

	c.balancer = c.call("createLoadBalancerRule", "name", "api", "algorithm", "roundrobin", "publicipid", address.text("ipaddress", "id"),
		"networkid", c.network, "publicport", port, "privateport", "6443", "openfirewall", "false").text("loadbalancer", "id")
	c.call("assignToLoadBalancerRule", "id", c.balancer, "virtualmachineids", first)
	c.await(first, Bootstrapping, "blocked by the firewall")

	c.call("createFirewallRule", "ipaddressid", address.text("ipaddress", "id"),
		"protocol", "tcp", "startport", port, "endport", port, "cidrlist", "0.0.0.0/0")
	c.await(first, Joined, "")
	c.workload.awaitNode("cp-1", readyControlPlane(first))
	if got := c.workload.apiServerCertificate("cp-1").Subject.CommonName; got != "kube-apiserver" {
		c.t.Errorf("the API server's certificate is for %q", got)
	}
}

func (c *balancedCluster) joinNeedsTheRightUserData() {
	w := c.workload
	w.createToken()
	c.await(c.add("bad-token", cloudConfig("join", w.joinConfig(tokenID+".ffffffffffffffff", w.ca), nil)),
		Bootstrapping, "with the bootstrap token: Unauthorized")
	c.await(c.add("bad-hash", cloudConfig("join", w.joinConfig(token, w.etcdCA), nil)), Bootstrapping, "matches none of caCertHashes")
	c.await(c.add("no-keys", w.controlPlaneData(nil)), Failed, "cannot load ca.crt")
	c.await(c.add("other-keys", w.controlPlaneData(newWorkload(c.t, w.endpoint, nil).files)), Failed, "not those of the cluster")
	c.await(c.add("plain", []byte("#cloud-config\n")), Plain, "")
	for _, name := range []string{"bad-token", "bad-hash", "no-keys", "other-keys", "plain"} {
		w.awaitNode(name, nodeView{})
		c.call("destroyVirtualMachine", "id", c.vms[name])
		c.await(c.vms[name], Halted, "")
	}

	worker := c.add("worker-1", w.workerData())
	w.awaitNode("worker-1", readyWorker(worker, "v1.33.2"))
	if _, err := c.fleet.Dial(c.t.Context(), worker, defaultAPIPort); !errors.Is(err, syscall.ECONNREFUSED) {
		c.t.Errorf("dialling a worker's API port gave %v", err)
	}
	twin := strings.ReplaceAll(string(w.workerData()), "{{ local_hostname }}", "worker-1")
	c.await(c.add("twin", []byte(twin)), Bootstrapping, "already the Node worker-1")
	c.call("destroyVirtualMachine", "id", c.vms["twin"])
}

func (c *balancedCluster) growControlPlane() {
	w := c.workload
	for _, name := range []string{"cp-2", "cp-3"} {
		id := c.add(name, w.controlPlaneData(w.files))
		w.awaitNode(name, readyControlPlane(id))
		c.call("assignToLoadBalancerRule", "id", c.balancer, "virtualmachineids", id)
	}
	c.checkEtcd("cp-3", "cp-1", "cp-1", "cp-2", "cp-3")
	if _, err := pb.NewClusterClient(w.etcd("cp-1", w.ca)).MemberList(c.t.Context(), &pb.MemberListRequest{}); err == nil {
		c.t.Error("etcd accepted a client certificate from the wrong CA")
	}
}

// checkEtcd asks the member on one Node for the leader and the members.
func (c *balancedCluster) checkEtcd(node, wantLeader string, wantMembers ...string) {
	c.t.Helper()
	conn := c.workload.etcd(node, c.workload.etcdCA)
	status, err := pb.NewMaintenanceClient(conn).Status(c.t.Context(), &pb.StatusRequest{})
	must(c.t, err)
	list, err := pb.NewClusterClient(conn).MemberList(c.t.Context(), &pb.MemberListRequest{})
	must(c.t, err)
	var members []string
	for _, m := range list.Members {
		members = append(members, m.Name)
		if (m.ID == status.Leader) != (m.Name == wantLeader) {
			c.t.Errorf("the leader is %x and %s is %x, want %s to lead", status.Leader, m.Name, m.ID, wantLeader)
		}
	}
	if diff := cmp.Diff(wantMembers, members); diff != "" {
		c.t.Errorf("etcd's members -want +got:\n%s", diff)
	}
}

func (c *balancedCluster) lateWorkerTakesTheNewVersionAndDrains() {
	w, ctx := c.workload, c.t.Context()
	configMaps := w.client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	config, err := configMaps.Get(ctx, kubeadmConfigName, metav1.GetOptions{})
	must(c.t, err)
	config.Data[clusterConfigurationKey] = strings.ReplaceAll(config.Data[clusterConfigurationKey], "v1.33.2", "v1.34.0")
	_, err = configMaps.Update(ctx, config, metav1.UpdateOptions{})
	must(c.t, err)
	empty := readyWorker(c.add("worker-2", w.workerData()), "v1.34.0")
	w.awaitNode("worker-2", empty)

	pods := w.client.CoreV1().Pods(metav1.NamespaceDefault)
	app := metav1.ObjectMeta{Name: "app", Namespace: metav1.NamespaceDefault}
	must(c.t, create(ctx, pods, &corev1.Pod{
		ObjectMeta: app,
		Spec:       corev1.PodSpec{NodeName: "worker-2", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}))
	busy := empty
	busy.Pods, busy.ReadyPods = 1, 1
	w.awaitNode("worker-2", busy)
	must(c.t, pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: app}))
	w.awaitNode("worker-2", empty)
}

func (c *balancedCluster) haltAndBoot() {
	w := c.workload
	c.call("stopVirtualMachine", "id", c.vms["cp-1"])
	c.call("stopVirtualMachine", "id", c.vms["worker-1"])
	w.awaitNode("cp-1", halted(readyControlPlane(c.vms["cp-1"])))
	w.awaitNode("worker-1", halted(readyWorker(c.vms["worker-1"], "v1.33.2")))
	if _, err := w.forward("etcd-cp-1", etcdClientPort); err == nil {
		c.t.Error("a halted VM forwarded a port")
	}
	c.checkEtcd("cp-3", "cp-2", "cp-1", "cp-2", "cp-3")
	_, err := pb.NewClusterClient(w.etcd("cp-2", w.etcdCA)).MemberRemove(c.t.Context(), &pb.MemberRemoveRequest{ID: etcdID(c.vms["cp-3"])})
	if !errors.Is(err, rpctypes.ErrGRPCUnhealthy) {
		c.t.Errorf("removing a member that the quorum needs gave %v", err)
	}

	c.call("stopVirtualMachine", "id", c.vms["cp-2"])
	c.await(c.vms["cp-2"], Halted, "")
	if _, err := c.fleet.Dial(c.t.Context(), c.vms["cp-3"], defaultAPIPort); !errors.Is(err, syscall.ECONNREFUSED) {
		c.t.Errorf("dialling the API without an etcd quorum gave %v", err)
	}

	for _, name := range []string{"cp-1", "cp-2", "worker-1"} {
		c.call("startVirtualMachine", "id", c.vms[name])
		c.await(c.vms[name], Joined, "")
	}
	w.awaitNode("cp-1", readyControlPlane(c.vms["cp-1"]))
	w.awaitNode("cp-2", readyControlPlane(c.vms["cp-2"]))
	w.awaitNode("worker-1", readyWorker(c.vms["worker-1"], "v1.33.2"))
}

func (c *balancedCluster) shrinkEtcd() {
	w, ctx := c.workload, c.t.Context()
	move := &pb.MoveLeaderRequest{TargetID: etcdID(c.vms["cp-3"])}
	if _, err := pb.NewMaintenanceClient(w.etcd("cp-1", w.etcdCA)).MoveLeader(ctx, move); !errors.Is(err, rpctypes.ErrGRPCNotLeader) {
		c.t.Errorf("asking a follower to hand over gave %v", err)
	}
	_, err := pb.NewMaintenanceClient(w.etcd("cp-2", w.etcdCA)).MoveLeader(ctx, move)
	must(c.t, err)
	_, err = pb.NewClusterClient(w.etcd("cp-3", w.etcdCA)).MemberRemove(ctx, &pb.MemberRemoveRequest{ID: etcdID(c.vms["cp-2"])})
	must(c.t, err)
	c.checkEtcd("cp-1", "cp-3", "cp-1", "cp-3")

	must(c.t, w.client.CoreV1().Nodes().Delete(ctx, "cp-2", metav1.DeleteOptions{}))
	w.awaitNode("cp-2", nodeView{})
}

func TestClusterBehindKubeVIP(t *testing.T) {
	t.Parallel()
	const vip = "127.250.0.1"
	c := startCloud(t)
	network := c.lookUp("listNetworks", "network", "keyword", "shared1", "listall", "true")
	port, err := process.FreePort()
	must(t, err)
	w := newWorkload(t, fmt.Sprintf("%s:%d", vip, port), kubeVIP(vip))

	unheld := c.deploy("no-vip", network, newWorkload(t, w.endpoint, nil).initData())
	c.await(unheld, Bootstrapping, "connection refused")
	c.call("destroyVirtualMachine", "id", unheld)

	first := c.deploy("cp-1", network, w.initData())
	c.await(first, Joined, "")
	w.createToken()
	worker := c.deploy("worker-1", network, w.workerData())
	w.awaitNode("worker-1", readyWorker(worker, "v1.33.2"))

	server, err := c.fleet.guest(first).membership().cluster.awaitAPIServer(t.Context())
	must(t, err)
	c.call("stopVirtualMachine", "id", first)
	for _, address := range []string{w.endpoint, server.address} {
		eventually(t, address+" to close", func() error {
			conn, err := net.Dial("tcp", address)
			if errors.Is(err, syscall.ECONNREFUSED) {
				return nil
			}
			if err == nil {
				err = errors.Join(errors.New("it still answers"), conn.Close())
			}
			return err
		})
	}

	// The API server starts again on its old data, and catches up with what it missed.
	c.call("stopVirtualMachine", "id", worker)
	c.call("startVirtualMachine", "id", first)
	w.awaitNode("cp-1", readyControlPlane(first))
	w.awaitNode("worker-1", halted(readyWorker(worker, "v1.33.2")))
}
