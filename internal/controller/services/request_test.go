package services

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func TestRequests(t *testing.T) {
	type service = corev1.Service
	ranges := func(all ...string) func(*service) { return func(s *service) { s.Spec.LoadBalancerSourceRanges = all } }
	annotated := func(text string) func(*service) {
		return func(s *service) {
			s.Annotations = map[string]string{corev1.AnnotationLoadBalancerSourceRangesKey: text}
		}
	}
	controllers := func(key, text string, own ...string) func(*service) {
		return func(s *service) {
			s.Annotations, s.Spec.LoadBalancerSourceRanges = map[string]string{
				"service.beta.kubernetes.io/cloudstack-load-balancer-" + key: text,
			}, own
		}
	}
	udp := func(all ...string) func(*service) {
		return func(s *service) { s.Spec.Ports[0].Protocol, s.Spec.LoadBalancerSourceRanges = corev1.ProtocolUDP, all }
	}
	var many []string
	for i := range maxOpenings + 1 {
		many = append(many, fmt.Sprintf("192.0.2.%d/32", i))
	}
	for name, c := range map[string]struct {
		change func(*service)
		// list is the ACL list of a borrowed tier, if it is on one.
		list, want string
	}{
		"no ranges":                   {ranges(), "", "[0.0.0.0/0]"},
		"ranges as people type them":  {ranges(" 198.51.100.0/24 ", "192.0.2.7/24", "192.0.2.0/24"), "", "[192.0.2.0/24 198.51.100.0/24]"},
		"the older annotation":        {annotated("192.0.2.0/24, 198.51.100.0/24"), "", "[192.0.2.0/24 198.51.100.0/24]"},
		"an address for a range":      {annotated("192.0.2.7"), "", `Unsupported: the source range "192.0.2.7"`},
		"the cloud controller's list": {controllers("source-cidrs", "192.0.2.0/24, 198.51.100.0/24"), "", "[192.0.2.0/24 198.51.100.0/24]"},
		"what both lists admit": {
			controllers("source-cidrs", "192.0.2.0/24,10.0.0.0/8", "192.0.2.128/25", "198.51.100.0/24"), "", "[192.0.2.128/25]",
		},
		"lists that admit nobody": {
			controllers("source-cidrs", "10.0.0.0/8", "192.0.2.0/24"), "", "Unsupported: its source ranges and",
		},
		"an empty list opens nothing": {controllers("source-cidrs", ""), "", `Unsupported: the source range ""`},
		"a misspelt annotation":       {controllers("source-cidr", "10.0.0.0/8"), "", "Unsupported: the annotation"},
		"the PROXY protocol":          {controllers("proxy-protocol", "true"), "", "Unsupported: the annotation"},
		"no PROXY protocol":           {controllers("proxy-protocol", "false"), "", "[0.0.0.0/0]"},
		"both families":               {ranges("::/0", "192.0.2.0/24"), "", "[192.0.2.0/24]"},
		"only IPv6 does not open it":  {ranges("2001:db8::/32"), "", "Unsupported: its source ranges"},
		"too many ranges":             {ranges(many...), "", "LimitExceeded: its 1 ports and 101"},
		"an IPv6 Service": {
			func(s *service) { s.Spec.IPFamilies = []corev1.IPFamily{corev1.IPv6Protocol} }, "", "Unsupported: CloudStack balances only IPv4",
		},
		"a name for an address":             {func(s *service) { s.Spec.LoadBalancerIP = "shop.example.com" }, "", "Unsupported: loadBalancerIP"},
		"no node port":                      {func(s *service) { s.Spec.Ports[0].NodePort = 0 }, "", "Unsupported: port 443 has no node port"},
		"TCP on a closed tier":              {ranges("192.0.2.0/24"), cloudv1.ACLDefaultDeny, "[192.0.2.0/24]"},
		"UDP on a closed tier":              {udp(), cloudv1.ACLDefaultDeny, "Unsupported: UDP needs an entry"},
		"a tier's port for SSH":             {func(s *service) { udp()(s); s.Spec.Ports[0].NodePort = 22 }, "theirs", "Unsupported: in a VPC"},
		"UDP on an open tier":               {udp(), cloudv1.ACLDefaultAllow, "[0.0.0.0/0]"},
		"UDP with ranges on another's list": {udp("192.0.2.0/24"), "theirs", "Unsupported: source ranges for UDP"},
	} {
		t.Run(name, func(t *testing.T) {
			s, network := newService("web"), &cloudv1.NetworkObservation{}
			if c.change(s); c.list != "" {
				network.VPCID, network.ACLID, network.ACLName, network.Ownership = "vpc", "list", c.list, cloudv1.Borrowed
			}
			trimmed, _ := trimService(s)
			r, refused := requestOf(trimmed.(*service), infrav1.Services{}, network)
			got := fmt.Sprint(r.Sources)
			if refused != nil {
				got = fmt.Sprint(refused.Reason, ": ", refused.Message)
			}
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestNamesAreAStoredFormat(t *testing.T) {
	if got, want := AddressName("demo", "shop/web"), "demo-shop-web-58910e93f6"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if AddressName("demo", "a-b/c") == AddressName("demo", "a/b-c") {
		t.Error("two Services share a name")
	}
}
