package compose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// longestNamePrefix is how much of a cluster's name is sure to start the names of its machines.
const longestNamePrefix = 30

// untrackedVMs refuses a new cluster whose predecessor still runs. With the same name it has the same
// markers, so it would take over the endpoint and put a second control plane behind it.
func (c *clusterPlan) untrackedVMs() *problem.Problem {
	_, ignored := c.xr.Annotations[infrav1.AnnotationIgnoreUntrackedVMs]
	_, adopting := c.xr.Annotations[infrav1.AnnotationAdopting]
	started := slices.ContainsFunc(c.all, func(n *network) bool { return n.admitted || n.occupied })
	if ignored || adopting || started {
		return nil
	}
	var vms []string
	for _, n := range c.networks {
		if n.found.ID != "" {
			untracked := n.object.Status.UntrackedVMs
			vms = append(vms, possibleMachines(c.cluster, n.found.Type.BehindNAT(), untracked)...)
		}
	}
	if len(vms) == 0 {
		return nil
	}
	return problem.New(infrav1.ReasonUntrackedVMs,
		"an earlier cluster of this name still has VMs that this management cluster does not know: %s. "+
			"Nothing has been changed. Bring that cluster back with `kubectl cloudstack restore BACKUP`, "+
			"or destroy the VMs if it is meant to be gone",
		resource.StableNAndSomeMore(resource.DefaultFirstN, vms)).At("metadata.name")
}

// possibleMachines picks, from the untracked VMs on a cluster's network, those that may be its machines.
// A marker does not name the cluster, so on a network that is open to all, the VM's name has to tell.
func possibleMachines(cluster string, behindNAT bool, vms []string) []string {
	prefix := fmt.Sprintf("%.*s", longestNamePrefix, strings.ReplaceAll(cluster, ".", "-")+"-")
	return slices.DeleteFunc(slices.Clone(vms), func(vm string) bool {
		return !behindNAT && !strings.HasPrefix(vm, prefix) && !strings.HasPrefix(vm, "vm-"+prefix)
	})
}
