package adapter

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// byComposite indexes children by the name of their composite.
const byComposite = "composite"

type childKind struct {
	object client.Object
	list   client.ObjectList
}

func ofMachine(kind cloudv1.Kind) bool {
	switch kind.New().(type) {
	case *cloudv1.VirtualMachine, *cloudv1.LoadBalancerMember, *cloudv1.PortForwardRule, *cloudv1.CKSMember:
		return true
	}
	return false
}

func managedKinds(machine bool) []childKind {
	var kinds []childKind
	for _, kind := range cloudv1.Kinds() {
		if ofMachine(kind) == machine {
			kinds = append(kinds, childKind{kind.New(), kind.NewList()})
		}
	}
	return kinds
}

func machineChildKinds() []childKind { return managedKinds(true) }

func allChildKinds() []childKind {
	return slices.Concat(managedKinds(true), managedKinds(false), []childKind{{&configv1.ProviderConfig{}, &configv1.ProviderConfigList{}}})
}

// clusterChildKinds has PortForwardRule for the cluster's Services.
func clusterChildKinds() []childKind {
	return append(managedKinds(false),
		childKind{&cloudv1.PortForwardRule{}, &cloudv1.PortForwardRuleList{}}, childKind{&configv1.ProviderConfig{}, &configv1.ProviderConfigList{}})
}

func compositeOf(child client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(child); owner != nil && owner.APIVersion == infrav1.GroupVersion.String() {
		return []string{owner.Name}
	}
	return nil
}

// childrenNamed lists the children of any composite of a name, present or past. They are found by
// their owner, because a composite's own list of references can miss one.
func childrenNamed(ctx context.Context, kube client.Reader, composite client.ObjectKey, kinds []childKind) ([]client.Object, error) {
	var children []client.Object
	for _, kind := range kinds {
		list := kind.list.DeepCopyObject().(client.ObjectList)
		if err := kube.List(ctx, list, client.InNamespace(composite.Namespace), client.MatchingFields{byComposite: composite.Name}); err != nil {
			return nil, fmt.Errorf("cannot list the children of %s: %w", composite, err)
		}
		if err := apimeta.EachListItem(list, func(child runtime.Object) error {
			children = append(children, child.(client.Object))
			return nil
		}); err != nil {
			return nil, fmt.Errorf("cannot read the children of %s: %w", composite, err)
		}
	}
	slices.SortFunc(children, compareNames)
	return children, nil
}

func compareNames[T client.Object](a, b T) int { return strings.Compare(a.GetName(), b.GetName()) }

func childrenOf(ctx context.Context, kube client.Reader, xr client.Object, kinds []childKind) ([]client.Object, error) {
	children, err := childrenNamed(ctx, kube, client.ObjectKeyFromObject(xr), kinds)
	return slices.DeleteFunc(children, func(child client.Object) bool { return !metav1.IsControlledBy(child, xr) }), err
}

func emptyLike(child compose.Object) client.Object {
	return reflect.New(reflect.TypeOf(child).Elem()).Interface().(client.Object)
}

// byKey returns the children that the function renders.
func byKey(children []client.Object) compose.Children {
	keyed := compose.Children{}
	for _, child := range children {
		if partOf(child) != infrav1.PartService {
			keyed[xcrd.GetCompositionResourceName(child)] = child
		}
	}
	return keyed
}

// stage orders deletion: a child goes only after those of earlier stages, which depend on it.
func stage(child client.Object) int {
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
