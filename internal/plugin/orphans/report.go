package orphans

import (
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// A Report is the result of a search.
type Report struct {
	Orphans []Resource `json:"orphans"`
	// Unjudged have an owner that could not be shown to be alive or gone.
	Unjudged []Resource `json:"unjudged"`
	// Pending are what the provider will delete once CloudStack has expunged some VMs.
	Pending []Resource `json:"pending"`
	// Unsearched says which accounts, or which of their lists, could not be read.
	Unsearched []string `json:"unsearched"`
	// OfOtherInstallations counts what has another installation's marker, and is no orphan of this one.
	OfOtherInstallations int `json:"ofOtherInstallations"`
}

// A Resource is one thing in CloudStack.
type Resource struct {
	Kind     string `json:"kind"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Endpoint string `json:"endpoint"`
	// Created and AgeSeconds are absent for rules, lists and groups, for which CloudStack gives no date.
	Created    time.Time `json:"created,omitzero"`
	AgeSeconds *int64    `json:"ageSeconds,omitempty"`
	Evidence   string    `json:"evidence"`
}

// Print writes the report for people.
func (r Report) Print(w io.Writer) {
	table := func(title string, resources []Resource) {
		if len(resources) == 0 {
			return
		}
		fmt.Fprintf(w, "%s\nKIND\tNAME\tID\tAGE\tEVIDENCE\n", title)
		for _, resource := range resources {
			age := "unknown"
			if resource.AgeSeconds != nil {
				age = duration.HumanDuration(time.Duration(*resource.AgeSeconds) * time.Second)
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", resource.Kind, resource.Name, resource.ID, age, resource.Evidence)
		}
		fmt.Fprintln(w)
	}
	table("Orphans", r.Orphans)
	table("Cannot judge", r.Unjudged)
	table("Waiting for CloudStack to expunge VMs", r.Pending)
	for _, failure := range r.Unsearched {
		fmt.Fprintln(w, "Not searched:", failure)
	}
	fmt.Fprintf(w, "Orphans: %d. Cannot judge: %d. Of other installations: %d.\n", len(r.Orphans), len(r.Unjudged), r.OfOtherInstallations)
}
