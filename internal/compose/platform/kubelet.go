package platform

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

var (
	percentage = regexp.MustCompile(`^(100|[0-9]{1,2}(\.[0-9]{1,8})?)%$`)
	gateName   = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// maxAmount bounds what the schema cannot.
const maxAmount = 16

func quantityOf(amount string) (resource.Quantity, error) {
	if len(amount) > maxAmount {
		return resource.Quantity{}, resource.ErrFormatWrong
	}
	return resource.ParseQuantity(amount)
}

func (p *problems) checkKubelet(kubelet platformv1.Kubelet) {
	checkAmount := func(field string, amount platformv1.Scalar) {
		if quantity, err := quantityOf(string(amount)); err != nil || quantity.Sign() < 0 {
			p.add("nodes.kubelet."+field, fmt.Errorf("%.32q is not a quantity, such as 500m or 512Mi", amount))
		}
	}
	checkAmounts := func(field string, amounts map[string]platformv1.Scalar, keys ...string) {
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			if !slices.Contains(keys, key) {
				p.add("nodes.kubelet."+field, fmt.Errorf("the kubelet does not know %q; it knows %s", key, strings.Join(keys, ", ")))
			} else if field != "evictionHard" || !percentage.MatchString(string(amounts[key])) {
				checkAmount(field+"."+key, amounts[key])
			}
		}
	}
	resources := []string{"cpu", "memory", "ephemeral-storage", "pid"}
	checkAmounts("systemReserved", kubelet.SystemReserved, resources...)
	checkAmounts("kubeReserved", kubelet.KubeReserved, resources...)
	checkAmounts("evictionHard", kubelet.EvictionHard,
		"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "pid.available")
	if kubelet.ContainerLogMaxSize != "" {
		checkAmount("containerLogMaxSize", kubelet.ContainerLogMaxSize)
	}
	for _, gate := range slices.Sorted(maps.Keys(kubelet.FeatureGates)) {
		if !gateName.MatchString(gate) {
			p.add("nodes.kubelet.featureGates", fmt.Errorf("%q is not the name of a feature gate, such as GracefulNodeShutdown", gate))
		}
	}
	// These are the kubelet's defaults.
	if low, high := cmp.Or(kubelet.ImageGCLowThresholdPercent, 80), cmp.Or(kubelet.ImageGCHighThresholdPercent, 85); low >= high {
		p.add("nodes.kubelet.imageGCLowThresholdPercent", fmt.Errorf("it is %d, and must be below imageGCHighThresholdPercent, which is %d", low, high))
	}
}

// CheckRoom reports a size of which the kubelet's reservations would leave nothing, so that the kubelet would not start.
// What CloudStack has not told of the size passes.
func CheckRoom(kubelet *platformv1.Kubelet, size platformv1.OfferedSize) error {
	if kubelet == nil {
		return nil
	}
	thresholds := kubelet.EvictionHard
	if len(thresholds) == 0 {
		thresholds = map[string]platformv1.Scalar{"memory.available": "100Mi", "nodefs.available": "10%"}
	}
	for _, has := range []struct {
		resource, signal, unit string
		amount, scale          float64
	}{
		{"cpu", "", "cores", float64(size.CPUs), 1},
		{"memory", "memory.available", "MiB", float64(size.MemoryMiB), 1 << 20},
		{"ephemeral-storage", "nodefs.available", "GB", float64(size.RootDiskSizeInGB), 1 << 30},
	} {
		var reserved float64
		for _, amount := range []platformv1.Scalar{kubelet.SystemReserved[has.resource], kubelet.KubeReserved[has.resource], thresholds[has.signal]} {
			// What cannot be read is a problem of its own.
			number, isShare := strings.CutSuffix(string(amount), "%")
			if quantity, _ := quantityOf(number); isShare {
				reserved += quantity.AsApproximateFloat64() / 100 * has.amount
			} else {
				reserved += quantity.AsApproximateFloat64() / has.scale
			}
		}
		if has.amount > 0 && reserved >= has.amount {
			return fmt.Errorf("nodes.kubelet keeps %.6g %s of %s from Pods, and size %s has %g", reserved, has.unit, has.resource, size.Name, has.amount)
		}
	}
	return nil
}

// checkRoom judges the machines that a cluster does not have yet.
func (r resolver) checkRoom(next *blueprint) *refusal {
	for _, p := range next.pools() {
		runs := slices.ContainsFunc(r.last.pools(), func(had pool) bool { return had.Size.Name == p.Size.Name })
		i := slices.IndexFunc(r.profile.Status.Sizes, func(size platformv1.OfferedSize) bool { return size.Name == p.Size.Name })
		if i < 0 || runs && !r.refresh {
			continue
		}
		if err := CheckRoom(next.Nodes.Kubelet, r.profile.Status.Sizes[i]); err != nil {
			return refuse(platformv1.ReasonProfileInvalid, "no machine of %s could run: in CloudProfile %s, %v", p, r.profile.Name, err)
		}
	}
	return nil
}
