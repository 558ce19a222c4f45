package conversation

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const urlVariable = "CLOUDSTACK_URL"

var record = flag.Bool("record", false, "write the answers of the server at $"+urlVariable+" into testdata")

// A chapter has a fresh stock account of its own.
type chapter struct {
	name   string
	script func(*talk)
	// alone marks a chapter that makes the zone's hosts or routers fail, which would disturb the others.
	alone bool
}

var chapters = []chapter{
	{name: "lookups", script: lookups},
	{name: "networks", script: networks},
	{name: "shared", script: shared},
	{name: "rules", script: rules},
	{name: "balancers", script: balancers},
	{name: "vpcs", script: vpcs},
	{name: "routed", script: routed},
	{name: "machines", script: machines},
	{name: "destroyed", script: destroyed},
	{name: "volumes", script: volumes},
	{name: "images", script: images},
	{name: "projects", script: projects},
	{name: "security-groups", script: securityGroups},
	{name: "quotas", script: quotas},
	{name: "lengths", script: lengths},
	{name: "router-faults", script: routerFaults, alone: true},
	{name: "acl-faults", script: aclFaults, alone: true},
	{name: "host-faults", script: hostFaults, alone: true},
}

func (ch chapter) file() string { return filepath.Join("testdata", ch.name+".txt") }

func (ch chapter) recording(t *testing.T) transcript {
	text, err := os.ReadFile(ch.file())
	must(t, err)
	return parseTranscript(string(text))
}

// TestConversation speaks to our simulator or, if the environment names one, to a server.
func TestConversation(t *testing.T) {
	url := os.Getenv(urlVariable)
	if *record && url == "" {
		t.Fatalf("-record needs a server in %s", urlVariable)
	}
	for _, ch := range chapters {
		t.Run(ch.name, func(t *testing.T) {
			if url == "" {
				t.Parallel()
				compare(t, ch.recording(t), speak(t, ch, startSimulator(t)), differences[ch.name])
				return
			}
			if !ch.alone {
				t.Parallel()
			}
			heard := speak(t, ch, connect(t, url))
			if *record {
				must(t, os.WriteFile(ch.file(), []byte(heard.String()), 0o644))
			} else if want := ch.recording(t); heard.String() != want.String() {
				compare(t, want, heard, nil)
				t.Errorf("the server's answers are not those in %s", ch.file())
			}
		})
	}
	for name := range differences {
		if !slices.ContainsFunc(chapters, func(ch chapter) bool { return ch.name == name }) {
			t.Errorf("differences are listed for %s, which is no chapter", name)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
