package resolve

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"k8s.io/utils/ptr"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func listCIDRs(cidrs []infrav1.CIDR) string {
	return listOf(cidrs, func(cidr infrav1.CIDR) string { return string(cidr) })
}

// OffersAddress reports whether an address lies in the ranges for virtual IPs.
func OffersAddress(offer *platformv1.VirtualIP, address string) bool {
	ip, _ := netip.ParseAddr(address)
	return offer != nil && slices.ContainsFunc(offer.CIDRs, func(cidr infrav1.CIDR) bool { return compose.Prefix(cidr).Contains(ip) })
}

// virtualIP is empty behind NAT, and while one is being picked.
func (r Resolver) virtualIP() string {
	address := cmp.Or(r.xr.Spec.API.VirtualIP, r.last.Infrastructure.ControlPlaneEndpoint.Host)
	if picked := r.xr.Status.Supplies.VirtualIP; address == "" && r.isNew && OffersAddress(r.profile.Spec.VirtualIP, picked) {
		return picked
	}
	return address
}

func (r Resolver) lacksVirtualIP() bool {
	return r.isNew && r.profile.Spec.VirtualIP != nil && r.virtualIP() == ""
}

func (r Resolver) checkEndpoint() *problem.Problem {
	spec, offer := r.xr.Spec, r.profile.Spec
	address := r.virtualIP()
	direct := address != "" || r.lacksVirtualIP()
	switch {
	case len(spec.API.AllowedCIDRs) > 0 && len(offer.ManagementCIDRs) == 0:
		return invalid("api.allowedCIDRs",
			"api.allowedCIDRs would lock the management cluster out, because CloudProfile %s has no managementCIDRs", r.profile.Name)
	case direct && spec.SSH != nil && len(spec.SSH.AllowedCIDRs) > 0:
		return invalid("ssh.allowedCIDRs", "ssh.allowedCIDRs needs a network behind NAT; with a virtual IP the machines are reached directly")
	case direct && ptr.Deref(spec.LoadBalancers, false):
		return invalid("loadBalancers",
			"loadBalancers needs a network behind NAT; with a virtual IP, announce Services from within the cluster, as kube-vip can")
	case !r.isNew && address != r.last.Infrastructure.ControlPlaneEndpoint.Host:
		return invalid("api.virtualIP", "api.virtualIP cannot be changed: it is in the cluster's certificates")
	case !r.isNew, address == "":
		return nil
	case offer.VirtualIP == nil:
		return invalid("api.virtualIP", "CloudProfile %s puts clusters behind a load balancer; remove api.virtualIP", r.profile.Name)
	case !OffersAddress(offer.VirtualIP, address):
		return invalid("api.virtualIP", "set api.virtualIP to an unused address in %s, or remove it to have one picked",
			listCIDRs(offer.VirtualIP.CIDRs))
	case slices.Contains(r.profile.Status.UnusableVirtualIPs, spec.API.VirtualIP):
		return invalid("api.virtualIP",
			"api.virtualIP %s is the network's own, its gateway's or its router's; choose another, or remove it to have one picked", address)
	}
	return nil
}

// outsideOf returns the first of some ranges that lies in none of the bounds, if there are any.
func outsideOf(bounds, cidrs []infrav1.CIDR) infrav1.CIDR {
	for _, cidr := range cidrs {
		if len(bounds) > 0 && !compose.Within(compose.Prefix(cidr), bounds) {
			return cidr
		}
	}
	return ""
}

// takeAllowList holds a list to the profile's policy when the team changes it or asks for a revision, and not before.
func (r Resolver) takeAllowList(next *blueprint.Blueprint) *problem.Problem {
	policy, last := r.profile.Spec.AllowedCIDRs, r.last.Infrastructure
	check := func(field string, asked, had []infrav1.CIDR) *problem.Problem {
		if outside := outsideOf(policy.Within, asked); outside != "" && (r.refresh || !slices.Equal(asked, had)) {
			return refuse(platformv1.ReasonLimitExceeded, field, "%s has %s, and CloudProfile %s allows only ranges within %s",
				field, outside, r.profile.Name, listCIDRs(policy.Within))
		}
		return nil
	}
	list := &next.Infrastructure.LoadBalancer.AllowedCIDRs
	refused := cmp.Or(check("api.allowedCIDRs", *list, last.LoadBalancer.AllowedCIDRs),
		check("ssh.allowedCIDRs", next.Infrastructure.SSH.AllowedCIDRs, last.SSH.AllowedCIDRs))
	switch gaveNone := r.last.DefaultAllowList || len(last.LoadBalancer.AllowedCIDRs) == 0; {
	case len(*list) > 0:
	case gaveNone && !r.refresh:
		*list = last.LoadBalancer.AllowedCIDRs
	case len(policy.Default) > 0:
		*list = policy.Default
	default:
		*list = policy.Within
	}
	next.DefaultAllowList = len(r.xr.Spec.API.AllowedCIDRs) == 0 && len(*list) > 0
	return refused
}

var (
	// anotherKey matches the beginning of a key, whose data always starts with the length of its type.
	anotherKey = regexp.MustCompile(`(ssh|ecdsa|sk)-\S+\s+AAAA`)
	// notPlain matches what YAML would read as more than text. Cluster API writes a key without quotes.
	notPlain = regexp.MustCompile(`^[^A-Za-z]|: | #|[^ -~]`)
)

// ReadKey reads a line of an authorized_keys file as OpenSSH does. It drops the comment, so that editing one replaces no machine.
func ReadKey(line string) (string, error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case strings.ContainsAny(line, "\r\n"):
		return "", errors.New("has several lines; give each key as an item of its own, on one line")
	case err != nil:
		return "", errors.New(`is no whole public key, such as "ssh-ed25519 AAAA..."; it may have been wrapped or cut short`)
	case anotherKey.MatchString(comment):
		return "", errors.New("holds two keys; give each as an item of its own")
	}
	read := strings.TrimSpace(strings.Join(options, ",") + " " + key.Type() + " " + base64.StdEncoding.EncodeToString(key.Marshal()))
	if notPlain.MatchString(read) || render.TemplateSyntax.MatchString(read) {
		return "", errors.New(`has an option with ": ", " #", a template's braces or a character beyond ASCII, which user data cannot carry`)
	}
	return read, nil
}

// takeKeys lets through a damaged key that the machines have already, so that their cluster can still be edited.
func (r Resolver) takeKeys(next *blueprint.Blueprint) *problem.Problem {
	var keys []string
	for i, line := range ptr.Deref(r.xr.Spec.SSH, platformv1.SSH{}).AuthorizedKeys {
		key, err := ReadKey(line)
		if err != nil {
			fields := strings.Fields(line)
			key = strings.Join(fields[:min(len(fields), 2)], " ")
			if _, damage := ReadKey(key); damage == nil || !slices.Contains(r.last.AuthorizedKeys, key) {
				field := fmt.Sprintf("ssh.authorizedKeys[%d]", i)
				return invalid(field, "%s %v", field, err)
			}
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	next.AuthorizedKeys = slices.Compact(keys)
	return nil
}
