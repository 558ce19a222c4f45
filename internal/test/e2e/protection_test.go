package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// refusal deletes something as an administrator, and returns the refusal or "".
func (e *env) refusal(args ...string) string {
	e.Helper()
	_, err := e.Run(e.ctx, "kubectl", append([]string{"-n", e.ns, "delete", "--wait=false"}, args...)...)
	if err == nil {
		return ""
	}
	return err.Error()
}

// awaitRefusal uses dry runs, since the API server takes a moment to learn of a change. With no words, it
// waits until the deletion would be accepted.
func (e *env) awaitRefusal(words string, args ...string) {
	e.Helper()
	e.eventually(fmt.Sprintf("the answer to deleting %v", args), func() error {
		if got := e.refusal(append(args, "--dry-run=server")...); !strings.Contains(got, words) || words == "" && got != "" {
			return fmt.Errorf("it is %q, want %q", got, words)
		}
		return nil
	})
}

// awaitPolicies waits until the API server of a new management cluster knows the kinds that the policies read.
func (e *env) awaitPolicies(claim string) {
	e.Helper()
	e.awaitRefusal("delete the claim", "kubernetescluster", claim)
	e.awaitRefusal("is a part of the cluster", "cluster", claim)
	e.awaitRefusal("is the control plane", "kubeadmcontrolplane", claim)
	e.awaitRefusal("needed by running clusters", "configurations.pkg.crossplane.io", "--all")
}

// deleteEveryPart deletes, one after another, each kind of object that a claim's cluster and the
// installation consist of. Only the claim and the Machines are left out, whose deletion is meant to remove VMs.
func (e *env) deleteEveryPart(machines int) {
	e.awaitPolicies("demo")
	vms, destroyed := e.vmIDs(), e.calls()["destroyVirtualMachine"]
	ours := regexp.MustCompile(`(cloudstack\.m|platform\.cloudstack)\.crossplane\.io$|cluster\.x-k8s\.io$|^(secrets|configmaps)$`)
	var refused []string
	for kind := range strings.FieldsSeq(e.kubectl("api-resources", "--namespaced", "--verbs=delete", "-o", "name")) {
		resource, _, _ := strings.Cut(kind, ".")
		if !ours.MatchString(kind) || resource == "kubernetesclusterclaims" || resource == "machines" {
			continue
		}
		if e.refusal(kind, "--all", "--cascade=foreground") != "" {
			refused = append(refused, resource)
		}
	}
	slices.Sort(refused)
	e.expectSame("the kinds whose deletion is refused", strings.Fields(`
		affinitygroups cloudstackclusters cloudstackmachines clusters egressrules firewallrules kubeadmconfigs kubeadmcontrolplanes
		kubernetesclusters loadbalancermembers loadbalancerrules machinedeployments machinesets networks
		providerconfigs publicips secrets virtualmachines`), refused)

	installed := regexp.MustCompile(
		`cloudstack|/(clusters|machines|machinedeployments)\.cluster\.x-k8s\.io$|\.(apiextensions|pkg)\.crossplane\.io$`)
	for _, kind := range []string{
		"configurations.pkg.crossplane.io", "providers.pkg.crossplane.io", "functions.pkg.crossplane.io",
		"configurationrevisions", "providerrevisions",
		"functionrevisions", "xrd", "compositions", "managedresourcedefinitions", "crd",
	} {
		names := slices.DeleteFunc(strings.Fields(e.kubectl("get", kind, "-o", "name")), func(name string) bool {
			return !installed.MatchString(name)
		})
		e.must(equal("the refusals for "+kind, strings.Count(e.refusal(names...), "needed by running clusters"), max(len(names), 1)))
	}
	answer := e.refusal("xkubernetesclusters", "--all")
	e.must(equal("whether the claim's composite is kept", strings.Contains(answer, "delete the claim"), true))
	e.must(equal("the refusals of what is made again or not needed",
		e.refusal("compositionrevisions,managedresourceactivationpolicies,uninstallguards", "--all"), ""))
	e.awaitPolicies("demo")

	// Growing shows that all which was let through has come back, or is not missed.
	edit(e, "demo", func(c *claim) { *c.Spec.Workers[0].Replicas++ })
	e.awaitMachines("demo", machines+1, "Running", running)
	e.awaitClaim("demo", machines+1)
	for id := range strings.FieldsSeq(vms) {
		e.must(equal("whether VM "+id+" is still there", strings.Contains(e.vmIDs(), id), true))
	}
	e.must(equal("the number of VMs destroyed", e.calls()["destroyVirtualMachine"], destroyed))
}

func TestProtectedClaim(t *testing.T) {
	e := newEnv(t)
	team, wanted := e.tenant(), e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) { p.Spec.DeletionProtection = nil }))
	team.applyClaim(wanted)
	e.awaitClaim("demo", 3)
	e.awaitRefusal("is protected", "kubernetesclusterclaim", "demo")
	e.awaitRefusal("which is protected", "namespace", e.ns)
	e.awaitRefusal("belongs to the protected Cluster", "machines", "--all")
	if _, err := team.try("delete", "kubernetescluster", "demo"); err == nil || !strings.Contains(err.Error(), "delete the claim") {
		t.Fatalf("deleting the claim's KubernetesCluster gave %v", err)
	}
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	team.applyClaim(wanted)
	e.awaitClaim("demo", 2)

	// Crossplane passes no change on once the claim is deleted, and here does not wait for its composite either.
	team.do("patch", "kubernetesclusterclaim", "demo", "--type=merge", "-p",
		`{"metadata":{"annotations":{"crossplane.io/paused":"true"}},"spec":{"deletionProtection":false,"compositeDeletePolicy":"Background"}}`)
	team.do("delete", "kubernetesclusterclaim", "demo", "--wait=false")
	team.do("annotate", "kubernetesclusterclaim", "demo", "crossplane.io/paused-")
	awaitGone[claim](e, "demo")
	e.expectBaseline()
}

func TestProtectedAndPausedCluster(t *testing.T) {
	e := newEnv(t)
	settings := e.onShared(1)
	settings.DeletionProtection = true
	e.bareCluster("demo", settings)
	e.pool("demo", "workers", 2, machineOf("medium"))
	e.machine("demo", "single", false, machineOf("medium"))
	e.awaitProvisioned("demo", 3)
	for words, args := range map[string][]string{
		"which is protected":               {"namespace", e.ns},
		"Cluster demo is protected":        {"cluster", "demo"},
		"scale it to zero first":           {"machinedeployment", "workers"},
		"belongs to the protected Cluster": {"machine", "single"},
	} {
		e.awaitRefusal(words, args...)
	}
	e.scale("workers", 0)
	e.awaitProvisioned("demo", 1)
	remove[clusterv1.MachineDeployment](e, "workers")

	edit(e, "demo", func(c *infrav1.CloudStackCluster) { c.Spec.DeletionProtection = false })
	e.awaitRefusal("has the network of Cluster demo", "cloudstackcluster", "demo")
	e.pause("demo")
	e.awaitRefusal("is paused", "namespace", e.ns)
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	e.awaitRefusal("", "namespace", e.ns)
	e.kubectl("delete", "namespace", e.ns, "--wait=false")
	e.awaitNothingLeft()
}
