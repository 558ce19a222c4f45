// Package incluster recognises what CloudStack's own cloud controller and CSI driver make. They mark nothing.
package incluster

import (
	"regexp"
	"strings"
)

// CSIDriver is the driver's name in a PersistentVolume, whose handle is the ID of a volume.
const CSIDriver = "csi.cloudstack.apache.org"

var (
	ruleName   = regexp.MustCompile(`^(a[0-9a-f]{31})-(tcp|udp|tcp-proxy)-[0-9]+$`)
	volumeName = regexp.MustCompile(`^pvc-[0-9a-f-]{36}$`)
)

// BalancerName is how the names of a Service's load balancer rules begin.
func BalancerName(serviceUID string) string {
	name := "a" + strings.ReplaceAll(serviceUID, "-", "")
	return name[:min(len(name), 32)]
}

// BalancerOf returns the BalancerName in a rule's name, or "" if the cloud controller would not call a rule so.
func BalancerOf(rule string) string {
	if match := ruleName.FindStringSubmatch(rule); match != nil {
		return match[1]
	}
	return ""
}

// IsVolumeName reports whether the CSI driver would call a volume so.
func IsVolumeName(name string) bool { return volumeName.MatchString(name) }
