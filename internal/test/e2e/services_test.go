package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/services"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// exposed is a claim's cluster on a network that outlasts it, so that whatever it leaves shows.
type exposed struct {
	*env
	in      *env
	profile string
	network string
}

func (e *env) exposedCluster(network string, workers int32, change func(*platformv1.CloudProfile, *claim)) exposed {
	e.Helper()
	wanted := e.exampleClaim(e.ns)
	wanted.Namespace, wanted.Spec.Workers[0].Replicas = e.ns, &workers
	profile := e.profile(func(p *platformv1.CloudProfile) {
		if p.Spec.Zones[0].Network.Name = network; change != nil {
			change(p, wanted)
		}
	})
	e.create(wanted)
	e.awaitClaim("demo", 1+int(workers))
	return exposed{env: e, in: e.inside("demo", metav1.NamespaceDefault), profile: profile, network: e.idOf("listNetworks", network)}
}

// borrowedNetwork has its source NAT address already, which would otherwise stay behind.
func (e *env) borrowedNetwork() string {
	e.change("associateIpAddress", "networkid", e.createNetwork("theirs", isolatedOffering))
	e.markBaseline()
	return "theirs"
}

func (x exposed) expose(name string, change func(*corev1.ServiceSpec), ports ...int32) *corev1.Service {
	x.Helper()
	service := &corev1.Service{ObjectMeta: x.in.meta(name), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
	for i, port := range ports {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", i), Port: port})
	}
	if change != nil {
		change(&service.Spec)
	}
	x.in.create(service)
	return service
}

// awaitVerdict waits for a Service's condition and its event, and returns its address.
func (e *env) awaitVerdict(name, reason string, words ...string) (address string) {
	e.Helper()
	e.eventually("Service "+name+" to be "+reason, func() error {
		service := get[corev1.Service](e, name)
		condition := apimeta.FindStatusCondition(service.Status.Conditions, services.Condition)
		if condition == nil || condition.Reason != reason || !containsAll(condition.Message, words) {
			return fmt.Errorf("its condition is %+v", condition)
		}
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			address = ingress.IP
		}
		return equal("whether an event says so", slices.ContainsFunc(list[corev1.EventList](e).Items, func(event corev1.Event) bool {
			return event.InvolvedObject.UID == service.UID && event.Reason == reason && event.Message == condition.Message
		}), true)
	})
	return address
}

// awaitRules waits until CloudStack has exactly these rules on an address.
func (x exposed) awaitRules(address string, want ...string) {
	x.Helper()
	x.eventually("the rules on "+address, func() error {
		var reply struct {
			Balancers []struct{ ID, PublicIP, PublicPort, Algorithm, CIDRList string }     `json:"loadbalancerrule"`
			Forwards  []struct{ IPAddress, Protocol, PublicPort, VirtualMachineID string } `json:"portforwardingrule"`
			Openings  []struct {
				IPAddress, Protocol, CIDRList string
				StartPort                     int
			} `json:"firewallrule"`
		}
		for _, command := range []string{"listLoadBalancerRules", "listPortForwardingRules", "listFirewallRules"} {
			x.call(&reply, command)
		}
		var got []string
		members := map[string][]string{}
		for _, rule := range x.made(simulator.KindLoadBalancerRule) {
			members[rule.ID] = rule.Members
		}
		for _, r := range reply.Balancers {
			if r.PublicIP == address {
				got = append(got, strings.TrimSpace(fmt.Sprintln(r.Algorithm, r.PublicPort, members[r.ID], r.CIDRList)))
			}
		}
		for _, r := range reply.Forwards {
			if r.IPAddress == address {
				got = append(got, fmt.Sprintf("forward %s %s [%s]", r.Protocol, r.PublicPort, r.VirtualMachineID))
			}
		}
		for _, r := range reply.Openings {
			if r.IPAddress == address {
				got = append(got, fmt.Sprintf("open %s %d %s", r.Protocol, r.StartPort, r.CIDRList))
			}
		}
		return equal("the rules", fmt.Sprintf("%q", slices.Sorted(slices.Values(got))), fmt.Sprintf("%q", slices.Sorted(slices.Values(want))))
	})
}

// workers are in the order of their VMs' IDs, as a rule's members are.
func (x exposed) workers() (machines []clusterv1.Machine, vms []string) {
	machines = slices.DeleteFunc(x.machines("demo"), isControlPlane)
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return strings.Compare(vmID(a), vmID(b)) })
	for _, machine := range machines {
		vms = append(vms, vmID(machine))
	}
	return machines, vms
}

func (x exposed) awaitAddresses(n int) {
	x.Helper()
	x.eventually("the addresses to be released", func() error { return equal("their number", len(x.made(simulator.KindPublicIP)), n) })
}

func (x exposed) delete() {
	x.Helper()
	remove[claim](x.env, "demo")
	awaitGone[claim](x.env, "demo")
}

func balanced(algorithm string, port int, vms ...string) string {
	return fmt.Sprint(algorithm, " ", port, " ", vms)
}

func TestServices(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster(e.borrowedNetwork(), 2, func(p *platformv1.CloudProfile, _ *claim) {
		p.Spec.Limits.LoadBalancers, p.Spec.Limits.LoadBalancerPorts = new(int32(3)), 2
	})
	machines, vms := x.workers()
	before := e.calls()
	x.expose("theirs", func(s *corev1.ServiceSpec) { s.LoadBalancerClass = new("example.com/other") }, 8080)
	x.expose("web", func(s *corev1.ServiceSpec) { s.LoadBalancerSourceRanges = []string{"192.0.2.0/24"} }, 8080, 8443)
	web := x.in.awaitVerdict("web", "Ready")
	x.awaitRules(web, balanced("roundrobin", 8080, vms...), balanced("roundrobin", 8443, vms...),
		"open tcp 8080 192.0.2.0/24", "open tcp 8443 192.0.2.0/24")
	e.must(equal("the calls that add members", e.calls()["assignToLoadBalancerRule"]-before["assignToLoadBalancerRule"], 2))
	e.must(equal("the number of member objects, which is the API's", len(list[cloudv1.LoadBalancerMemberList](e).Items), 1))

	t.Log("An edit keeps the address.")
	edit(x.in, "web", func(s *corev1.Service) {
		s.Spec.Ports, s.Spec.SessionAffinity = s.Spec.Ports[:1], corev1.ServiceAffinityClientIP
		s.Spec.Ports[0].NodePort, s.Spec.LoadBalancerSourceRanges = 30999, []string{"192.0.2.0/24", "198.51.100.7/32", "2001:db8::/32"}
	})
	serves := func(vms ...string) {
		e.Helper()
		x.awaitRules(web, balanced("source", 8080, vms...), "open tcp 8080 192.0.2.0/24", "open tcp 8080 198.51.100.7/32")
	}
	serves(vms...)
	x.expectRefusals(web)
	serves(vms...)

	t.Log("The members follow the nodes.")
	first, second := machines[0].Status.NodeRef.Name, machines[1].Status.NodeRef.Name
	stranger := e.deployVM("stranger", x.network)
	x.in.create(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "forged"},
		Spec:       corev1.NodeSpec{ProviderID: infrav1.ProviderIDPrefix + stranger},
	})
	x.in.kubectl("label", "node", first, corev1.LabelNodeExcludeBalancers+"=")
	serves(vms[1])
	x.in.kubectl("cordon", second)
	x.in.kubectl("label", "node", first, corev1.LabelNodeExcludeBalancers+"-")
	serves(vms[0])
	x.in.kubectl("uncordon", second)
	x.in.kubectl("delete", "node", "forged")
	e.expungeVM(stranger)
	serves(vms...)

	t.Log("UDP goes to a node with a Pod.")
	requested := e.publicAddress()
	slice := &discoveryv1.EndpointSlice{ObjectMeta: x.in.meta("dns"), AddressType: discoveryv1.AddressTypeIPv4}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: "dns"}
	slice.Endpoints = []discoveryv1.Endpoint{{Addresses: []string{"192.168.1.1"}, NodeName: &first}}
	x.in.create(slice)
	x.expose("dns", func(s *corev1.ServiceSpec) {
		s.LoadBalancerIP, s.ExternalTrafficPolicy, s.Ports[1].Protocol = requested, corev1.ServiceExternalTrafficPolicyLocal, corev1.ProtocolUDP
	}, 5353, 5353)
	e.must(equal("its address", x.in.awaitVerdict("dns", "Ready", "one node"), requested))
	forwards := func(vm string) {
		e.Helper()
		x.awaitRules(requested, "forward tcp 5353 ["+vm+"]", "forward udp 5353 ["+vm+"]", "open tcp 5353 0.0.0.0/0", "open udp 5353 0.0.0.0/0")
	}
	forwards(vms[0])
	edit(x.in, "dns", func(s *discoveryv1.EndpointSlice) { s.Endpoints[0].NodeName = &second })
	forwards(vms[1])

	t.Log("A machine is drained only once it has left.")
	x.deleteMember(machines[0].Name)
	awaitGone[clusterv1.Machine](e, machines[0].Name)
	e.awaitMachines("demo", 3, "Running", running)
	e.awaitClaim("demo", 3)
	_, vms = x.workers()
	serves(vms...)

	x.expectOutageToChangeNothing(func() { serves(vms...) })
	e.expectNoKeyInside(x.in)

	t.Log("A Service that is no load balancer any more has nothing left.")
	edit(x.in, "web", func(s *corev1.Service) {
		s.Spec.Type, s.Spec.LoadBalancerSourceRanges = corev1.ServiceTypeNodePort, nil
	})
	x.awaitAddresses(2)
	for _, name := range []string{"web", "theirs"} {
		if s := get[corev1.Service](x.in, name); len(s.Finalizers)+len(s.Status.Conditions)+len(s.Status.LoadBalancer.Ingress) > 0 {
			t.Errorf("Service %s has %v and %+v", name, s.Finalizers, s.Status)
		}
	}
	x.delete()
	e.expectBaseline()
}

// deleteMember deletes a Machine, and shows that it waits for as long as its VM cannot leave the load balancer.
func (x exposed) deleteMember(machine string) {
	if !onSimulator(x.T, "a refused call") {
		remove[clusterv1.Machine](x.env, machine)
		return
	}
	x.must(x.control.AddFault(x.ctx, simulator.Fault{
		Command: "removeFromLoadBalancerRule", Effect: simulator.EffectError, Text: "the router is away",
	}))
	remove[clusterv1.Machine](x.env, machine)
	x.in.awaitVerdict("web", string(cloudv1.ReasonCloudStackError), "the router is away")
	x.eventually("Cluster API to wait", func() error {
		deleting := apimeta.FindStatusCondition(get[clusterv1.Machine](x.env, machine).Status.Conditions, clusterv1.MachineDeletingCondition)
		return equal("its reason", deleting.Reason, clusterv1.MachineDeletingWaitingForPreDrainHookReason)
	})
	x.must(x.control.ClearFaults(x.ctx))
}

// expectRefusals leaves the cluster with its one Service, which has the given address.
func (x exposed) expectRefusals(web string) {
	x.Helper()
	neighbour := x.publicAddress()
	held := x.change("associateIpAddress", "networkid", x.network, "ipaddress", neighbour)
	for _, address := range []string{get[infrav1.CloudStackCluster](x.env, "demo").Spec.ControlPlaneEndpoint.Host, web, neighbour} {
		x.expose("thief", func(s *corev1.ServiceSpec) { s.LoadBalancerIP = address }, 9443)
		x.must(equal("its address", x.in.awaitVerdict("thief", string(cloudv1.ReasonAddressUnavailable), address), ""))
		remove[corev1.Service](x.in, "thief")
		awaitGone[corev1.Service](x.in, "thief")
	}
	x.awaitRules(neighbour)
	x.change("disassociateIpAddress", "id", held)

	x.expose("wide", nil, 9001, 9002, 9003)
	x.in.awaitVerdict("wide", "LimitExceeded", "3 ports")
	x.expose("sctp", func(s *corev1.ServiceSpec) { s.Ports[0].Protocol = corev1.ProtocolSCTP }, 9001)
	x.in.awaitVerdict("sctp", "Unsupported", "SCTP")
	x.expose("statistics", nil, 8081)
	x.in.awaitVerdict("statistics", string(cloudv1.ReasonInvalidParameter), "cannot support this rule")

	x.must(x.cs.SetLimits(x.ctx, theUser, simulator.Limits{simulator.ResourcePublicIP: 1}))
	x.expose("third", nil, 9001)
	x.in.awaitVerdict("third", string(cloudv1.ReasonQuotaExceeded))
	x.must(x.cs.SetLimits(x.ctx, theUser, simulator.Limits{simulator.ResourcePublicIP: 100}))
	x.in.awaitVerdict("third", "Ready")
	x.expose("fourth", nil, 9001)
	x.in.awaitVerdict("fourth", "LimitExceeded", "as many load balancers")

	x.in.kubectl("delete", "service", "fourth", "wide", "sctp", "statistics", "third")
	x.awaitAddresses(2)
}

// expectOutageToChangeNothing stops the control plane's VM for long enough that the provider says so.
func (x exposed) expectOutageToChangeNothing(check func()) {
	x.Helper()
	vm := vmID(x.controlPlaneMachines()[0])
	mutations := x.mutations()
	x.must(x.cs.SetVMState(x.ctx, vm, "Stopped"))
	awaitReason[infrav1.CloudStackCluster](x.env, "demo", infrav1.TypeServicesWatched, infrav1.ReasonUnreachable)
	check()
	x.must(equal("the changes in CloudStack", x.mutations(), mutations))
	x.must(x.cs.SetVMState(x.ctx, vm, "Running"))
	awaitReason[infrav1.CloudStackCluster](x.env, "demo", infrav1.TypeServicesWatched, infrav1.ReasonReady)
}

// expectNoKeyInside searches every object of a workload cluster, and every VM's user data.
func (e *env) expectNoKeyInside(in *env) {
	e.Helper()
	const canary = "a-value-that-the-search-must-find"
	in.create(&corev1.Secret{ObjectMeta: in.meta("canary"), StringData: map[string]string{"config": "key = " + canary}})
	kinds := strings.Fields(in.kubectl("api-resources", "--verbs=list", "-o", "name"))
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "componentstatuses" })
	texts := map[string]string{"the cluster's objects": in.tool("kubectl", "get", strings.Join(kinds, ","), "-A", "-o", "yaml")}
	secrets := &corev1.SecretList{}
	e.must(in.kube.List(e.ctx, secrets))
	for _, secret := range secrets.Items {
		texts["the cluster's Secrets"] += fmt.Sprintf("%s", secret.Data)
	}
	for _, vm := range e.cs.Topology().Machines {
		unpacked, err := gzip.NewReader(bytes.NewReader(vm.UserData))
		e.must(err)
		data, err := io.ReadAll(unpacked)
		e.must(err)
		texts["user data"] += string(data)
		for word := range strings.FieldsSeq(string(data)) {
			if file, err := base64.StdEncoding.DecodeString(word); err == nil {
				texts["user data"] += string(file)
			}
		}
	}
	if !strings.Contains(texts["the cluster's Secrets"], canary) || !strings.Contains(texts["user data"], "kubeadm") ||
		!strings.Contains(texts["the cluster's objects"], "kind: Node") {
		e.Fatal("the search finds nothing")
	}
	for where, text := range texts {
		if keys := e.cs.User(); strings.Contains(text, keys.APIKey) || strings.Contains(text, keys.SecretKey) {
			e.Errorf("a CloudStack key is in %s", where)
		}
	}
}

// TestServicesInAVPC also turns load balancers on and off, and loses their objects as a move does.
func TestServicesInAVPC(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster("tier", 1, func(p *platformv1.CloudProfile, c *claim) {
		p.Spec.Zones[0].Network.VPC = infrav1.VPC{Identifier: infrav1.Identifier{Name: "vpc"}, CIDR: "10.10.0.0/16"}
		c.Spec.LoadBalancers = new(false)
	})
	_, vms := x.workers()
	addresses, entries := len(e.made(simulator.KindPublicIP)), len(e.made(simulator.KindACLItem))
	ranges := []string{"192.0.2.0/24", "198.51.100.0/24"}
	x.expose("web", func(s *corev1.ServiceSpec) { s.LoadBalancerSourceRanges = ranges }, 8443, 9443)
	x.expose("gone", nil, 8443)
	game := x.expose("game", func(s *corev1.ServiceSpec) {
		s.LoadBalancerSourceRanges, s.Ports[0].Protocol = ranges, corev1.ProtocolUDP
	}, 7777)
	edit(e, "demo", func(c *claim) { c.Spec.LoadBalancers = new(true) })
	web := x.in.awaitVerdict("web", "Ready")
	x.in.awaitVerdict("gone", "Ready")
	restricted := func(port int) string { return balanced("roundrobin", port, vms...) + " " + strings.Join(ranges, " ") }
	x.awaitRules(web, restricted(8443), restricted(9443))
	x.awaitRules(x.in.awaitVerdict("game", "Ready"), "forward udp 7777 ["+vms[0]+"]")
	ofServices := client.MatchingLabels{cloudv1.LabelPart: infrav1.PartService}
	e.expectSame("the tier's entry",
		cloudv1.Traffic{Protocol: "udp", StartPort: game.Spec.Ports[0].NodePort, CIDRs: []cloudv1.CIDR{"192.0.2.0/24", "198.51.100.0/24"}},
		list[cloudv1.NetworkACLRuleList](e, ofServices).Items[0].Spec.ForProvider.Traffic)

	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = new(true) })
	e.eventually("the cluster to be movable", func() error {
		xr := get[infrav1.CloudStackCluster](e, "demo")
		return equal("whether it is", xr.Spec.Paused && xr.Annotations["clusterctl.cluster.x-k8s.io/block-move"] == "", true)
	})
	calls, selector := e.calls(), cloudv1.LabelPart+"="+infrav1.PartService
	e.kubectl("annotate", "managed", "-l", selector, infrav1.AnnotationAllowDeletion+"=")
	e.kubectl("delete", "managed", "-l", selector)
	remove[corev1.Service](x.in, "gone")
	edit(x.in, "web", func(s *corev1.Service) { s.Spec.Ports = s.Spec.Ports[:1] })
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	awaitGone[corev1.Service](x.in, "gone")
	x.awaitAddresses(addresses + 2)
	e.eventually("the objects to be back", func() error {
		rules := list[cloudv1.LoadBalancerRuleList](e, ofServices).Items
		return equal("whether they are", len(rules) == 1 && rules[0].Status.AtProvider.Address == web, true)
	})
	x.awaitRules(web, restricted(8443))
	for _, command := range []string{"associateIpAddress", "createLoadBalancerRule", "createPortForwardingRule"} {
		e.must(equal("the calls to "+command, e.calls()[command], calls[command]))
	}

	edit(e, "demo", func(c *claim) { c.Spec.LoadBalancers = new(false) })
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypeServicesWatched, infrav1.ReasonTurnedOff)
	e.must(equal("the number of addresses", len(e.made(simulator.KindPublicIP)), addresses))
	e.must(equal("the number of ACL entries", len(e.made(simulator.KindACLItem)), entries))
	e.must(equal("the finalizers", len(get[corev1.Service](x.in, "web").Finalizers), 0))
	x.delete()
	e.expectBaseline()
}

// killedAtEachStepOfAService kills the provider after CloudStack has accepted each call, and before it answers.
// In the end the cluster's namespace is deleted from under a Service.
func killedAtEachStepOfAService(e *env) {
	x := e.exposedCluster(e.borrowedNetwork(), 1, nil)
	killAt := func(commands ...string) (kill func()) {
		before := e.calls()
		for _, command := range commands {
			e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: command, Effect: simulator.EffectHang, Times: 1}))
		}
		return func() {
			for _, command := range commands {
				e.eventually("a call to "+command, func() error { return equal("whether it came", e.calls()[command] > before[command], true) })
				e.must(e.Processes.Kill(sandbox.Provider))
				e.must(e.Processes.Restart(sandbox.Provider))
			}
		}
	}
	kill := killAt("associateIpAddress", "createLoadBalancerRule", "assignToLoadBalancerRule")
	x.expose("web", nil, 8443)
	kill()
	_, vms := x.workers()
	x.awaitRules(x.in.awaitVerdict("web", "Ready"), balanced("roundrobin", 8443, vms...), "open tcp 8443 0.0.0.0/0")
	x.awaitAddresses(2)

	kill = killAt("deleteLoadBalancerRule", "disassociateIpAddress")
	remove[corev1.Service](x.in, "web")
	kill()
	x.awaitAddresses(1)

	x.expose("last", nil, 8443)
	x.in.awaitVerdict("last", "Ready")
	e.tool("kubectl", "delete", "namespace", e.ns, "--timeout", patience.String())
	e.expectBaseline()
}
