package main

import (
	"testing"
	"time"
)

// The background process learns its settings only from these arguments.
func TestArgsPassOnTheSettings(t *testing.T) {
	a := &app{dir: "a folder", timeout: time.Minute, debug: true, real: true, cloudstack: "a-url"}
	command, args, err := newCommand().Find(a.args("supervise"))
	if err != nil || command.Name() != "supervise" {
		t.Fatalf("got the command %s and %v", command.Name(), err)
	}
	if err := command.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	passed := map[string]string{
		"dir": "a folder", "timeout": "1m0s", "debug": "true", "real": "true", "cloudstack": "a-url", "extras": "false",
	}
	for name, want := range passed {
		if got := command.Flag(name).Value.String(); got != want {
			t.Errorf("--%s is %q, want %q", name, got, want)
		}
	}
}
