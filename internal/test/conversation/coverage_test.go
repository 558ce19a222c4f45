package conversation

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// What the product reads is taken from its source, so that a new state or phrase cannot be forgotten here.
const clientSource = "../../cloudstack"

func inspect(pattern string, visit func(ast.Node)) {
	files, _ := filepath.Glob(filepath.Join(clientSource, pattern)) // The patterns are well formed.
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			panic(err)
		}
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}

func stringOf(e ast.Expr) (text string) {
	if literal, ok := e.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ = strconv.Unquote(literal.Value) // It has been parsed.
	}
	return text
}

// phrases are what the client looks for in an error's text.
var phrases = sync.OnceValue(func() (found []*regexp.Regexp) {
	inspect("errors.go", func(node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			return
		}
		function, ok := call.Fun.(*ast.SelectorExpr)
		switch text := stringOf(call.Args[len(call.Args)-1]); {
		case !ok || text == "":
		case function.Sel.Name == "MustCompile":
			found = append(found, regexp.MustCompile(text))
		case function.Sel.Name == "HasPrefix" || function.Sel.Name == "Contains":
			found = append(found, regexp.MustCompile("(?i)"+regexp.QuoteMeta(text)))
		}
	})
	return found
})

func phrasesIn(quoted string) []*regexp.Regexp {
	text, _ := strconv.Unquote(quoted) // A row without an error has no text.
	return slices.DeleteFunc(slices.Clone(phrases()), func(p *regexp.Regexp) bool { return !p.MatchString(text) })
}

var (
	stateConstant = regexp.MustCompile(`^(VM|IP|[rR]ule|[vV]olume|[zZ]one)[A-Z]`)
	stateValue    = regexp.MustCompile(`^[A-Z][a-z]+$`)
	codeConstant  = regexp.MustCompile(`^code[A-Z]`)
)

// statesAndCodes returns what a transcript has where the product meets each of its states and error codes.
func statesAndCodes() map[string]*regexp.Regexp {
	found := map[string]*regexp.Regexp{}
	inspect("*.go", func(node ast.Node) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || len(spec.Values) != 1 {
			return
		}
		name := spec.Names[0].Name
		if state := stringOf(spec.Values[0]); stateConstant.MatchString(name) && stateValue.MatchString(state) {
			found[name] = regexp.MustCompile(`state=` + state + `\b`)
		}
		if code, ok := spec.Values[0].(*ast.BasicLit); ok && codeConstant.MatchString(name) {
			found[name] = regexp.MustCompile(`(refused|failed)=` + code.Value)
		}
	})
	return found
}

func TestTheRecordingHasAllThatWeSendAndRead(t *testing.T) {
	var all transcript
	for _, ch := range chapters {
		all = append(all, ch.recording(t)...)
	}
	text := all.String()
	present := map[string]bool{}
	for _, command := range slices.Concat(cloudstack.Commands(), cloudstack.SDKAdapterCommands()) {
		present[command] = regexp.MustCompile(`(?m)^(\w+: )?(\w+ = )?` + command + `\b`).MatchString(text)
	}
	for name, pattern := range statesAndCodes() {
		present[name] = pattern.MatchString(text)
	}
	for _, phrase := range phrases() {
		present[phrase.String()] = false
	}
	for line := range strings.Lines(text) {
		for _, phrase := range phrasesIn(fieldsOf(line)["text"]) {
			present[phrase.String()] = true
		}
	}
	for name, there := range present {
		if !there && unheard[name] == "" {
			t.Errorf("%s has no place in the conversation", name)
		}
	}
	for name := range unheard {
		if there, read := present[name]; there || !read {
			t.Errorf("%s is listed as unheard, but is heard or no longer read", name)
		}
	}
}
