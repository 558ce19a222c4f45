package adopt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

func TestGraph(t *testing.T) {
	// item writes an object, given as its kind and name, with more metadata and a spec.
	item := func(description, metadata, spec string) string {
		kind, name, _ := strings.Cut(description, " ")
		for version, kinds := range served {
			if slices.Contains(kinds, kind) {
				return fmt.Sprintf("{apiVersion: %s, kind: %s, spec: {%s}, metadata: {name: %s, %s}}", version, kind, spec, name, metadata)
			}
		}
		panic(kind + " is not served")
	}
	const (
		labelled = "labels: {cluster.x-k8s.io/cluster-name: prod}"
		ofProd   = "ownerReferences: [{kind: Cluster, name: prod}]"
		ofSet    = "ownerReferences: [{kind: ClusterResourceSet, name: cni}]"
	)
	type names = []string
	for name, tc := range map[string]struct{ objects, own, shared names }{
		"what the Cluster owns at any depth is its own, owners first": {
			objects: names{item("Machine m", ofProd, ""), item("CloudStackMachine m", "ownerReferences: [{kind: Machine, name: m}]", "")},
			own:     names{"Machine m", "CloudStackMachine m"},
		},
		"so is what has its label and has lost its owner": {objects: names{item("Machine m", labelled, "")}, own: names{"Machine m"}},
		"but not a user's Secret with that label":         {objects: names{item("Secret notes", labelled, "")}},
		"certificates are found by their names": {
			objects: names{item("Secret prod-ca", "", ""), item("Secret prod-notes", "", ""), item("Secret prod-2-ca", "", "")},
			own:     names{"Secret prod-ca"},
		},
		"another cluster's objects are left out": {objects: names{item("Machine m", "ownerReferences: [{kind: Cluster, name: test}]", "")}},
		"a template of two clusters is shared": {
			objects: names{item("CloudStackMachineTemplate t", "ownerReferences: [{kind: Cluster, name: prod}, {kind: Cluster, name: test}]", "")},
			shared:  names{"CloudStackMachineTemplate t"},
		},
		"so is a Secret that a spec names": {
			objects: names{
				item("Machine m", ofProd, "bootstrap: {dataSecretName: data}, files: [{secret: {name: file}}]"), item("Secret data", "", ""),
				item("Secret file", "", ""),
			},
			own: names{"Machine m"}, shared: names{"Secret data", "Secret file"},
		},
		"and a ClusterResourceSet with its sources, but not its other bindings": {
			objects: names{
				item("ClusterResourceSet cni", "", ""), item("ConfigMap cni", ofSet, ""), item("ClusterResourceSet unused", "", ""),
				item("ClusterResourceSetBinding prod", ofSet, "clusterName: prod"), item("ClusterResourceSetBinding test", ofSet, "clusterName: test"),
			},
			own: names{"ClusterResourceSetBinding prod"}, shared: names{"ClusterResourceSet cni", "ConfigMap cni"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			kube := newFakeKube("source")
			kube.store(strings.Join(append(tc.objects, item("Cluster prod", "", ""), item("Cluster test", "", "")), "\n---\n"))
			g := must(kube.open(kube.name).Graph(t.Context(), prod))
			describeAll := func(objects []object) (all names) {
				for _, o := range objects {
					all = append(all, graph.Describe(o))
				}
				return all
			}
			expect(t, "its own", append(names{"Cluster prod"}, tc.own...), describeAll(g.Own))
			expect(t, "the shared", tc.shared, describeAll(g.Shared))
		})
	}
}
