// Package graph finds the Kubernetes objects that a cluster consists of, and carries them from one
// management cluster to another without a controller acting on it.
package graph

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// A Graph is a cluster's objects in one management cluster.
type Graph struct {
	// Cluster is nil if there is no such Cluster.
	Cluster Object
	// Own are the cluster's alone, each after its owners. The first is the Cluster.
	Own []Object
	// Shared serve other clusters too, such as a ClusterResourceSet. They are copied, and never deleted.
	Shared []Object
}

// All returns the cluster's own objects of a kind.
func (g *Graph) All(group, kind string) []Object {
	return Where(g.Own, func(o Object) bool { return Is(o, group, kind) })
}

// Composites returns the CloudStackCluster and the CloudStackMachines.
func (g *Graph) Composites() []Object { return Where(g.Own, IsComposite) }

// MayHold reports whether a graph can have objects of a kind.
func MayHold(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, clusterv1.GroupVersion.Group) || kind == SecretKind.GroupKind() || kind == configMapKind.GroupKind()
}

// certificates are the suffixes of the Secrets that Cluster API finds by name. If a user has supplied them, they have no owner.
var certificates = []string{"ca", "etcd", "sa", "proxy", "kubeconfig", "apiserver-etcd-client"}

// Of picks a cluster's graph from the objects of its namespace.
func Of(name string, namespace []Object) *Graph {
	objects := OwnersFirst(Where(namespace, func(o Object) bool { return MayHold(o.GroupVersionKind().GroupKind()) }))
	i := slices.IndexFunc(objects, func(o Object) bool { return IsCluster(o) && o.GetName() == name })
	if i < 0 {
		return &Graph{}
	}
	g := &Graph{Cluster: objects[i], Own: []Object{objects[i]}}

	// The label and the names also find what has lost its owner to an interrupted deletion.
	own := Descendants(objects, func(o Object) bool {
		suffix, named := strings.CutPrefix(o.GetName(), name+"-")
		return o == g.Cluster || boundCluster(o) == name || named && o.GetKind() == "Secret" && slices.Contains(certificates, suffix) ||
			o.GetLabels()[clusterv1.ClusterNameLabel] == name && (o.GetAPIVersion() != "v1" || len(o.GetOwnerReferences()) > 0)
	})
	others := Descendants(objects, func(o Object) bool {
		return o != g.Cluster && IsCluster(o) || boundCluster(o) != "" && boundCluster(o) != name
	})
	owners, secrets := sets.New[types.UID](), sets.New[string]()
	for _, o := range objects {
		if own[o.GetUID()] {
			secrets.Insert(secretsNamedIn(o.Object["spec"])...)
			for _, ref := range o.GetOwnerReferences() {
				owners.Insert(ref.UID)
			}
		}
	}
	// An outside object may own one of the cluster's, as a ClusterResourceSet owns its binding. It is shared, with all that it owns.
	outside := Descendants(objects, func(o Object) bool { return !own[o.GetUID()] && !others[o.GetUID()] && owners.Has(o.GetUID()) })
	for _, o := range objects {
		switch uid := o.GetUID(); {
		case o == g.Cluster:
		case own[uid] && !others[uid]:
			g.Own = append(g.Own, o)
		case own[uid], outside[uid] && !others[uid], o.GetKind() == "Secret" && secrets.Has(o.GetName()):
			g.Shared = append(g.Shared, o)
		}
	}
	return g
}

// boundCluster names the Cluster of a ClusterResourceSetBinding, which has neither its label nor it as an owner.
func boundCluster(o Object) string {
	if o.GetKind() != "ClusterResourceSetBinding" {
		return ""
	}
	return Text(o, "spec", "clusterName")
}

// secretsNamedIn finds the Secrets that a spec reads without owning them: ready-made bootstrap data, and
// the content of kubeadm's files and passwords.
func secretsNamedIn(spec any) (names []string) {
	Walk(spec, func(parent map[string]any, field string) {
		switch field {
		case "dataSecretName":
			names = append(names, textIn(parent, field))
		case "secret":
			names = append(names, textIn(parent, field, "name"))
		}
	})
	return names
}

// OwnedBy reports whether an object has an owner of that UID.
func OwnedBy(o Object, uid types.UID) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}

// Descendants returns the UIDs of some objects and of all that they own, at any depth.
func Descendants(objects []Object, isRoot func(Object) bool) map[types.UID]bool {
	found := map[types.UID]bool{}
	isFound := func(ref metav1.OwnerReference) bool { return found[ref.UID] }
	for _, o := range OwnersFirst(objects) {
		found[o.GetUID()] = isRoot(o) || slices.ContainsFunc(o.GetOwnerReferences(), isFound)
	}
	return found
}

// OwnersFirst sorts objects so that each comes after its owners.
func OwnersFirst(objects []Object) []Object {
	waiting := map[types.UID]Object{}
	for _, o := range objects {
		waiting[o.GetUID()] = o
	}
	var sorted []Object
	var visit func(types.UID)
	visit = func(uid types.UID) {
		if o := waiting[uid]; o != nil {
			delete(waiting, uid)
			for _, ref := range o.GetOwnerReferences() {
				visit(ref.UID)
			}
			sorted = append(sorted, o)
		}
	}
	for _, o := range objects {
		visit(o.GetUID())
	}
	return sorted
}
