package services

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// A rule of another kind would be made, and then never be found or removed.
func TestTheWatchedKindsAreThoseThatAreMade(t *testing.T) {
	s := &service{key: "default/web", address: &cloudv1.PublicIP{}, scope: &scope{
		xr:      &infrav1.CloudStackCluster{Spec: infrav1.CloudStackClusterSpec{Binding: &infrav1.ClusterBinding{}}},
		network: &cloudv1.Network{},
	}}
	s.network.Status.AtProvider.ACLID = "list"
	made := sets.New(compose.KindOf(s.newAddress("")))
	for _, s.network.Status.AtProvider.VPCID = range []string{"", "vpc"} {
		for _, forwarded := range []bool{false, true} {
			asked := request{Ports: []port{{}}, Sources: []cloudv1.CIDR{cloudv1.Anywhere}, Forwarded: forwarded}
			for _, rule := range s.wantedRules(asked, []string{"vm"}) {
				made.Insert(compose.KindOf(rule))
			}
		}
	}
	var watched []string
	for _, kind := range kinds {
		watched = append(watched, compose.KindOf(kind))
	}
	if slices.Sort(watched); !slices.Equal(watched, sets.List(made)) {
		t.Errorf("%v are watched, and %v are made", watched, sets.List(made))
	}
}
