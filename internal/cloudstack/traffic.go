package cloudstack

// The directions of traffic.
const (
	Ingress = "Ingress"
	Egress  = "Egress"
)

// Traffic is what a firewall rule or an ACL item matches, apart from addresses.
type Traffic struct {
	// Protocol is tcp, udp, icmp or all; an ACL item may have a protocol number.
	Protocol string `param:"protocol"`
	// Zero ports mean every port. EndPort defaults to StartPort.
	StartPort int `param:"startport,omitempty"`
	EndPort   int `param:"endport,omitempty"`
	// ICMPType and ICMPCode are nil unless the protocol is icmp. There, -1 means
	// any, and is what CloudStack puts in place of nil.
	ICMPType *int `param:"icmptype,omitempty"`
	ICMPCode *int `param:"icmpcode,omitempty"`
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
