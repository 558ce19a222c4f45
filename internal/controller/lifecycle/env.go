package lifecycle

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

// Env is what a kind has to work with during one reconcile.
type Env struct {
	// Cloud is the client of the object's provider config.
	Cloud *cloudstack.Client
	// Fresh says how recent a list must be. Every look at a collection passes it.
	Fresh cloudstack.Freshness
	// Kube reads Kubernetes objects, uncached.
	Kube client.Reader

	// Marker is the object's marker, and Installation the name that it was computed from.
	Marker       marker.Marker
	Installation string
	// Hint is the object's external name.
	Hint string
	// MayCreate is true if the management policies allow a create, and the object is not pinned.
	MayCreate bool
	// Deleted is true if the object has been deleted.
	Deleted bool
	// Creating is true while the outcome of a create is open, and CreateFailed once
	// its job is known to have failed.
	Creating, CreateFailed bool
	// Removed is true once CloudStack has finished the object's last delete, or has had nothing to delete.
	Removed bool
	// DeleteKeepsFailing is true once the steps of a delete have been tried several times, and one has failed.
	DeleteKeepsFailing bool
	// Previewing is true if nothing will be created. Plan then reports every problem that it can.
	Previewing bool
	// Reserve takes the lock for a key, unless another object has it. A Plan that
	// chooses its own Key uses it to keep clear of the choices of others.
	Reserve func(key string) bool
	// reserveForAllKinds is Reserve for a key that objects of other kinds ask for too.
	reserveForAllKinds func(key string) bool
	// SaveStatus writes the status now, for what must outlast a crash during the next call.
	SaveStatus func(context.Context) error
	// Needed reports whether the deletion of the object's cluster still needs the resource.
	Needed func(context.Context) bool
	// Warn tells the user of something that blocks nothing.
	Warn func(reason, message string)
}

// ForCluster reports whether an object is a part of a cluster, which needs to know more of what is around it.
func (e *Env) ForCluster(mg metav1.Object) bool {
	return e.Previewing || metav1.GetControllerOfNoCopy(mg) != nil
}

// ObjectNames lists the managed resources of one kind.
func (e *Env) ObjectNames(ctx context.Context, kind string, opts ...client.ListOption) (names []string, _ error) {
	objects := &metav1.PartialObjectMetadataList{}
	objects.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	if err := e.Kube.List(ctx, objects, opts...); err != nil {
		return nil, Blocked(v1alpha1.ReasonKubernetesError, "cannot list each %s: %w", kind, err)
	}
	for _, object := range objects.Items {
		names = append(names, object.Name)
	}
	return names, nil
}

// MarksOf reads the marks in a resource's description and tags.
func MarksOf(text string, tags cloudstack.Tags) marker.Marks {
	return marker.Read(text, slices.Collect(maps.Keys(tags)), "")
}

// AddressMarks reads the marks that a public address has had since it was allocated.
func AddressMarks(ip cloudstack.PublicIP) marker.Marks {
	return marker.Read("", slices.Collect(maps.Keys(ip.Tags)), AddressParent(ip))
}

// AddressParent returns the ID of the VPC, or else the network, that holds a public address.
func AddressParent(ip cloudstack.PublicIP) string {
	return cmp.Or(ip.VPCID, ip.NetworkID)
}

// VMMarks reads the marks of a VM.
func VMMarks(vm cloudstack.VM) marker.Marks { return MarksOf(vm.Details[marker.DetailKey], vm.Tags) }

// Untracked returns those of some VMs that were made for a namespace, and for none of the named VirtualMachines.
func Untracked(vms []cloudstack.VM, installation, namespace string, objects []string) []cloudstack.VM {
	tracked, here := sets.New[marker.Marker](), marker.For(installation, namespace, "", "")
	for _, name := range objects {
		tracked.Insert(marker.For(installation, namespace, "VirtualMachine", name))
	}
	return slices.DeleteFunc(slices.Clone(vms), func(vm cloudstack.VM) bool {
		marks := VMMarks(vm)
		return !marks.KeptInNamespace(here) || tracked.HasAny(marks.Keepers()...)
	})
}

// MemberMarks returns the marks on a membership, which has no place for a
// mark: it is the object's if either end is kept in the object's namespace.
func (e *Env) MemberMarks(ctx context.Context, group marker.Marks, vmID string) (marker.Marks, error) {
	if !group.KeptInNamespace(e.Marker) {
		vm, _, err := e.Cloud.VMs.Get(ctx, e.Fresh, vmID)
		if err != nil || !VMMarks(vm).KeptInNamespace(e.Marker) {
			return marker.Marks{}, err
		}
	}
	return marker.Marks{Owner: e.Marker}, nil
}

// Ref converts a lookup in a spec.
func Ref(l v1alpha1.Lookup) cloudstack.Ref { return cloudstack.Ref{ID: l.ID, Name: l.Name} }

// Network returns a network that the object may attach to.
func (e *Env) Network(ctx context.Context, id string) (cloudstack.Network, error) {
	return parent(ctx, e, "network", e.Cloud.Networks, id, func(n cloudstack.Network) marker.Marks { return MarksOf(n.DisplayText, n.Tags) })
}

// OwnNetwork returns a network that the object may add rules and addresses to. Those would be its owner's.
func (e *Env) OwnNetwork(ctx context.Context, id string) (cloudstack.Network, error) {
	n, err := e.Network(ctx, id)
	if err == nil && n.Foreign {
		err = Blocked(v1alpha1.ReasonPermissionDenied, "network %q belongs to another account or project, which only lets VMs use it", n.Name)
	}
	return n, err
}

// VPC returns a VPC that the object may attach to.
func (e *Env) VPC(ctx context.Context, id string) (cloudstack.VPC, error) {
	return parent(ctx, e, "VPC", e.Cloud.VPCs, id, func(v cloudstack.VPC) marker.Marks { return MarksOf(v.DisplayText, v.Tags) })
}

// PublicIP returns a public address that the object may attach to.
func (e *Env) PublicIP(ctx context.Context, id string) (cloudstack.PublicIP, error) {
	return parent(ctx, e, "public address", e.Cloud.PublicIPs, id, AddressMarks)
}

// LoadBalancerRule returns a rule that the object may attach to.
func (e *Env) LoadBalancerRule(ctx context.Context, id string) (cloudstack.LoadBalancerRule, error) {
	return parent(ctx, e, "load balancer rule", e.Cloud.LoadBalancerRules, id,
		func(r cloudstack.LoadBalancerRule) marker.Marks { return MarksOf(r.Description, r.Tags) })
}

// VM returns a VM that the object may attach to.
func (e *Env) VM(ctx context.Context, id string) (cloudstack.VM, error) {
	vm, err := parent(ctx, e, "VM", e.Cloud.VMs, id, VMMarks)
	if err == nil && !IsLive(vm) {
		err = Blocked(v1alpha1.ReasonNotFound, "VM %s is %s", vm.Name, vm.State)
	}
	return vm, err
}

// IsLive reports whether a VM has not been destroyed.
func IsLive(vm cloudstack.VM) bool {
	return vm.State != cloudstack.VMDestroyed && vm.State != cloudstack.VMExpunging
}

// CKSCluster returns a cluster that the object may attach to.
func (e *Env) CKSCluster(ctx context.Context, id string) (cloudstack.KubernetesCluster, error) {
	return parent(ctx, e, "CKS cluster", e.Cloud.KubernetesClusters, id,
		func(k cloudstack.KubernetesCluster) marker.Marks { return MarksOf(k.Description, nil) })
}

// ACLList returns an ACL list that the object may attach to. A list cannot
// record its users, so one in a VPC that the namespace shares is open to it.
func (e *Env) ACLList(ctx context.Context, id string) (cloudstack.ACLList, error) {
	list, err := parent(ctx, e, "ACL list", e.Cloud.ACLLists, id, func(cloudstack.ACLList) marker.Marks { return marker.Marks{} })
	if err == nil && list.VPCID != "" {
		_, err = e.VPC(ctx, list.VPCID)
	}
	return list, err
}

func parent[T any](
	ctx context.Context, e *Env, noun string, all *cloudstack.Collection[T], id string, marks func(T) marker.Marks,
) (none T, _ error) {
	if id == "" {
		return none, Awaiting("the " + noun)
	}
	item, found, err := all.Get(ctx, e.Fresh, id)
	switch {
	case err != nil:
	case !found:
		err = Blocked(v1alpha1.ReasonNotFound, "%s %s does not exist", noun, id)
	case marks(item).ClosedTo(e.Marker):
		err = Blocked(v1alpha1.ReasonNotGranted, "%s %s belongs to another namespace", noun, id)
	}
	return item, err
}

// ExplainCKS tells a Kubernetes service that is switched off from a wrong key,
// to which CloudStack gives the same answer.
func (e *Env) ExplainCKS(ctx context.Context, err error) error {
	if cloudstack.KindOf(err) != cloudstack.AuthenticationFailed {
		return err
	}
	e.Cloud.ForgetLookups()
	if capabilities, lookupErr := e.Cloud.Capabilities(ctx); lookupErr == nil && !capabilities.KubernetesService {
		return Blocked(v1alpha1.ReasonServiceDisabled, "CloudStack's Kubernetes service is switched off")
	}
	return err
}

// RefuseWhileUsed returns an InUse error that names the live VMs that use a resource.
func (e *Env) RefuseWhileUsed(ctx context.Context, noun string, uses func(cloudstack.VM) bool) error {
	vms, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool { return IsLive(vm) && uses(vm) })
	return cmp.Or(err, inUse(noun, "VMs", vms, func(vm cloudstack.VM) string { return vm.Name }))
}

// RefuseWhileTiers returns an InUse error that names the networks that use a resource.
func (e *Env) RefuseWhileTiers(ctx context.Context, noun string, uses func(cloudstack.Network) bool) error {
	tiers, err := e.Cloud.Networks.Find(ctx, e.Fresh, uses)
	return cmp.Or(err, inUse(noun, "tiers", tiers, func(tier cloudstack.Network) string { return tier.Name }))
}

func inUse[T any](noun, kind string, users []T, name func(T) string) error {
	if len(users) == 0 {
		return nil
	}
	return Blocked(v1alpha1.ReasonInUse, "the %s still has %s: %s", noun, kind, listedBy(users, name))
}

// Candidates describes each item of a collection, and returns those that carry
// the object's marker or external name, or are at its natural key.
func Candidates[R any](ctx context.Context, e *Env, all *cloudstack.Collection[R], consider func(R) Candidate[R]) ([]Candidate[R], error) {
	items, err := all.Find(ctx, e.Fresh, func(item R) bool {
		c := consider(item)
		return c.AtKey || c.ID == e.Hint || c.Marks.KeptBy(e.Marker)
	})
	candidates := make([]Candidate[R], len(items))
	for i, item := range items {
		candidates[i] = consider(item)
		candidates[i].Resource = item
	}
	return candidates, err
}
