package tools

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACheckoutIsFoundFromBelowWithItsPrograms(t *testing.T) {
	root := t.TempDir()
	bin := filepath.Join(root, ".tools", "bin")
	err := errors.Join(os.MkdirAll(bin, 0o700),
		os.WriteFile(filepath.Join(root, "go.mod"), nil, 0o600), os.WriteFile(filepath.Join(bin, "etcd"), nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(bin)
	checkout, err := Find()
	if err != nil || checkout.Path() != root {
		t.Fatalf("found %q and %v, want %q", checkout, err, root)
	}
	if err := checkout.Require("etcd"); err != nil {
		t.Error(err)
	}
	if err := checkout.Require("etcd", "helm"); err == nil || !strings.Contains(err.Error(), "helm is missing, run `make tools`") {
		t.Errorf("got %v for a missing program", err)
	}
}

func TestThereIsNoCheckoutAtTheRoot(t *testing.T) {
	t.Chdir("/")
	if checkout, err := Find(); err == nil {
		t.Errorf("found %q", checkout)
	}
}
