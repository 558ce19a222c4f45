package apis

import (
	"reflect"
	"strings"
	"testing"
)

func TestEveryKindOfOursHasAList(t *testing.T) {
	scheme, ours := NewScheme(), 0
	for kind, goType := range scheme.AllKnownTypes() {
		if !strings.HasPrefix(goType.PkgPath(), reflect.TypeFor[marker]().PkgPath()) || strings.HasSuffix(kind.Kind, "List") {
			continue
		}
		ours++
		if !scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List")) {
			t.Errorf("%s cannot be listed", kind)
		}
	}
	if ours == 0 {
		t.Error("the scheme has none of our kinds")
	}
}

// marker gives this package's path.
type marker struct{}
