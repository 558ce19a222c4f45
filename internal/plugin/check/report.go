package check

import (
	"fmt"
	"io"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// A Report is the result of a check.
type Report struct {
	Clusters []Cluster `json:"clusters"`
	// Problems would keep a cluster from working.
	Problems []Problem `json:"problems"`
	// Warnings would not, or say what could not be checked.
	Warnings []Problem `json:"warnings"`
}

// A Cluster is what one cluster would use in CloudStack.
type Cluster struct {
	Namespace string             `json:"namespace"`
	Name      string             `json:"name"`
	Resources []preview.Resource `json:"resources"`
}

// A Location is a place in the manifests.
type Location struct {
	File   string `json:"file,omitempty"`
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
}

// A Problem has the reason that the object's condition would have, where there is one.
type Problem struct {
	Location `json:",inline"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`
}

// The reasons that no condition has.
const (
	ReasonUnreadable = "Unreadable"
	ReasonInvalid    = "Invalid"
	ReasonNotChecked = "NotChecked"
	ReasonTooLarge   = "TooLargeForClientSideApply"
)

func add[R ~string](list *[]Problem, at Location, reason R, format string, args ...any) {
	if p := (Problem{Location: at, Reason: string(reason), Message: fmt.Sprintf(format, args...)}); !slices.Contains(*list, p) {
		*list = append(*list, p)
	}
}

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	for _, cluster := range r.Clusters {
		fmt.Fprintf(w, "Cluster %s/%s\n", cluster.Namespace, cluster.Name)
		for _, resource := range cluster.Resources {
			fmt.Fprintf(w, "  %s\t%s\t%s\n", resource.Action, resource.Kind, resource.Summary)
		}
		fmt.Fprintln(w)
	}
	list := func(severity string, problems []Problem) {
		for _, p := range problems {
			fmt.Fprint(w, severity, ":")
			for _, part := range []string{p.File, p.Object, p.Field} {
				if part != "" {
					fmt.Fprint(w, " ", part, ":")
				}
			}
			fmt.Fprintf(w, " %s (%s)\n", p.Message, p.Reason)
		}
	}
	list("warning", r.Warnings)
	list("error", r.Problems)
	fmt.Fprintf(w, "Clusters: %d. Problems: %d. Warnings: %d.\n", len(r.Clusters), len(r.Problems), len(r.Warnings))
}
