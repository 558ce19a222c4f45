package cloudstack

import (
	"context"
	"encoding/json"
	"net/url"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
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

func listKubernetesClusters() url.Values {
	p := api.Kubernetes.NewListKubernetesClustersParams()
	p.SetClustertype(externalManaged)
	return encode(api.Kubernetes.ListKubernetesClusters, p)
}

// CreateKubernetesCluster registers an externally managed cluster.
func (c *Client) CreateKubernetesCluster(ctx context.Context, s KubernetesCluster) (Started, error) {
	p := &sdk.CreateKubernetesClusterParams{} // The constructor would send what only a managed cluster has.
	p.SetClustertype(externalManaged)
	p.SetName(s.Name)
	p.SetZoneid(s.ZoneID)
	set(p.SetDescription, s.Description)
	set(p.SetNetworkid, s.NetworkID)
	return c.change(ctx, "", c.KubernetesClusters.touch, encode(api.Kubernetes.CreateKubernetesCluster, p))
}

// DeleteKubernetesCluster removes the record and keeps the VMs.
func (c *Client) DeleteKubernetesCluster(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.KubernetesClusters.touch, byID(api.Kubernetes.DeleteKubernetesCluster, id))
}

// AddVMToKubernetesCluster records a VM as a node. It has no job, and may be repeated.
func (c *Client) AddVMToKubernetesCluster(ctx context.Context, clusterID, vmID string, controlNode bool) (Started, error) {
	p := api.Kubernetes.NewAddVirtualMachinesToKubernetesClusterParams(clusterID, []string{vmID})
	set(p.SetIscontrolnode, controlNode)
	return c.change(ctx, clusterID, c.KubernetesClusters.touch, encode(api.Kubernetes.AddVirtualMachinesToKubernetesCluster, p))
}

// RemoveVMFromKubernetesCluster drops a VM from the record. It has no job, and
// succeeds for a VM that is not a node.
func (c *Client) RemoveVMFromKubernetesCluster(ctx context.Context, clusterID, vmID string) (Started, error) {
	p := api.Kubernetes.NewRemoveVirtualMachinesFromKubernetesClusterParams(clusterID, []string{vmID})
	return c.change(ctx, clusterID, c.KubernetesClusters.touch, encode(api.Kubernetes.RemoveVirtualMachinesFromKubernetesCluster, p))
}
