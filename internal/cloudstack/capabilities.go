package cloudstack

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// A Release is a feature release of CloudStack 4, by its second number.
type Release int

// The releases that differ for us.
const (
	Release419 Release = 19
	Release420 Release = 20
	Release422 Release = 22
)

// firstReleases has the commands that the oldest supported release lacks, or that mean something else there.
// A server answers an unknown command as it does a wrong key.
var firstReleases = map[string]Release{
	"addVirtualMachinesToKubernetesCluster":      Release419,
	"createKubernetesCluster":                    Release419,
	"listKubernetesClusters":                     Release419,
	"removeVirtualMachinesFromKubernetesCluster": Release419,
	"createRoutingFirewallRule":                  Release420,
	"deleteRoutingFirewallRule":                  Release420,
	"listRoutingFirewallRules":                   Release420,
}

// Capabilities are what the server allows the owner of the credentials, who is
// the one to destroy VMs.
type Capabilities struct {
	// Version is empty if the server keeps it to itself.
	Version string `json:"cloudstackversion"`
	// CanExpunge is only the setting. See Client.WhyNotExpunge.
	CanExpunge        bool `json:"allowuserexpungerecovervm"`
	KubernetesService bool `json:"kubernetesserviceenabled"`
	// MinDiskGiB and MaxDiskGiB bound the disks of custom offerings.
	MinDiskGiB int64 `json:"customdiskofferingminsize"`
	MaxDiskGiB int64 `json:"customdiskofferingmaxsize"`
}

// Before reports whether the server is known to be older than a release.
func (c Capabilities) Before(r Release) bool {
	v, err := version.ParseGeneric(c.Version)
	return err == nil && v.LessThan(version.MajorMinor(4, uint(r)))
}

// AtLeast reports whether the server is known to be a release or a newer one.
func (c Capabilities) AtLeast(r Release) bool {
	v, err := version.ParseGeneric(c.Version)
	return err == nil && v.AtLeast(version.MajorMinor(4, uint(r)))
}

// Capabilities returns the server's capabilities, cached like any lookup.
func (c *Client) Capabilities(ctx context.Context) (Capabilities, error) {
	return cached(ctx, c, &c.lookups, lookupKey{kind: "capabilities"}, func(ctx context.Context) (Capabilities, error) {
		var capabilities Capabilities
		r, err := c.call(ctx, bare(api.Configuration.ListCapabilities))
		if err == nil {
			err = r.field("capability", &capabilities)
		}
		return capabilities, err
	})
}

func (c *Client) checkRelease(ctx context.Context, command string) error {
	first, recent := firstReleases[command]
	if !recent {
		return nil
	}
	capabilities, err := c.Capabilities(ctx)
	if err == nil && capabilities.Before(first) {
		text := fmt.Sprintf("this needs CloudStack 4.%d, and the server is %s", first, redact(capabilities.Version))
		return &Error{Kind: Unsupported, Command: command, Text: text}
	}
	return err
}

// denial is CloudStack's answer to a call that it will deny again for a while.
type denial struct {
	text string
	at   time.Time
}

var expungeText = regexp.MustCompile(`(?i)expunge\.recover\.vm|expungeVirtualMachine|permission for expunging`)

func (c *Client) noteExpungeDenial(err error) {
	if e, ok := errors.AsType[*Error](err); ok && e.Kind == PermissionDenied && expungeText.MatchString(e.Text) {
		c.expungeDenial.Store(&denial{text: e.Text, at: time.Now()})
	}
}

// WhyNotExpunge returns why VMs cannot be expunged, or "" if they can. The capability leaves out the
// caller's role and the owner's own setting, so a job's refusal counts too.
func (c *Client) WhyNotExpunge(ctx context.Context) (string, error) {
	if denied := c.expungeDenial.Load(); denied != nil && time.Since(denied.at) < c.endpoint.options.LookupTTL {
		return denied.text, nil
	}
	capabilities, err := c.Capabilities(ctx)
	if err != nil || capabilities.CanExpunge {
		return "", err
	}
	return "allow.user.expunge.recover.vm is off", nil
}

// AllowedCommands returns the commands that the scope's account may call, cached like any lookup.
func (c *Client) AllowedCommands(ctx context.Context) ([]string, error) {
	return cached(ctx, c, &c.lookups, lookupKey{kind: "commands"}, func(ctx context.Context) ([]string, error) {
		r, err := c.call(ctx, bare(api.APIDiscovery.ListApis))
		if err != nil {
			return nil, err
		}
		apis, _, err := rows[Ref](r)
		names := make([]string, len(apis))
		for i, api := range apis {
			names[i] = api.Name
		}
		return names, err
	})
}
