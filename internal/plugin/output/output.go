// Package output writes a command's report in the format that the user has asked for.
package output

import (
	"encoding/json"
	"io"
	"text/tabwriter"

	"sigs.k8s.io/yaml"
)

// A Report prints itself for people, with tabs between columns. Its JSON tags give the other formats.
type Report interface{ Print(io.Writer) }

// Write writes a report as json, as yaml, or else as text.
func Write(out io.Writer, format string, report Report) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	case "yaml":
		text, err := yaml.Marshal(report)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	report.Print(aligned)
	return aligned.Flush()
}
