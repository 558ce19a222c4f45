package orphans

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

var ours = markerOf("team", "Network", "net")

// verdicts puts a report into one line for each thing that it lists or counts.
func verdicts(r Report) (lines []string) {
	for _, resource := range r.Orphans {
		lines = append(lines, "orphan "+resource.Kind+": "+resource.Evidence)
	}
	for _, resource := range r.Unjudged {
		lines = append(lines, "unjudged "+resource.Kind+": "+resource.Evidence)
	}
	for _, failure := range r.Unsearched {
		lines = append(lines, "unsearched: "+failure)
	}
	return append(lines, slices.Repeat([]string{"foreign"}, r.OfOtherInstallations)...)
}

// expectVerdicts wants each line to begin as the wanted one does, and to have the words after its colon.
func expectVerdicts(t *testing.T, f *fixture, want ...string) {
	t.Helper()
	got := verdicts(must(Run(f.ctx, f.Options)))
	for i := range min(len(got), len(want)) {
		if verdict, words, _ := strings.Cut(want[i], ": "); strings.HasPrefix(got[i], verdict) && strings.Contains(got[i], words) {
			got[i] = want[i]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if must(f.control.MutatingCalls(f.ctx)) != f.changes {
		t.Error("the search changed something in CloudStack")
	}
}

func TestVerdictOnANetwork(t *testing.T) {
	type objects = []client.Object
	object := func(namespace, name string) objects {
		return objects{&cloudv1.Network{ObjectMeta: named(namespace, name)}}
	}
	composite := func(namespace string, ready corev1.ConditionStatus) objects {
		xr := &infrav1.CloudStackCluster{ObjectMeta: named(namespace, "prod")}
		xr.Status.SetConditions(xpv2.Condition{Type: infrav1.TypeResourcesReady, Status: ready})
		return objects{xr}
	}
	shared := []string{ours.TagKey(marker.Left, ""), markerOf("team", "Network", "sibling").TagKey(marker.User, "")}
	byCAPC := []string{"created_by_CAPC", "CAPC_cluster_uid-1"}
	const leaked = "orphan Network: namespace team, where no object has that marker"

	for name, tc := range map[string]struct {
		marker  marker.Marker
		tags    []string
		hasVM   bool
		objects objects
		// namespace is that of -n, and capcUID that of the one cluster behind --from-context.
		namespace string
		capcUID   types.UID
		want      string
	}{
		"what has no marker is not listed":          {},
		"nor what an object holds":                  {marker: ours, objects: object("team", "net")},
		"nor what its owner left to a living user":  {marker: ours, tags: shared, objects: object("team", "sibling")},
		"our marker without an object is an orphan": {marker: ours, want: leaked},
		"even while a VM uses it":                   {marker: ours, hasVM: true, want: "orphan Network: 1 VMs use it"},
		"or a namesake lives in another namespace":  {marker: ours, objects: object("other", "net"), want: leaked},
		"or only the owner that left it lives":      {marker: ours, tags: shared, objects: object("team", "net"), want: leaked},
		"or its namespace is gone": {
			marker: markerOf("gone", "Network", "net"), want: "orphan Network: a namespace that no longer exists",
		},

		"a composite that is not ready may yet find it": {
			marker: ours, objects: composite("team", corev1.ConditionFalse), want: "unjudged Network: CloudStackCluster prod",
		},
		"one that is ready will not":               {marker: ours, objects: composite("team", corev1.ConditionTrue), want: leaked},
		"nor will one in another namespace":        {marker: ours, objects: composite("other", corev1.ConditionFalse), want: leaked},
		"a search of one namespace judges its own": {marker: ours, namespace: "team", want: leaked},
		"and not another's": {
			marker: markerOf("other", "Network", "net"), namespace: "team", want: "unjudged Network: search with -A",
		},
		"another installation's is only counted": {marker: marker.For("staging", "team", "Network", "net"), want: "foreign"},

		"what a living cluster of CAPC's has is not listed": {tags: byCAPC, capcUID: "uid-1"},
		"nor what CAPC only used":                           {tags: byCAPC[1:]},
		"nor what was adopted and still has CAPC's tags": {
			tags: append(byCAPC, ours.TagKey(marker.Owner, "")), objects: object("team", "net"),
		},
		"what CAPC made and no VM uses is an orphan": {tags: byCAPC, want: "orphan Network: uid-1, and no VM uses it"},
		"also when CAPC has only other clusters":     {tags: byCAPC, capcUID: "uid-2", want: "orphan Network: no such cluster"},
		"with a VM it cannot be judged":              {tags: byCAPC, hasVM: true, want: "unjudged Network: --from-context"},
		"even when CAPC lacks its cluster": {
			tags: byCAPC, hasVM: true, capcUID: "uid-2", want: "unjudged Network: may have been moved",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, description := newFixture(t, append(tc.objects, configOf("default", keys.Name))...), "made by hand"
			if !tc.marker.IsZero() {
				description = tc.marker.String()
			}
			if id := f.network("net", description, tc.tags...); tc.hasVM {
				f.vm(id, nil)
			}
			if f.Namespace = tc.namespace; tc.capcUID != "" {
				xr := &infrav1.CloudStackCluster{ObjectMeta: named("anywhere", "prod")}
				xr.UID = tc.capcUID
				f.CAPC = newKube(xr)
			}
			expectVerdicts(t, f, slices.Collect(strings.Lines(tc.want))...)
		})
	}
}

func TestSearch(t *testing.T) {
	leak := func(f *fixture) string { return f.network("net", ours.String()) }
	details := map[string]string{marker.DetailKey: markerOf("team", "VirtualMachine", "vm").String()}
	markedVM := func(f *fixture) string { return f.vm(f.network("net", "made by hand"), details) }
	for name, tc := range map[string]struct {
		stage func(*fixture)
		want  []string
	}{
		"an object that uses a resource keeps it, whatever its marker": {stage: func(f *fixture) {
			user := &cloudv1.Network{ObjectMeta: named("other", "borrower")}
			user.Observed().ID = leak(f)
			f.create(user)
		}},
		"a machine keeps its VM before it has a child for it": {stage: func(f *fixture) {
			f.create(&infrav1.CloudStackMachine{
				ObjectMeta: named("team", "vm"), Spec: infrav1.CloudStackMachineSpec{ProviderID: infrav1.ProviderIDPrefix + markedVM(f)},
			})
		}},
		"a destroyed VM is no orphan": {stage: func(f *fixture) {
			must(0, f.control.UpdateSettings(f.ctx, simulator.Settings{AllowViewDestroyed: new(true)}))
			must(0, f.control.SetVMState(f.ctx, markedVM(f), cloudstack.VMDestroyed))
		}},
		"nor is what goes with its object during the search": {stage: func(f *fixture) {
			id := leak(f)
			f.beforeOwnersAreListed(func() error { f.done(f.cloud.DeleteNetwork(f.ctx, id)); return nil })
		}},
		"markers are read from details, tags and descriptions": {want: []string{"orphan VirtualMachine", "orphan PublicIP",
			"orphan LoadBalancerRule", "orphan AffinityGroup"}, stage: func(f *fixture) {
			network := f.network("net", "made by hand")
			f.vm(network, details)
			address := f.done(f.cloud.AssociatePublicIP(f.ctx, cloudstack.PublicIPSpec{NetworkID: network}))
			f.tag(cloudstack.ResourcePublicIP, address, ours.TagKey(marker.Owner, network))
			f.done(f.cloud.CreateLoadBalancerRule(f.ctx, cloudstack.LoadBalancerRule{
				Name: "api", Description: ours.String(), Algorithm: "roundrobin", PublicIPID: address, NetworkID: network, PublicPort: 6443,
				PrivatePort: 6443,
			}))
			f.done(f.cloud.CreateAffinityGroup(f.ctx, cloudstack.AffinityGroup{
				Name: "spread", Description: ours.String(), Type: "host anti-affinity",
			}))
		}},
		"a project is searched only if it is named": {stage: func(f *fixture) { f.enter("team-a"); leak(f) }},
		"as with --secret and --project": {want: []string{"orphan Network"}, stage: func(f *fixture) {
			f.enter("team-a")
			leak(f)
			f.Secrets, f.Projects = []types.NamespacedName{keys}, []string{"team-a"}
		}},
		"or by a profile": {want: []string{"orphan Network"}, stage: func(f *fixture) {
			f.enter("team-a")
			leak(f)
			f.create(&platformv1.CloudProfile{ObjectMeta: named("", "default"), Spec: platformv1.CloudProfileSpec{
				Credentials: infrav1.SecretReference{Namespace: keys.Namespace, Name: keys.Name}, Project: "team-a",
			}})
		}},
		"an account with two configs is reported once": {
			want: []string{"orphan Network"}, stage: func(f *fixture) { leak(f); f.create(configOf("second", keys.Name)) },
		},
		"keys that are missing are reported, and the search goes on": {want: []string{"orphan Network",
			"unsearched: ProviderConfig team/broken"}, stage: func(f *fixture) {
			leak(f)
			f.create(configOf("broken", "none"))
		}},
		"so is a list that fails": {want: []string{"orphan Network", "unsearched: cannot list each VPC"}, stage: func(f *fixture) {
			leak(f)
			must(0, f.control.AddFault(f.ctx, simulator.Fault{Command: "listVPCs", Effect: simulator.EffectError}))
		}},
		"without the list of VMs nothing is judged": {want: []string{"unsearched: cannot list each VirtualMachine"}, stage: func(f *fixture) {
			f.network("net", "CAPC's", "created_by_CAPC")
			must(0, f.control.AddFault(f.ctx, simulator.Fault{Command: "listVirtualMachines", Effect: simulator.EffectError}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, configOf("default", keys.Name))
			tc.stage(f)
			expectVerdicts(t, f, tc.want...)
		})
	}
}

func (f *fixture) beforeOwnersAreListed(do func() error) {
	f.Kube = interceptor.NewClient(f.Kube.(client.WithWatch), interceptor.Funcs{
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if _, networks := list.(*cloudv1.NetworkList); networks {
				if err := do(); err != nil {
					return err
				}
			}
			return kube.List(ctx, list, opts...)
		},
	})
}

func TestOwnersThatCannotBeListedAreNotTakenForGone(t *testing.T) {
	f, failure := newFixture(t, configOf("default", keys.Name)), errors.New("timeout")
	f.network("net", ours.String())
	f.beforeOwnersAreListed(func() error { return failure })
	if report, err := Run(f.ctx, f.Options); !errors.Is(err, failure) || len(report.Orphans) > 0 {
		t.Errorf("got %v and the orphans %v, want only the failure", err, report.Orphans)
	}
}

func TestADataDiskThatOutlivesItsVMIsListed(t *testing.T) {
	f := newFixture(t, configOf("default", keys.Name))
	vm := f.done(f.cloud.DeployVM(f.ctx, cloudstack.VMSpec{
		Name: "vm", ZoneID: f.zone(), Networks: []cloudstack.VMNetwork{{NetworkID: f.network("net", "theirs")}},
		TemplateID:        must(f.cloud.LookupTemplate(f.ctx, f.zone(), cloudstack.Ref{Name: "kube"})).ID,
		ServiceOfferingID: must(f.cloud.LookupServiceOffering(f.ctx, f.zone(), cloudstack.Ref{Name: "small"})).ID,
		DiskOfferingID:    must(f.cloud.LookupDiskOffering(f.ctx, f.zone(), cloudstack.Ref{Name: "disk-10g"})).ID,
	}))
	expectVerdicts(t, f)
	f.done(f.cloud.DestroyVM(f.ctx, vm, cloudstack.DestroyOptions{Expunge: true}))
	expectVerdicts(t, f, "unjudged Volume: it was made with a VM")
}

func TestSearchWithoutKeysFails(t *testing.T) {
	closed := &configv1.ClusterProviderConfig{ObjectMeta: named("", "default")}
	closed.Spec.SecretRef = configv1.SecretReference{Namespace: keys.Namespace, Name: keys.Name}
	closed.Spec.AllowedNamespaces = []string{"team"}
	f := newFixture(t, closed)
	f.Namespace = "other"
	if _, err := Run(f.ctx, f.Options); err == nil || !strings.Contains(err.Error(), "--secret") {
		t.Errorf("got %v, want the advice to name a Secret", err)
	}
}

func TestAnOrphanHasItsAgeWhereCloudStackGivesOne(t *testing.T) {
	f := newFixture(t, configOf("default", keys.Name))
	network := f.network("net", ours.String())
	group := f.done(f.cloud.CreateAffinityGroup(f.ctx, cloudstack.AffinityGroup{
		Name: "spread", Description: ours.String(), Type: "host anti-affinity",
	}))
	hasAge := map[string]bool{}
	for _, resource := range must(Run(f.ctx, f.Options)).Orphans {
		hasAge[resource.ID] = resource.AgeSeconds != nil
	}
	if diff := cmp.Diff(map[string]bool{network: true, group: false}, hasAge); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPrint(t *testing.T) {
	for name, tc := range map[string]struct {
		report Report
		want   string
	}{
		"a clean search is one line": {Report{}, "Orphans: 0. Cannot judge: 0. Of other installations: 0.\n"},
		"each verdict has its own table": {Report{
			Orphans:    []Resource{{Kind: "Network", Name: "net", ID: "1", AgeSeconds: new(int64(3 * 24 * 3600)), Evidence: "no owner"}},
			Unjudged:   []Resource{{Kind: "EgressRule", Name: "tcp", ID: "2", Evidence: "not ready"}},
			Unsearched: []string{"no keys"}, OfOtherInstallations: 4,
		}, `Orphans
KIND     NAME  ID  AGE  EVIDENCE
Network  net   1   3d   no owner

Cannot judge
KIND        NAME  ID  AGE      EVIDENCE
EgressRule  tcp   2   unknown  not ready

Not searched: no keys
Orphans: 1. Cannot judge: 1. Of other installations: 4.
`},
	} {
		t.Run(name, func(t *testing.T) {
			out := &strings.Builder{}
			must(0, output.Write(out, "", tc.report))
			if diff := cmp.Diff(tc.want, out.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
