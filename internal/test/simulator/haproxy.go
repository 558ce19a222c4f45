package simulator

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Balancer is a load balancer rule for TCP, as a router's HAProxy knows it.
type Balancer struct {
	RuleID    string
	Public    netip.AddrPort
	Algorithm string
	Sources   []netip.Prefix
	Members   []netip.AddrPort
	// SendProxy is set for the protocol tcp-proxy.
	SendProxy bool
	// Unreadable says that ParseSources refused the rule's cidrlist.
	Unreadable bool
}

// ParseSources reads a load balancer rule's stored cidrlist as HAProxy does. It reports false for one that
// HAProxy refuses, such as one with commas, or one that was cut inside an address.
func ParseSources(cidrlist string) (sources []netip.Prefix, readable bool) {
	for word := range strings.FieldsSeq(cidrlist) {
		source, err := netip.ParsePrefix(word)
		if address, notAddress := netip.ParseAddr(word); notAddress == nil {
			source, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, false
		}
		sources = append(sources, source)
	}
	return sources, true
}

// Reloaded returns what a router's HAProxy serves after the router has been sent all the wanted rules.
// It goes on with the running ones if it cannot read the new file, or if that has the same set of lines.
// The lines for sources and algorithms do not name their listener, so a rule can take over another's unnoticed.
func Reloaded(running, wanted []Balancer) []Balancer {
	if !reloads(running, wanted) {
		return running
	}
	return wanted
}

func reloads(running, wanted []Balancer) bool {
	return !slices.ContainsFunc(wanted, func(b Balancer) bool { return b.Unreadable }) && !maps.Equal(lines(running), lines(wanted))
}

func lines(balancers []Balancer) map[string]bool {
	set := map[string]bool{}
	for _, b := range balancers {
		set["listen "+b.Public.String()] = true
		set["balance "+b.Algorithm] = true
		for i, member := range b.Members {
			set[fmt.Sprint("server ", b.Public, i, member, b.SendProxy)] = true
		}
		if len(b.Sources) > 0 {
			set[fmt.Sprint("acl ", b.Sources)] = true
		}
	}
	return set
}
