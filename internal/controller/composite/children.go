package composite

import (
	"context"
	"reflect"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// byComposite indexes children by the name of their composite.
const byComposite = "composite"

// An empty object of each kind of the two composites' children. A cluster's Services have PortForwardRules too.
var (
	MachineChildren = managedKinds(true)
	ClusterChildren = append(managedKinds(false), &cloudv1.PortForwardRule{}, &configv1.ProviderConfig{})
)

func managedKinds(ofMachine bool) (kinds []client.Object) {
	for _, kind := range cloudv1.Kinds() {
		if slices.Contains([]string{"VirtualMachine", "LoadBalancerMember", "PortForwardRule", "CKSMember"}, kind.Name) == ofMachine {
			kinds = append(kinds, kind.New())
		}
	}
	return kinds
}

func compositeOf(child client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(child); owner != nil && owner.APIVersion == infrav1.GroupVersion.String() {
		return []string{owner.Name}
	}
	return nil
}

// ChildrenNamed lists the children of any composite of a name, present or past. They are found by
// their owner, because a composite's own list of references can miss one.
func ChildrenNamed(ctx context.Context, kube client.Reader, xr client.ObjectKey, kinds []client.Object) ([]client.Object, error) {
	var children []client.Object
	for _, kind := range kinds {
		found, err := kubeapi.ListLike(ctx, kube, kind, client.InNamespace(xr.Namespace), client.MatchingFields{byComposite: xr.Name})
		if err != nil {
			return nil, err
		}
		children = append(children, found...)
	}
	slices.SortFunc(children, kubeapi.CompareNames)
	return children, nil
}

// ChildrenOf lists the children of a composite, by name.
func ChildrenOf(ctx context.Context, kube client.Reader, xr client.Object, kinds []client.Object) ([]client.Object, error) {
	children, err := ChildrenNamed(ctx, kube, client.ObjectKeyFromObject(xr), kinds)
	return slices.DeleteFunc(children, func(child client.Object) bool { return !metav1.IsControlledBy(child, xr) }), err
}

// EmptyLike returns an empty object of a child's kind.
func EmptyLike(child compose.Object) client.Object {
	return reflect.New(reflect.TypeOf(child).Elem()).Interface().(client.Object)
}

// ByKey returns the children that the function renders.
func ByKey(children []client.Object) compose.Children {
	keyed := compose.Children{}
	for _, child := range children {
		if compose.PartOf(child) != infrav1.PartService {
			keyed[xcrd.GetCompositionResourceName(child)] = child
		}
	}
	return keyed
}

// Stage orders deletion: a child goes only after those of earlier stages, which depend on it.
func Stage(child client.Object) int {
	switch child.(type) {
	case *cloudv1.VirtualMachine, *cloudv1.PublicIP:
		return 1
	case *cloudv1.Network:
		return 2
	case *cloudv1.NetworkACL:
		return 3
	case *cloudv1.VPC:
		return 4
	case *configv1.ProviderConfig:
		return 5
	}
	return 0
}

// LeavesResource reports whether a child is going without its resource, or is a config that is going.
func LeavesResource(child client.Object) bool {
	return meta.WasDeleted(child) && compose.ObserveOnly(child)
}

// ControllerRef makes a child a composite's, without blocking the composite's deletion.
func ControllerRef(xr Object) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: infrav1.GroupVersion.String(), Kind: compose.KindOf(xr), Name: xr.GetName(), UID: xr.GetUID(), Controller: new(true),
	}
}
