package e2e

import (
	"fmt"
	"strings"
	"testing"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/check"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestConfigDriveNetworkIsWarnedOf(t *testing.T) {
	needsSimulator(t, "a job that is held")
	e := newEnv(t)
	wanted := e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) { p.Spec.Zones[0].Network.Offering = simulator.ConfigDriveOffering }))
	wanted.Spec.Workers = nil
	expectWarning := func(when string) {
		warnings := report[check.Report](e, 0, "", "check", "-f", e.manifestOf(wanted)).Warnings
		if len(warnings) != 1 || warnings[0].Reason != string(infrav1.ReasonConfigDrive) {
			t.Errorf("%s, check warns of %+v", when, warnings)
		}
	}
	expectWarning("before the network exists")

	release := e.holdJobs("deployVirtualMachine")
	team := e.tenant()
	team.applyClaim(wanted)
	e.eventually("the claim to warn", func() error {
		message := get[claim](e, "demo").Status.Message
		if !strings.Contains(message, "0 of 1 machines ready") || !strings.Contains(message, "by ConfigDrive") {
			return fmt.Errorf("it says %q", message)
		}
		return nil
	})
	expectWarning("once the network exists")

	// The simulated guests stand for an image that reads the drive.
	release()
	e.must(equal("the ready claim's message", e.awaitClaim("demo", 1).Status.Message, ""))
	metadata := get[infrav1.CloudStackCluster](e, "demo").GetCondition(infrav1.TypeMetadataService).Reason
	e.must(equal("the cluster's warning", metadata, infrav1.ReasonConfigDrive))
	team.deleteClaim("demo")
}
