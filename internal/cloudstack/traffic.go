package cloudstack

// The directions of traffic.
const (
	Ingress = "Ingress"
	Egress  = "Egress"
)

// Traffic is what a firewall rule or an ACL item matches, apart from addresses.
type Traffic struct {
	// Protocol is tcp, udp, icmp or all; an ACL item may have a protocol number.
	Protocol string `json:"protocol"`
	// Zero ports mean every port. EndPort defaults to StartPort.
	StartPort Port `json:"startport"`
	EndPort   Port `json:"endport"`
	// ICMPType and ICMPCode are nil unless the protocol is icmp. There, -1 means
	// any, and is what CloudStack puts in place of nil.
	ICMPType *int `json:"icmptype"`
	ICMPCode *int `json:"icmpcode"`
}

// trafficParams is what the SDK's parameters for every such rule have in common.
type trafficParams interface {
	SetProtocol(string)
	SetStartport(int)
	SetEndport(int)
	SetIcmptype(int)
	SetIcmpcode(int)
}

func (t Traffic) apply(p trafficParams) {
	p.SetProtocol(t.Protocol)
	set(p.SetStartport, int(t.StartPort))
	set(p.SetEndport, int(t.EndPort))
	if t.ICMPType != nil {
		p.SetIcmptype(*t.ICMPType)
	}
	if t.ICMPCode != nil {
		p.SetIcmpcode(*t.ICMPCode)
	}
}
