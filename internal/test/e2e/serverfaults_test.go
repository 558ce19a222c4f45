package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	// restartVariable holds a shell command that kills the server and starts it again.
	restartVariable = "RESTART_SERVER"
	faultyZone      = "zone2"
)

// A part is a managed resource, with its parameters in YAML's flow style. NAME stands for its site's name.
type part struct{ kind, parameters string }

// A site is a change that can be made and taken back. Each has a router of its own, because a router's jobs run one at a time.
type site struct {
	// Its parts are the base, and either those of off or those of on.
	base, off, on []part
	// adds is what CloudStack must have more when it is on, as tally puts it.
	adds map[string]int
	// commands are what hosts and routers are sent on the way there or back.
	commands []string
	// jobOn and jobOff are the classes of the jobs that a restart is to interrupt.
	jobOn, jobOff string
}

func sites() map[string]site {
	const (
		inZone    = "zone: {name: " + faultyZone + "}"
		ofNetwork = "networkRef: {name: NAME}"
		onAddress = "publicIPRef: {name: NAME}"
		machine   = inZone + ", offering: {name: small}, template: {name: kube}, networks: [{" + ofNetwork + "}]"
		balancer  = onAddress + ", publicPort: 443, privatePort: 8443"
	)
	var (
		network = part{"Network", inZone}
		vm      = part{"VirtualMachine", machine}
		address = part{"PublicIP", ofNetwork}
		member  = part{"LoadBalancerMember", "loadBalancerRuleRef: {name: NAME}, virtualMachineRef: {name: NAME}"}
		forward = onAddress + ", virtualMachineRef: {name: NAME}, publicPort: 2222, privatePort: 22"
		vpc     = part{"VPC", inZone + ", cidr: 10.20.0.0/16"}
		acl     = part{"NetworkACL", "vpcRef: {name: NAME}"}
		tier    = part{"Network", inZone + ", vpcRef: {name: NAME}, aclRef: {name: NAME}"}
		running = []part{network, vm, address}
	)
	return map[string]site{
		"firewall": {
			base: running, on: []part{{"FirewallRule", onAddress + ", protocol: tcp, startPort: 443"}},
			adds: map[string]int{"FirewallRule Active": 1}, commands: []string{"SetFirewallRulesCommand", "IpAssocCommand"},
			jobOn: "CreateFirewallRuleCmd", jobOff: "DeleteFirewallRuleCmd",
		},
		"egress": {
			base: running, on: []part{{"EgressRule", ofNetwork + ", protocol: tcp"}},
			adds: map[string]int{"EgressRule Active": 1}, commands: []string{"SetFirewallRulesCommand"},
			jobOn: "CreateEgressFirewallRuleCmd", jobOff: "DeleteEgressFirewallRuleCmd",
		},
		"forward": {
			base: running, on: []part{{"PortForwardRule", forward}},
			adds: map[string]int{"PortForwardRule Active 1": 1}, commands: []string{"SetPortForwardingRulesCommand"},
			jobOn: "CreatePortForwardingRuleCmd", jobOff: "DeletePortForwardingRuleCmd",
		},
		"member": {
			base: append(running, part{"LoadBalancerRule", balancer}), on: []part{member},
			adds:     map[string]int{"LoadBalancerRule Add": -1, "LoadBalancerRule Active 1": 1},
			commands: []string{"LoadBalancerConfigCommand"},
			jobOn:    "AssignToLoadBalancerRuleCmd", jobOff: "RemoveFromLoadBalancerRuleCmd",
		},
		"algorithm": {
			base: append(running, member), off: []part{{"LoadBalancerRule", balancer + ", algorithm: roundrobin"}},
			on:       []part{{"LoadBalancerRule", balancer + ", algorithm: source"}},
			commands: []string{"LoadBalancerConfigCommand"}, jobOn: "UpdateLoadBalancerRuleCmd", jobOff: "UpdateLoadBalancerRuleCmd",
		},
		"machine": {
			base: running, on: []part{{"VirtualMachine second", machine + ", dataDisk: {offering: {name: disk-10g}}"}},
			adds:     map[string]int{"VirtualMachine Running": 1, "Volume 1": 2},
			commands: []string{"StartCommand", "StopCommand", "DhcpEntryCommand", "VmDataCommand", "CopyCommand", "CreateObjectCommand"},
			jobOn:    "DeployVMCmd", jobOff: "DestroyVMCmd",
		},
		"power": {
			base: []part{network}, off: []part{{"VirtualMachine", machine + ", powerState: Stopped"}},
			on:       []part{{"VirtualMachine", machine + ", powerState: Running"}},
			adds:     map[string]int{"VirtualMachine Stopped": -1, "VirtualMachine Running": 1},
			commands: []string{"StartCommand", "StopCommand"}, jobOn: "StartVMCmd", jobOff: "StopVMCmd",
		},
		"router": {
			on:       []part{network, vm},
			adds:     map[string]int{"Network": 1, "PublicIP": 1, "VirtualMachine Running": 1, "Volume 1": 1},
			commands: []string{"StartCommand", "CheckSshCommand", "GetDomRVersionCmd", "AggregationControlCommand", "DeleteCommand"},
		},
		"vpc": {
			on:       []part{vpc},
			adds:     map[string]int{"VPC": 1, "PublicIP": 1},
			commands: []string{"StartCommand", "StopCommand", "PlugNicCommand", "SetSourceNatCommand", "IpAssocVpcCommand"},
			jobOn:    "CreateVPCCmd", jobOff: "DeleteVPCCmd",
		},
		"tier": {
			base: []part{vpc, acl}, on: []part{tier, vm},
			adds:     map[string]int{"Network": 1, "VirtualMachine Running": 1, "Volume 1": 1},
			commands: []string{"SetupGuestNetworkCommand", "PlugNicCommand", "UnPlugNicCommand"},
		},
		"acl": {
			base: []part{vpc, acl, tier, vm},
			on:   []part{{"NetworkACLRule", "aclRef: {name: NAME}, direction: Ingress, protocol: tcp, startPort: 443"}},
			adds: map[string]int{"NetworkACL Active": 1}, commands: []string{"SetNetworkACLCommand"},
			jobOn: "CreateNetworkACLCmd", jobOff: "DeleteNetworkACLCmd",
		},
		"address": {
			base: []part{vpc, acl, tier, vm}, on: []part{{"PublicIP", "vpcRef: {name: NAME}"}, {"PortForwardRule", forward + ", " + ofNetwork}},
			adds:     map[string]int{"PublicIP": 1, "PortForwardRule Active 1": 1},
			commands: []string{"SetPortForwardingRulesVpcCommand", "IpAssocVpcCommand"},
		},
	}
}

// proving is a test with all sites in one namespace.
type proving struct {
	*env
	sites map[string]site
	// settled is the tally with all sites off.
	settled map[string]int
}

// TestServerFaults makes and takes back every kind of change while CloudStack's own hosts and routers fail, and while
// its server restarts. It runs alone, because the faults are a whole zone's.
func TestServerFaults(t *testing.T) {
	if ownServer == nil {
		t.Skip("it needs CloudStack's own server: see make test-cloudstack")
	}
	p := &proving{env: newEnvOn(t, shared), sites: sites()}
	p.liftLimits()
	p.create(&configv1.ProviderConfig{
		ObjectMeta: p.meta("default"), Spec: configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Name: credentialsName}},
	})
	senders, manifest := map[string][]string{}, ""
	for name, s := range p.sites {
		manifest += manifestOfParts(name, slices.Concat(s.base, s.off))
		for _, command := range s.commands {
			senders[command] = append(senders[command], name)
		}
	}
	p.apply(manifest)
	p.eventually("the sites", p.allReady)
	p.settled = p.tally()

	for _, command := range slices.Sorted(maps.Keys(senders)) {
		p.step(command, func(e *env) { p.as(e).fail(command, senders[command]) })
	}
	p.step("restart", func(e *env) { p.as(e).restart() })
	p.kubectl("delete", "cloudstack", "--all", "--wait=false")
	p.awaitNothingLeft()
}

func (p proving) as(e *env) *proving {
	p.env = e
	return &p
}

// fail has a command fail once for each site that sends it, on the way there and on the way back.
func (p *proving) fail(command string, names []string) {
	failures := 0
	for _, on := range []bool{true, false} {
		undo, err := ownServer.Fail(p.ctx, faultyZone, command, len(names))
		p.must(err)
		func() {
			defer func() {
				failed, err := undo(p.ctx)
				failures += failed
				p.must(err)
			}()
			p.turn(names, on)
			p.awaitInForce(names, on)
		}()
	}
	if p.Logf("%s failed %d times", command, failures); failures == 0 {
		p.Fatal("the command was never sent")
	}
}

// restart has the hosts keep each kind of job waiting, and then kills the server.
func (p *proving) restart() {
	restart := os.Getenv(restartVariable)
	if restart == "" {
		p.Skip("it needs a command in " + restartVariable)
	}
	names := slices.Sorted(maps.Keys(p.sites))
	// The removals come first. A VPC whose creation was cancelled has no running router to hold up its deletion.
	p.turn(names, true)
	p.awaitInForce(names, true)
	for _, on := range []bool{false, true} {
		func() {
			for _, command := range []string{
				"StartCommand", "StopCommand", "SetFirewallRulesCommand", "SetPortForwardingRulesCommand",
				"SetPortForwardingRulesVpcCommand", "LoadBalancerConfigCommand", "SetNetworkACLCommand",
			} {
				undo, err := ownServer.Mock(p.ctx, faultyZone, command, "wait:3600000")
				p.must(err)
				// Jobs that wait already go on waiting.
				defer func() { p.must(undo(p.ctx)) }()
			}
			p.turn(names, on)
			p.awaitJobs(on)
		}()
		out, err := exec.CommandContext(p.ctx, "sh", "-c", restart).CombinedOutput()
		if err != nil {
			p.Fatalf("%s: %v\n%s", restartVariable, err, out)
		}
		p.eventually("the server to answer", func() error { return ownServer.Check(p.ctx) })
		p.awaitInForce(names, on)
	}
}

// awaitJobs waits until each site has a job that was pending at the last look too, and so has got as far as its host.
func (p *proving) awaitJobs(on bool) {
	type job struct{ JobID, Cmd string }
	var before []job
	p.eventually("each kind of job to be held", func() error {
		pending, err := cloudserver.List[job](p.ctx, p.operator, "listAsyncJobs")
		held := slices.DeleteFunc(before, func(j job) bool { return !slices.Contains(pending, j) })
		before = pending
		for _, s := range p.sites {
			class := map[bool]string{true: s.jobOn, false: s.jobOff}[on]
			if !slices.ContainsFunc(held, func(j job) bool { return strings.HasSuffix(j.Cmd, class) }) {
				return fmt.Errorf("%s is not among %v (%v)", class, held, err) //nolint:errorlint // It may be nil.
			}
		}
		return nil
	})
}

func manifestOfParts(site string, parts []part) string {
	var manifest strings.Builder
	for _, p := range parts {
		kind, suffix, _ := strings.Cut(p.kind, " ")
		fmt.Fprintf(&manifest, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s%s},\n", cloudv1.GroupVersion, kind, site, suffix)
		fmt.Fprintf(&manifest, "spec: {providerConfigRef: {kind: ProviderConfig, name: default}, forProvider: {%s}}}\n",
			strings.ReplaceAll(p.parameters, "NAME", site))
	}
	return manifest.String()
}

func (p *proving) turn(names []string, on bool) {
	var applied, deleted string
	for _, name := range names {
		switch s := p.sites[name]; {
		case on:
			applied += manifestOfParts(name, s.on)
		case s.off != nil:
			applied += manifestOfParts(name, s.off)
		default:
			deleted += manifestOfParts(name, s.on)
		}
	}
	if applied != "" {
		p.apply(applied)
	}
	if deleted != "" {
		p.kubectl("delete", "--wait=false", "-f", p.file(deleted))
	}
}

// allReady fails unless every object says that its present spec has been carried out.
func (p *proving) allReady() error {
	all := &unstructured.UnstructuredList{}
	p.must(all.UnmarshalJSON([]byte(p.kubectl("get", "managed", "-o", "json"))))
	for _, object := range all.Items {
		conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
		ready := slices.ContainsFunc(conditions, func(c any) bool {
			condition := c.(map[string]any)
			return condition["type"] == "Ready" && condition["status"] == "True" && condition["observedGeneration"] == object.GetGeneration()
		})
		wanted, _, _ := unstructured.NestedString(object.Object, "spec", "forProvider", "algorithm")
		observed, _, _ := unstructured.NestedString(object.Object, "status", "atProvider", "algorithm")
		// Ready, Synced and no Blocked.
		if !ready || len(conditions) != 2 || wanted != observed || object.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s %s has %v", object.GetKind(), object.GetName(), conditions)
		}
	}
	return nil
}

// tally counts what CloudStack has by kind, state and number of members. Anything that is doubled or not in force shows.
func (p *proving) tally() map[string]int {
	counts := map[string]int{}
	for _, item := range p.inventory() {
		if item.Kind != simulator.KindTag {
			counts[strings.TrimSuffix(strings.Join(strings.Fields(fmt.Sprintln(item.Kind, item.State, len(item.Members))), " "), " 0")]++
		}
	}
	return counts
}

func (p *proving) awaitInForce(names []string, on bool) {
	p.Helper()
	want := maps.Clone(p.settled)
	for _, name := range names {
		for what, more := range p.sites[name].adds {
			if on {
				want[what] += more
			}
		}
	}
	maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 })
	p.eventually(fmt.Sprintf("%v to be in force, on=%t", names, on), func() error {
		if err := p.allReady(); err != nil {
			return err
		}
		// The fault may strike this too, and CloudStack would try again.
		if err := p.cs.Expunge(context.Background()); err != nil {
			return err
		}
		return equal("the difference (-want +got)", cmp.Diff(want, p.tally()), "")
	})
}
