package services

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// A watch keeps only what matters here, so that it takes little memory, and other changes wake nobody.

// taintScalingDown is the cluster autoscaler's, on a Node that it is about to drain.
const taintScalingDown = "ToBeDeletedByClusterAutoscaler"

type node struct {
	metav1.ObjectMeta
	ProviderID string
	// Excluded Nodes never serve, and those that are NotReady or Leaving only if no other can.
	Excluded, NotReady, Leaving bool
}

// endpoints says where some of a Service's Pods are ready, and where they are that or still answer while they end.
type endpoints struct {
	metav1.ObjectMeta
	Service        string
	Ready, Serving []string
}

func nameOf(o metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func trimService(object any) (any, error) {
	service, ok := object.(*corev1.Service)
	if !ok {
		return object, nil
	}
	if !isOurs(service) && !meta.FinalizerExists(service, Finalizer) && conditionOf(service) == nil {
		return new(nameOf(service)), nil
	}
	service.ManagedFields, service.Labels, service.OwnerReferences, service.Spec.Selector = nil, nil, nil, nil
	maps.DeleteFunc(service.Annotations, func(key, _ string) bool {
		return key != corev1.AnnotationLoadBalancerSourceRangesKey && !strings.HasPrefix(key, cloudControllerPrefix)
	})
	return service, nil
}

func trimNode(object any) (any, error) {
	n, ok := object.(*corev1.Node)
	if !ok {
		return object, nil
	}
	// As for Kubernetes' own controller, any value excludes a Node but one that reads as false.
	value, labelled := n.Labels[corev1.LabelNodeExcludeBalancers]
	asked, err := strconv.ParseBool(value)
	excluded := labelled && (asked || err != nil)
	ready := slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	leaving := n.Spec.Unschedulable || slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == taintScalingDown })
	return &node{ObjectMeta: nameOf(n), ProviderID: n.Spec.ProviderID, Excluded: excluded, NotReady: !ready, Leaving: leaving}, nil
}

func trimEndpoints(object any) (any, error) {
	slice, ok := object.(*discoveryv1.EndpointSlice)
	if !ok {
		return object, nil
	}
	trimmed := &endpoints{ObjectMeta: nameOf(slice), Service: slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}
	for _, e := range slice.Endpoints {
		ready := ptr.Deref(e.Conditions.Ready, true)
		if e.NodeName != nil && ready {
			trimmed.Ready = append(trimmed.Ready, *e.NodeName)
		}
		if e.NodeName != nil && (ready || ptr.Deref(e.Conditions.Serving, false)) {
			trimmed.Serving = append(trimmed.Serving, *e.NodeName)
		}
	}
	trimmed.Ready, trimmed.Serving = sets.List(sets.New(trimmed.Ready...)), sets.List(sets.New(trimmed.Serving...))
	return trimmed, nil
}
