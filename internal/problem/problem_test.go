package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAProblemIsFoundAgainWithItsCause(t *testing.T) {
	plain := New("Unreadable", "cannot read %s: %w", "the key", io.EOF)
	err := errors.Join(io.ErrClosedPipe, fmt.Errorf("pool a: %w", plain.At("spec.key")))

	found := In(err)
	if found == nil || found.Reason != "Unreadable" || found.Field != "spec.key" || found.Message != "cannot read the key: EOF" {
		t.Fatalf("found %#v", found)
	}
	if !errors.Is(found, io.EOF) {
		t.Error("the cause is lost")
	}
	if plain.Field != "" {
		t.Error("At has changed the original")
	}
	if In(io.EOF) != nil || In(nil) != nil {
		t.Error("a plain error is taken for a problem")
	}
}
