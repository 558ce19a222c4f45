package fleet

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const (
	none      = "-"
	mibPerGiB = 1024
)

// Print writes the summary for people.
func (f Fleet) Print(w io.Writer) {
	var cores, memory int64
	var notes []string
	if len(f.Clusters) > 0 {
		fmt.Fprintln(w, "NAMESPACE\tNAME\tPHASE\tVERSION\tIMAGE\tMACHINES\tCORES\tMEMORY\tCERTIFICATES\tPENDING")
	}
	for _, c := range f.Clusters {
		certificates := none
		if c.CertificatesExpire != nil {
			certificates = c.CertificatesExpire.UTC().Format(time.DateOnly)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%d/%d\t%d\t%s\t%s\t%s\n",
			c.Namespace, c.Name, c.Phase, cmp.Or(c.Version, none), cmp.Or(c.Image, none),
			c.ControlPlane.Ready+c.Workers.Ready, c.ControlPlane.Desired+c.Workers.Desired, c.Cores, gib(c.MemoryMiB), certificates, pendingOf(c))
		cores += c.Cores
		memory += c.MemoryMiB
		if c.Phase == platformv1.PhaseDegraded || c.Phase == platformv1.PhaseRefused {
			notes = append(notes, fmt.Sprintf("%s/%s: %s", c.Namespace, c.Name, c.Message))
		}
		for _, warning := range c.Warnings {
			notes = append(notes, fmt.Sprintf("%s/%s: %s", c.Namespace, c.Name, warning.Message))
		}
	}
	fmt.Fprintf(w, "Clusters: %d. Cores: %d. Memory: %s.\n", len(f.Clusters), cores, gib(memory))
	if len(notes) > 0 {
		fmt.Fprintf(w, "\nNeeds attention\n%s\n", strings.Join(notes, "\n"))
	}
	if len(f.Rollouts) > 0 {
		fmt.Fprintln(w, "\nROLLOUT\tPROFILE\tPHASE\tWAVE\tDONE\tMESSAGE")
	}
	for _, r := range f.Rollouts {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Name, r.Profile, cmp.Or(r.Phase, none), cmp.Or(r.Wave, none), cmp.Or(r.Progress, none),
			r.Message)
	}
}

func gib(mib int64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(mib)/mibPerGiB), ".0") + "Gi"
}

func pendingOf(c Cluster) string {
	var all []string
	for _, change := range c.Pending {
		text := fmt.Sprintf("%s (machines: %d, waits for: %s", change.Cause, change.Replaces.Machines(), change.WaitsFor)
		if change.NotBefore != nil {
			text += ", from: " + change.NotBefore.UTC().Format("2006-01-02 15:04 MST")
		}
		all = append(all, text+")")
	}
	return cmp.Or(strings.Join(all, ", "), none)
}
