package bench

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestReportComparesMedians(t *testing.T) {
	run := func(seconds time.Duration, deploys float64) Result {
		return Result{Up: Phase{Took: seconds * time.Second, Calls: Counts{"deployVirtualMachine": deploys}}}
	}
	var out strings.Builder
	err := Comparison{
		Workload: Workload{Clusters: 2, Machines: 5},
		Project:  []Result{run(90, 40), run(6, 10), run(9, 25)},
		Floor:    []Result{run(2, 0), run(4, 0)},
	}.Print(&out)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for line := range strings.Lines(out.String()) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	for _, want := range []string{"up 9 3 3.00x 90 6 9 2 4", "deployVirtualMachine 25 - - - - - - -", "for each machine 2.50 - - - - - - -"} {
		if !slices.Contains(rows, want) {
			t.Errorf("no row is %q:\n%s", want, &out)
		}
	}
}

func TestSinceKeepsWhatHasGrown(t *testing.T) {
	got := Counts{"grown": 5, "new": 1, "same": 2, "restarted": 1}.since(Counts{"grown": 2, "same": 2, "restarted": 9, "gone": 1})
	if want := (Counts{"grown": 3, "new": 1}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
