package backup

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A Summary says what a backup holds.
type Summary struct {
	File      string    `json:"file"`
	Created   time.Time `json:"created"`
	Encrypted bool      `json:"encrypted"`
	Clusters  []string  `json:"clusters"`
	Objects   int       `json:"objects"`
	Warnings  []string  `json:"warnings,omitempty"`
}

// Print writes the summary for people.
func (s Summary) Print(w io.Writer) {
	for _, name := range s.Clusters {
		fmt.Fprintln(w, "Cluster", name)
	}
	for _, warning := range s.Warnings {
		fmt.Fprintln(w, "Warning:", warning)
	}
	fmt.Fprintf(w, "Wrote %d objects to %s.\n", s.Objects, s.File)
	if !s.Encrypted {
		fmt.Fprintln(w, "It is not encrypted, and holds the keys to CloudStack and to each cluster.")
	}
}

// An Outcome is what becomes of a cluster in a restore.
type Outcome string

// The outcomes.
const (
	// Running means that it is restored, and its controllers are at work.
	Running Outcome = "Running"
	// Paused means that it is restored, and waits for somebody to unpause it.
	Paused Outcome = "Paused"
	// Unfinished means that the restore must be run again.
	Unfinished Outcome = "Unfinished"
	// Present means that it was here already.
	Present Outcome = "Present"
	// Refused means that another cluster has its name.
	Refused Outcome = "Refused"
)

// A Report is what a restore has done, or would do.
type Report struct {
	Created  time.Time       `json:"created"`
	DryRun   bool            `json:"dryRun"`
	Clusters []ClusterReport `json:"clusters"`
	// Added are the objects beside the clusters' own that were missing, such as profiles and credentials.
	Added []string `json:"added"`
	// LaterVMs have the markers of a restored namespace, and no object. They are left as they are.
	LaterVMs []VM `json:"laterVMs"`
	// Warnings name the objects that this plugin cannot read well enough to restore all that they need.
	Warnings []string `json:"warnings,omitempty"`
}

// A ClusterReport is what becomes of one cluster.
type ClusterReport struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message,omitempty"`
	Objects int     `json:"objects"`
	// LostMachines are in the backup, and their VMs no longer exist.
	LostMachines []string `json:"lostMachines,omitempty"`
	// NeedsAttention is true unless the cluster is as the backup has it.
	NeedsAttention bool `json:"needsAttention"`
}

// A VM is one that the backup does not know.
type VM struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	ID        string `json:"id"`
}

// Findings counts what needs attention.
func (r Report) Findings() int {
	count := len(r.LaterVMs) + len(r.Warnings)
	for _, c := range r.Clusters {
		if c.NeedsAttention {
			count++
		}
	}
	return count
}

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	fmt.Fprintf(w, "The backup was taken at %s.\n", r.Created.Format(time.RFC3339))
	for _, added := range r.Added {
		fmt.Fprintln(w, "Missing here, so taken from it:", added)
	}
	fmt.Fprintln(w, "\nCLUSTER\tOBJECTS\tOUTCOME\tMESSAGE")
	for _, c := range r.Clusters {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", c.Name, c.Objects, c.Outcome, c.Message)
	}
	for _, c := range r.Clusters {
		if len(c.LostMachines) > 0 {
			fmt.Fprintf(w, "\nThese machines of %s have lost their VMs since: %s\n", c.Name, strings.Join(c.LostMachines, ", "))
		}
	}
	if len(r.LaterVMs) > 0 {
		fmt.Fprintln(w, "\nThe backup does not know these VMs. They are left running; drain their Nodes and destroy them yourself.")
		fmt.Fprintln(w, "NAMESPACE\tNAME\tID")
	}
	for _, vm := range r.LaterVMs {
		fmt.Fprintf(w, "%s\t%s\t%s\n", vm.Namespace, vm.Name, vm.ID)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "\nWarning:", warning)
	}
	if r.DryRun {
		fmt.Fprintln(w, "\nThis was a dry run. Nothing was changed.")
	}
}
