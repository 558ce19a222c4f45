package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestMistakesInClusters checks that each is named on the CloudStackCluster, that nothing is
// created, and that deletion still finishes.
func TestMistakesInClusters(t *testing.T) {
	e := newEnv(t)
	e.create(sandbox.Credentials(e.ns, "wrong-key", e.cs.URL(), simulator.Keys{APIKey: e.cs.User().APIKey, SecretKey: "wrong"}))
	with := func(change func(*infrav1.FailureDomain)) infrav1.ClusterSettings {
		settings := isolated("net")
		change(&settings.FailureDomains[0])
		return settings
	}
	twoNetworks := isolated("first")
	twoNetworks.FailureDomains = append(twoNetworks.FailureDomains, domain("two", "zone2", "second"))
	foreignAddress, dnsName, sshOnShared := isolated("net"), isolated("net"), e.onShared(1)
	foreignAddress.ControlPlaneEndpoint.Host = e.virtualIP(2)
	dnsName.ControlPlaneEndpoint.Host = "api.example.com"
	sshOnShared.SSH.Enabled = true
	basic := e.onShared(3)
	basic.FailureDomains[0] = domain("one", simulator.BasicZone, simulator.BasicZone)

	cases := map[string]struct {
		settings infrav1.ClusterSettings
		reason   reason
		words    []string
	}{
		"zone": {with(func(d *infrav1.FailureDomain) { d.Zone.Name = "zone9" }), cloudv1.ReasonNotFound, []string{"zone", "zone9"}},
		"key": {
			with(func(d *infrav1.FailureDomain) { d.ACSEndpoint.Name = "wrong-key" }),
			cloudv1.ReasonCredentialsInvalid, []string{"credentials"},
		},
		"secret": {
			with(func(d *infrav1.FailureDomain) { d.ACSEndpoint.Name = "missing" }),
			cloudv1.ReasonCredentialsNotFound, []string{"missing"},
		},
		"project": {with(func(d *infrav1.FailureDomain) { d.Project = "team-z" }), cloudv1.ReasonScopeInvalid, []string{"team-z"}},
		"account": {
			with(func(d *infrav1.FailureDomain) { d.Account = "tenant" }),
			cloudv1.ReasonNotGranted, []string{"ROOT/tenant", "allowed-accounts"},
		},
		"offering": {with(func(d *infrav1.FailureDomain) { d.Zone.Network.Offering = "gold" }), cloudv1.ReasonNotFound, []string{"gold"}},
		"two-nat":  {twoNetworks, infrav1.ReasonNetworksIncompatible, []string{"first", "second", "NAT"}},
		"address":  {foreignAddress, cloudv1.ReasonAddressUnavailable, []string{e.virtualIP(2)}},
		"dns-name": {dnsName, infrav1.ReasonEndpointInvalid, []string{"api.example.com"}},
		"no-vip":   {isolated("shared1"), infrav1.ReasonEndpointInvalid, []string{"shared1", "controlPlaneEndpoint.host"}},
		"basic":    {basic, infrav1.ReasonUnsupportedOnNetwork, []string{"basic networking"}},
		"no-lb": {
			with(func(d *infrav1.FailureDomain) { d.Zone.Network.Offering = simulator.NoBalancerOffering }),
			infrav1.ReasonUnsupportedOnNetwork, []string{"lacks", "Lb"},
		},
		"ssh": {sshOnShared, infrav1.ReasonUnsupportedOnNetwork, []string{"ssh.enabled"}},
	}
	var names []string
	for name, tc := range cases {
		e.kubeadmCluster(name, tc.settings)
		names = append(names, name)
	}
	for name, tc := range cases {
		e.awaitCluster(name, tc.reason, tc.words...)
		if get[infrav1.CloudStackCluster](e, name).Status.Initialization.Provisioned {
			t.Errorf("cluster %s is provisioned", name)
		}
	}
	e.tearDown(names...)
	e.must(equal("the number of mutating calls", e.mutations(), 0))
}

// TestMistakesInMachines checks that each is named on the CloudStackMachine and repeated on its
// cluster, that no VM is deployed, and that deletion still finishes.
func TestMistakesInMachines(t *testing.T) {
	e := newEnv(t)
	e.bareCluster("demo", e.onShared(1))
	with := func(change func(*infrav1.MachineSettings)) infrav1.MachineSettings {
		settings := machineOf("medium")
		change(&settings)
		return settings
	}
	cases := map[string]struct {
		settings infrav1.MachineSettings
		reason   reason
		words    []string
	}{
		"offering": {machineOf("mediun"), cloudv1.ReasonNotFound, []string{"offering", "mediun"}},
		"template": {
			with(func(m *infrav1.MachineSettings) { m.Template.Name = "ubuntu" }),
			cloudv1.ReasonNotFound, []string{"template", "ubuntu"},
		},
		"key": {with(func(m *infrav1.MachineSettings) { m.SSHKey = "nobody" }), cloudv1.ReasonNotFound, []string{"key pair", "nobody"}},
		"disk": {
			with(func(m *infrav1.MachineSettings) { m.DiskOffering.Name = "disk-custom" }),
			cloudv1.ReasonInvalidParameter, []string{"disk-custom"},
		},
		"small": {machineOf("small"), cloudv1.ReasonOfferingTooSmall, []string{"small", "2048"}},
		"domain": {
			with(func(m *infrav1.MachineSettings) { m.FailureDomainName = "two" }),
			infrav1.ReasonFailureDomainUnknown, []string{`"two"`},
		},
		"network": {with(func(m *infrav1.MachineSettings) {
			m.Networks = []infrav1.MachineNetwork{{Identifier: infrav1.Identifier{Name: "other"}}}
		}), infrav1.ReasonNetworkMismatch, []string{"other", "shared1"}},
	}
	for name, tc := range cases {
		e.machine("demo", name, true, tc.settings)
	}
	for name, tc := range cases {
		e.awaitMachine(name, tc.reason, tc.words...)
	}
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypeMachinesHealthy, cloudv1.ReasonInvalidParameter,
		"CloudStackMachine disk", "disk-custom")
	e.tearDown("demo")
	e.must(equal("the number of mutating calls", e.mutations(), 0))
}

// TestMendedMistakes checks that a fault clears by itself, and that keys rotate without a restart.
func TestMendedMistakes(t *testing.T) {
	e := newEnv(t)
	rotate := func() simulator.Keys {
		keys, err := e.cs.RotateKeys(e.ctx, theUser)
		e.must(err)
		return keys
	}
	// As people write them: with line ends, and with a URL that stops at the host.
	store := func(keys simulator.Keys) {
		edit(e, credentialsName, func(s *corev1.Secret) {
			s.StringData = map[string]string{
				"api-url":    e.cs.URL()[:len(e.cs.URL())-len("client/api")] + "\n",
				"api-key":    keys.APIKey + "\n",
				"secret-key": keys.SecretKey + "\r\n",
				"verify-ssl": "FALSE",
			}
		})
	}
	keys := rotate()
	e.bareCluster("demo", isolated("net"))
	e.machine("demo", "node", false, machineOf("later"))
	e.awaitCluster("demo", cloudv1.ReasonCredentialsInvalid)
	store(keys)
	e.awaitMachine("node", cloudv1.ReasonNotFound, "later")

	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceCPU: 0}))
	_, err := e.cs.AddServiceOffering(e.ctx, simulator.ServiceOffering{Name: "later", Cores: 2, MemoryMiB: 4096})
	e.must(err)
	e.awaitMachine("node", cloudv1.ReasonQuotaExceeded, "Maximum amount")
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceCPU: -1}))
	e.awaitProvisioned("demo", 1)
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypeMachinesHealthy, infrav1.ReasonReady)

	store(rotate())
	e.tearDown("demo")
}
