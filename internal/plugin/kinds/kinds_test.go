package kinds

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

func TestEveryManagedKindHasOneRow(t *testing.T) {
	if len(All) != len(cloudv1.Kinds()) {
		t.Errorf("the table has %d rows for %d kinds", len(All), len(cloudv1.Kinds()))
	}
	for _, managed := range cloudv1.Kinds() {
		kind := Named(managed.Name)
		if len(kind.Commands) == 0 {
			t.Errorf("%s has no row, or needs no command", managed.Name)
		}
		if unknown := sets.New(kind.Commands...).Delete(cloudstack.Commands()...); len(unknown) > 0 {
			t.Errorf("%s needs %v, which the client never calls", managed.Name, sets.List(unknown))
		}
		if isMembership := strings.HasSuffix(managed.Name, "Member"); (kind.Source == nil) != isMembership {
			t.Errorf("%s must have a source unless it is a membership", managed.Name)
		}
		if kind.Summary != nil {
			// This panics if the row has the function of another kind.
			kind.Summary(managed.New())
		}
	}
}

func TestTheResourcesOfEveryCollectionAreDescribed(t *testing.T) {
	for field := range reflect.TypeFor[cloudstack.Client]().Fields() {
		if !field.IsExported() {
			continue
		}
		get, _ := field.Type.MethodByName("Get")
		raw := reflect.New(get.Type.Out(0)).Elem()
		raw.FieldByName("ID").SetString("1")
		if Describe(raw.Interface()).ID != "1" {
			t.Errorf("Describe has no case for the %s", field.Name)
		}
	}
}

func TestDescribe(t *testing.T) {
	owner := marker.For("default", "team", "Network", "net")
	network := cloudstack.Network{ID: "1", Name: "net", DisplayText: owner.String(), Tags: cloudstack.Tags{"created_by_CAPC": "1"}}
	if got := Describe(network); got.ID != "1" || !got.Marks.OwnedBy(owner) || len(got.Tags) != 1 || got.SetAside {
		t.Errorf("got %+v", got)
	}
	if got := Describe(nil); got.ID != "" || got.Tags != nil {
		t.Errorf("nothing is described as %+v", got)
	}
}
