package cloudstackcluster

import (
	"context"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const kubeadmControlPlane = "KubeadmControlPlane"

// controlPlanes says where the well-known kinds run. The contract has no way to ask that we may use for every kind.
var controlPlanes = map[string]infrav1.ControlPlaneLocation{
	kubeadmControlPlane: "", "CK8sControlPlane": "", "K0sControlPlane": "", "KThreesControlPlane": "",
	"MicroK8sControlPlane": "", "RKE2ControlPlane": "", "TalosControlPlane": "",

	"HostedControlPlane":    infrav1.ControlPlaneHosted,
	"K0smotronControlPlane": infrav1.ControlPlaneHosted,
	"KamajiControlPlane":    infrav1.ControlPlaneHosted,
}

// bindControlPlane records where a new cluster's API servers run and listen, or returns what that waits for.
func bindControlPlane(
	ctx context.Context, live client.Reader, binding *infrav1.ClusterBinding, cluster *clusterv1.Cluster,
) (*problem.Problem, error) {
	ref, port := cluster.Spec.ControlPlaneRef, cluster.Spec.ClusterNetwork.APIServerPort
	if cluster.Spec.Topology.IsDefined() && !ref.IsDefined() {
		return problem.New(infrav1.ReasonWaitingForOwner, "waiting for the topology of Cluster %s to make its control plane", cluster.Name), nil
	}
	location, known := controlPlanes[ref.Kind]
	binding.ControlPlane = location
	if !known {
		binding.ControlPlane = infrav1.ControlPlaneUnknown
	}
	if ref.Kind == kubeadmControlPlane {
		// kubeadm never hears of the Cluster's apiServerPort.
		controlPlane := &controlplanev1.KubeadmControlPlane{}
		if found, err := kubeapi.Get(ctx, live, cluster.Namespace, ref.Name, controlPlane); !found {
			return problem.New(infrav1.ReasonWaitingForOwner, "waiting for %s %s, which says on which port the API servers listen",
				ref.Kind, ref.Name), err
		}
		port = controlPlane.Spec.KubeadmConfigSpec.InitConfiguration.LocalAPIEndpoint.BindPort
	}
	if port != infrav1.DefaultAPIServerPort {
		binding.APIServerPort = port
	}
	return nil, nil
}
