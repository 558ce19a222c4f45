package provider

import (
	"maps"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Trim drops from a cached object the large parts that the provider never reads.
func Trim(object any) {
	switch o := object.(type) {
	case *clusterv1.Machine:
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool {
			return key != infrav1.AnnotationLeaveLoadBalancers && key != clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation
		})
		status := clusterv1.MachineStatus{
			ObservedGeneration: o.Status.ObservedGeneration, CertificatesExpiryDate: o.Status.CertificatesExpiryDate,
		}
		if o.DeletionTimestamp != nil {
			status.Conditions = o.Status.Conditions
		}
		o.Status = status
	case *clusterv1.Cluster:
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return key != platformv1.AnnotationBlueprint })
		o.Spec.Topology = clusterv1.Topology{ClassRef: o.Spec.Topology.ClassRef, Version: o.Spec.Topology.Version}
		o.Status = clusterv1.ClusterStatus{Initialization: o.Status.Initialization}
	case *platformv1.CloudProfile:
		o.Annotations = nil
		for i := range o.Spec.AddOns {
			o.Spec.AddOns[i].Manifest = ""
		}
	}
}
