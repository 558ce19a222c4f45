//go:build real

package e2e

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/xpkg"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestRealCluster is the life of a claim's cluster on real nodes. The short form has one
// control-plane machine and one worker, and neither repairs nor upgrades them.
func TestRealCluster(t *testing.T) {
	if !enclosed(t) {
		return
	}
	e := newRealEnv(t)
	versions := e.Datacenter.Versions
	organisation := e.startOrganisation()
	profile := e.profile(func(p *platformv1.CloudProfile) {
		// Not the default range, so that the CNI works only if it is told.
		p.Spec.PodCIDR = "10.200.0.0/16"
		organisation.offer(&p.Spec)
	})
	e.createProductionSecrets()
	wanted := e.smallClaim(profile)
	wanted.Spec.API.AllowedCIDRs = []infrav1.CIDR{office + "/32"}
	machines := 2
	var release xpkg.Builder
	if !testing.Short() {
		// Compiling would starve the nodes.
		release = e.publish()
		wanted.Spec.Version = platformv1.Version(versions[0])
		wanted.Spec.ControlPlane.Replicas, wanted.Spec.Workers[0].Replicas, machines = 3, new(int32(2)), 5
	}
	team := e.tenant()
	team.applyClaim(wanted)
	endpoint, err := url.Parse(e.awaitClaim("demo", machines).Status.Endpoint)
	e.must(err)
	e.expectNodes("demo")
	e.awaitMembers("demo", 1)

	e.step("pods", func(e *env) { e.inside("demo", metav1.NamespaceDefault).expectPodsToWork(machines) })
	e.step("allow-list", func(e *env) {
		e.eventually("the office to connect", func() error { return equal("its access", reaches(office, endpoint.Host), true) })
		e.must(equal("a stranger's access", reaches(stranger, endpoint.Host), false))
	})
	e.step("sign-in", func(e *env) { e.expectSignIn(organisation) })
	e.step("encryption", (*env).expectEncryption)
	e.step("node-settings", func(e *env) { e.expectNodeSettings(organisation) })
	e.step("services", func(e *env) { e.expectServiceThroughARoll(machines) })
	if !testing.Short() {
		e.step("repair", func(e *env) { e.expectRepair(machines) })
		e.step("upgrade", func(e *env) { e.expectUpgrade(platformv1.Version(versions[len(versions)-1]), machines) })
		e.step("packages", func(e *env) {
			needsSimulator(e.T, "a reply that is lost")
			e.inside("demo", "").expectPackagesToWork(release)
		})
	}
	team.deleteClaim("demo")
	e.expectNothingLeft(e.Datacenter)
}

// smallClaim is the example with one worker, at the newest version that the nodes have.
func (e *env) smallClaim(profile string) *claim {
	small, versions := e.exampleClaim(profile), e.Datacenter.Versions
	small.Spec.Version, small.Spec.Workers[0].Replicas = platformv1.Version(versions[len(versions)-1]), new(int32(1))
	return small
}

// expectPodsToWork runs a web server on every Node, and has each Pod call all that a Pod should reach.
func (e *env) expectPodsToWork(nodes int) {
	e.Helper()
	image := datacenter.Image{Files: map[string]string{"/usr/local/bin/kubectl": e.Checkout.Program("kubectl")}}
	e.must(e.Datacenter.Registry.Push(e.ctx, "example.com/web:v1", image))
	manifest, err := os.ReadFile("testdata/web.yaml")
	e.must(err)
	e.apply(strings.ReplaceAll(string(manifest), "REPLICAS", fmt.Sprint(nodes)))

	var pods []corev1.Pod
	e.eventually("a Pod on every Node", func() error {
		pods = slices.DeleteFunc(list[corev1.PodList](e, client.HasLabels{"web"}).Items, func(p corev1.Pod) bool {
			ready := slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Ready })
			return p.DeletionTimestamp != nil || !ready
		})
		return equal("the number of ready Pods", len(pods), nodes)
	})
	for i, pod := range pods {
		if !strings.HasPrefix(pod.Status.PodIP, "10.200.") {
			e.Fatalf("Pod %s has the address %s, outside the profile's range", pod.Name, pod.Status.PodIP)
		}
		fetch := func(what, address, want string) {
			e.Helper()
			e.awaitKubectl(pod.Name+" to reach "+what, want, "exec", pod.Name, "--", "timeout", "5", "wget", "-qO-", "http://"+address)
		}
		// Anti-affinity puts it on another Node.
		next := pods[(i+1)%len(pods)]
		fetch("a Pod on another Node", net.JoinHostPort(next.Status.PodIP, "8080"), next.Name)
		fetch("a Service by its name", "web.default.svc.cluster.local", "web-")
		e.awaitKubectl(pod.Name+" to reach the API", "system:serviceaccount:default:default", "exec", pod.Name, "--", "kubectl", "auth", "whoami")
		e.awaitKubectl("the log of "+pod.Name, "serving "+pod.Name, "logs", pod.Name)
	}
}

// expectRepair destroys a worker behind the provider's back, and leaves the rest to the claim's own health check.
func (e *env) expectRepair(machines int) {
	before := e.machines("demo")
	victim := slices.DeleteFunc(slices.Clone(before), isControlPlane)[0]
	e.expungeVM(vmID(victim))
	awaitGone[clusterv1.Machine](e, victim.Name)
	e.awaitMachines("demo", machines, "Running", running)
	e.awaitClaim("demo", machines)
	e.expectNodes("demo")
	for _, machine := range before {
		if machine.Name != victim.Name {
			e.must(equal("the VM of "+machine.Name, vmID(*get[clusterv1.Machine](e, machine.Name)), vmID(machine)))
		}
	}
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), machines))
	e.inside("demo", metav1.NamespaceDefault).expectPodsToWork(machines)
}

// expectUpgrade replaces every machine while a client polls the endpoint.
func (e *env) expectUpgrade(version platformv1.Version, machines int) {
	in := e.inside("demo", metav1.NamespaceDefault)
	in.create(&corev1.ConfigMap{ObjectMeta: in.meta("before")})
	stop := in.poll(in.Config, 2*time.Second, client.ObjectKey{Namespace: in.ns, Name: "before"})
	edit(e, "demo", func(c *claim) { c.Spec.Version = version })
	e.awaitMachines("demo", machines, "upgraded", func(m clusterv1.Machine) bool { return running(m) && m.Spec.Version == string(version) })
	e.awaitClaim("demo", machines)
	polled := stop()
	e.Logf("%d of %d requests failed, and the longest gap between two answers was %s",
		polled.failed, polled.sent, polled.longestGap.Round(100*time.Millisecond))
	if polled.failed*10 > polled.sent {
		e.Error("the endpoint was down for much of the upgrade")
	}

	e.expectNodes("demo")
	e.awaitMembers("demo", 1)
	for _, node := range list[corev1.NodeList](in).Items {
		e.must(equal("the kubelet of "+node.Name, node.Status.NodeInfo.KubeletVersion, string(version)))
	}
	get[corev1.ConfigMap](in, "before")
	in.expectPodsToWork(machines)
}
