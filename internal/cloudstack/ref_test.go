package cloudstack

import "testing"

func TestChoose(t *testing.T) {
	zones := []Zone{
		{ID: "1", Name: "prod-old"}, {ID: "2", Name: "twin"}, {ID: "3", Name: "twin"}, {ID: "4", Name: "test"}, {ID: "4", Name: "test"},
	}
	for name, tc := range map[string]struct {
		pick    func(string, Ref, []Zone) (Zone, error)
		ref     Ref
		id      string
		kind    Kind
		message string
	}{
		"repeated row is one":    {choose[Zone], Ref{Name: "test"}, "4", "", ""},
		"ID settles twins":       {choose[Zone], Ref{"3", "twin"}, "3", "", ""},
		"prefix is no match":     {choose[Zone], Ref{Name: "prod-ol"}, "", NotFound, `zone "prod-ol" not found; the nearest name is "prod-old"`},
		"case matters":           {choose[Zone], Ref{Name: "TEST"}, "", NotFound, `zone "TEST" not found; the nearest name is "test"`},
		"unknown ID":             {choose[Zone], Ref{ID: "9"}, "", NotFound, `zone with ID "9" not found`},
		"twins":                  {choose[Zone], Ref{Name: "twin"}, "", Ambiguous, `zone "twin" has 2 matches; choose one by ID: 2, 3`},
		"ID and name disagree":   {choose[Zone], Ref{"1", "test"}, "", InvalidParameter, `zone with ID "1" is named "prod-old", not "test"`},
		"empty":                  {choose[Zone], Ref{}, "", InvalidParameter, "the zone needs a name or an ID"},
		"name first":             {chooseByNameFirst[Zone], Ref{"1", "test"}, "4", "", ""},
		"ID as fallback":         {chooseByNameFirst[Zone], Ref{"1", "gone"}, "1", "", ""},
		"fallback settles twins": {chooseByNameFirst[Zone], Ref{"2", "twin"}, "2", "", ""},
		"fallback fails":         {chooseByNameFirst[Zone], Ref{"9", "twin"}, "", Ambiguous, `zone "twin" has 2 matches; choose one by ID: 2, 3`},
	} {
		got, err := tc.pick("zone", tc.ref, zones)
		if got.ID != tc.id || KindOf(err) != tc.kind || (err != nil && err.Error() != tc.message) {
			t.Errorf("%s: got %q, %s, %v; want %q, %s, %s", name, got.ID, KindOf(err), err, tc.id, tc.kind, tc.message)
		}
	}
}
