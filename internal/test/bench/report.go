package bench

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A Comparison is the runs of one workload on both sides.
type Comparison struct {
	Workload       Workload
	Floor, Project []Result
}

// Print writes the medians of the runs as tables.
func (c Comparison) Print(out io.Writer) error {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(fmt.Sprintf("\n== %s, median of %s", c.Workload, count(len(c.Project), "run")))
	c.times(t)
	machines := float64(c.Workload.Total())
	c.counts(t, "CloudStack calls", machines, func(p Phase) Counts { return p.Calls })
	c.counts(t, "Kubernetes writes", machines, func(p Phase) Counts { return p.Writes })
	c.counts(t, "Other counts", 0, func(p Phase) Counts { return p.Tallies })
	c.counts(t, "CPU seconds", machines, func(p Phase) Counts { return p.CPU })
	c.memory(t)
	return t.Flush()
}

var phases = []func(Result) Phase{
	func(r Result) Phase { return r.Up },
	func(r Result) Phase { return r.Settle },
	func(r Result) Phase { return r.Idle },
	func(r Result) Phase { return r.Down },
}

func (c Comparison) times(t table) {
	t.row("\nSeconds", "Project", "Floor", "Ratio", "Project's runs", "Floor's runs")
	row := func(name string, of func(Result) time.Duration) {
		took := func(r Result) float64 { return of(r).Seconds() }
		project, floor := each(c.Project, took), each(c.Floor, took)
		t.row("  "+name, number(median(project)), number(median(floor)), ratio(median(project), median(floor)), numbers(project), numbers(floor))
	}
	row("up", func(r Result) time.Duration { return r.Up.Took })
	row("up and settled", func(r Result) time.Duration { return r.Up.Took + r.Settle.Took })
	row("down", func(r Result) time.Duration { return r.Down.Took })
}

// counts prints a row for each name and, given a number of machines, the totals.
func (c Comparison) counts(t table, title string, machines float64, of func(Phase) Counts) {
	t.row("\n"+title, "Up", "Settle", "Idle", "Down", "Floor up", "Floor settle", "Floor idle", "Floor down")
	row := func(label string, value func(Counts) float64) {
		cells := []string{"  " + label}
		for _, side := range [][]Result{c.Project, c.Floor} {
			for _, phase := range phases {
				cells = append(cells, number(median(each(side, func(r Result) float64 { return value(of(phase(r))) }))))
			}
		}
		t.row(cells...)
	}
	names := Counts{}
	for _, result := range slices.Concat(c.Project, c.Floor) {
		for _, phase := range phases {
			maps.Copy(names, of(phase(result)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		row(name, func(counts Counts) float64 { return counts[name] })
	}
	if machines > 0 {
		row("all", Counts.Sum)
		row("for each machine", func(counts Counts) float64 { return counts.Sum() / machines })
	}
}

func (c Comparison) memory(t table) {
	t.row("\nPeak memory, MB", "Project", "Floor")
	peak := func(side []Result, name string) string {
		return number(slices.Max(append(each(side, func(r Result) float64 { return float64(r.PeakMemory[name] / 1e6) }), 0)))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Project[0].PeakMemory)) {
		t.row("  "+name, peak(c.Project, name), peak(c.Floor, name))
	}
}

type table struct{ *tabwriter.Writer }

// row leaves errors to Flush.
func (t table) row(cells ...string) { _, _ = fmt.Fprintln(t, strings.Join(cells, "\t")) }

func each(results []Result, value func(Result) float64) []float64 {
	var values []float64
	for _, result := range results {
		values = append(values, value(result))
	}
	return values
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func number(n float64) string {
	switch {
	case n == 0:
		return "-"
	case n == float64(int(n)):
		return fmt.Sprint(int(n))
	case n < 10:
		return fmt.Sprintf("%.2f", n)
	}
	return fmt.Sprintf("%.1f", n)
}

func numbers(values []float64) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, number(value))
	}
	return strings.Join(texts, " ")
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", a/b)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
