package output

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

type report struct {
	Name string `json:"name"`
}

func (r report) Print(w io.Writer) { fmt.Fprintf(w, "NAME\tAGE\n%s\t1d\n", r.Name) }

func TestFormats(t *testing.T) {
	for format, want := range map[string]string{
		"":     "NAME     AGE\nstaging  1d\n",
		"json": "{\n  \"name\": \"staging\"\n}\n",
		"yaml": "name: staging\n",
	} {
		var out strings.Builder
		if err := Write(&out, format, report{"staging"}); err != nil || out.String() != want {
			t.Errorf("format %q gave %v and %q, want %q", format, err, &out, want)
		}
	}
}
