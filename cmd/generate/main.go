// Command generate rewrites every generated file from the Go types. Run it from the top of the
// checkout.
package main

import (
	"fmt"
	"os"
	"os/exec"
)

func main() {
	for _, step := range []func() error{
		linkTypes, managedTypes, schemes, extrasTypes, extrasNames, methods,
		managedCRDs, clusterKinds, clusterTemplates, apiReference, conditionReference,
	} {
		if err := step(); err != nil {
			fmt.Fprintln(os.Stderr, "generate:", err)
			os.Exit(1)
		}
	}
}

func methods() error {
	if _, err := tool("controller-gen", "object", "paths=./apis/..."); err != nil {
		return err
	}
	_, err := tool("angryjet", "generate-methodsets", "./apis/...")
	return err
}

// tool runs one of the tools that go.mod pins, and returns what it prints.
func tool(args ...string) ([]byte, error) {
	cmd := exec.Command("go", append([]string{"tool"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	return out, nil
}
