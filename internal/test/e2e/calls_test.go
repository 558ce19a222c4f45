package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/bench"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// TestCallCounts bounds the calls and writes of the benchmark's workload, and runs alone. The VMs are listed about once a
// second while machines come or go, however long a busy machine makes that, so those bounds grow with the time.
func TestCallCounts(t *testing.T) {
	needsSimulator(t, "the benchmark's pace")
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	rig, err := bench.StartProject(ctx, sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := rig.Close(); err != nil {
			t.Error(err)
		}
	}()
	const machines = 100
	result, err := rig.Measure(ctx, bench.Workload{Clusters: 1, Machines: machines, Idle: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("calls up: %v; idle: %v; down: %v", result.Up.Calls, result.Idle.Calls, result.Down.Calls)
	t.Logf("writes up: %v; until settled: %v; down: %v", result.Up.Writes.Sum(), result.Settle.Writes.Sum(), result.Down.Writes)
	// The provider has now seen how long a deploy takes.
	single, err := rig.Measure(ctx, bench.Workload{Clusters: 1, Machines: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		what             string
		got, least, most float64
	}{
		{"calls up", result.Up.Calls.Sum(), machines, 1.3*machines + result.Up.Took.Seconds()},
		{"deploys", result.Up.Calls["deployVirtualMachine"], machines, machines},
		{"calls in the idle minute", result.Idle.Calls.Sum(), 1, 10},
		{"lists of VMs in the idle minute", result.Idle.Calls["listVirtualMachines"], 1, 10},
		{"calls down", result.Down.Calls.Sum(), machines, 1.2*machines + result.Down.Took.Seconds()},
		{"destroys", result.Down.Calls["destroyVirtualMachine"], machines, machines},
		{"calls for a single machine", single.Up.Calls.Sum(), 3, 13},
		{"function calls up", result.Up.Tallies[bench.FunctionCalls], 0, 0.2 * machines},
		{"writes up", result.Up.Writes.Sum(), 17 * machines, 49 * machines},
		{
			"writes to VirtualMachines up",
			result.Up.Writes["virtualmachines"] + result.Up.Writes["virtualmachines/status"],
			5 * machines,
			5.6 * machines,
		},
		{"further writes until settled", result.Settle.Writes.Sum(), 4 * machines, 19 * machines},
		// Cluster API repeats a Machine's status for as long as its cache is behind, 7 to 16 times in single runs.
		{
			"writes down, but for Machines' statuses",
			result.Down.Writes.Sum() - result.Down.Writes["machines/status"],
			7 * machines,
			17 * machines,
		},
		{
			"writes to VirtualMachines down",
			result.Down.Writes["virtualmachines"] + result.Down.Writes["virtualmachines/status"],
			2 * machines,
			3.5 * machines,
		},
		{"machine statuses applied up, with those of early renderings", result.Up.Tallies[bench.StatusesApplied], machines, 1.35 * machines},
		{"status updates that were served in their own priority level", result.Up.Tallies[bench.StatusesQueued], machines, 13 * machines},
		{"circuit breakers opened", result.Up.Tallies[bench.BreakersOpened], 0, 0},
	} {
		if c.got < c.least || c.got > c.most {
			t.Errorf("%s: %v, want from %v to %v", c.what, c.got, c.least, c.most)
		}
	}
}
