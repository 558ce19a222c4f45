package adapter

import (
	authorizationv1 "k8s.io/api/authorization/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Rights are what the adapter needs, and only the prerequisites can grant. A watch without them
// would fail, and take the managed resources' controllers down with it.
var Rights = []authorizationv1.ResourceAttributes{
	{Verb: "watch", Group: clusterv1.GroupVersion.Group, Resource: "clusters"},
	{Verb: "watch", Group: clusterv1.GroupVersion.Group, Resource: "machines"},
	{Verb: "watch", Group: infrav1.GroupVersion.Group, Resource: "cloudstackclusters"},
	{Verb: "watch", Group: infrav1.GroupVersion.Group, Resource: "cloudstackmachines"},
	{Verb: "watch", Group: infrav1.GroupVersion.Group, Resource: "cloudstackmachinetemplates"},
	{Verb: "watch", Group: platformv1.GroupVersion.Group, Resource: "machineindexes"},
	{Verb: "watch", Group: platformv1.GroupVersion.Group, Resource: "kubernetesclusters"},
	{Verb: "watch", Group: platformv1.GroupVersion.Group, Resource: "kubernetesclusterclaims"},
	{Verb: "watch", Group: platformv1.GroupVersion.Group, Resource: "uninstallguards"},
	{Verb: "watch", Resource: "namespaces"},
	{Verb: "get", Group: controlplanev1.GroupVersion.Group, Resource: "kubeadmcontrolplanes"},
	{Verb: "delete", Group: cloudv1.GroupVersion.Group, Resource: "virtualmachines"},
}
