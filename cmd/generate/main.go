// Command generate rewrites every generated file from the Go types. Run it from the top of the
// checkout.
package main

import (
	"fmt"
	"os"
	"os/exec"
)

func main() {
	for _, step := range []func(){
		linkTypes, managedTypes, schemes, extrasTypes, extrasNames, methods,
		managedCRDs, clusterKinds, clusterTemplates, apiReference, conditionReference,
	} {
		step()
	}
}

// check ends the program at an error, since each step builds on those before it.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func methods() {
	tool("controller-gen", "object", "paths=./apis/...")
	tool("angryjet", "generate-methodsets", "./apis/...")
}

// tool runs one of the tools that go.mod pins, and returns what it prints.
func tool(args ...string) []byte {
	cmd := exec.Command("go", append([]string{"tool"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("%s: %w", args[0], err))
	}
	return out
}
