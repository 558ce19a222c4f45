package function

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
)

const (
	kubernetesCluster = `
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata: {namespace: team, name: one}
spec: {profile: default, version: v1.33.5, controlPlane: {size: medium}}
`
	profileCRD = "apiextensions.k8s.io/v1 CustomResourceDefinition cloudprofiles.platform.cloudstack.crossplane.io"
	kubeadmCRD = "apiextensions.k8s.io/v1 CustomResourceDefinition kubeadmcontrolplanes.controlplane.cluster.x-k8s.io"
	profile    = "platform.cloudstack.crossplane.io/v1alpha1 CloudProfile default"
	namesake   = "cluster.x-k8s.io/v1beta2 Cluster team/one"
)

// beforeStart is what is asked for until there is a Cluster.
var beforeStart = []string{
	"addons.cluster.x-k8s.io/v1beta2 ClusterResourceSet team/one",
	profileCRD, kubeadmCRD, namesake, "controlplane.cluster.x-k8s.io/v1beta2 KubeadmControlPlane team/one",
	"infrastructure.cluster.x-k8s.io/v1beta3 CloudStackCluster team/one", profile,
}

// converse calls the function as Crossplane does, until it asks for nothing new. It returns the
// last answer, and what was asked for in it.
func converse(t *testing.T, children map[string]*fnv1.Resource, stored map[string]string) (*fnv1.RunFunctionResponse, []string) {
	t.Helper()
	req := &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: parse(t, kubernetesCluster), Resources: children}}
	var last *fnv1.Requirements
	for range 5 {
		rsp, err := (&Function{Log: logging.NewNopLogger()}).RunFunction(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		var asked []string
		req.RequiredResources = map[string]*fnv1.Resources{}
		for name, selector := range rsp.GetRequirements().GetResources() {
			id := selector.GetApiVersion() + " " + selector.GetKind() + " " + path.Join(selector.GetNamespace(), selector.GetMatchName())
			asked, req.RequiredResources[name] = append(asked, id), nil
			if manifest, ok := stored[id]; ok {
				req.RequiredResources[name] = &fnv1.Resources{Items: []*fnv1.Resource{parse(t, manifest)}}
			}
		}
		if fatal(rsp) != "" || proto.Equal(last, rsp.GetRequirements()) {
			return rsp, slices.Sorted(slices.Values(asked))
		}
		last = rsp.GetRequirements()
	}
	t.Fatal("the requirements never settle")
	return nil, nil
}

func fatal(rsp *fnv1.RunFunctionResponse) string {
	for _, result := range rsp.GetResults() {
		if result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return result.GetMessage()
		}
	}
	return ""
}

func installed(t *testing.T) map[string]string {
	t.Helper()
	example, err := os.ReadFile("../../../examples/claim/profile.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		profileCRD: "kind: CustomResourceDefinition", profile: string(example),
		kubeadmCRD: "spec: {versions: [{schema: {openAPIV3Schema: {properties: {status: {properties: {versions: {}}}}}}}]}",
	}
}

func TestProfileRounds(t *testing.T) {
	all := installed(t)
	first, _ := converse(t, nil, all)
	live := first.GetDesired().GetResources()
	if live["cluster"] == nil {
		t.Fatalf("composed no Cluster: %v", first)
	}
	type summary struct {
		Asked, Children []string
		Accepted, Fatal string
	}
	children, onlyKind := slices.Sorted(maps.Keys(live)), map[string]string{profileCRD: all[profileCRD], kubeadmCRD: all[kubeadmCRD]}
	taken, old := maps.Clone(all), maps.Clone(all)
	old[kubeadmCRD] = strings.Replace(old[kubeadmCRD], "versions: {}", "version: {}", 1)
	taken[namesake] = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: one}}"
	for name, tc := range map[string]struct {
		observed map[string]*fnv1.Resource
		stored   map[string]string
		want     summary
	}{
		"missing kind":          {nil, nil, summary{Asked: []string{profileCRD}, Accepted: "PrerequisitesMissing"}},
		"old Cluster API":       {nil, old, summary{Asked: []string{profileCRD, kubeadmCRD}, Accepted: "ClusterAPIUnsupported"}},
		"missing profile":       {nil, onlyKind, summary{Asked: beforeStart, Accepted: "ProfileNotFound"}},
		"found":                 {nil, all, summary{Asked: beforeStart, Children: children, Accepted: "Accepted"}},
		"name taken":            {nil, taken, summary{Asked: beforeStart, Accepted: "NameTaken"}},
		"live":                  {live, all, summary{Asked: []string{profile}, Children: children, Accepted: "Accepted"}},
		"live, missing profile": {live, onlyKind, summary{Asked: []string{profile}, Children: children, Accepted: "ProfileNotFound"}},
		// The first rounds render nothing, and must not trip the guard.
		"all but the Cluster": {
			map[string]*fnv1.Resource{"control-plane": live["control-plane"]}, all,
			summary{Asked: beforeStart, Children: children, Accepted: "Accepted"},
		},
		"all but the Cluster, missing profile": {
			map[string]*fnv1.Resource{"control-plane": live["control-plane"]}, onlyKind,
			summary{Asked: beforeStart, Fatal: "refusing to delete control-plane, which no rule retired"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rsp, asked := converse(t, tc.observed, tc.stored)
			got := summary{Asked: asked, Children: slices.Sorted(maps.Keys(rsp.GetDesired().GetResources())), Fatal: fatal(rsp)}
			for _, c := range rsp.GetConditions() {
				if c.GetType() == "Accepted" {
					got.Accepted = c.GetReason()
				}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAProfileWithBareNumbers(t *testing.T) {
	stored := installed(t)
	stored[profile] += "  nodes: {kubelet: {systemReserved: {cpu: 1}}}\n"
	if rsp, _ := converse(t, nil, stored); rsp.GetDesired().GetResources()["cluster"] == nil {
		t.Errorf("got %v, want a cluster", rsp)
	}
}

func TestUnreadableProfile(t *testing.T) {
	stored := installed(t)
	stored[profile] = "{apiVersion: platform.cloudstack.crossplane.io/v1alpha1, kind: CloudProfile, spec: {sizes: all}}"
	if rsp, _ := converse(t, nil, stored); !strings.Contains(fatal(rsp), "cannot read CloudProfile default") || rsp.GetDesired() != nil {
		t.Errorf("got %v, want only a fatal result that names the profile", rsp)
	}
}
