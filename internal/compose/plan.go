// Package compose turns a composite, and what it has already composed, into desired children and
// status. It has no client, clock or randomness.
//
// Crossplane deletes any child that a result leaves out, so leaving out is never the default here:
// an observed child is rendered again unless the part that it belongs to was worked out in full.
package compose

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Object is a Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Children are composed objects by resource key. Keys are public API: changing one deletes a
// resource and creates another.
type Children map[string]Object

// Event is a change in a composite's state, which its claim hears of too.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Result is one rendering of a composite.
type Result struct {
	// Children are the desired objects. Their status means nothing.
	Children Children
	// Retired are the keys of observed children that are meant to go.
	Retired []string
	// HandsOff is true if what the children find is another cluster's, and must stay even after a deletion.
	HandsOff bool
	// Status is the composite's status, without conditions.
	Status any
	// Ready is the composite's Ready condition.
	Ready bool
	// Resting is true if it is not Ready, and is meant to stay so.
	Resting bool
	// Again is when time alone will change the result, if it will.
	Again      time.Time
	Conditions []xpv2.Condition
	// Refusal is a cluster's own objection to its spec, which its conditions show too.
	Refusal *problem.Problem
	// Warnings are things that a user should know, and that block nothing.
	Warnings []problem.Problem
	// StatusWarnings are those in a KubernetesCluster's status, with the fields that they are about.
	StatusWarnings []*problem.Problem
	Events         []Event
}

// CompositeManager is the field manager under which Crossplane applies a composite's list of children and its status.
const CompositeManager = "apiextensions.crossplane.io/composite"

// managedFinalizer is the managed reconciler's own. With it from birth, a child that is deleted
// before its first reconcile still looks for its resource, which matters after a restore.
const managedFinalizer = "finalizer.managedresource.crossplane.io"

// Management policies of children.
var (
	// Manage does everything.
	Manage = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	// NeverCreate finds and deletes what exists, and only reports on what does not.
	NeverCreate = xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionDelete}
	// LeaveAlone changes nothing in CloudStack, even when the object is deleted.
	LeaveAlone = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
)

// ObserveOnly reports whether deleting a child would leave CloudStack alone.
func ObserveOnly(child Object) bool {
	mg, ok := child.(cloudv1.Managed)
	return !ok || slices.Equal(mg.GetManagementPolicies(), LeaveAlone)
}

// plan collects the children of one composite.
type plan struct {
	owner metav1.Object
	// cluster is the name of the Cluster, for a label.
	cluster  string
	observed Children
	paused   bool
	handsOff bool
	// held children get the finalizer by which the controller orders their deletion.
	held bool

	wanted Children
	// order has the wanted keys, causes before their effects.
	order []string
	// settled parts were worked out in full, so what they do not want may go.
	settled sets.Set[string]
	// spared children stay for now, although their part is settled. Among them, standIns wait for their successors.
	spared, standIns sets.Set[string]
	warnings         []problem.Problem
}

func newPlan(owner metav1.Object, observed Children, paused bool) *plan {
	return &plan{
		owner: owner, observed: observed, paused: paused, wanted: Children{},
		settled: sets.New[string](), spared: sets.New[string](), standIns: sets.New[string](),
	}
}

// As returns the child with a key, or an empty one.
func As[T any](children Children, key string) *T {
	if child, ok := any(children[key]).(*T); ok {
		return child
	}
	return new(T)
}

func (p *plan) has(key string) bool { return p.observed[key] != nil }

// name returns the object name of the child with a key.
func (p *plan) name(key string) string { return childName(p.owner.GetName(), key) }

func (p *plan) want(part, key string, child Object) {
	if _, twice := p.wanted[key]; twice {
		return
	}
	if child.GetName() == "" {
		child.SetName(p.name(key))
	}
	meta.AddLabels(child, map[string]string{cloudv1.LabelPart: part})
	p.wanted[key] = child
	p.order = append(p.order, key)
}

// Bare returns a copy of an observed child with only its name for metadata. Echoing the rest would
// seize what other controllers write there.
func Bare(observed Object) Object {
	child := observed.DeepCopyObject().(Object)
	*child.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = metav1.ObjectMeta{Name: observed.GetName()}
	return child
}

// keep renders an observed child again as it is.
func (p *plan) keep(key string) {
	observed := p.observed[key]
	if observed == nil {
		return
	}
	child := Bare(observed)
	if Admitted(observed) {
		admit(child)
	}
	if cloudv1.MayExist(observed) {
		cloudv1.SetMayExist(child)
	}
	p.want(PartOf(observed), key, child)
}

// keepPart renders again all observed children of a part that are not yet wanted.
func (p *plan) keepPart(part string) {
	for _, key := range slices.Sorted(maps.Keys(p.observed)) {
		if PartOf(p.observed[key]) == part {
			p.keep(key)
		}
	}
}

// PartOf returns the part of its composite that a child belongs to.
func PartOf(child Object) string { return child.GetLabels()[cloudv1.LabelPart] }

func (p *plan) warn(warning *problem.Problem) { p.warnings = append(p.warnings, *warning) }

// finish decides the fate of the observed children that nothing asked for.
func (p *plan) finish() Result {
	p.spareReplaced()
	var retired []string
	for _, key := range slices.Sorted(maps.Keys(p.observed)) {
		child := p.observed[key]
		_, isManaged := child.(cloudv1.Managed)
		switch {
		case p.wanted[key] != nil:
		case p.paused || p.handsOff || p.spared.Has(key) || !p.settled.Has(PartOf(child)):
			p.keep(key)
		case isManaged && ObserveOnly(child):
			// Deleted as a pause left it, it would leave its resource behind.
			p.keep(key)
			p.wanted[key].(cloudv1.Managed).SetManagementPolicies(NeverCreate)
		default:
			retired = append(retired, key)
		}
	}
	children := Children{}
	for key, child := range p.wanted {
		if !p.paused || p.has(key) {
			children[key] = p.stamp(key, child)
		}
	}
	return Result{
		Children: children, Retired: retired, HandsOff: p.handsOff, Warnings: p.warnings, Conditions: []xpv2.Condition{pausedCondition(p.paused)},
	}
}

func (p *plan) stamp(key string, child Object) Object {
	child.GetObjectKind().SetGroupVersionKind(cloudv1.GroupVersion.WithKind(KindOf(child)))
	child.SetNamespace(p.owner.GetNamespace())
	if p.cluster != "" {
		meta.AddLabels(child, map[string]string{clusterv1.ClusterNameLabel: p.cluster})
	}
	if p.standIns.Has(key) {
		meta.AddAnnotations(child, map[string]string{annotationStandIn: "true"})
	}
	mg, ok := child.(cloudv1.Managed)
	if !ok {
		return child
	}
	if p.paused || p.handsOff {
		mg.SetManagementPolicies(LeaveAlone)
	}
	finalizers := []string{managedFinalizer}
	if p.held {
		finalizers = append(finalizers, infrav1.FinalizerHold)
	}
	if observed := p.observed[key]; observed != nil && observed.GetDeletionTimestamp() != nil {
		// The API server refuses new finalizers on an object that is being deleted.
		finalizers = slices.DeleteFunc(finalizers, func(f string) bool { return !meta.FinalizerExists(observed, f) })
	}
	child.SetFinalizers(finalizers)
	return child
}

// KindOf returns the kind of a typed object.
func KindOf(child Object) string { return reflect.TypeOf(child).Elem().Name() }

// managedSpec is the part of a child's spec that all managed kinds share.
func managedSpec(config string, policies xpv2.ManagementPolicies) xpv2.ManagedResourceSpec {
	return xpv2.ManagedResourceSpec{ProviderConfigReference: ConfigRef(config), ManagementPolicies: policies}
}

// ConfigRef references one of a cluster's provider configs.
func ConfigRef(name string) *xpv2.ProviderConfigReference {
	return &xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: name}
}

// Follow references an object, and follows it to a new ID if its resource is made again.
func Follow(name string) *xpv2.Reference {
	return &xpv2.Reference{Name: name, Policy: &xpv2.Policy{Resolve: new(xpv2.ResolvePolicyAlways)}}
}
