package compose

import (
	"crypto/sha256"
	"fmt"
	"strings"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// Everything here is a stored format. A child's name is part of its marker in CloudStack, so a
// change would disown running resources.

const maxHostname = 63

// digest tells values apart in a key.
func digest(values ...any) string {
	hash := sha256.New()
	for _, value := range values {
		fmt.Fprintf(hash, "%v\x00", value)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:4])
}

// childName depends on no UID, so it is the same after a move or a restore.
func childName(owner, key string) string { return owner + "-" + key }

func affinityKey(group infrav1.AffinityGroup) string {
	return "affinity-" + digest(group.Name, group.Affinity, group.Given, group.ProviderConfig)
}

// AffinityGroupName returns the CloudStack name of the group for one pool of machines in one
// failure domain. Names are unique in an account, which several namespaces may share.
func AffinityGroupName(namespace, pool, failureDomain string, affinity infrav1.Affinity) string {
	_, owner, _ := strings.Cut(pool, "/")
	return fmt.Sprintf("%.100s-%s-%.100s-%s", owner, affinity, failureDomain, digest(namespace, pool, failureDomain))
}

// hostname returns an object's name if CloudStack takes it as a VM's, and else a near one.
func hostname(name string) string {
	host := strings.ReplaceAll(name, ".", "-")
	if host == "" || host[0] < 'a' {
		host = "vm-" + host
	}
	if host == name {
		return name
	}
	suffix := "-" + digest(name)
	return host[:min(len(host), maxHostname-len(suffix))] + suffix
}
