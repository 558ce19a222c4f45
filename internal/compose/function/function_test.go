package function

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const (
	composite = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta3\nmetadata: {namespace: team, name: one}\n"
	managed   = "apiVersion: cloudstack.m.crossplane.io/v1alpha1\n"

	machine = composite + `kind: CloudStackMachine
spec:
  crossplane: {compositionRef: {name: any}}
  providerID: cloudstack:///id
  rootDiskSizeInGB: 40
  binding: {vm: {cluster: prod, failureDomain: a, providerConfig: config}}
`
	// foreignMetadata is what the API server, Crossplane and the provider write on a child.
	foreignMetadata = `
metadata:
  name: one
  namespace: team
  uid: abc
  resourceVersion: "7"
  generation: 2
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels: {crossplane.io/composite: one, cloudstack.crossplane.io/part: later}
  annotations: {crossplane.io/external-create-pending: "2026-01-01T00:00:00Z"}
  finalizers: [example.com/other]
  ownerReferences: [{apiVersion: v1, kind: Owner, name: one, uid: def}]
  managedFields: [{manager: provider, fieldsV1: {"f:spec": {}}}]
`
	runningVM = managed + "kind: VirtualMachine" + foreignMetadata + `
status:
  conditions: [{type: Ready, status: "True"}]
  atProvider: {id: id, state: Running, cpus: 1, memoryMiB: 512}
`
)

func parse(t *testing.T, manifest string) *fnv1.Resource {
	t.Helper()
	fields := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte(manifest), fields); err != nil {
		t.Fatal(err)
	}
	return &fnv1.Resource{Resource: fields}
}

func call(t *testing.T, xr string, children map[string]string) *fnv1.RunFunctionResponse {
	t.Helper()
	observed := &fnv1.State{Resources: map[string]*fnv1.Resource{}}
	if xr != "" {
		observed.Composite = parse(t, xr)
	}
	for key, child := range children {
		observed.Resources[key] = parse(t, child)
	}
	f := &Function{Log: logging.NewNopLogger()}
	rsp, err := f.RunFunction(t.Context(), &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: "tag"}, Observed: observed})
	if err != nil {
		t.Fatal(err)
	}
	if rsp.GetMeta().GetTag() != "tag" || rsp.GetMeta().GetTtl().AsDuration() <= 0 {
		t.Errorf("the response has meta %v, want the request's tag and a TTL", rsp.GetMeta())
	}
	return rsp
}

func TestStatusIsAppliedOnlyToTheVersionThatWasRendered(t *testing.T) {
	xr := strings.Replace(machine, "name: one}",
		"name: one, uid: abc, resourceVersion: '41', managedFields: [{manager: "+compose.CompositeManager+"}]}", 1)
	metadata := func(children map[string]string) any {
		return call(t, xr, children).GetDesired().GetComposite().GetResource().AsMap()["metadata"]
	}
	if diff := cmp.Diff(map[string]any{"resourceVersion": "41"}, metadata(map[string]string{"vm": runningVM})); diff != "" {
		t.Errorf("the composite's metadata (-want +got):\n%s", diff)
	}
	if got := metadata(nil); got != nil {
		t.Errorf("a rendering that adds a child is locked with %v, so its status would never be written at once", got)
	}
	xr = strings.Replace(xr, "}]}", ", subresource: status}]}", 1)
	if got := metadata(map[string]string{"vm": runningVM}); got != nil {
		t.Errorf("the first rendering after the fast path is locked with %v, although Crossplane has yet to list the children", got)
	}
}

func TestResponse(t *testing.T) {
	type summary struct {
		Ready                         fnv1.Ready
		TTL                           time.Duration
		Children, Conditions, Results []string
	}
	const notPaused = "Paused STATUS_CONDITION_FALSE NotPaused"
	unbound := summary{
		Ready: fnv1.Ready_READY_FALSE, TTL: busyTTL, Conditions: []string{notPaused, "ResourcesReady STATUS_CONDITION_FALSE WaitingForOwner"},
	}
	for name, tc := range map[string]struct {
		xr       string
		children map[string]string
		want     summary
	}{
		"unbound cluster": {xr: composite + "kind: CloudStackCluster", want: unbound},
		"unbound machine": {xr: composite + "kind: CloudStackMachine", want: unbound},
		"the adapter's condition stands": {
			xr:   composite + "kind: CloudStackMachine\nstatus: {conditions: [{type: ResourcesReady, status: 'False', reason: WaitingForCluster}]}",
			want: summary{Ready: fnv1.Ready_READY_FALSE, TTL: busyTTL, Conditions: []string{notPaused}},
		},
		"paused": {xr: machine + "  paused: true", want: summary{
			Ready: fnv1.Ready_READY_FALSE, TTL: busyTTL,
			Conditions: []string{"Paused STATUS_CONDITION_TRUE Paused", "ResourcesReady STATUS_CONDITION_FALSE Paused"},
		}},
		"provisioning": {xr: machine, want: summary{
			Ready: fnv1.Ready_READY_FALSE, TTL: busyTTL, Children: []string{"vm"},
			Conditions: []string{notPaused, "ResourcesReady STATUS_CONDITION_FALSE Provisioning"},
		}},
		"running, but small": {xr: machine, children: map[string]string{"vm": runningVM}, want: summary{
			Ready: fnv1.Ready_READY_TRUE, TTL: settledTTL, Children: []string{"vm"},
			Conditions: []string{notPaused, "ResourcesReady STATUS_CONDITION_TRUE Ready"},
			Results:    []string{"SEVERITY_WARNING SmallOffering"},
		}},
		"a retired child passes the guard": {
			xr: machine + "status: {initialization: {provisioned: true}}",
			children: map[string]string{
				"vm":       runningVM,
				"ssh-2200": managed + "kind: PortForwardRule\nmetadata: {name: ssh, labels: {cloudstack.crossplane.io/part: attachments}}",
			},
			want: summary{
				Ready: fnv1.Ready_READY_TRUE, TTL: settledTTL, Children: []string{"vm"},
				Conditions: []string{notPaused, "ResourcesReady STATUS_CONDITION_TRUE Ready"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rsp := call(t, tc.xr, tc.children)
			got := summary{
				Ready:    rsp.GetDesired().GetComposite().GetReady(),
				TTL:      rsp.GetMeta().GetTtl().AsDuration(),
				Children: slices.Sorted(maps.Keys(rsp.GetDesired().GetResources())),
			}
			for _, c := range rsp.GetConditions() {
				got.Conditions = append(got.Conditions, c.GetType()+" "+c.GetStatus().String()+" "+c.GetReason())
			}
			for _, r := range rsp.GetResults() {
				got.Results = append(got.Results, r.GetSeverity().String()+" "+r.GetReason())
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s\nresults: %v", diff, rsp.GetResults())
			}
		})
	}
}

func TestFatalResults(t *testing.T) {
	for name, tc := range map[string]struct{ xr, child, want string }{
		"no composite":          {"", runningVM, "cannot read the composite"},
		"not a composite":       {composite + "kind: CloudStackMachineTemplate", runningVM, "cannot compose a CloudStackMachineTemplate"},
		"malformed composite":   {composite + "kind: CloudStackMachine\nspec: {paused: perhaps}", runningVM, "cannot read the composite"},
		"unknown composed kind": {machine, managed + "kind: Teleporter", "cannot read composed resource child"},
		"a list as a child":     {machine, managed + "kind: NetworkList", "has no metadata"},
	} {
		t.Run(name, func(t *testing.T) {
			rsp := call(t, tc.xr, map[string]string{"child": tc.child})
			results := rsp.GetResults()
			if len(results) != 1 || results[0].GetSeverity() != fnv1.Severity_SEVERITY_FATAL || !strings.Contains(results[0].GetMessage(), tc.want) {
				t.Errorf("got results %v, want a fatal one with %q", results, tc.want)
			}
			if rsp.GetDesired() != nil {
				t.Errorf("got desired state %v beside a fatal result", rsp.GetDesired())
			}
		})
	}
}

func TestOnlyOurFieldsAreApplied(t *testing.T) {
	// The child of a part that this release does not know is rendered again from what was observed.
	later := managed + "kind: Network" + foreignMetadata + "spec: {forProvider: {name: net}}\nstatus: {atProvider: {id: id}}"
	desired := call(t, machine, map[string]string{"vm": runningVM, "later": later}).GetDesired()

	const common = "namespace: team, name: one, finalizers: [finalizer.managedresource.crossplane.io], "
	for key, metadata := range map[string]string{
		"vm": "labels: {cloudstack.crossplane.io/part: vm, cluster.x-k8s.io/cluster-name: prod}, annotations: {crossplane.io/external-name: " +
			"id}",
		"later": "labels: {cloudstack.crossplane.io/part: later, cluster.x-k8s.io/cluster-name: prod}",
	} {
		child := desired.GetResources()[key].GetResource().AsMap()
		if diff := cmp.Diff([]string{"apiVersion", "kind", "metadata", "spec"}, slices.Sorted(maps.Keys(child))); diff != "" {
			t.Errorf("fields of %s (-want +got):\n%s", key, diff)
		}
		if diff := cmp.Diff(parse(t, "{"+common+metadata+"}").GetResource().AsMap(), child["metadata"]); diff != "" {
			t.Errorf("metadata of %s (-want +got):\n%s", key, diff)
		}
	}
	want := parse(t, "status: {ready: true, initialization: {provisioned: true}, failureDomain: a, instanceID: id, instanceState: Running, "+
		"status: Success}")
	if diff := cmp.Diff(want.GetResource().AsMap(), desired.GetComposite().GetResource().AsMap()); diff != "" {
		t.Errorf("composite (-want +got):\n%s", diff)
	}
}

// No request can make package compose lose a child, so the guard is given such a result directly.
func TestGuard(t *testing.T) {
	child := &cloudv1.Network{}
	observed := compose.Children{"kept": child, "retired": child, "lost-b": child, "lost-a": child}
	err := guard(observed, compose.Result{Children: compose.Children{"kept": child, "new": child}, Retired: []string{"retired"}})
	if want := "refusing to delete lost-a, lost-b, which no rule retired"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
