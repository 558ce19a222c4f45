package e2e

import (
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/orphans"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/verify"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestOldestRelease has the main path and the plugin on a release that no other test has: they all have the newest.
func TestOldestRelease(t *testing.T) {
	needsSimulator(t, "another release")
	e := newEnv(t)
	e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{Release: new(simulator.Oldest)}))
	wanted := e.exampleClaim(e.profile(nil))
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	e.check(0, e.textOf(wanted))
	team := e.tenant()
	team.applyClaim(wanted)
	e.awaitClaim("demo", 2)
	e.expectNodes("demo")
	team.deleteClaim("demo")

	report[orphans.Report](e, 0, "", "orphans", "--secret", credentialsName)
	e.createNetwork("leaked", isolatedOffering, "displaytext", marker.For(credentials.DefaultInstallation, e.ns, "Network", "gone").String())
	e.must(equal("the orphans", namesOf(report[orphans.Report](e, 1, "", "orphans", "--secret", credentialsName).Orphans), "Network leaked"))
}

func TestVerify(t *testing.T) {
	e := newEnv(t)
	stored := []string{"verify", "--secret", credentialsName, "--zone", "zone1"}
	if _, stderr, code := e.plugin("n\n", stored...); code != 2 || !strings.Contains(stderr, "VirtualMachine: a VM") || e.mutations() > 0 {
		t.Fatalf("a run that was declined gave %d after %d changes:\n%s", code, e.mutations(), stderr)
	}
	stdout, stderr, code := e.plugin("y\r\n", stored...)
	if code != 0 || !strings.Contains(stdout, "Failed: 0.") || strings.Contains(stdout+stderr, e.cs.User().APIKey) {
		t.Fatalf("got %d:\n%s%s", code, stdout, stderr)
	}

	e.expectWords("the report for keys that may not expunge", stdout, "expunge")

	// The next run removes what the first had to leave.
	e.must(e.cs.Expunge(e.ctx))
	e.allowExpunge()
	e.must(equal("what a second run leaves", len(report[verify.Report](e, 0, "", append(stored, "--yes")...).Left), 0))

	if onSimulator(t, "a global setting that hides details") {
		e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{HideVMDetails: new(true)}))
		file := e.file("\ufeff" + strings.ReplaceAll(e.kubectl("get", "secret", credentialsName, "-o", "yaml"), "\n", "\r\n"))
		failed := report[verify.Report](e, 1, "", "verify", "-f", file, "--zone", simulator.SecurityGroupZone, "--yes").With(verify.Failed)
		e.must(equal("the broken assumption", failed[0].Subject, "a VM's details are shown to its owner"))
	}
	e.expectBaseline()
}
