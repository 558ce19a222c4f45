package v1alpha1

import "fmt"

// What CloudStack does with the load balancer rules for some ports and sources.
const (
	// MaxSourcesLength is where it cuts a rule's sources, which it joins by spaces, without an error.
	MaxSourcesLength = 255
	// DNSPort is refused on a source NAT address, if the router serves DNS.
	DNSPort = 53
	// StatisticsPort is refused, unless the cloud has moved the router's statistics page.
	StatisticsPort = 8081
)

// ServiceDNS is the network service that takes DNSPort.
const ServiceDNS = "Dns"

// ReasonReservedPort is that of the warning about a port that the router treats in its own way.
const ReasonReservedPort = "ReservedPort"

// These say why a port is refused.
const (
	DNSPortReason        = "CloudStack balances no port 53 on a source NAT address, where its router serves DNS"
	StatisticsPortReason = "CloudStack keeps port 8081 for its router's statistics, " +
		"unless its setting network.loadbalancer.haproxy.stats.port has been changed"
)

// CheckBalancerSources refuses sources that a load balancer rule cannot hold.
func CheckBalancerSources[T ~string](sources []T) error {
	length := len(sources) - 1
	for _, source := range sources {
		length += len(source)
	}
	if length <= MaxSourcesLength {
		return nil
	}
	return fmt.Errorf("%d ranges take %d characters, and CloudStack keeps only %d for a load balancer rule; use fewer and wider ranges",
		len(sources), length, MaxSourcesLength)
}
