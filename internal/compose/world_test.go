package compose_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// world plays Crossplane, the controller and the provider around one composite.
type world struct {
	t        *testing.T
	xr       compose.Object
	observed compose.Children
	result   compose.Result
	cloud    *provider
}

func newWorld(t *testing.T, xr compose.Object) *world {
	return &world{t: t, xr: xr, observed: compose.Children{}, cloud: newProvider()}
}

func (w *world) cluster() *infrav1.CloudStackCluster { return w.xr.(*infrav1.CloudStackCluster) }
func (w *world) machine() *infrav1.CloudStackMachine { return w.xr.(*infrav1.CloudStackMachine) }

func render(xr compose.Object, observed compose.Children) compose.Result {
	if cluster, ok := xr.(*infrav1.CloudStackCluster); ok {
		return compose.Cluster(cluster, observed)
	}
	return compose.Machine(xr.(*infrav1.CloudStackMachine), observed)
}

// step renders once and applies the result. A new child has no status until the next step.
func (w *world) step() {
	w.t.Helper()
	w.result = render(w.xr, w.observed)
	for key, child := range w.observed {
		retired := slices.Contains(w.result.Retired, key)
		if rendered := w.result.Children[key] != nil; rendered == retired {
			w.t.Fatalf("child %s: rendered is %t and retired is %t", key, rendered, retired)
		}
		if retired {
			w.cloud.delete(child)
		}
	}
	applied := withoutStatus(w.result.Children)
	for _, key := range keys(applied) {
		if mg, ok := applied[key].(cloudv1.Managed); ok && w.observed[key] != nil {
			w.cloud.reconcile(mg)
		}
	}
	w.observed = applied
	statusOf(w.xr).Set(reflect.ValueOf(w.result.Status))
	w.adapt()
}

// adapt publishes the endpoint or the provider ID.
func (w *world) adapt() {
	switch xr := w.xr.(type) {
	case *infrav1.CloudStackCluster:
		if xr.Spec.Binding == nil || infrav1.ExternallyManaged(xr) {
			return
		}
		endpoint := xr.Spec.Endpoint()
		if public := xr.Status.PublicEndpoint; public != nil {
			endpoint.Host = public.Address
		}
		if endpoint.Host != "" {
			xr.Spec.ControlPlaneEndpoint, xr.Spec.Binding.Endpoint = endpoint, endpoint
		}
	case *infrav1.CloudStackMachine:
		if vm, ok := w.observed["vm"].(*cloudv1.VirtualMachine); ok && vm.Status.AtProvider.State == "Running" && xr.Spec.ProviderID == "" {
			xr.Spec.ProviderID = infrav1.ProviderIDPrefix + vm.Status.AtProvider.ID
		}
	}
}

// settle steps until nothing changes, and runs the checks after each step.
func (w *world) settle(checks ...func()) *world {
	w.t.Helper()
	for range 40 {
		xr, observed := clone(w.xr), w.observed
		w.step()
		for _, check := range checks {
			check()
		}
		if reflect.DeepEqual(xr, w.xr) && reflect.DeepEqual(observed, w.observed) {
			return w
		}
	}
	w.t.Fatal("the rendering never settles")
	return nil
}

// wantCondition checks the reason of ResourcesReady, and a part of its message.
func (w *world) wantCondition(reason xpv2.ConditionReason, message string) {
	w.t.Helper()
	got := condition(w.result, infrav1.TypeResourcesReady)
	if got.Reason != reason || !strings.Contains(got.Message, message) ||
		(got.Status == corev1.ConditionTrue) != (reason == infrav1.ReasonReady) {
		w.t.Errorf("ResourcesReady is %s, %s: %q; want %s with %q", got.Status, got.Reason, got.Message, reason, message)
	}
}

func condition(result compose.Result, kind xpv2.ConditionType) xpv2.Condition {
	return (&xpv2.ConditionedStatus{Conditions: result.Conditions}).GetCondition(kind)
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func all[T any](children compose.Children) []*T {
	var found []*T
	for _, key := range keys(children) {
		if child, ok := any(children[key]).(*T); ok {
			found = append(found, child)
		}
	}
	return found
}

func clone(o compose.Object) compose.Object { return o.DeepCopyObject().(compose.Object) }

func cloneAll(children compose.Children) compose.Children {
	copies := compose.Children{}
	for key, child := range children {
		copies[key] = clone(child)
	}
	return copies
}

func statusOf(o compose.Object) reflect.Value { return reflect.ValueOf(o).Elem().FieldByName("Status") }

func withoutStatus(children compose.Children) compose.Children {
	copies := cloneAll(children)
	for _, child := range copies {
		statusOf(child).SetZero()
	}
	return copies
}
