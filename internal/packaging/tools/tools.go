// Package tools finds the checkout and the outside programs that
// `make tools` links into it.
package tools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A Checkout is the root folder of the project's source.
type Checkout string

// Find returns the checkout that holds the working directory.
func Find() (Checkout, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("cannot find the working directory: %w", err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return Checkout(dir), nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("no go.mod above the working directory: run this inside the checkout")
		}
		dir = parent
	}
}

// Path returns the path of a file in the checkout.
func (c Checkout) Path(elements ...string) string {
	return filepath.Join(append([]string{string(c)}, elements...)...)
}

// BinDir returns the folder of outside programs.
func (c Checkout) BinDir() string { return c.Path(".tools", "bin") }

// Program returns the path of an outside program.
func (c Checkout) Program(name string) string { return filepath.Join(c.BinDir(), name) }

// Share returns the path of manifests that come with an outside program.
func (c Checkout) Share(elements ...string) string {
	return c.Path(".tools", "share", filepath.Join(elements...))
}

// Require says how to get any of the named programs that is missing.
func (c Checkout) Require(programs ...string) error {
	for _, name := range programs {
		if _, err := os.Stat(c.Program(name)); err != nil {
			return fmt.Errorf("%s is missing, run `make tools`: %w", name, err)
		}
	}
	return nil
}

// BuildTags is the flag that the project's programs are built with. gRPC's trace pages use text/template, which
// keeps the linker from dropping any exported method, and would make the provider half as large again.
const BuildTags = "-tags=grpcnotrace"
