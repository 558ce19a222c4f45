package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestImageConfigs(t *testing.T) {
	const registry = "--registry registry.invalid/team "
	for args, tc := range map[string]struct{ output, refusal string }{
		registry + "--mirror mirror.invalid/copy": {output: "prefix: mirror.invalid/copy/provider-cloudstack\n"},
		registry + "--pull-secret login":          {output: "name: login\n"},
		registry:                                  {refusal: "give a mirror, a pull secret or both"},
		"--pull-secret login":                     {refusal: "give --registry"},
		registry + "--pull-secret a --version 1":  {refusal: "must look like v1.2.3"},
	} {
		var out strings.Builder
		command := newCommand()
		command.SetArgs(strings.Fields("image-configs " + args))
		command.SetOut(&out)
		command.SetErr(io.Discard)
		err := command.ExecuteContext(t.Context())
		if (err != nil) != (tc.refusal != "") || !strings.Contains(fmt.Sprint(err), tc.refusal) || !strings.Contains(out.String(), tc.output) {
			t.Errorf("%s gave %v and\n%s", args, err, &out)
		}
	}
}
