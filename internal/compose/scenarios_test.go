package compose_test

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const virtualIP = "10.6.0.5"

var antiAffinity = infrav1.AffinityGroup{Name: "prod-anti", Affinity: infrav1.AffinityAnti, ProviderConfig: "prod-config-8f7c9e18"}

// domain returns a failure domain that is named after its network.
func domain(network string) infrav1.FailureDomain {
	d := infrav1.FailureDomain{Name: network, ACSEndpoint: infrav1.SecretReference{Name: "keys"}}
	d.Zone.Name, d.Zone.Network.Name = "zone", network
	if strings.HasSuffix(network, "tier") {
		d.Zone.Network.VPC = infrav1.VPC{Identifier: infrav1.Identifier{Name: "vpc"}, CIDR: "10.3.0.0/16"}
	}
	return d
}

func newCluster(host string, networks ...string) *infrav1.CloudStackCluster {
	xr := &infrav1.CloudStackCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"}}
	xr.SetGroupVersionKind(infrav1.GroupVersion.WithKind(infrav1.ClusterKind))
	xr.Spec.ControlPlaneEndpoint.Host = host
	for _, network := range networks {
		xr.Spec.FailureDomains = append(xr.Spec.FailureDomains, domain(network))
	}
	xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: "prod", FailureDomains: slices.Clone(xr.Spec.FailureDomains)}
	return xr
}

// restricted adds SSH, an allow-list and a further port.
func restricted(xr *infrav1.CloudStackCluster) *infrav1.CloudStackCluster {
	xr.Spec.SSH.Enabled = true
	xr.Spec.LoadBalancer = infrav1.LoadBalancer{
		AllowedCIDRs:    []infrav1.CIDR{"192.0.2.0/24"},
		AdditionalPorts: []infrav1.Port{{Port: 443, TargetPort: 8443}},
	}
	return xr
}

func newWorker() *infrav1.CloudStackMachine {
	xr := &infrav1.CloudStackMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod-x7k2p"}}
	xr.SetGroupVersionKind(infrav1.GroupVersion.WithKind(infrav1.MachineKind))
	xr.Spec.Offering.Name, xr.Spec.Template.Name = "medium", "ubuntu"
	xr.Spec.Binding = &infrav1.MachineBinding{VM: infrav1.VMBinding{
		Machine: "prod-machine", Cluster: "prod", CloudStackCluster: "prod", BootstrapSecret: "prod-bootstrap",
		FailureDomain: "isolated", Part: "network-1", ProviderConfig: antiAffinity.ProviderConfig, ZoneID: "id-zone", NetworkID: "id-network",
	}}
	return xr
}

func newControlPlane() *infrav1.CloudStackMachine {
	xr := newWorker()
	xr.Spec.Affinity = "Anti"
	xr.Spec.Binding.VM.ControlPlane, xr.Spec.Binding.VM.AffinityGroup = true, new(antiAffinity)
	xr.Spec.Binding.Attachments = infrav1.Attachments{
		LoadBalancerRules: []string{"prod-lb-6443-a", "prod-lb-443-b"},
		SSH:               &infrav1.SSHForward{PublicIP: "prod-address", Port: 2200},
		CKSCluster:        "prod-cks",
	}
	return xr
}

// scenarios each have a golden file.
var scenarios = map[string]func() compose.Object{
	"cluster-isolated": func() compose.Object {
		xr := restricted(newCluster("", "isolated"))
		xr.Spec.SyncWithACS = true
		xr.Spec.Binding.AffinityGroups = []infrav1.AffinityGroup{antiAffinity}
		return xr
	},
	"cluster-isolated-given-host": func() compose.Object { return newCluster(freeAddress, "isolated") },
	"cluster-shared":              func() compose.Object { return newCluster(virtualIP, "shared", "shared-b") },
	"cluster-vpc-tier":            func() compose.Object { return restricted(newCluster("", "tier")) },
	"cluster-routed": func() compose.Object {
		xr := newCluster("api.example.com", "routed", "routed-b")
		xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24"}
		return xr
	},
	"machine-control-plane": func() compose.Object { return newControlPlane() },
	"machine-worker": func() compose.Object {
		xr := newWorker()
		xr.Spec.DiskOffering = infrav1.DiskOffering{Identifier: infrav1.Identifier{Name: "custom"}, CustomSizeInGB: 50}
		xr.Spec.Networks = []infrav1.MachineNetwork{
			{Identifier: infrav1.Identifier{Name: "isolated"}, IP: "10.1.0.20"},
			{Identifier: infrav1.Identifier{Name: "storage"}},
		}
		xr.Spec.RootDiskSizeInGB, xr.Spec.SSHKey, xr.Spec.UncompressedUserData = 40, "operators", new(true)
		xr.Spec.Details = map[string]cloudv1.DetailValue{"rootDiskController": "scsi"}
		xr.Spec.AffinityGroupIDs = []string{"id-group"}
		return xr
	},
}
