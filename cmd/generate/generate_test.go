package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheClusterTemplatesAreThoseInTheExamples(t *testing.T) {
	examples := must(filepath.Abs("../../examples/cluster-api"))
	t.Chdir(t.TempDir())
	must(0, os.MkdirAll("examples/cluster-api", 0o700))
	clusterTemplates()
	written := must(filepath.Glob("examples/cluster-api/*"))
	expect(t, "the number of templates", 4, len(written))
	for _, file := range written {
		expect(t, file, string(must(os.ReadFile(filepath.Join(examples, filepath.Base(file))))), string(must(os.ReadFile(file))))
	}
}

func TestFieldsBecomeRows(t *testing.T) {
	root := &extv1.JSONSchemaProps{}
	must(0, yaml.Unmarshal([]byte(`
properties:
  kind: {type: string}
  pools:
    description: "Either a|b,\n  or *."
    items:
      type: object
      required: [size]
      properties:
        size: {type: string, description: Size., enum: [s, m], default: s, x-kubernetes-validations: [{message: it is fixed}]}
        vmRef: {type: object, description: A VM., properties: {policy: {type: object}}}`), root))
	var out bytes.Buffer
	writeFields(&out, "", root)
	expect(t, "the rows", "| `pools` | list of object | Either a\\|b, or \\*. |\n"+
		"| `pools[].size` | string | Size. **Required.** One of `s`, `m`. Default `s`. <br>Rule: it is fixed. |\n"+
		"| `pools[].vmRef` | object | A VM. |\n", out.String())
}

func TestEachReasonNeedsAValueAndAComment(t *testing.T) {
	for constant, want := range map[string]string{
		"// ReasonLate means that it is late.\nReasonLate = `Late`": "| `Late` | It is late. |\n",
		"ReasonLate = `Late`":                       "ReasonLate needs a literal value and a comment",
		"// ReasonLate is old.\nReasonLate = other": "ReasonLate needs a literal value and a comment",
	} {
		file := must(parser.ParseFile(token.NewFileSet(), "", "package p\nconst (\n"+constant+"\n)", parser.ParseComments))
		var out bytes.Buffer
		err := writeConstants(&out, file.Decls[0].(*ast.GenDecl))
		if got := fmt.Sprint(&out, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", constant, got, want)
		}
	}
}
