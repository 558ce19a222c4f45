package lifecycle

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

func TestChoose(t *testing.T) {
	type candidates = []Candidate[any]
	me := marker.For("here", "team", "Network", "a")
	mine := marker.Marks{Owner: me}
	siblings := marker.Marks{Owner: marker.For("here", "team", "Network", "b")}
	tenants := marker.Marks{Owner: marker.For("here", "other-team", "Network", "a")}
	foreign := marker.Marks{Owner: marker.For("elsewhere", "team", "Network", "a")}
	abandoned := marker.Marks{Owner: siblings.Owner, OwnerLeft: true}

	for name, tc := range map[string]struct {
		object   Object
		among    candidates
		id       string
		relation Relation
		reason   Reason
	}{
		"nothing": {},
		"the marker beats the rest": {
			object: Object{ExternalName: "1"}, among: candidates{{ID: "1", AtKey: true}, {ID: "2", Marks: mine}}, id: "2", relation: Keeps,
		},
		"a user keeps it too": {
			among: candidates{{ID: "1", Marks: marker.Marks{Owner: siblings.Owner, Users: []marker.Marker{me}}}}, id: "1", relation: Keeps,
		},
		"two with the marker":          {among: candidates{{ID: "1", Marks: mine}, {ID: "2", Marks: mine}}, reason: v1alpha1.ReasonAmbiguous},
		"a stripped marker":            {object: Object{LastID: "1", OwnedLast: true}, among: candidates{{ID: "1"}}, id: "1", relation: Made},
		"an ID that may be recycled":   {object: Object{LastID: "1", OwnedLast: true, RecyclesIDs: true}, among: candidates{{ID: "1"}}},
		"a create whose reply is lost": {object: Object{CreatingAtKey: true}, among: candidates{{ID: "1", AtKey: true}}, id: "1", relation: Made},

		"a stranger's at the key":           {among: candidates{{ID: "1", AtKey: true}}, id: "1", relation: Borrows},
		"another installation's at the key": {among: candidates{{ID: "1", AtKey: true, Marks: foreign}}, id: "1", relation: Borrows},
		"a sibling's at the key":            {among: candidates{{ID: "1", AtKey: true, Marks: siblings}}, id: "1", relation: MayShare},
		"two at the key": {
			among: candidates{{ID: "1", AtKey: true}, {ID: "2", AtKey: true}}, reason: v1alpha1.ReasonAmbiguous,
		},
		"the last one found breaks the tie": {
			object: Object{ExternalName: "2", FoundID: "2"}, among: candidates{{ID: "1", AtKey: true}, {ID: "2", AtKey: true}}, id: "2",
			relation: Borrows,
		},

		"an import": {
			object: Object{ExternalName: "1", MayImport: true}, among: candidates{{ID: "1"}}, id: "1", relation: Imports,
		},
		"an import without the grant": {object: Object{ExternalName: "1"}, among: candidates{{ID: "1"}}, reason: v1alpha1.ReasonNotGranted},
		"observing needs no grant": {
			object: Object{ExternalName: "1", OnlyObserves: true}, among: candidates{{ID: "1"}}, id: "1", relation: Borrows,
		},
		"an import that differs": {
			object: Object{ExternalName: "1", MayImport: true}, among: candidates{{ID: "1", Differs: true}}, reason: v1alpha1.ReasonInvalidParameter,
		},
		"an import of a sibling's": {
			object: Object{ExternalName: "1", MayImport: true}, among: candidates{{ID: "1", Marks: siblings}}, reason: v1alpha1.ReasonConflict,
		},
		"observing another tenant's": {
			object: Object{ExternalName: "1", OnlyObserves: true}, among: candidates{{ID: "1", Marks: tenants}}, reason: v1alpha1.ReasonConflict,
		},

		"deleted, it has nothing that it borrowed": {object: Object{Deleting: true, LastID: "1"}, among: candidates{{ID: "1", AtKey: true}}},
		"deleted, it starts no import": {
			object: Object{Deleting: true, ExternalName: "1", MayImport: true}, among: candidates{{ID: "1"}},
		},
		"deleted, it leaves a sibling's": {
			object: Object{Deleting: true, CountsUsers: true, LastID: "1"}, among: candidates{{ID: "1", AtKey: true, Marks: siblings}},
		},
		"deleted, it removes what all keepers left": {
			object: Object{Deleting: true}, among: candidates{{ID: "1", AtKey: true, Marks: abandoned}}, id: "1", relation: MayShare,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tc.object.Marker = me
			match, err := Choose(tc.object, tc.among)
			var reason Reason
			if err != nil {
				reason = ReasonOf(err)
			}
			if match == nil {
				match = &Match[any]{}
			}
			if reason != tc.reason || match.ID != tc.id || match.Relation != tc.relation {
				t.Errorf("got resource %q, relation %d and error %v; want %q, %d and reason %q", match.ID, match.Relation, err, tc.id, tc.relation,
					tc.reason)
			}
		})
	}
}
