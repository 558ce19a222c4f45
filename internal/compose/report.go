package compose

import (
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Condition returns one that is true or false. Crossplane gives it its time.
func Condition(kind xpv2.ConditionType, holds bool, reason xpv2.ConditionReason, message string) xpv2.Condition {
	c := xpv2.Condition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		c.Status = corev1.ConditionTrue
	}
	return c
}

// Unready shows a problem in a composite's ResourcesReady condition.
func Unready(p *problem.Problem) xpv2.Condition {
	return Condition(infrav1.TypeResourcesReady, false, p.Reason, p.Message)
}

// Blocked passes on the cause that blocks a child, or returns nil.
func Blocked(child Object) *problem.Problem {
	mg, ok := child.(cloudv1.Managed)
	if !ok {
		return nil
	}
	blocked := mg.GetCondition(cloudv1.TypeBlocked)
	if blocked.Status != corev1.ConditionTrue {
		return nil
	}
	return problem.New(blocked.Reason, "%s: %s", Describe(child), blocked.Message)
}

// Describe names a child by kind and name.
func Describe(child Object) string { return KindOf(child) + " " + child.GetName() }

// LookedAt reports whether the provider has had its say on a child, whatever that was.
func LookedAt(child Object) bool {
	if mg, ok := child.(cloudv1.Managed); ok {
		return mg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionUnknown
	}
	return child != nil
}

// IsReady reports whether a child exists and, if it is a managed resource, is ready.
func IsReady(child Object) bool {
	if mg, ok := child.(cloudv1.Managed); ok {
		return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	}
	return child != nil
}

func isOwned(child Object) bool {
	mg, ok := child.(cloudv1.Managed)
	return ok && mg.Observed().Ownership == cloudv1.Owned
}

func (p *plan) ready(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !IsReady(p.observed[key]) })
}

// keysOf returns the wanted keys of some parts.
func (p *plan) keysOf(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(p.order), func(key string) bool {
		return !slices.Contains(parts, PartOf(p.wanted[key]))
	})
}

// resourcesReady sums up some children: the first that is blocked, else those awaited.
func (p *plan) resourcesReady(keys []string) xpv2.Condition {
	var awaited []string
	for _, key := range keys {
		if blocked := Blocked(p.observed[key]); blocked != nil {
			return Unready(blocked)
		}
		if _, isManaged := p.wanted[key].(cloudv1.Managed); isManaged && !p.ready(key) {
			awaited = append(awaited, Describe(p.wanted[key]))
		}
	}
	switch {
	case len(awaited) == 0:
		return Condition(infrav1.TypeResourcesReady, true, infrav1.ReasonReady, "")
	case p.paused:
		return Unready(problem.New(infrav1.ReasonPaused, "nothing is created while the cluster is paused"))
	}
	return Unready(problem.New(infrav1.ReasonProvisioning, "waiting for %s", resource.FirstNAndSomeMore(resource.DefaultFirstN, awaited)))
}

// report adds ResourcesReady to a result. On an object of CAPC's, that condition is the controller's.
func (p *plan) report(result *Result, resourcesReady xpv2.Condition) {
	if CAPCFinalizer(p.owner) == "" {
		result.Conditions = append(result.Conditions, resourcesReady)
	}
}

// CAPCFinalizer returns the finalizer that shows a composite to be CAPC's, or "".
func CAPCFinalizer(xr metav1.Object) string {
	for _, name := range []string{"cloudstackcluster.infrastructure.cluster.x-k8s.io", "cloudstackmachine.infrastructure.cluster.x-k8s.io"} {
		if slices.Contains(xr.GetFinalizers(), name) {
			return name
		}
	}
	return ""
}

// unbound renders a composite that the controller has not bound. The controller says what it waits for;
// the condition here is for when it says nothing, because there is no owner or it is not running.
func (p *plan) unbound(status any, conditions xpv2.ConditionedStatus, owner string) Result {
	result := p.finish()
	result.Status = status
	if conditions.GetCondition(infrav1.TypeResourcesReady).Status == corev1.ConditionUnknown {
		p.report(&result, Unready(problem.New(infrav1.ReasonWaitingForOwner,
			"waiting for a %s to reference this object; if one does, "+
				"check that Cluster API is running and that prerequisites.yaml is applied", owner)))
	}
	return result
}

func pausedCondition(paused bool) xpv2.Condition {
	if paused {
		return Condition(infrav1.TypePaused, true, infrav1.ReasonPaused, "")
	}
	return Condition(infrav1.TypePaused, false, infrav1.ReasonNotPaused, "")
}

// Unsynced reports whether a composite's Synced condition says that the API server has refused one of its children.
// Crossplane gives that answer only in an event.
func Unsynced(synced xpv2.Condition) bool {
	return synced.Reason == xpv2.ReasonReconcileError && strings.HasPrefix(synced.Message, "Unsynced resources")
}

// OneLine fits a message of Cluster API's, which may be a list, into one of ours.
func OneLine(message string) string { return strings.Join(strings.Fields(message), " ") }
