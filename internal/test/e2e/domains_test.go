package e2e

import (
	"encoding/pem"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func (e *env) spread(cluster string) map[string]int {
	counts := map[string]int{}
	for _, machine := range e.infraMachines(cluster) {
		counts[machine.Status.FailureDomain]++
	}
	return counts
}

func (e *env) awaitDomains(cluster string, want ...string) {
	e.Helper()
	e.eventually(fmt.Sprint("the failure domains to be ", want), func() error {
		var got []string
		for _, domain := range get[clusterv1.Cluster](e, cluster).Status.FailureDomains {
			got = append(got, domain.Name)
		}
		slices.Sort(got)
		return equal("the list", fmt.Sprint(got), fmt.Sprint(want))
	})
}

// TestFailureDomains spans two zones and two installations, then adds a domain and removes one.
func TestFailureDomains(t *testing.T) {
	e := newEnv(t)
	far := e.startCloud()
	e.create(sandbox.Credentials(e.ns, "far", far.cs.URL(), far.cs.User()))
	routed := domain("c-far", "zone1", "routed")
	routed.ACSEndpoint.Name, routed.Zone.Network.Offering = "far", "DefaultRoutedNetworkOffering"

	settings := e.onShared(1)
	settings.FailureDomains = []infrav1.FailureDomain{domain("a", "zone1", "shared1"), routed}
	e.bareCluster("demo", settings)
	e.pool("demo", "workers", 4, machineOf("medium"))
	e.awaitProvisioned("demo", 4)
	e.awaitDomains("demo", "a", "c-far")
	if got, want := e.spread("demo"), map[string]int{"a": 2, "c-far": 2}; !maps.Equal(got, want) {
		t.Fatalf("the workers are spread as %v, want %v", got, want)
	}
	e.must(equal("the number of VMs in the other installation", len(far.made(simulator.KindVirtualMachine)), 2))

	// A domain that cannot work is refused, and stops nothing else.
	edit(e, "demo", func(c *infrav1.CloudStackCluster) {
		c.Spec.FailureDomains = append(c.Spec.FailureDomains, domain("nat", "zone2", "new"))
	})
	e.awaitCluster("demo", infrav1.ReasonNetworksIncompatible, "nat")
	e.awaitDomains("demo", "a", "c-far")
	e.must(equal("the number of networks made", len(e.made(simulator.KindNetwork)), 0))

	edit(e, "demo", func(c *infrav1.CloudStackCluster) {
		c.Spec.FailureDomains = []infrav1.FailureDomain{c.Spec.FailureDomains[0], domain("b", "zone2", "shared2")}
	})
	e.awaitDomains("demo", "a", "b")
	e.awaitCluster("demo", infrav1.ReasonReady)
	e.must(equal("the number of networks in the removed domain", len(far.made(simulator.KindNetwork)), 1))
	for _, machine := range e.infraMachines("demo") {
		if machine.Status.FailureDomain == "c-far" {
			remove[clusterv1.Machine](e, machine.Name)
		}
	}
	e.eventually("the removed domain's resources to go", func() error {
		return equal("the number of provider configs", len(list[configv1.ProviderConfigList](e).Items), 1)
	})
	far.expectBaseline()
	e.awaitProvisioned("demo", 4)
	if got, want := e.spread("demo"), map[string]int{"a": 2, "b": 2}; !maps.Equal(got, want) {
		t.Fatalf("the workers are spread as %v, want %v", got, want)
	}
	e.tearDown("demo")
}

// TestScopes runs three clusters together: in a project whose member has no quota of its own, in
// another project and zone with the same keys, and as another account.
func TestScopes(t *testing.T) {
	e := newEnv(t)
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{
		simulator.ResourceVM: 0, simulator.ResourceNetwork: 0, simulator.ResourcePublicIP: 0,
	}))
	_, err := e.cs.AddProject(e.ctx, simulator.Project{Name: "Équipe B & co", Members: []simulator.Owner{theUser}})
	e.must(err)
	_, err = e.cs.AddAccount(e.ctx, simulator.Account{Name: "lodger", Domain: simulator.TenantDomain})
	e.must(err)
	admin := sandbox.Credentials(e.ns, "admin", e.cs.URL(), e.cs.Admin())
	admin.Annotations = map[string]string{
		configv1.AnnotationAllowedAccounts: strings.TrimPrefix(e.cs.Path(simulator.TenantDomain), "ROOT/") + "/lodger",
	}
	e.create(admin)

	scopes := map[string]func(*infrav1.FailureDomain){
		"team-a": func(d *infrav1.FailureDomain) { d.Project = "team-a" },
		"team-b": func(d *infrav1.FailureDomain) { d.Project, d.Zone.Name = "Équipe B & co", "zone2" },
		"account": func(d *infrav1.FailureDomain) {
			d.ACSEndpoint.Name, d.Account, d.Domain = "admin", "lodger", e.cs.Path(simulator.TenantDomain)
		},
	}
	for name, scope := range scopes {
		settings := isolated("net")
		settings.SSH.Enabled = true
		scope(&settings.FailureDomains[0])
		e.bareCluster(name, settings)
		machine := machineOf("medium")
		machine.Affinity, machine.DiskOffering.Name = "Anti", "disk-10g"
		e.machine(name, name, true, machine)
	}
	for name := range scopes {
		e.awaitProvisioned(name, 1)
		e.awaitMachine(name, infrav1.ReasonReady)
	}
	commands := []string{"createNetwork", "associateIpAddress", "createLoadBalancerRule", "createAffinityGroup", "deployVirtualMachine"}
	for _, command := range commands {
		e.must(equal("the calls to "+command, e.calls()[command], len(scopes)))
	}
	e.idOf("listVirtualMachines", "team-a", "projectid", e.idOf("listProjects", "team-a"), "zoneid", e.idOf("listZones", "zone1"))
	e.idOf("listVirtualMachines", "team-b", "projectid", e.idOf("listProjects", "Équipe B & co"), "zoneid", e.idOf("listZones", "zone2"))
	e.tearDown(slices.Collect(maps.Keys(scopes))...)
}

// TestAwkwardInput has the longest names, punctuation, both names and IDs, and a private CA. Once
// settled, nothing may change.
func TestAwkwardInput(t *testing.T) {
	e := newEnv(t)
	backend, err := url.Parse(strings.TrimSuffix(e.cs.URL(), "/client/api"))
	e.must(err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(backend))
	t.Cleanup(proxy.Close)
	edit(e, credentialsName, func(s *corev1.Secret) { s.Data["api-url"] = []byte(proxy.URL + "/client/api/") })
	const offering, network = "Größe M (2×4) ~ 100%", "réseau a=b, c&d"
	offeringID, err := e.cs.AddServiceOffering(e.ctx, simulator.ServiceOffering{Name: offering, Cores: 2, MemoryMiB: 4096})
	e.must(err)

	cluster, machine := strings.Repeat("c", 63), "7."+strings.Repeat("m", 61)
	settings := isolated(network)
	settings.FailureDomains[0].Zone.ID = e.idOf("listZones", "zone1")
	settings.SSH.Enabled, settings.SyncWithACS = true, true
	e.bareCluster(cluster, settings)
	size := machineOf(offering)
	size.Offering.ID, size.Affinity = offeringID, infrav1.AffinityPro
	e.machine(cluster, machine, true, size)
	e.awaitCluster(cluster, cloudv1.ReasonUntrustedCertificate)

	edit(e, credentialsName, func(s *corev1.Secret) {
		s.Data["ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	})
	e.awaitProvisioned(cluster, 1)
	e.awaitMachine(machine, infrav1.ReasonReady)
	e.awaitCluster(cluster, infrav1.ReasonReady)
	e.must(equal("the network's name", e.made(simulator.KindNetwork)[0].Name, network))
	registered := e.made(simulator.KindKubernetesCluster)[0]
	e.must(equal("the registration", get[infrav1.CloudStackCluster](e, cluster).Status.CloudStackClusterID, registered.ID))
	e.must(equal("its members", strings.Join(registered.Members, ","), vmID(e.machines(cluster)[0])))

	both := e.onShared(1)
	both.FailureDomains[0].Zone.Network.ID = e.idOf("listNetworks", "shared1")
	e.bareCluster("both", both)
	e.awaitCluster("both", infrav1.ReasonReady)

	e.expectQuiet()
	stored := get[infrav1.CloudStackCluster](e, "both").Spec.FailureDomains[0].Zone.Network.Identifier
	e.must(equal("the network as it was written", stored, both.FailureDomains[0].Zone.Network.Identifier))
	e.tearDown(cluster, "both")
}

// expectQuiet waits for a stretch of several polls in which no object of ours changes, and checks
// that no mutating call is made from now until then.
func (e *env) expectQuiet() {
	e.Helper()
	versions := func() string {
		var all []string
		for _, kind := range slices.Concat(compositeKinds(), managedKinds()) {
			for _, object := range e.metadataOf(kind) {
				all = append(all, object.Name+"@"+object.ResourceVersion)
			}
		}
		return strings.Join(all, " ")
	}
	mutations := e.mutations()
	e.eventually("the objects to stay as they are", func() error {
		before, lists := versions(), e.calls()["listVirtualMachines"]
		e.eventually("four polls", func() error {
			return equal("whether they were made", e.calls()["listVirtualMachines"] >= lists+4, true)
		})
		return equal("their versions", versions(), before)
	})
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
}

func TestExternallyManaged(t *testing.T) {
	e := newEnv(t)
	e.deployVM("their-control-plane", e.createNetwork("theirs", "DefaultIsolatedNetworkOfferingWithSourceNatService"))
	e.markBaseline()
	before := e.mutations()

	settings := isolated("theirs")
	settings.ControlPlaneEndpoint = infrav1.Endpoint{Host: "api.example.com", Port: 443}
	xr := &infrav1.CloudStackCluster{ObjectMeta: e.meta("demo"), Spec: infrav1.CloudStackClusterSpec{ClusterSettings: settings}}
	xr.Annotations = map[string]string{clusterv1.ManagedByAnnotation: "somebody"}
	e.create(xr,
		e.bootstrapSecret("demo"),
		&clusterv1.Cluster{ObjectMeta: e.meta("demo"), Spec: clusterv1.ClusterSpec{InfrastructureRef: infraRef(infrav1.ClusterKind, "demo")}})
	e.machine("demo", "worker", false, machineOf("medium"))
	e.awaitCluster("demo", infrav1.ReasonProvisioning, "external manager")
	e.awaitMachine("worker", infrav1.ReasonWaitingForCluster)

	e.kubectl("patch", "cloudstackcluster", "demo", "--subresource=status", "--type=merge", "-p",
		`{"status":{"initialization":{"provisioned":true}}}`)
	e.awaitProvisioned("demo", 1)
	e.must(equal("the number of mutating calls, the deployment included", e.mutations(), before+1))
	e.tearDown("demo")
}

func TestWorkersAvoidAZoneWithoutCapacity(t *testing.T) {
	needsSimulator(t, "a zone without hosts")
	e := newEnv(t)
	e.must(e.control.SetHosts(e.ctx, "zone2", 0))
	settings := e.onShared(1)
	settings.FailureDomains = []infrav1.FailureDomain{domain("full", "zone2", "shared2"), domain("roomy", "zone1", "shared1")}
	settings.FailureDomains[1].Domain = "ROOT" // EKS Anywhere writes a domain without an account.
	e.bareCluster("demo", settings)
	e.awaitCluster("demo", infrav1.ReasonReady)
	e.pool("demo", "free", 2, machineOf("medium"))
	e.awaitProvisioned("demo", 2)
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 2))

	pinned := machineOf("medium")
	pinned.FailureDomainName = "full"
	e.machine("demo", "pinned", false, pinned)
	e.awaitMachine("pinned", cloudv1.ReasonInsufficientCapacity, "Unable to create a deployment")
	e.must(e.control.SetHosts(e.ctx, "zone2", 1))
	e.awaitProvisioned("demo", 3)
	e.eventually("the machines' domains", func() error { return equal("their counts", fmt.Sprint(e.spread("demo")), "map[full:1 roomy:2]") })
	e.tearDown("demo")
}
