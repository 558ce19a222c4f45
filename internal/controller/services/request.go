package services

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	// Class may be given as a Service's loadBalancerClass, which keeps other controllers off it.
	Class = "cloudstack.crossplane.io/load-balancer"

	// maxOpenings bounds a Service's ports times its ranges, since each pair is a firewall rule.
	maxOpenings = 100

	firstNodePort, lastNodePort = 30000, 32767

	httpPort = 80
)

// http1Protocols are the values of appProtocol whose connections begin as HTTP/1 without TLS.
var http1Protocols = []string{"http", "http1", "http/1.1", "www", "www-http", "ws", "kubernetes.io/ws"}

// The reasons that a Service shows, beside those of managed resources.
const (
	reasonReady         xpv2.ConditionReason = "Ready"
	reasonProvisioning  xpv2.ConditionReason = "Provisioning"
	reasonNoNodes       xpv2.ConditionReason = "NoNodes"
	reasonUnsupported   xpv2.ConditionReason = "Unsupported"
	reasonLimitExceeded xpv2.ConditionReason = "LimitExceeded"
)

func isOurs(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && *cmp.Or(service.Spec.LoadBalancerClass, new(Class)) == Class
}

// asks reports whether a Service is to have an address of ours. One that has another controller's keeps that.
func asks(service *corev1.Service) bool {
	return service != nil && isOurs(service) && !meta.WasDeleted(service) &&
		(meta.FinalizerExists(service, Finalizer) || conditionOf(service) != nil || len(service.Status.LoadBalancer.Ingress) == 0)
}

// request is a Service that has been found possible. Its JSON is a stored format.
type request struct {
	address string
	Ports   []port         `json:"ports"`
	Sources []cloudv1.CIDR `json:"sources"`
	Sticky  bool           `json:"sticky,omitempty"`
	// Forwarded is true for a Service with UDP, which CloudStack's router cannot balance. All its ports are then
	// forwarded to one node, since a balanced port can share neither its number nor, on some networks, its address.
	Forwarded bool `json:"forwarded,omitempty"`
	// Local is true if only a node with one of the Service's Pods answers.
	Local bool `json:"local,omitempty"`
	// Former is the last request that was in force. Its openings stay until this one's work.
	Former *request `json:"former,omitempty"`
}

type port struct {
	Protocol string `json:"protocol"`
	Public   int32  `json:"public"`
	Node     int32  `json:"node"`
}

func requestOf(service *corev1.Service, limits infrav1.Services, network *cloudv1.NetworkObservation) (request, *problem.Problem) {
	spec := service.Spec
	r := request{address: strings.TrimSpace(spec.LoadBalancerIP), Sticky: spec.SessionAffinity == corev1.ServiceAffinityClientIP}
	r.Local = isLocal(service)
	if refused := checkAnnotations(service); refused != nil {
		return r, refused
	}
	if most := int(cmp.Or(limits.MaxPorts, infrav1.DefaultMaxPorts)); len(spec.Ports) > most {
		return r, problem.New(reasonLimitExceeded, "it has %d ports, and may have %d", len(spec.Ports), most)
	}
	if len(spec.IPFamilies) > 0 && !slices.Contains(spec.IPFamilies, corev1.IPv4Protocol) {
		return r, problem.New(reasonUnsupported, "CloudStack balances only IPv4")
	}
	if address, err := netip.ParseAddr(r.address); r.address != "" && (err != nil || !address.Is4()) {
		return r, problem.New(reasonUnsupported, "loadBalancerIP %.64q is not an IPv4 address", r.address)
	}
	for _, p := range spec.Ports {
		switch {
		case p.Protocol != corev1.ProtocolTCP && p.Protocol != corev1.ProtocolUDP:
			return r, problem.New(reasonUnsupported, "port %d is for %.8s, and CloudStack passes on only TCP and UDP", p.Port, p.Protocol)
		case p.NodePort == 0:
			return r, problem.New(reasonUnsupported,
				"port %d has no node port, through which CloudStack would reach it; remove allocateLoadBalancerNodePorts", p.Port)
		}
		r.Ports = append(r.Ports, port{strings.ToLower(string(p.Protocol)), p.Port, p.NodePort})
		r.Forwarded = r.Forwarded || p.Protocol == corev1.ProtocolUDP
	}
	return r.withSourcesOf(service, network)
}

func isLocal(service *corev1.Service) bool {
	return service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func (r request) withSourcesOf(service *corev1.Service, network *cloudv1.NetworkObservation) (request, *problem.Problem) {
	var refused *problem.Problem
	if r.Sources, refused = sourcesOf(service); refused != nil {
		return r, refused
	}
	if len(r.Ports)*len(r.Sources) > maxOpenings {
		return r, problem.New(reasonLimitExceeded, "its %d ports and %d source ranges would need more than %d rules",
			len(r.Ports), len(r.Sources), maxOpenings)
	}
	return r, r.checkTier(network)
}

// warning says what the router will do to a balanced port that its Service does not expect, or returns "".
func (r request) warning(service *corev1.Service, served bool) string {
	for _, p := range service.Spec.Ports {
		protocol := strings.ToLower(*cmp.Or(p.AppProtocol, new("http")))
		switch {
		case r.Forwarded:
		case p.Port == httpPort && !slices.Contains(http1Protocols, protocol):
			return fmt.Sprintf("CloudStack's router takes port 80 for HTTP/1, so its appProtocol %.64q will not pass; use another port", protocol)
		case p.Port == cloudv1.StatisticsPort && !served:
			return cloudv1.StatisticsPortReason
		}
	}
	return ""
}

func (r request) restricted() bool { return r.Sources[0] != cloudv1.Anywhere }

// checkTier is for a VPC. There a balanced port has its sources in its rule, and only the tier's ACL list opens a forwarded one.
func (r request) checkTier(network *cloudv1.NetworkObservation) *problem.Problem {
	switch {
	case network.VPCID == "":
		return nil
	case !r.Forwarded:
		if err := cloudv1.CheckBalancerSources(r.Sources); err != nil {
			return problem.New(reasonLimitExceeded, "loadBalancerSourceRanges is too long for a VPC: %v", err)
		}
		return nil
	case slices.ContainsFunc(r.Ports, func(p port) bool { return p.Node < firstNodePort || p.Node > lastNodePort }):
		// The entry opens its port on the whole tier, and the team could make any port a node port, such as SSH's.
		return problem.New(reasonUnsupported, "in a VPC, a Service with UDP needs node ports from %d to %d", firstNodePort, lastNodePort)
	case network.Ownership != cloudv1.Borrowed:
		return nil
	case r.restricted():
		return problem.New(reasonUnsupported,
			"source ranges for UDP would depend on the ACL list of tier %s, which is not the cluster's own", network.Name)
	case !compose.TakesEntries(network) && network.ACLName != cloudv1.ACLDefaultAllow:
		return problem.New(reasonUnsupported, "UDP needs an entry in the ACL list of tier %s, which has no list that takes one", network.Name)
	}
	return nil
}
