package installer

import (
	"context"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

var (
	// keptKinds hold data or other people's objects.
	keptKinds = sets.New("Namespace", "CustomResourceDefinition.apiextensions.k8s.io", "PersistentVolumeClaim", "PersistentVolume", "Node")
	// kubeadmNames are those of the objects in kube-system that a cluster needs, and that an add-on can only have changed.
	kubeadmNames = sets.New("coredns", "kube-dns", "kube-proxy", "kubeadm-config", "kubelet-config")
)

// identity is the same for two manifests of one object, whatever their API versions.
type identity struct{ kind, namespace, name string }

func (p *pass) identify(object addon.Object) identity {
	id := identity{kind: kindOf(object), namespace: object.Manifest.GetNamespace(), name: object.Manifest.GetName()}
	if id.namespace == "" {
		return id
	}
	if known, found := p.identities[id]; found {
		return known
	}
	// The API server ignores the namespace of a cluster-scoped object. The answer is kept, since a CRD may come meanwhile.
	known := id
	mapping, err := p.cluster.RESTMapper().RESTMapping(object.Manifest.GroupVersionKind().GroupKind())
	if err == nil && mapping.Scope.Name() == apimeta.RESTScopeNameRoot {
		known.namespace = ""
	}
	p.identities[id] = known
	return known
}

func (id identity) kept() bool {
	return keptKinds.Has(id.kind) || id.namespace == metav1.NamespaceSystem && kubeadmNames.Has(id.name) ||
		id.kind == "ServiceAccount" && id.name == "default" || id.name == "system:coredns" || strings.HasPrefix(id.name, "kubeadm:")
}

// namesOf keeps what it takes to prune each of some objects, once.
func (p *pass) namesOf(objects []addon.Object) (names []addon.Object) {
	seen := sets.New[identity]()
	for _, object := range objects {
		if id := p.identify(object); !seen.Has(id) {
			seen.Insert(id)
			object.Manifest = nameOf(object.Manifest)
			names = append(names, object)
		}
	}
	return names
}

func nameOf(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	name := &unstructured.Unstructured{}
	name.SetGroupVersionKind(manifest.GroupVersionKind())
	name.SetNamespace(manifest.GetNamespace())
	name.SetName(manifest.GetName())
	return name
}

// prune deletes those of some objects that have the labels and that no add-on has any more, webhooks first.
func (p *pass) prune(ctx context.Context, objects []addon.Object, labels map[string]string) error {
	for _, object := range slices.Backward(inOrder(objects)) {
		id := p.identify(object)
		if _, wanted := p.wanted[id]; wanted || id.kept() {
			continue
		}
		if err := p.delete(ctx, object, labels); err != nil {
			object.Label = "removing " + object.Label
			return failed(object, err)
		}
	}
	return nil
}

func (p *pass) delete(ctx context.Context, object addon.Object, labels map[string]string) error {
	// Its own version may no longer be served.
	mapping, err := p.cluster.RESTMapper().RESTMapping(object.Manifest.GroupVersionKind().GroupKind())
	if apimeta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	target := nameOf(object.Manifest)
	target.SetGroupVersionKind(mapping.GroupVersionKind)
	lacksNamespace := mapping.Scope.Name() == apimeta.RESTScopeNameNamespace && target.GetNamespace() == ""
	if lacksNamespace || len(content.IsPathSegmentName(target.GetName())) > 0 {
		// It can never have been applied.
		return nil
	}
	options := ssa.DefaultDeleteOptions()
	options.Inclusions = labels
	_, err = p.manager.Delete(ctx, target, options)
	return err
}
