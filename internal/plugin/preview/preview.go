// Package preview works out what the function and the managed controllers would do with a composite.
// It runs their own code, one after the other and in memory, against the real CloudStack, and changes nothing.
package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// maxRounds is far above the depth of any composite's dependencies.
const maxRounds = 30

// An Engine previews composites, all against one view of CloudStack.
type Engine struct {
	Kube      *Overlay
	Connector *credentials.Connector
	Fresh     cloudstack.Freshness
	// Import decides whether an object would import an unmarked resource, given its Object and Connection. It may be nil.
	Import func(f Finding, resource any) bool
}

// New returns an Engine that reads a management cluster's Secrets and configs.
func New(kube client.Client, pool *cloudstack.Pool) *Engine {
	overlay := &Overlay{Client: client.NewDryRunClient(kube), objects: map[overlayKey]client.Object{}}
	return &Engine{Kube: overlay, Connector: credentials.NewConnector(overlay, overlay, pool), Fresh: cloudstack.Since(time.Now())}
}

// A Finding is the preview of one managed resource.
type Finding struct {
	Object cloudv1.Managed
	lifecycle.PreviewResult
	// Connection is nil if the object cannot connect.
	Connection *credentials.Connection
	Problems   []error

	// wanted is the object as it was rendered.
	wanted compose.Object
}

// Kind returns the object's kind.
func (f Finding) Kind() string { return compose.KindOf(f.Object) }

// Summary names the resource as somebody who looks at CloudStack would know it.
func (f Finding) Summary() string {
	if ip, isAddress := f.Object.(*cloudv1.PublicIP); isAddress && f.Creates {
		return cmp.Or(ip.Spec.ForProvider.Address, "a free address")
	}
	if summary := kinds.Named(f.Kind()).Summary; summary != nil {
		return strings.NewReplacer(someRange, "the new network", someAddress+"/32", "its source NAT address").Replace(summary(f.Object))
	}
	return f.Object.GetName()
}

// Action says what would happen to the resource: "create", "keep" if the cluster has it already, "share" if another
// cluster of this installation has it, or "borrow". It is "" if the preview could not tell.
func (f Finding) Action() string {
	if f.Creates {
		return "create"
	}
	actions := map[cloudv1.Ownership]string{cloudv1.Owned: "keep", cloudv1.Shared: "share", cloudv1.Borrowed: "borrow"}
	return actions[f.Object.Observed().Ownership]
}

// A Resource is one thing in CloudStack, or the VMs of one pool, as a report shows it.
type Resource struct {
	// Action is that of its Finding, or in an adoption "take over".
	Action  string `json:"action"`
	Kind    string `json:"kind"`
	ID      string `json:"id,omitempty"`
	Summary string `json:"summary"`
}

// An Outcome is where a composite would come to rest.
type Outcome struct {
	compose.Result
	// Findings are in the order in which the children come about.
	Findings []Finding
}

// Cluster previews a bound cluster, and fills in its status.
func (e *Engine) Cluster(ctx context.Context, xr *infrav1.CloudStackCluster) Outcome {
	xr.Status, xr.Spec.Paused = infrav1.CloudStackClusterStatus{}, false
	return e.settle(ctx, xr.Namespace, func(observed compose.Children) compose.Result {
		result := compose.Cluster(xr, observed)
		xr.Status = result.Status.(infrav1.CloudStackClusterStatus)
		if xr.Status.ForeignEndpoint {
			compose.RecordForeignEndpoint(xr)
			result = compose.Cluster(xr, observed)
			xr.Status = result.Status.(infrav1.CloudStackClusterStatus)
		}
		return result
	})
}

// Machine previews a bound machine, after its cluster.
func (e *Engine) Machine(ctx context.Context, xr *infrav1.CloudStackMachine) Outcome {
	xr.Status, xr.Spec.Paused = infrav1.CloudStackMachineStatus{}, false
	// The cluster renders the group only once a machine is bound, so the VM's preview would wait for it.
	xr.Spec.Binding.VM.AffinityGroup = nil
	return e.settle(ctx, xr.Namespace, func(observed compose.Children) compose.Result { return compose.Machine(xr, observed) })
}

func (e *Engine) settle(ctx context.Context, namespace string, render func(compose.Children) compose.Result) (o Outcome) {
	observed, findings := compose.Children{}, map[string]Finding{}
	var order []string
	for range maxRounds {
		// Some warnings are given only before what they are about is made.
		warned := o.Warnings
		o.Result = render(observed)
		o.Warnings = slices.Concat(warned, slices.DeleteFunc(o.Warnings, func(w problem.Problem) bool { return slices.Contains(warned, w) }))
		next := compose.Children{}
		for _, key := range slices.Sorted(maps.Keys(o.Children)) {
			child := o.Children[key].DeepCopyObject().(client.Object)
			child.SetNamespace(namespace)
			if mg, managed := child.(cloudv1.Managed); managed {
				last, seen := findings[key]
				if !seen {
					order = append(order, key)
				}
				if !seen || last.Awaits != "" || !equality.Semantic.DeepEqual(last.wanted, o.Children[key]) {
					last = e.observe(ctx, mg)
					last.wanted = o.Children[key]
					findings[key] = last
				}
				child = last.Object
			}
			e.Kube.Add(child)
			next[key] = child
		}
		if equality.Semantic.DeepEqual(observed, next) {
			break
		}
		observed = next
	}
	for _, key := range order {
		if o.Children[key] != nil {
			o.Findings = append(o.Findings, findings[key])
		}
	}
	return o
}

// observe gives an object the status that its controller would come to.
func (e *Engine) observe(ctx context.Context, mg cloudv1.Managed) Finding {
	f := Finding{Object: mg}
	var err error
	if f.Connection, err = e.Connector.ConnectToRead(ctx, mg.GetNamespace(), mg.GetProviderConfigReference()); err == nil {
		previewer := lifecycle.Previewer{Connection: f.Connection, Kube: e.Kube, Fresh: e.Fresh}
		if e.Import != nil {
			previewer.Import = func(resource any) bool { return e.Import(f, resource) }
		}
		f.PreviewResult, err = managed.Preview(ctx, previewer, mg)
	}
	f.Problems = slices.DeleteFunc(split(err), concernsPlanned)

	// Conditions have no times here, so that a round which learns nothing changes nothing.
	mg.SetConditions(xpv2.Condition{Type: xpv2.TypeSynced, Status: corev1.ConditionTrue})
	switch {
	case len(f.Problems) > 0:
		mg.SetConditions(xpv2.Condition{
			Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: lifecycle.ReasonOf(f.Problems[0]), Message: f.Problems[0].Error(),
		})
	case f.Creates:
		pretendCreated(mg)
		fallthrough
	case f.Resource != nil:
		mg.SetConditions(xpv2.Condition{Type: xpv2.TypeReady, Status: corev1.ConditionTrue})
	}
	return f
}

func split(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}

// Planned starts the ID of a resource that is yet to be created.
const Planned = "(planned) "

// These stand in for addresses that CloudStack has yet to choose. No real rule has them.
const someRange, someAddress = "0.1.0.0/24", "0.2.0.1"

// concernsPlanned spots the complaint that such a resource does not exist.
func concernsPlanned(err error) bool { return strings.Contains(err.Error(), Planned) }

// pretendCreated makes up what CloudStack would choose, as far as rendering waits for it.
func pretendCreated(mg cloudv1.Managed) {
	mg.Observed().ID, mg.Observed().Ownership = Planned+mg.GetName(), cloudv1.Owned
	switch mg := mg.(type) {
	case *cloudv1.Network:
		at := &mg.Status.AtProvider
		at.Name, at.VPCID, at.CIDR, at.SourceNATAddress = mg.Spec.ForProvider.Name, mg.Spec.ForProvider.VPCID, someRange, someAddress
	case *cloudv1.PublicIP:
		mg.Status.AtProvider.Address = cmp.Or(mg.Spec.ForProvider.Address, someAddress)
	}
}
