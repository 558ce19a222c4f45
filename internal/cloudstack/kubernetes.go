package cloudstack

import (
	"context"
	"encoding/json"
)

const externalManaged = "ExternalManaged"

// KubernetesCluster is the record, in the CloudStack Kubernetes Service, of a
// cluster that is managed from outside.
type KubernetesCluster struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	State       string    `json:"state"`
	ZoneID      string    `json:"zoneid"`
	NetworkID   string    `json:"networkid"`
	VMIDs       []string  `json:"-"`
	Created     Timestamp `json:"created"`
}

func (k KubernetesCluster) identity() Ref { return Ref{k.ID, k.Name} }

// UnmarshalJSON reads CloudStack's form of a cluster.
func (k *KubernetesCluster) UnmarshalJSON(data []byte) error {
	type plain KubernetesCluster
	wire := struct {
		*plain
		VMs []Ref `json:"virtualmachines"`
	}{plain: (*plain)(k)}
	err := json.Unmarshal(data, &wire)
	for _, vm := range wire.VMs {
		k.VMIDs = append(k.VMIDs, vm.ID)
	}
	return err
}

// KubernetesClusters are the scope's externally managed clusters. Where the
// service is switched off, CloudStack answers as it does to a wrong key: see
// Capabilities.KubernetesService.
func (c *Client) KubernetesClusters() *Collection[KubernetesCluster] { return c.kubernetesClusters }

// KubernetesClusterSpec describes a cluster to register.
type KubernetesClusterSpec struct {
	Name        string `param:"name"`
	Description string `param:"description,omitempty"`
	ZoneID      string `param:"zoneid"`
	NetworkID   string `param:"networkid,omitempty"`
}

// CreateKubernetesCluster registers an externally managed cluster.
func (c *Client) CreateKubernetesCluster(ctx context.Context, s KubernetesClusterSpec) (Started, error) {
	return c.change(ctx, "", c.kubernetesClusters.touch, request("createKubernetesCluster", s, args{"clustertype": externalManaged}))
}

// DeleteKubernetesCluster removes the record and keeps the VMs.
func (c *Client) DeleteKubernetesCluster(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "deleteKubernetesCluster", id, c.kubernetesClusters.touch)
}

// AddVMToKubernetesCluster records a VM as a node. It has no job, and may be repeated.
func (c *Client) AddVMToKubernetesCluster(ctx context.Context, clusterID, vmID string, controlNode bool) (Started, error) {
	node := args{"virtualmachineids": vmID, "iscontrolnode": omitEmpty(controlNode)}
	return c.changeByID(ctx, "addVirtualMachinesToKubernetesCluster", clusterID, c.kubernetesClusters.touch, node)
}

// RemoveVMFromKubernetesCluster drops a VM from the record. It has no job, and
// succeeds for a VM that is not a node.
func (c *Client) RemoveVMFromKubernetesCluster(ctx context.Context, clusterID, vmID string) (Started, error) {
	node := args{"virtualmachineids": vmID}
	return c.changeByID(ctx, "removeVirtualMachinesFromKubernetesCluster", clusterID, c.kubernetesClusters.touch, node)
}
