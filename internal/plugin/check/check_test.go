package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

type scenario struct {
	manifests string
	// stored is what the management cluster has already.
	stored string
	stage  func(*fixture)
	want   findings
}

func expectFindings(t *testing.T, scenarios map[string]scenario) {
	for name, tc := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			if f.store(tc.stored); tc.stage != nil {
				tc.stage(f)
			}
			if diff := cmp.Diff(tc.want, findingsOf(must(f.run(tc.manifests)), tc.want), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestMistakesInAClustersManifests(t *testing.T) {
	const (
		infrastructure = "CloudStackCluster/demo spec."
		controlPlane   = "CloudStackMachineTemplate/demo-cp spec.template.spec."
		worker         = "CloudStackMachineTemplate/demo-workers spec.template.spec."
	)
	expectFindings(t, map[string]scenario{
		"a sound cluster has no findings": {manifests: cluster},
		"each unknown name comes with the nearest one": {manifests: edit(cluster, "zone1", "zone-1", "large", "larg", "sshKey: ops",
			"sshKey: op"), want: findings{
			"error " + infrastructure + "failureDomains[0].zone NotFound": `nearest name is "zone1"`,
			"error " + worker + "offering NotFound":                       `nearest name is "large"`,
			"error " + worker + "sshKey NotFound":                         `nearest name is "ops"`,
		}},
		"too small a size stops a control plane": {manifests: edit(cluster, "medium", "small"), want: findings{
			"error " + controlPlane + "offering OfferingTooSmall": "at least 2 cores",
		}},
		"names are looked up in every failure domain": {
			manifests: edit(onShared, "large", "local", "shared1}}}",
				"shared1}}}, {name: b, acsEndpoint: {name: keys}, zone: {name: zone2, network: {name: shared2}}}"),
			stage: func(f *fixture) {
				must(f.control.AddServiceOffering(f.t.Context(), simulator.ServiceOffering{Name: "local", Zone: "zone1", Cores: 2, MemoryMiB: 4096}))
			},
			want: findings{"error " + worker + "offering NotFound": "local", "warning " + infrastructure + "failureDomains EndpointInvalid": "ARP"},
		},
		"missing credentials are one problem, not one for each machine": {manifests: edit(cluster, "name: keys", "name: none"), want: findings{
			"error " + infrastructure + "failureDomains[0].acsEndpoint CredentialsNotFound": "team/none",
		}},
		"a Secret in the manifests takes the place of the stored one": {
			manifests: join(cluster, "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {api-key: only}}"),
			want:      findings{"error " + infrastructure + "failureDomains[0].acsEndpoint CredentialsInvalid": "api-url"},
		},
		"a reference must lead somewhere": {manifests: strings.TrimSuffix(cluster, "\n---"+workers), want: findings{
			"error MachineDeployment/demo-pool infrastructureRef NotFound": `"demo-workers" is neither in the manifests nor`,
		}},
		"Pod and Service ranges must not overlap": {manifests: edit(cluster, "192.168.0.0/16", "10.96.0.0/16"), want: findings{
			"error " + infrastructure + "failureDomains RangesOverlap": "10.96.0.0/16",
		}},
		"a shared network needs a virtual IP": {manifests: edit(cluster, "demo-net", "shared1"), want: findings{
			"error " + infrastructure + "controlPlaneEndpoint EndpointInvalid": "virtual IP",
		}},
		"two clusters in the manifests cannot have one endpoint": {manifests: join(edit(onShared, "demo", "first"), onShared), want: findings{
			"error " + infrastructure + "controlPlaneEndpoint EndpointInUse": "CloudStackCluster first",
		}},
		"a ConfigDrive network is a warning": {manifests: edit(cluster, "demo-net", "demo-net, offering: "+simulator.ConfigDriveOffering),
			want: findings{
				"warning " + infrastructure + "failureDomains[0].zone.network ConfigDrive": "demo-net",
			}},
		"one changed object is checked with its stored cluster": {stored: cluster, manifests: edit(workers, "name: kube", "name: kub"),
			want: findings{
				"error " + worker + "template NotFound": `nearest name is "kube"`,
			}},
		"a stored cluster that the manifests do not touch is left out": {
			stored: edit(cluster, "demo", "other", "zone1", "nowhere"), manifests: cluster,
		},
		"a topology gets only the dry run": {manifests: edit(cluster, "zone1", "nowhere", "clusterNetwork:",
			"topology: {version: v1.33.5}\n  clusterNetwork:"), want: findings{
			"warning Cluster/demo spec.topology NotChecked": "only the schemas",
		}},
	})
}

func TestQuotaAndCapacity(t *testing.T) {
	const exceeded = "error Cluster/demo QuotaExceeded"
	limit := func(resource simulator.Resource, most int64) func(*fixture) {
		return func(f *fixture) { must(0, f.control.SetLimits(f.t.Context(), user, simulator.Limits{resource: most})) }
	}
	tiny := func(f *fixture) string {
		return must(f.control.AddSharedNetwork(f.t.Context(), simulator.SharedNetwork{Name: "tiny", Zone: "zone1", CIDR: "127.252.0.0/29"}))
	}
	const runningVM = `
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata: {name: vm-%d, labels: {cluster.x-k8s.io/cluster-name: demo}}
spec: {forProvider: {networks: [{networkID: %s}]}}
status: {atProvider: {id: vm-%[1]d}}`

	expectFindings(t, map[string]scenario{
		"a quota that just holds a rollout is enough": {manifests: cluster, stage: limit(simulator.ResourceVM, 7)},
		"every pool counts with its surge at once": {manifests: cluster, stage: limit(simulator.ResourceVM, 6), want: findings{
			exceeded: "VMs: the quota leaves 6, and the manifests need 7 (5, and 2 for a rolling upgrade)",
		}},
		"a surge in percent is rounded up": {
			manifests: edit(cluster, "replicas: 2", "replicas: 10, rollout: {strategy: {rollingUpdate: {maxSurge: 25%}}}"),
			stage:     limit(simulator.ResourceVM, 6), want: findings{exceeded: "need 17 (13, and 4 "},
		},
		"an autoscaled pool counts at its maximum": {
			manifests: edit(cluster, "name: demo-pool",
				`name: demo-pool, annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "20"}`),
			stage: limit(simulator.ResourceVM, 7), want: findings{exceeded: "need 25 (23, "},
		},
		"cores count by each pool's size": {
			manifests: cluster, stage: limit(simulator.ResourceCPU, 19),
			want: findings{exceeded: "cores: the quota leaves 19, and the manifests need 20 "},
		},
		"a data disk is a second volume": {
			manifests: edit(cluster, "sshKey: ops", "diskOffering: {name: disk-10g}"),
			stage:     limit(simulator.ResourceVolume, 9), want: findings{exceeded: "volumes: the quota leaves 9, and the manifests need 10 "},
		},
		"all the manifests count together": {
			manifests: join(edit(cluster, "demo", "first"), cluster),
			stage:     limit(simulator.ResourceNetwork, 1), want: findings{exceeded: "networks: the quota leaves 1, and the manifests need 2"},
		},
		"hidden addresses are not taken for none": {
			manifests: onShared, stage: func(f *fixture) { f.showSharedAddresses(false) }, want: findings{
				"warning Cluster/demo NotChecked": "only to administrators",
			},
		},
		"a network must have an address for each VM": {manifests: edit(onShared, "shared1", "tiny"), stage: func(f *fixture) { tiny(f) },
			want: findings{
				"error Cluster/demo InsufficientCapacity": "free addresses, and the manifests need 7",
			}},
		"the VMs that a cluster has are not counted twice": {manifests: edit(onShared, "shared1", "tiny"), stage: func(f *fixture) {
			network := tiny(f)
			for i := range 5 {
				f.store(fmt.Sprintf(runningVM, i, network))
			}
			limit(simulator.ResourceVM, 2)(f)
		}},
		"the role must allow the calls of the cluster's kinds, and no others": {manifests: cluster, stage: func(f *fixture) {
			must(0, f.control.SetRole(f.t.Context(), user, slices.DeleteFunc(cloudstack.Commands(), func(command string) bool {
				return command == "destroyVirtualMachine" || command == "createVPC"
			})))
		}, want: findings{"error Cluster/demo PermissionDenied": "does not allow destroyVirtualMachine"}},
		"what CloudStack will not tell is a warning": {manifests: cluster, stage: func(f *fixture) {
			must(0, f.control.AddFault(f.t.Context(), simulator.Fault{Command: "listApis", Effect: simulator.EffectError}))
		}, want: findings{"warning Cluster/demo NotChecked": "the permissions were not checked"}},
	})
}

func TestClaimsAreBlamedByTheirOwnFields(t *testing.T) {
	const at = "error KubernetesClusterClaim/demo "
	expectFindings(t, map[string]scenario{
		"a sound claim has no findings": {stored: profile, manifests: claim},
		"its profile must exist":        {manifests: claim, want: findings{at + "spec.profile ProfileNotFound": "default"}},
		"and be open to its namespace": {
			stored: edit(profile, "[team]", "[other]"), manifests: claim, want: findings{at + "spec.profile NamespaceNotAllowed": "team"},
		},
		"and offer its version": {
			stored: profile, manifests: edit(claim, "v1.33.5", "v1.34.0"), want: findings{at + "spec.version VersionNotOffered": "v1.34.0"},
		},
		"and have its sizes": {
			stored: profile, manifests: edit(claim, "big", "huge"), want: findings{at + "spec.workers[0].size SizeUnknown": "huge"},
		},
		"its name must be free": {
			stored: join(profile, cluster), manifests: claim, want: findings{at + "metadata.name NameTaken": "already exists"},
		},
		"its version must not have expired": {
			stored: edit(profile, "template: kube", "template: kube, stage: Expired"), manifests: claim, want: findings{
				at + "spec.version VersionExpired": "v1.33.5",
			},
		},
		"one that is ending is warned of": {
			stored: edit(profile, "template: kube", `template: kube, stage: Deprecated, expires: "2999-01-01"`), manifests: claim,
			want: findings{"warning KubernetesClusterClaim/demo spec.version VersionDeprecated": "2999-01-01"},
		},
		"its window must be readable": {
			stored: profile, manifests: claim + `  maintenance: {window: {schedule: "0 2 * * SAT", timeZone: Berlin}}`,
			want: findings{at + "spec.maintenance.window.timeZone SpecInvalid": "Berlin"},
		},
		"to sleep, it must be allowed to stop VMs": {
			stored: profile, manifests: claim + "  hibernated: true", want: findings{at + "spec PermissionDenied": "stopVirtualMachine"},
			stage: func(f *fixture) {
				must(0, f.control.SetRole(f.t.Context(), user, slices.DeleteFunc(cloudstack.Commands(), func(command string) bool {
					return command == "stopVirtualMachine"
				})))
			},
		},
		"a profile in the manifests takes the place of the stored one": {
			stored: profile, manifests: join(claim, edit(profile, "large", "larg", "template: kube", "template: kub")),
			want: findings{
				at + "spec.workers[0].size NotFound": `nearest name is "large"`, at + "spec.version NotFound": `nearest name is "kube"`,
				"error CloudProfile/default spec.sizes[1].offering NotFound":    `nearest name is "large"`,
				"error CloudProfile/default spec.versions[0].template NotFound": `nearest name is "kube"`,
			},
		},
	})
}

func TestAddOns(t *testing.T) {
	const at = "error CloudProfile/default spec.addOns[0] "
	offering := func(source string) string { return edit(profile, "addOns: []", "addOns: [{name: cni, "+source+"}]") }
	inline := func(object string) string { return offering(fmt.Sprintf("manifest: %q", object)) }
	shared := offering("configMapRef: {namespace: team, name: cni}")
	expectFindings(t, map[string]scenario{
		"variables are filled in": {manifests: inline("{apiVersion: v1, kind: Namespace, metadata: {name: ${{ cluster.name }} }}")},
		"an unknown one is a problem": {
			manifests: inline("name: ${{ cluster.nam }}"), want: findings{at + "AddOnInvalid": "no variable cluster.nam"},
		},
		"a kind of Kubernetes' own must exist": {
			manifests: inline("{apiVersion: apps/v1, kind: Daemonset, metadata: {name: a}}"),
			want:      findings{at + "AddOnRefused": "no kind Daemonset"},
		},
		"any other may come with an add-on": {manifests: inline("{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}")},
		"a namespaced object must name one": {
			manifests: inline("{apiVersion: v1, kind: Service, metadata: {name: a}}"), want: findings{at + "AddOnRefused": "namespace"},
		},
		"a source must exist": {manifests: shared, want: findings{at + "AddOnNotFound": "cni"}},
		"a ConfigMap in the manifests is one": {
			manifests: join(shared,
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: cni}, data: {a: '{apiVersion: v1, kind: Namespace, metadata: {name: a}}'}}"),
		},
		"a claim is checked against what its profile offers now": {stored: shared, manifests: claim, want: findings{
			"error KubernetesClusterClaim/demo spec.profile AddOnNotFound": "add-on cni",
		}},
		"a team's own Secret is missed by its claim, not by the profile": {manifests: join(offering("secretName: cni"), claim), want: findings{
			"error KubernetesClusterClaim/demo spec.profile AddOnNotFound": "add-on cni",
		}},
	})
}

func TestReportListsWhatAClusterWouldUse(t *testing.T) {
	for name, tc := range map[string]struct{ stored, manifests, want string }{
		"a new cluster creates its VMs, and borrows a shared network": {manifests: onShared, want: `Cluster team/demo
  borrow  Network         shared1 (Shared)
  create  VirtualMachine  3 of 2 cores and 4096 MiB for demo, and 1 more in a rollout
  create  VirtualMachine  2 of 4 cores and 8192 MiB for demo-pool, and 1 more in a rollout

Clusters: 1. Problems: 0. Warnings: 0.
`},
		"a stored pool is kept, and a problem has its file, object and field": {
			stored: onShared, manifests: edit(workers, "sshKey: ops", "failureDomainName: b"), want: `Cluster team/demo
  borrow  Network         shared1 (Shared)
  keep    VirtualMachine  3 of 2 cores and 4096 MiB for demo, and 1 more in a rollout

error: demo.yaml: CloudStackMachineTemplate/demo-workers: spec.template.spec.failureDomainName: ` +
				`CloudStackCluster demo has no failure domain "b"; it has a (FailureDomainUnknown)
Clusters: 1. Problems: 1. Warnings: 0.
`},
		"manifests of other kinds alone are a warning": {
			manifests: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}",
			want: `warning: the manifests have no object of this project or of Cluster API (NotChecked)
Clusters: 0. Problems: 0. Warnings: 1.
`},
	} {
		t.Run(name, func(t *testing.T) {
			f, out := newFixture(t), &strings.Builder{}
			f.store(tc.stored)
			must(0, output.Write(out, "", must(f.run(tc.manifests))))
			if diff := cmp.Diff(tc.want, out.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAFourthTierIsWarnedOf(t *testing.T) {
	var clusters []string
	for _, name := range []string{"one", "two", "three", "four"} {
		clusters = append(clusters, edit(cluster, "demo-net", name+", vpc: {name: shared, cidr: 10.20.0.0/16}", "demo", name))
	}
	for tiers, want := range map[int]bool{3: false, 4: true} {
		report := must(newFixture(t).run(join(clusters[:tiers]...)))
		if got := fmt.Sprint(report.Warnings); len(report.Problems) > 0 || strings.Contains(got, "VPC shared would have 4 tiers") != want {
			t.Errorf("%d tiers: got the problems %v and the warnings %s", tiers, report.Problems, got)
		}
	}
}

func TestTheClustersOfANamespaceShareOneListOfItsPools(t *testing.T) {
	f, lists := newFixture(t), 0
	f.kube = interceptor.NewClient(f.kube.(client.WithWatch), interceptor.Funcs{
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if strings.HasPrefix(list.GetObjectKind().GroupVersionKind().Kind, kindDeployment.Kind) {
				lists++
			}
			return kube.List(ctx, list, opts...)
		},
	})
	report := must(f.run(join(cluster, edit(cluster, "demo", "second"), edit(cluster, "demo", "third"))))
	if len(report.Clusters) != 3 || lists != 1 {
		t.Errorf("got %d clusters from %d lists, want 3 from 1", len(report.Clusters), lists)
	}
}

func TestTooManyObjectsAreRefusedBeforeAnyRequest(t *testing.T) {
	_, err := Run(t.Context(), Options{}, make([]*Document, MaxObjects+1))
	if err == nil || !strings.Contains(err.Error(), "at most 10000") {
		t.Errorf("got %v", err)
	}
}
