package cloudstack

// The directions of traffic.
const (
	Ingress = "Ingress"
	Egress  = "Egress"
)

// Traffic is what a firewall rule or an ACL item matches, apart from addresses.
type Traffic struct {
	// Protocol is tcp, udp, icmp or all; an ACL item may have a protocol number.
	Protocol string
	// Zero ports mean every port. EndPort defaults to StartPort.
	StartPort int
	EndPort   int
	// ICMPType and ICMPCode are nil unless the protocol is icmp. There, -1 means
	// any, and is what CloudStack puts in place of nil.
	ICMPType *int
	ICMPCode *int
}

// wireTraffic is Traffic in a reply, where ports may be strings.
type wireTraffic struct {
	Protocol  string `json:"protocol"`
	StartPort number `json:"startport"`
	EndPort   number `json:"endport"`
	ICMPType  *int   `json:"icmptype"`
	ICMPCode  *int   `json:"icmpcode"`
}

func (w wireTraffic) traffic() Traffic {
	return Traffic{Protocol: w.Protocol, StartPort: int(w.StartPort), EndPort: int(w.EndPort), ICMPType: w.ICMPType, ICMPCode: w.ICMPCode}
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
	set(p.SetStartport, t.StartPort)
	set(p.SetEndport, t.EndPort)
	if t.ICMPType != nil {
		p.SetIcmptype(*t.ICMPType)
	}
	if t.ICMPCode != nil {
		p.SetIcmpcode(*t.ICMPCode)
	}
}
