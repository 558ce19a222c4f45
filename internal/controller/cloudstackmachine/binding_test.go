package cloudstackmachine_test

import (
	"fmt"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

// newWorker returns a Machine of the MachineSet workers, and its composite before any binding.
func newWorker(name string) (*clusterv1.Machine, *infrav1.CloudStackMachine) {
	machine := &clusterv1.Machine{ObjectMeta: fixture.Metadata(name)}
	machine.OwnerReferences = fixture.ControlledBy(clusterv1.GroupVersion, "MachineSet", "workers")
	machine.Spec.ClusterName, machine.Spec.Bootstrap.DataSecretName = fixture.Cluster, new("bootstrap")
	xr := &infrav1.CloudStackMachine{ObjectMeta: fixture.Metadata(name)}
	xr.OwnerReferences = fixture.ControlledBy(clusterv1.GroupVersion, "Machine", name)
	return machine, xr
}

// placeOf returns a machine's failure domain and SSH port, or else why it has no binding.
func placeOf(xr *infrav1.CloudStackMachine) string {
	switch binding := xr.Spec.Binding; {
	case binding == nil:
		return fixture.ReportOf(xr)
	case binding.Attachments.SSH != nil:
		return fmt.Sprintf("%s:%d", binding.VM.FailureDomain, binding.Attachments.SSH.Port)
	default:
		return binding.VM.FailureDomain
	}
}

func withSSH(xr *infrav1.CloudStackCluster, first, last int32) *infrav1.CloudStackCluster {
	xr.Spec.SSH = infrav1.SSH{Enabled: true, FirstPort: first, LastPort: last}
	xr.Status.PublicEndpoint = &infrav1.PublicEndpoint{Address: "192.0.2.1", PublicIP: "address", OpenSSHPorts: xr.Spec.SSH.Range()}
	return xr
}

func TestFailureDomain(t *testing.T) {
	type scene struct {
		infrastructure *infrav1.CloudStackCluster
		machine        *clusterv1.Machine
		xr             *infrav1.CloudStackMachine
	}
	onNetwork := func(id infrav1.Identifier) func(scene) {
		return func(s scene) { s.xr.Spec.Networks = []infrav1.MachineNetwork{{Identifier: id}} }
	}
	stranger := fixture.BoundMachine("stranger", "workers", "a")
	stranger.Spec.Binding.VM.Cluster, stranger.Spec.Binding.VM.CloudStackCluster = "other", "other"

	for name, tc := range map[string]struct {
		edit   func(scene)
		others fixture.Objects
		want   string
	}{
		"a machine goes to its Machine's domain": {edit: func(s scene) { s.machine.Spec.FailureDomain = "b" }, want: "b"},
		"its own choice comes before that": {
			edit: func(s scene) { s.machine.Spec.FailureDomain, s.xr.Spec.FailureDomainName = "b", "c" }, want: "c",
		},
		"its network's name picks the domain": {edit: onNetwork(infrav1.Identifier{Name: "NET-C"}), want: "c"},
		"and so does the ID":                  {edit: onNetwork(infrav1.Identifier{ID: "id-b"}), want: "b"},

		"a pool is spread, however full the others make a domain": {
			others: fixture.Objects{
				fixture.BoundMachine("w1", "workers", "a"), fixture.BoundMachine("w2", "workers", "c"), fixture.BoundMachine("g1", "gpu", "b"),
				fixture.BoundMachine("g2", "gpu", "b"),
			},
			want: "b",
		},
		"between equals, the cluster is spread": {
			others: fixture.Objects{fixture.BoundMachine("g1", "gpu", "a"), fixture.BoundMachine("g2", "gpu", "b")}, want: "c",
		},
		"a deleted machine leaves room": {
			others: fixture.Objects{fixture.Deleted(fixture.BoundMachine("w1", "workers", "a"))}, want: "a",
		},
		"another cluster's takes none": {others: fixture.Objects{stranger}, want: "a"},

		"a removed domain takes no new machines": {
			edit: func(s scene) { s.infrastructure.Spec.FailureDomains = s.infrastructure.Spec.FailureDomains[1:] }, want: "b",
		},
		"nor one whose network is not ready": {
			edit: func(s scene) { s.infrastructure.Status.Placements = s.infrastructure.Status.Placements[2:] }, want: "c",
		},
		"a machine that asks for that one waits": {
			edit: func(s scene) {
				s.infrastructure.Status.Placements, s.machine.Spec.FailureDomain = s.infrastructure.Status.Placements[2:], "a"
			},
			want: "WaitingForCluster: waiting for failure domain a of CloudStackCluster prod",
		},
		"a bound machine stays, although its domain is full and removed": {
			edit:   func(s scene) { s.xr.Spec.Binding = fixture.BoundMachine("new", "workers", "old").Spec.Binding },
			others: fixture.Objects{fixture.BoundMachine("w1", "workers", "old")},
			want:   "old",
		},

		"an unknown domain is reported, even before there is bootstrap data": {
			edit: func(s scene) { s.machine.Spec.FailureDomain, s.machine.Spec.Bootstrap.DataSecretName = "z", nil },
			want: `FailureDomainUnknown: CloudStackCluster prod has no failure domain "z"; it has a, b, c`,
		},
		"a first network that no domain has is reported": {
			edit: onNetwork(infrav1.Identifier{Name: "storage"}),
			want: `NetworkMismatch: the first of spec.networks is "storage", and must be "net-a", the network of failure domain a`,
		},
		"nothing is bound without bootstrap data": {
			edit: func(s scene) { s.machine.Spec.Bootstrap.DataSecretName = nil },
			want: "WaitingForBootstrapData: waiting for Machine new to have bootstrap data",
		},
		"nor before the cluster is provisioned": {
			edit: func(s scene) { s.infrastructure.Status.Initialization.Provisioned = false },
			want: "WaitingForCluster: waiting for CloudStackCluster prod",
		},
		"nor to a deleted cluster": {
			edit: func(s scene) { fixture.Deleted(s.infrastructure) },
			want: "WaitingForCluster: CloudStackCluster prod is being deleted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene{infrastructure: fixture.NewInfrastructure("a", "b", "c")}
			s.machine, s.xr = newWorker("new")
			if tc.edit != nil {
				tc.edit(s)
			}
			w := fixture.NewWorld(t, append(tc.others, fixture.NewCluster(), s.infrastructure, s.machine, s.xr)...)
			w.Reconcile(s.xr)
			w.Expect(tc.want, placeOf(s.xr))
		})
	}
}

func TestSSHPort(t *testing.T) {
	withPort := func(port int32) *infrav1.CloudStackMachine {
		xr := fixture.BoundMachine(fmt.Sprint("had-", port), "workers", "a")
		xr.Spec.Binding.Attachments.SSH = &infrav1.SSHForward{PublicIP: "address", Port: port}
		return xr
	}
	without := func() *infrav1.CloudStackMachine { return fixture.BoundMachine("new", "workers", "a") }
	enabled, disabled, moved := withSSH(fixture.NewInfrastructure("a"), 2200,
		2202), fixture.NewInfrastructure("a"), withSSH(fixture.NewInfrastructure("a"), 2200, 2202)
	moved.Status = infrav1.CloudStackClusterStatus{}
	closed := enabled.DeepCopy()
	closed.Status.PublicEndpoint.OpenSSHPorts = "2300-2302"

	for name, tc := range map[string]struct {
		xr     *infrav1.CloudStackMachine
		others fixture.Objects
		want   string
	}{
		"a machine gets the lowest free port":         {without(), fixture.Objects{enabled, withPort(2200), withPort(2202)}, "a:2201"},
		"a deleted machine still has its own":         {without(), fixture.Objects{enabled, fixture.Deleted(withPort(2200))}, "a:2201"},
		"with all taken, it runs without":             {without(), fixture.Objects{enabled, withPort(2200), withPort(2201), withPort(2202)}, "a"},
		"a port stays, although a lower one is free":  {withPort(2202), fixture.Objects{enabled}, "a:2202"},
		"and while a moved cluster has no status yet": {withPort(2202), fixture.Objects{moved}, "a:2202"},
		"one outside the range is replaced":           {withPort(2300), fixture.Objects{enabled}, "a:2200"},
		"but not before that range is open":           {withPort(2300), fixture.Objects{closed}, "a:2300"},
		"turning SSH off takes it away":               {withPort(2200), fixture.Objects{disabled}, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			w := fixture.NewWorld(t, append(tc.others, fixture.NewCluster(), tc.xr)...)
			w.Reconcile(tc.xr)
			w.Expect(tc.want, placeOf(tc.xr))
		})
	}
}

func TestMachinesAreKeptApartWhileTheCacheLags(t *testing.T) {
	all := fixture.Objects{fixture.NewCluster(), withSSH(fixture.NewInfrastructure("a", "b"), 2200, 2299)}
	var workers []*infrav1.CloudStackMachine
	for i := range 4 {
		machine, xr := newWorker(fmt.Sprint("w", i))
		all, workers = append(all, machine, xr), append(workers, xr)
	}
	w := fixture.NewWorld(t, all...)
	w.Lister.Cache = fixture.NewWorld(t, all...).Kube // It never sees a write.

	var got []string
	for _, xr := range workers {
		w.Reconcile(xr)
		got = append(got, placeOf(xr))
	}
	w.Expect([]string{"a:2200", "b:2201", "a:2202", "b:2203"}, got)
}
