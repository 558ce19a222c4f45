package backup

import (
	"slices"
	"strings"
	"testing"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

var fleet = archive{Objects: objectsOf(strings.NewReplacer(
	"CORE", "apiVersion: cluster.x-k8s.io/v1beta2", "INFRA", "apiVersion: infrastructure.cluster.x-k8s.io/v1beta3",
	"PLATFORM", "apiVersion: platform.cloudstack.crossplane.io/v1alpha1", "MANAGED", "apiVersion: cloudstack.m.crossplane.io/v1alpha1",
	"OURS", "infrastructureRef: {kind: CloudStackCluster}", "ADDONS", "addOns: [{configMapRef: {namespace: platform, name: cni}}]",
).Replace(`
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
{apiVersion: v1, kind: Namespace, metadata: {name: b}}
{apiVersion: v1, kind: Namespace, metadata: {name: platform}}
{apiVersion: v1, kind: Secret, metadata: {namespace: platform, name: keys}}
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: platform, name: cni}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: unrelated}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: web-ca}}
{PLATFORM, kind: CloudProfile, metadata: {name: default}, spec: {credentials: {namespace: platform, name: keys}, ADDONS}}
{PLATFORM, kind: KubernetesClusterClaim, metadata: {namespace: a, name: web}, spec: {profile: default}}
{PLATFORM, kind: KubernetesCluster, metadata: {namespace: a, name: web, ownerReferences: [{uid: composite, controller: true}]}}
{CORE, kind: Cluster, metadata: {namespace: a, name: web}, spec: {OURS}}
{INFRA, kind: CloudStackCluster, metadata: {namespace: a, name: web, ownerReferences: [{uid: Cluster/web}]}}
{MANAGED, kind: Network, metadata: {namespace: a, name: composed, ownerReferences: [{uid: CloudStackCluster/web, controller: true}]}}
{CORE, kind: Cluster, metadata: {namespace: a, name: going, deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {OURS}}
{CORE, kind: Cluster, metadata: {namespace: a, name: elsewhere}, spec: {infrastructureRef: {kind: OtherCluster}}}
{CORE, kind: Cluster, metadata: {namespace: b, name: classy}, spec: {OURS, topology: {classRef: {namespace: platform, name: standard}}}}
{CORE, kind: ClusterClass, metadata: {namespace: platform, name: standard}}
{INFRA, kind: CloudStackMachineTemplate, metadata: {namespace: platform, name: workers, ownerReferences: [{uid: ClusterClass/standard}]}}
{MANAGED, kind: VPC, metadata: {namespace: b, name: written}, spec: {providerConfigRef: {kind: ClusterProviderConfig, name: shared}}}
{MANAGED, kind: ClusterProviderConfig, metadata: {name: shared}, spec: {secretRef: {namespace: platform, name: lost}}}
`))}

func TestContents(t *testing.T) {
	const (
		ofA = "CloudProfile/default CloudStackCluster/web Cluster/web ConfigMap/cni KubernetesClusterClaim/web " +
			"Namespace/a Secret/keys Secret/web-ca"
		ofB = "CloudStackMachineTemplate/workers Cluster/classy ClusterClass/standard ClusterProviderConfig/shared Namespace/b VPC/written"
	)
	lost := []string{"Secret platform/lost, which ClusterProviderConfig shared names"}
	for namespace, tc := range map[string]struct {
		objects string
		missing []string
	}{"a": {ofA, nil}, "b": {ofB, lost}, "": {ofA + " " + ofB, lost}} {
		c := must(gather(t.Context(), fleet, namespace))
		var got []string
		for _, o := range c.all() {
			got = append(got, string(o.GetUID()))
		}
		want := strings.Fields(tc.objects + " Namespace/platform")
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || !slices.Equal(c.missing, tc.missing) {
			t.Errorf("namespace %q has\n%v and misses %q, want\n%v and %q", namespace, got, c.missing, want, tc.missing)
		}
	}
}

func TestSourcesOfClaims(t *testing.T) {
	const blueprint = `{"addOns": [{"name": "old", "secretName": "withdrawn"}], ` +
		`"nodes": {"proxy": {"secretRef": {"namespace": "b", "name": "login"}}}}`
	saved := archive{Objects: objectsOf(strings.NewReplacer(
		"CLUSTER", "apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {infrastructureRef: {kind: CloudStackCluster}}",
		"PLATFORM", "apiVersion: platform.cloudstack.crossplane.io/v1alpha1", "BLUEPRINT", platformv1.AnnotationBlueprint, "TAKEN", blueprint,
	).Replace(`
{apiVersion: v1, kind: Namespace, metadata: {name: a}}
{apiVersion: v1, kind: Namespace, metadata: {name: b}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: keys}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: offered}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: withdrawn}}
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: unrelated}}
{apiVersion: v1, kind: Secret, metadata: {namespace: b, name: login}}
{PLATFORM, kind: CloudProfile, metadata: {name: default}, spec: {credentials: {name: keys}, addOns: [{name: new, secretName: offered}]}}
{PLATFORM, kind: KubernetesClusterClaim, metadata: {namespace: a, name: web}, spec: {profile: default}}
{CLUSTER, metadata: {namespace: a, name: web, annotations: {BLUEPRINT: 'TAKEN'}}}
{CLUSTER, metadata: {namespace: a, name: later, annotations: {BLUEPRINT: '{"version": 99}'}}}
`))}
	c := must(gather(t.Context(), saved, "a"))
	var secrets []string
	for _, o := range c.all() {
		if o.GroupVersionKind() == graph.SecretKind {
			secrets = append(secrets, o.GetName())
		}
	}
	slices.Sort(secrets)
	if want := []string{"keys", "login", "offered", "withdrawn"}; !slices.Equal(secrets, want) || len(c.missing) > 0 {
		t.Errorf("the backup has the Secrets %v and misses %q, want %v", secrets, c.missing, want)
	}
	if len(c.unread) != 1 || !strings.Contains(c.unread[0], "format version 99") {
		t.Errorf("the warnings are %q, want one about the later format", c.unread)
	}
}
