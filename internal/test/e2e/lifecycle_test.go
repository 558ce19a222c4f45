package e2e

import (
	"fmt"
	"strings"
	"testing"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestLifecycle takes our own template, and CAPC's where it is at hand, from creation through
// scaling and an upgrade to deletion.
func TestLifecycle(t *testing.T) {
	t.Parallel()
	type manifest struct {
		template, controlPlane, workers string
		givenHost, dayTwo               bool
	}
	ours := shared.Checkout.Path("examples", "cluster-api", "cluster-template.yaml")
	cases := map[string]manifest{
		"ours": {template: ours, controlPlane: "demo", workers: "demo-workers", givenHost: true, dayTwo: true},
	}
	if capc := capcTemplate("cluster-template.yaml"); capc != "" {
		cases["capc empty host"] = manifest{template: capc, controlPlane: "demo-control-plane", workers: "demo-md-0", dayTwo: true}
		cases["capc given host"] = manifest{template: capc, givenHost: true}
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			host := ""
			if tc.givenHost {
				host = e.publicAddress()
			}
			manifest := e.generate(tc.template, "demo", 3, 2, "CLUSTER_ENDPOINT_IP="+host)
			e.apply(manifest)
			e.awaitAvailable("demo", 5)
			e.expectNodes("demo")
			e.awaitMembers("demo", 1)

			addresses := e.made(simulator.KindPublicIP)
			e.must(equal("the number of public addresses", len(addresses), 1))
			if !tc.givenHost {
				host = addresses[0].Name
			}
			e.must(equal("the address", addresses[0].Name, host))
			e.must(equal("the endpoint", get[clusterv1.Cluster](e, "demo").Spec.ControlPlaneEndpoint, clusterv1.APIEndpoint{Host: host, Port: 6443}))

			// CAPC refuses this when the host is empty.
			e.apply(manifest)
			e.eventually("the endpoint to stay", func() error {
				return equal("the host", get[infrav1.CloudStackCluster](e, "demo").Spec.ControlPlaneEndpoint.Host, host)
			})

			if tc.dayTwo {
				e.scale(tc.workers, 4)
				e.awaitAvailable("demo", 7)
				e.scale(tc.workers, 1)
				e.awaitAvailable("demo", 4)
				e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 4))
				e.upgrade("demo", tc.controlPlane, tc.workers, "v1.34.1")
				e.awaitMembers("demo", 1)
				e.expectNodes("demo")
			}
			e.tearDown("demo")
		})
	}
}

// upgrade rolls the control plane and then the workers, and checks that every VM was replaced.
func (e *env) upgrade(cluster, controlPlane, workers, version string) {
	e.Helper()
	old := e.machines(cluster)
	upgraded := func(m clusterv1.Machine) bool {
		return running(m) && m.Spec.Version == version && m.Status.NodeInfo != nil && m.Status.NodeInfo.KubeletVersion == version
	}
	edit(e, controlPlane, func(c *controlplanev1.KubeadmControlPlane) { c.Spec.Version = version })
	e.awaitMachines(cluster, len(old), "upgraded in the control plane", func(m clusterv1.Machine) bool {
		return !isControlPlane(m) || upgraded(m)
	})
	edit(e, workers, func(d *clusterv1.MachineDeployment) { d.Spec.Template.Spec.Version = version })
	e.awaitMachines(cluster, len(old), "upgraded", upgraded)
	e.awaitAvailable(cluster, len(old))

	vms := fmt.Sprint(e.made(simulator.KindVirtualMachine))
	for _, machine := range old {
		if strings.Contains(vms, vmID(machine)) {
			e.Fatalf("the VM of %s outlived its Machine", machine.Name)
		}
	}
}
