package v1beta3

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// FinalizerTeardown keeps a composite or a claim until all that it composed is gone.
	FinalizerTeardown = "cloudstack.crossplane.io/teardown"

	// FinalizerHold keeps a cluster's managed resource from being deleted in CloudStack while
	// something still needs it.
	FinalizerHold = "cloudstack.crossplane.io/hold"

	// FinalizerInventory is on a CloudStackCluster and its kubeconfig. It keeps a deleted cluster's VMs until the
	// provider has asked the cluster what its software has made in CloudStack.
	FinalizerInventory = "cloudstack.crossplane.io/survey"

	// FinalizerVolumes keeps a CloudStackCluster's keys until the volumes that go with it are gone.
	FinalizerVolumes = "cloudstack.crossplane.io/sweep"

	// PartService is the part of the resources that serve a cluster's Services. The provider makes those, and no function.
	PartService = "service"
)

// ExternallyManaged reports whether something else provides the cluster's network and endpoint.
// Cluster API's code reads an annotation and its contract names a label, so both count.
func ExternallyManaged(o metav1.Object) bool {
	_, annotated := o.GetAnnotations()[clusterv1.ManagedByAnnotation]
	_, labelled := o.GetLabels()[clusterv1.ManagedByAnnotation]
	return annotated || labelled
}

// AnnotationAdopting lets a composite run although its Cluster is paused. kubectl cloudstack adopt
// sets it, to see that the infrastructure is whole before Cluster API acts on it.
const AnnotationAdopting = "cloudstack.crossplane.io/adopting"

// AnnotationIgnoreUntrackedVMs lets a new CloudStackCluster start beside VMs that seem to be its own.
const AnnotationIgnoreUntrackedVMs = "cloudstack.crossplane.io/ignore-untracked-vms"

// AnnotationRestoring is on a Cluster while kubectl cloudstack restore creates its objects. A
// KubernetesCluster of that name changes nothing meanwhile.
const AnnotationRestoring = "cloudstack.crossplane.io/restoring"

// AnnotationAllowDeletion lets somebody delete one part of a living cluster, which is otherwise refused.
const AnnotationAllowDeletion = "cloudstack.crossplane.io/allow-deletion"

// AnnotationLeaveLoadBalancers has Cluster API wait with draining a Machine until it has left its Services' load balancers.
const AnnotationLeaveLoadBalancers = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/cloudstack-load-balancers"

// clusterctl's annotations. Their package is not in Cluster API's API module.
const (
	AnnotationBlockMove     = "clusterctl.cluster.x-k8s.io/block-move"
	AnnotationDeleteForMove = "clusterctl.cluster.x-k8s.io/delete-for-move"
)
