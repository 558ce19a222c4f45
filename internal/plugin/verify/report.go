package verify

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Report holds no key, and not the cloud's address.
type Report struct {
	// Release is CloudStack's.
	Release string `json:"release"`
	// Zone says what networking the zone has.
	Zone       string `json:"zone"`
	Hypervisor string `json:"hypervisor"`
	// Interrupted is true if not all steps were tried.
	Interrupted bool   `json:"interrupted"`
	Steps       []Step `json:"steps"`
	// Left is what cannot be removed before CloudStack has expunged the VM of this run, or of an earlier one.
	Left []Left `json:"left,omitempty"`
}

// Left is a network or a security group that has been emptied and set aside.
type Left struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// A Step is one action on a resource, or the test of an assumption.
type Step struct {
	Subject string  `json:"subject"`
	Action  Action  `json:"action"`
	Result  Result  `json:"result"`
	Seconds float64 `json:"seconds"`
	Message string  `json:"message,omitempty"`
}

// Action is what a Step does.
type Action string

// Actions.
const (
	ActionCreate  Action = "create"
	ActionObserve Action = "observe"
	ActionUpdate  Action = "update"
	ActionDelete  Action = "delete"
	ActionAssume  Action = "assume"
)

// Result is how a Step went.
type Result string

// Results.
const (
	Passed  Result = "passed"
	Failed  Result = "FAILED"
	Skipped Result = "skipped"
)

// With returns the steps that have a result.
func (r Report) With(result Result) []Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.Result != result })
}

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	fmt.Fprintf(w, "CloudStack: %s\nZone: %s\nHypervisor: %s\n\nRESULT\tSECONDS\tACTION\tSUBJECT\n", r.Release, r.Zone, r.Hypervisor)
	for _, s := range r.Steps {
		fmt.Fprintf(w, "%s\t%.1f\t%s\t%s\n", s.Result, s.Seconds, s.Action, strings.TrimSuffix(s.Subject+": "+s.Message, ": "))
	}
	failed := r.With(Failed)
	fmt.Fprintf(w, "\nPassed: %d. Failed: %d. Skipped: %d.\n", len(r.With(Passed)), len(failed), len(r.With(Skipped)))
	for _, left := range r.Left {
		fmt.Fprintf(w, "Left, empty: %s %s, with the destroyed VM that used it.\n", left.Kind, left.ID)
	}
	if len(r.Left) > 0 {
		fmt.Fprintln(w, "CloudStack expunges such VMs by itself, by default within two days. Run the command after that to remove the rest.")
	}
	if r.Interrupted {
		fmt.Fprintln(w, "The run was interrupted.")
	}
	if slices.ContainsFunc(failed, func(s Step) bool { return s.Action == ActionDelete }) {
		fmt.Fprintln(w, "Not everything was removed. Run the command again to remove the rest.")
	}
}
