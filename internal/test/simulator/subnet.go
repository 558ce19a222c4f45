package simulator

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
)

var anywhere = netip.MustParsePrefix("0.0.0.0/0")

// subnet hands out the guest addresses of a network.
type subnet struct {
	cidr                 netip.Prefix
	gateway, first, last netip.Addr
	next                 netip.Addr
	used                 map[netip.Addr]bool
}

func newSubnet(cidr netip.Prefix, gateway netip.Addr) *subnet {
	s := &subnet{cidr: cidr, gateway: gateway, first: cidr.Addr().Next(), last: broadcast(cidr).Prev(), used: map[netip.Addr]bool{}}
	s.next = s.first
	return s
}

// subnetOf puts the gateway at the first address.
func subnetOf(cidr netip.Prefix) *subnet { return newSubnet(cidr, cidr.Addr().Next()) }

func parseSubnet(gateway, netmask string) (*subnet, error) {
	gw, err := netip.ParseAddr(gateway)
	if err != nil || !gw.Is4() {
		return nil, invalid("Invalid gateway %s", gateway)
	}
	bits, size := net.IPMask(net.ParseIP(netmask).To4()).Size()
	if size == 0 || bits < 8 || bits > 30 {
		return nil, invalid("Invalid netmask %s", netmask)
	}
	s := newSubnet(netip.PrefixFrom(gw, bits).Masked(), gw)
	if !s.covers(gw) {
		return nil, invalid("Invalid gateway IP provided. Either the IP is broadcast or network IP.")
	}
	return s, nil
}

// narrow sets the range that a shared network hands out.
func (s *subnet) narrow(startIP, endIP string) error {
	start, _ := netip.ParseAddr(startIP) // no subnet covers a failed parse
	end, _ := netip.ParseAddr(cmp.Or(endIP, startIP))
	if !s.covers(start) || !s.covers(end) || end.Less(start) {
		return invalid("StartIp/endIp within the subnet are required when create network of type Shared")
	}
	s.first, s.next, s.last = start, start, end
	return nil
}

func broadcast(p netip.Prefix) netip.Addr {
	b, mask := p.Addr().As4(), net.CIDRMask(p.Bits(), 32)
	for i := range b {
		b[i] |= ^mask[i]
	}
	return netip.AddrFrom4(b)
}

func (s *subnet) netmask() string          { return net.IP(net.CIDRMask(s.cidr.Bits(), 32)).String() }
func (s *subnet) covers(a netip.Addr) bool { return s.first.Compare(a) <= 0 && a.Compare(s.last) <= 0 }
func (s *subnet) free(a netip.Addr) bool   { return s.covers(a) && a != s.gateway && !s.used[a] }

// pick returns a free address without taking it. It goes round the range from next.
func (s *subnet) pick() (netip.Addr, bool) {
	for start := s.next; ; {
		a := s.next
		if s.next = a.Next(); !s.covers(s.next) {
			s.next = s.first
		}
		if s.free(a) {
			return a, true
		}
		if s.next == start {
			return netip.Addr{}, false
		}
	}
}

// cidrs is a rule's list of ranges, as they were written.
type cidrs []netip.Prefix

func parseCIDRs(list []string) (cidrs, error) {
	var out cidrs
	for _, s := range list {
		p, err := netip.ParsePrefix(s)
		if err != nil {
			return nil, invalid("Source CIDRs formatting error %s", s)
		}
		out = append(out, p)
	}
	return out, nil
}

// admit takes an empty list to mean anywhere.
func (l cidrs) admit(a netip.Addr) bool {
	return len(l) == 0 || slices.ContainsFunc(l, func(p netip.Prefix) bool { return p.Contains(a) })
}

// shareLiteral is the real server's test for conflicts: it ignores ranges that
// merely overlap.
func (l cidrs) shareLiteral(other cidrs) bool {
	return len(l)+len(other) == 0 || slices.ContainsFunc(l, func(p netip.Prefix) bool { return slices.Contains(other, p) })
}

func (l cidrs) orAnywhere() cidrs {
	if len(l) == 0 {
		return cidrs{anywhere}
	}
	return l
}

func (l cidrs) String() string { return strings.Join(convert(l, netip.Prefix.String), ",") }

func encloses(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}
