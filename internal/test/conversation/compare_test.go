package conversation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// A difference is one that stays between the server and our simulator.
type difference struct {
	// line is part of the lines that it is about, and fields are the ones that differ. "rows" is their number.
	line, fields, reason string
}

func (d difference) covers(line, field string) bool {
	return strings.Contains(line, d.line) && slices.Contains(strings.Fields(d.fields), field)
}

// compare fails for a difference that is not listed, and for a listed one that does not occur.
func compare(t *testing.T, want, got transcript, listed []difference) {
	t.Helper()
	for _, problem := range unexplained(want, got, listed) {
		t.Error(problem)
	}
}

func unexplained(want, got transcript, listed []difference) (problems []string) {
	if !slices.EqualFunc(want, got, func(a, b exchange) bool { return a.line == b.line }) {
		return []string{"the script has changed since it was recorded: docs/sandbox.md says how to record it"}
	}
	occurred := map[string]bool{}
	for i, e := range want {
		for _, m := range mismatches(e.rows, got[i].rows) {
			if j := slices.IndexFunc(listed, func(d difference) bool { return d.covers(e.line, m.field) }); j >= 0 {
				occurred[listed[j].line+" "+m.field] = true
			} else {
				problems = append(problems, fmt.Sprintf("%s\n%s: recorded %s, got %s", e.line, m.field, m.want, m.got))
			}
		}
	}
	for _, d := range listed {
		for field := range strings.FieldsSeq(d.fields) {
			if !occurred[d.line+" "+field] {
				problems = append(problems, fmt.Sprintf("%s no longer differs in %q: take it off the list", field, d.line))
			}
		}
	}
	return problems
}

type mismatch struct{ field, want, got string }

// mismatches compares an error's text only by what the product reads in it.
func mismatches(want, got []string) (found []mismatch) {
	if len(want) != len(got) {
		return []mismatch{{"rows", fmt.Sprint(want), fmt.Sprint(got)}}
	}
	for i := range want {
		a, b := fieldsOf(want[i]), fieldsOf(got[i])
		if a["refused"] != b["refused"] || a["failed"] != b["failed"] {
			return []mismatch{{"outcome", want[i], got[i]}}
		}
		both := maps.Clone(a)
		maps.Copy(both, b)
		for _, field := range slices.Sorted(maps.Keys(both)) {
			if a[field] != b[field] && (field != "text" || !slices.Equal(phrasesIn(a[field]), phrasesIn(b[field]))) {
				found = append(found, mismatch{field, a[field], b[field]})
			}
		}
	}
	return found
}

func TestComparison(t *testing.T) {
	recorded := parseTranscript("listZones\n    name=a state=On\ndeleteVPC\n    failed=530 text=\"Can't delete VPC a\"\n")
	for name, tc := range map[string]struct {
		from, to string
		listed   []difference
		want     string
	}{
		"the same":               {},
		"other words":            {from: "VPC a", to: "VPC b"},
		"words that we read":     {from: "Can't delete", to: "Keeping", want: "text: recorded"},
		"another outcome":        {from: "failed", to: "refused", want: "outcome: recorded"},
		"another field":          {from: "On", to: "Off", want: "state: recorded On, got Off"},
		"a listed field":         {from: "On", to: "Off", listed: []difference{{line: "listZones", fields: "state"}}},
		"a stale list":           {listed: []difference{{line: "listZones", fields: "state"}}, want: "no longer differs"},
		"a script that moved on": {from: "listZones", to: "listVPCs", want: "script has changed"},
	} {
		got := strings.Join(unexplained(recorded, parseTranscript(strings.Replace(recorded.String(), tc.from, tc.to, 1)), tc.listed), "\n")
		if !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
