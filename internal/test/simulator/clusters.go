package simulator

import (
	"maps"
	"slices"
)

const externalManaged = "ExternalManaged"

// kubernetesCluster is the Kubernetes service's record of a cluster that
// something else manages.
type kubernetesCluster struct {
	record
	description string
	zone        *zone
	network     *network
	offering    *serviceOffering
	// nodes says of each member VM, by ID, whether it is a control node.
	nodes map[string]bool
}

var clusterCommands = []command{
	{name: "createKubernetesCluster", start: (*cloud).createKubernetesCluster, params: owned(
		text("name").required(), text("description"), ref("zoneid", kindZone).required(), text("clustertype"),
		ref("networkid", kindNetwork), ref("serviceofferingid", kindServiceOffering))},
	{name: "deleteKubernetesCluster", start: (*cloud).deleteKubernetesCluster, params: target(kindCluster, flag("cleanup"), flag("expunge"))},
	{name: "listKubernetesClusters", run: (*cloud).listKubernetesClusters, params: scoped(
		ref("id", kindCluster), text("name"), text("state"), text("clustertype"))},
	{name: "addVirtualMachinesToKubernetesCluster", run: (*cloud).addClusterNodes, params: target(kindCluster,
		refs("virtualmachineids", kindVM).required(), flag("iscontrolnode"))},
	{name: "removeVirtualMachinesFromKubernetesCluster", run: (*cloud).removeClusterNodes, params: target(kindCluster,
		refs("virtualmachineids", kindVM).required())},
}

func (k *kubernetesCluster) task(finish func() (any, error)) *task {
	return &task{instanceType: "KubernetesCluster", instanceID: k.id, queue: k.id, finish: finish}
}

func (c *cloud) createKubernetesCluster(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	if r.text("clustertype") != externalManaged {
		return nil, invalid("The simulator models only Kubernetes clusters of type %s", externalManaged)
	}
	k := c.clusters.add(&kubernetesCluster{
		record: c.newRecord(kindCluster, r.text("name"), owner), description: r.text("description"), nodes: map[string]bool{},
		zone: c.zones.byID[r.text("zoneid")], network: c.networks.byID[r.text("networkid")],
		offering: c.serviceOfferings.byID[r.text("serviceofferingid")],
	})
	return k.task(func() (any, error) {
		return object("kubernetescluster", c.clusterView(k)), nil
	}).creating(func() { c.clusters.remove(k) }), nil
}

func (c *cloud) deleteKubernetesCluster(r *request) (*task, error) {
	k := c.clusters.byID[r.text("id")]
	if k == nil {
		return refusal(failed("Invalid cluster id specified")), nil
	}
	if err := r.caller.checkAccess(&k.record); err != nil {
		return nil, err
	}
	return k.task(func() (any, error) {
		if err := c.checkMayExpunge(r); err != nil && r.flag("expunge") {
			return nil, err
		}
		if r.flag("cleanup") || r.flag("expunge") {
			for _, v := range c.nodesOf(k) {
				c.destroy(v, r.flag("expunge"))
			}
		}
		c.clusters.remove(k)
		return success, nil
	}), nil
}

func (c *cloud) nodesOf(k *kubernetesCluster) []*vm {
	return convert(slices.Sorted(maps.Keys(k.nodes)), func(id string) *vm { return c.vms.byID[id] })
}

func (c *cloud) addClusterNodes(r *request) (any, error) {
	k, err := accessible(c, r, &c.clusters, r.text("id"))
	if err != nil {
		return nil, err
	}
	for _, id := range r.list("virtualmachineids") {
		if _, err := accessible(c, r, &c.vms, id); err != nil {
			return nil, err
		}
	}
	for _, id := range r.list("virtualmachineids") {
		if _, member := k.nodes[id]; !member {
			k.nodes[id] = r.flag("iscontrolnode")
		}
	}
	return success, nil
}

type nodeRemovalResponse struct {
	ID      string `json:"id"`
	Success bool   `json:"success"`
	Text    string `json:"displaytext,omitempty"`
}

func (c *cloud) removeClusterNodes(r *request) (any, error) {
	k, err := accessible(c, r, &c.clusters, r.text("id"))
	if err != nil {
		return nil, err
	}
	rows := convert(r.list("virtualmachineids"), func(id string) nodeRemovalResponse {
		if _, member := k.nodes[id]; !member {
			return nodeRemovalResponse{ID: id, Text: "Not a valid vm id for this cluster"}
		}
		delete(k.nodes, id)
		return nodeRemovalResponse{ID: id, Success: true}
	})
	return map[string]any{"count": len(rows), "removevirtualmachinesfromkubernetescluster": rows}, nil
}

func (c *cloud) listKubernetesClusters(r *request) (any, error) {
	return listing[*kubernetesCluster, clusterResponse]{
		key: "kubernetescluster", rows: c.clusters.candidates(r), view: c.clusterView,
		match: func(k *kubernetesCluster) bool {
			return r.is("name", k.name) && r.is("state", vmRunning) && r.is("clustertype", externalManaged)
		},
	}.inScope(c, r)
}

type clusterResponse struct {
	ID           string       `json:"id"`
	Name         string       `json:"name"`
	Description  string       `json:"description,omitempty"`
	Type         string       `json:"clustertype"`
	State        string       `json:"state"`
	NetworkID    string       `json:"networkid,omitempty"`
	OfferingID   string       `json:"serviceofferingid,omitempty"`
	ControlNodes int          `json:"controlnodes"`
	Workers      int          `json:"size"`
	Created      string       `json:"created"`
	VMs          []vmResponse `json:"virtualmachines"`
	ownerFields
	zoneFields
}

func (c *cloud) clusterView(k *kubernetesCluster) clusterResponse {
	v := clusterResponse{
		ID: k.id, Name: k.name, Description: k.description, Type: externalManaged, State: vmRunning,
		NetworkID: idOf(k.network), OfferingID: idOf(k.offering), Created: timestamp(k.created),
		VMs: convert(c.nodesOf(k), c.vmView), ownerFields: c.ownerFields(k.owner), zoneFields: k.zone.fields(),
	}
	for _, control := range k.nodes {
		if control {
			v.ControlNodes++
		} else {
			v.Workers++
		}
	}
	return v
}
