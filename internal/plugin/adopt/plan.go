package adopt

import (
	"fmt"
	"io"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// A Plan is what a command would do, or has done.
type Plan struct {
	Cluster string `json:"cluster"`
	// Objects are those that would be copied or deleted.
	Objects   []string           `json:"objects,omitempty"`
	Resources []preview.Resource `json:"resources,omitempty"`
	// Installations are the names that the credentials put into the markers.
	Installations []string `json:"installations,omitempty"`
	Steps         []string `json:"steps,omitempty"`
	// Problems keep anything from being done.
	Problems []string `json:"problems,omitempty"`
	// Done is true once the steps have been taken.
	Done bool `json:"done"`
}

func (p *Plan) refuse(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(p.Problems, message) {
		p.Problems = append(p.Problems, message)
	}
}

// Print writes the plan for people.
func (p Plan) Print(w io.Writer) {
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintln(w, title)
			for _, line := range lines {
				fmt.Fprintln(w, " ", line)
			}
		}
	}
	var resources []string
	for _, r := range p.Resources {
		resources = append(resources, fmt.Sprintf("%s\t%s\t%s\t%s", r.Action, r.Kind, r.Summary, r.ID))
	}
	fmt.Fprintln(w, "Cluster", p.Cluster)
	list("Objects", p.Objects)
	list("In CloudStack", resources)
	list("Marked as belonging to the installation", p.Installations)
	list("Steps", p.Steps)
	list("Problems", p.Problems)
	switch {
	case len(p.Problems) > 0:
		fmt.Fprintln(w, "Nothing was changed.")
	case len(p.Steps) == 0:
		fmt.Fprintln(w, "There is nothing to do.")
	case p.Done:
		fmt.Fprintln(w, "Done.")
	default:
		fmt.Fprintln(w, "Nothing was changed. To take these steps, add --execute.")
	}
}
