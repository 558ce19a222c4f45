package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/orphans"
)

func namesOf(resources []orphans.Resource) string {
	var names []string
	for _, r := range resources {
		names = append(names, r.Kind+" "+r.Name)
	}
	return strings.Join(slices.Sorted(slices.Values(names)), ", ")
}

func TestOrphans(t *testing.T) {
	e := newEnv(t)
	behindNAT := isolated("net")
	behindNAT.SSH.Enabled, behindNAT.SyncWithACS = true, true
	spread := machineOf("medium")
	spread.Affinity = infrav1.AffinityAnti
	e.bareCluster("one", behindNAT)
	e.bareCluster("two", isolated("net"))
	e.machine("one", "one", true, spread)
	e.machine("two", "two", true, machineOf("medium"))
	for _, name := range []string{"one", "two"} {
		e.awaitProvisioned(name, 1)
		e.awaitCluster(name, infrav1.ReasonReady)
		e.awaitMachine(name, infrav1.ReasonReady)
	}
	healthy := report[orphans.Report](e, 0, "", "orphans")
	e.must(equal("the report on a healthy fleet", fmt.Sprint(healthy), "{[] [] [] [] 0}"))

	zone := e.idOf("listZones", "zone1")
	network := func(name, text string) string {
		return e.change("createNetwork", "name", name, "displaytext", text, "zoneid", zone,
			"networkofferingid", e.idOf("listNetworkOfferings", "DefaultIsolatedNetworkOfferingWithSourceNatService"))
	}
	deploy := func(name, network string, params ...string) {
		e.change("deployVirtualMachine", append(params, "name", name, "zoneid", zone, "networkids", network,
			"serviceofferingid", e.idOf("listServiceOfferings", "small"),
			"templateid", e.idOf("listTemplates", "kube", "templatefilter", "executable"))...)
	}
	ours := func(namespace, kind string) string {
		return marker.For(credentials.DefaultInstallation, namespace, kind, "gone").String()
	}
	deploy("leaked", network("leaked", ours(e.ns, "Network")), "details[0]."+marker.DetailKey, ours(e.ns, "VirtualMachine"))
	e.change("createAffinityGroup", "name", "stray", "type", "host affinity", "description", ours("deleted-namespace", "AffinityGroup"))
	network("theirs", marker.For("another", e.ns, "Network", "gone").String())
	network("by-hand", "by hand")
	e.tag("Network", network("capc-empty", ""), "created_by_CAPC", "CAPC_cluster_1111")
	busy := network("capc-busy", "")
	e.tag("Network", busy, "created_by_CAPC", "CAPC_cluster_2222")
	deploy("capc-node", busy)
	// The cluster that made the network leaves it to the other.
	e.deleteClusters("one")

	mutations := e.mutations()
	found := report[orphans.Report](e, 1, "", "orphans")
	e.must(equal("the orphans", namesOf(found.Orphans), "Network capc-empty, Network leaked, VirtualMachine leaked"))
	e.must(equal("what cannot be judged", namesOf(found.Unjudged), "AffinityGroup stray, Network capc-busy"))
	e.must(equal("those of other installations", found.OfOtherInstallations, 1))
	for _, orphan := range found.Orphans {
		if orphan.AgeSeconds == nil || orphan.Evidence == "" {
			t.Errorf("%+v lacks its age or its evidence", orphan)
		}
	}
	e.must(equal("the changes in CloudStack", e.mutations(), mutations))

	// With the last cluster go its provider configs.
	e.deleteClusters("two")
	stdout, _, _ := e.plugin("", "orphans", "--secret", credentialsName)
	if !strings.Contains(stdout, "Orphans: 3.") {
		t.Errorf("with a Secret:\n%s", stdout)
	}
}
