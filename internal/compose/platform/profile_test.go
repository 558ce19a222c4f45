package platform_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

type offer = platformv1.CloudProfileSpec

func TestProfileEditWaitsForARevision(t *testing.T) {
	for name, tc := range map[string]struct {
		edit           func(*offer)
		changes, rolls bool
	}{
		"offering":  {func(o *offer) { o.Sizes[0].Offering = "faster" }, true, true},
		"root disk": {func(o *offer) { o.Sizes[1].RootDiskSizeInGB = 80 }, true, true},
		"details":   {func(o *offer) { o.Sizes[1].Details["memory"] = "32768" }, true, true},
		"image":     {func(o *offer) { o.Versions[1].Template = "rebuilt" }, true, true},
		"data disk": {func(o *offer) { o.Sizes[0].DataDisk = &platformv1.DataDisk{Offering: "disk", MountPath: "/data"} }, true, true},
		"Ignition":  {func(o *offer) { o.Versions[1].Format = platformv1.FormatIgnition }, true, true},
		"audit log": {func(o *offer) { o.APIServer.Audit = &platformv1.Audit{} }, true, true},
		"NTP":       {func(o *offer) { o.Nodes.NTPServers = []platformv1.Host{"time"} }, true, true},
		"kube-vip":  {func(o *offer) { o.VirtualIP.KubeVIPImage += ".1" }, true, true},

		"add-on":         {func(o *offer) { o.AddOns[0].Manifest += "\n# v2" }, true, false},
		"add-on removed": {func(o *offer) { o.AddOns = nil }, true, false},
		"zone added":     {func(o *offer) { o.Zones = append(o.Zones, platformv1.Zone{Name: "c"}) }, true, false},
		"zone removed":   {func(o *offer) { o.Zones = o.Zones[:1] }, true, false},

		"zone changed":        {func(o *offer) { o.Zones[0].Network.Name = "other" }, false, false},
		"credentials":         {func(o *offer) { o.Credentials.Name, o.Project = "other", "other" }, false, false},
		"ranges":              {func(o *offer) { o.PodCIDR, o.ServiceCIDR = "10.1.0.0/16", "10.2.0.0/16" }, false, false},
		"ranges that overlap": {func(o *offer) { o.PodCIDR = "10.0.0.0/8" }, false, false},
		"cloud provider":      {func(o *offer) { o.ExternalCloudProvider = false }, false, false},
		"unused version":      {func(o *offer) { o.Versions = o.Versions[1:] }, false, false},
		"no files":            {func(o *offer) { o.Nodes.Files = []platformv1.File{} }, false, false},
		"order of sizes":      {func(o *offer) { slices.Reverse(o.Sizes) }, false, false},
		"empty details":       {func(o *offer) { o.Sizes[0].Details = map[string]cloudv1.DetailValue{} }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).acrossZones().ready()
			before, machines := applied(w.result.Children), maps.Clone(w.capi)
			tc.edit(w.offer)
			equal(t, "children", before, applied(w.ready().result.Children))
			equal(t, "profileChanged", tc.changes, w.xr.Status.ProfileChanged)

			w.spec.Revision = "2"
			after := applied(w.ready().result.Children)
			equal(t, "profileChanged after the revision", false, w.xr.Status.ProfileChanged)
			equal(t, "machines were replaced", tc.rolls, !reflect.DeepEqual(machines, w.capi))
			// The Cluster records the revision itself.
			delete(before["cluster"], "metadata")
			delete(after["cluster"], "metadata")
			equal(t, "children changed", tc.changes, !reflect.DeepEqual(before, after))
		})
	}
}

func TestScalingTakesNothingFromTheProfile(t *testing.T) {
	w := newWorld(t).ready()
	keys, made := w.keys(""), w.capi[generalKey][0]
	w.offer.Sizes[0].Offering, w.offer.Versions[1].Template, w.offer.AddOns[0].Manifest = "faster", "rebuilt", "changed"
	w.spec.Workers[0].Replicas = new(int32(3))
	equal(t, "keys", keys, w.ready().keys(""))
	equal(t, "machines", []machine{made, made, made}, w.capi[generalKey])
}

func TestWithdrawnOfferKeepsAClusterScalable(t *testing.T) {
	w := newWorld(t)
	w.spec.Workers[0] = workers("general", 6)
	w.ready()
	w.offer.Versions, w.offer.Sizes = w.offer.Versions[3:], w.offer.Sizes[1:]
	for _, replicas := range []int32{7, 5} {
		w.spec.Workers[0] = workers("general", replicas)
		equal(t, "workers", replicas, w.ready().xr.Status.Workers.Ready)
	}

	w.offer.Limits = platformv1.Limits{ControlPlaneReplicas: new(int32(1)), Workers: new(int32(2)), Pools: new(int32(0))}
	w.spec.Workers[0] = workers("general", 4)
	equal(t, "workers over a lowered limit", 4, w.ready().xr.Status.Workers.Ready)
	w.spec.Workers[0] = workers("general", 5)
	w.settle().wantRefusal(platformv1.ReasonLimitExceeded, "5 workers")

	w.spec.Workers = []platformv1.Pool{workers("renamed", 4)}
	w.settle().wantRefusal(platformv1.ReasonSizeUnknown, "pool renamed")
	w.spec.Workers, w.spec.Revision = []platformv1.Pool{workers("general", 4)}, "2"
	w.settle().wantRefusal(platformv1.ReasonVersionNotOffered, current)

	w.spec.Version, w.spec.Revision = newer, ""
	equal(t, "version, on a withdrawn size", newer, w.ready().xr.Status.Version)
}

func TestManagementAddressesFollowAtOnce(t *testing.T) {
	w := scenarios["nat"](newWorld(t)).ready()
	w.offer.ManagementCIDRs = []infrav1.CIDR{"192.0.2.2/32"}
	equal(t, "allow-list", []infrav1.CIDR{"198.51.100.0/24", "192.0.2.2/32"}, w.ready().infrastructure().Spec.LoadBalancer.AllowedCIDRs)

	w.offer.AllowedNamespaces, w.offer.ManagementCIDRs = nil, []infrav1.CIDR{"192.0.2.3/32"}
	w.spec.API.AllowedCIDRs = []infrav1.CIDR{"203.0.113.0/24"}
	w.settle().wantRefusal(platformv1.ReasonNamespaceNotAllowed, "team")
	equal(
		t,
		"allow-list under a refusal",
		[]infrav1.CIDR{"198.51.100.0/24", "192.0.2.3/32"},
		w.infrastructure().Spec.LoadBalancer.AllowedCIDRs,
	)
}

func TestRefusedRangesFollowTheProfile(t *testing.T) {
	pods := func(w *world) []string {
		w.infrastructure().SetConditions(compose.Unready(problem.New(infrav1.ReasonRangesOverlap, "they overlap")))
		equal(t, "message", "they overlap", w.render().xr.Status.Message)
		w.offer.PodCIDR = "172.16.0.0/16"
		return w.render().observed["cluster"].(*clusterv1.Cluster).Spec.ClusterNetwork.Pods.CIDRBlocks
	}
	equal(t, "before the first machine", []string{"172.16.0.0/16"}, pods(newWorld(t).render()))
	equal(t, "with machines", []string{"192.168.0.0/16"}, pods(newWorld(t).ready()))
}

func TestZonesAfterARevision(t *testing.T) {
	domains := func(w *world) (names []string) {
		w.offer.Zones, w.spec.Revision = []platformv1.Zone{{Name: "c"}}, "2"
		for _, domain := range w.ready().infrastructure().Spec.FailureDomains {
			names = append(names, domain.Name)
		}
		return names
	}
	equal(t, "behind NAT", []string{"zone1"}, domains(newWorld(t).ready()))
	equal(t, "with a virtual IP, where one must stay", []string{"c", "a"}, domains(newWorld(t).acrossZones().ready()))
}
