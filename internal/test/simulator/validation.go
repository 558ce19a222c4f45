package simulator

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const maxDomainLength = 190

var (
	domainLabel = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$`)
	// privateRanges are those of RFC 1918 and 6598, and loopback, which stands for them in the simulator.
	privateRanges = convert([]string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8"}, netip.MustParsePrefix)
)

// checkNaming applies the rules for a network's or VPC's domain and name servers.
func checkNaming(r *request) error {
	name := r.text("networkdomain")
	badLabel := func(label string) bool { return !domainLabel.MatchString(label) }
	if r.sent("networkdomain") && (len(name) > maxDomainLength || slices.ContainsFunc(strings.Split(name, "."), badLabel)) {
		return invalid("Invalid network domain. Total length shouldn't exceed 190 chars. " +
			"Each domain label must be between 1 and 63 characters long, and have only letters, digits and inner hyphens")
	}
	if r.has("dns2") && !r.has("dns1") {
		return invalid("Second IPv4 DNS can be specified only with the first IPv4 DNS")
	}
	for _, server := range []string{"dns1", "dns2"} {
		if address, _ := netip.ParseAddr(r.text(server)); r.has(server) && !address.Is4() {
			return invalid("Invalid IPv4 for %s", strings.ToUpper(server))
		}
	}
	return nil
}

func (c *cloud) allowsGuestRange(cidr netip.Prefix) bool {
	return c.settings.allowPublicRanges || slices.ContainsFunc(privateRanges, func(p netip.Prefix) bool { return encloses(p, cidr) })
}

// checkGuestRange applies to a range that the caller gave.
func (c *cloud) checkGuestRange(r *request, n *network) error {
	switch {
	case n.subnet == nil || !r.has("gateway"):
	case n.subnet.cidr.Bits() < c.settings.guestCIDRLimit && !r.caller.isAdmin():
		return invalid("Cidr size can't be less than %d", c.settings.guestCIDRLimit)
	case !n.shared() && !n.offering.routed && !c.allowsGuestRange(n.subnet.cidr):
		return invalid("Virtual Guest Cidr %s is not RFC 1918 or 6598 compliant", n.subnet.cidr)
	}
	return nil
}

func checkDetails(details map[string]string) error {
	for key := range details {
		if strings.HasPrefix(key, "extraconfig") {
			return invalid("detail name should not start with extraconfig")
		}
	}
	for least, most := range map[string]string{"miniops": "maxiops", "minIopsDo": "maxIopsDo"} {
		if (details[least] == "") != (details[most] == "") {
			return invalid("Either 'Min IOPS' and 'Max IOPS' must both be specified or neither be specified.")
		}
	}
	return nil
}
