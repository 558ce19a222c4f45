package cloudstack

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// leastMemoryMiB holds for a custom offering that has no bounds of its own.
const leastMemoryMiB = 32

type offeringBounds struct {
	MinCPUs   number `json:"mincpunumber"`
	MaxCPUs   number `json:"maxcpunumber"`
	MinMemory number `json:"minmemory"`
	MaxMemory number `json:"maxmemory"`
}

// Details returns a VM's details as plain text.
func Details[V ~string](given map[string]V) map[string]string {
	details := make(map[string]string, len(given))
	for key, value := range given {
		details[key] = string(value)
	}
	return details
}

// Size returns what an offering gives a VM with some details. What they leave open is zero.
func (o ServiceOffering) Size(details map[string]string) (cpus, memoryMiB int) {
	return cmp.Or(o.CPUs, positive(details["cpuNumber"])), cmp.Or(o.MemoryMiB, positive(details["memory"]))
}

func positive(text string) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

// CheckSize fails if the details size a custom offering in a way that a deploy would be refused for.
func (o ServiceOffering) CheckSize(details map[string]string) error {
	if !o.Custom {
		return nil
	}
	var missing []string
	for _, figure := range []struct {
		detail      string
		fixed       int
		least, most number
	}{
		{"cpuNumber", o.CPUs, o.Bounds.MinCPUs, o.Bounds.MaxCPUs},
		{"cpuSpeed", o.CPUSpeedMHz, 0, 0},
		{"memory", o.MemoryMiB, cmp.Or(o.Bounds.MinMemory, leastMemoryMiB), o.Bounds.MaxMemory},
	} {
		text, given := details[figure.detail]
		switch value := number(positive(text)); {
		case figure.fixed > 0 && given:
			return errorf(InvalidParameter, "service offering %q fixes %s at %d; remove that detail", o.Name, figure.detail, figure.fixed)
		case figure.fixed > 0:
		case value == 0:
			missing = append(missing, figure.detail)
		case value < figure.least:
			return errorf(InvalidParameter, "the detail %s is %d, and service offering %q needs at least %d", figure.detail, value, o.Name,
				figure.least)
		case value > cmp.Or(figure.most, math.MaxInt32):
			return errorf(InvalidParameter, "the detail %s is %d, and service offering %q allows at most %d", figure.detail, value, o.Name,
				figure.most)
		}
	}
	if len(missing) > 0 {
		return errorf(InvalidParameter, "service offering %q is custom, and needs a positive number in each of these details: %s",
			o.Name, strings.Join(missing, ", "))
	}
	return nil
}

// CheckDetails fails for details that a deploy is refused for, or that are cut, whatever the offering.
func CheckDetails(details map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(details)) {
		switch {
		case key == "" || utf8.RuneCountInString(key) > maxNameLength:
			return errorf(InvalidParameter, "the name of the detail %.40q must have 1 to %d characters", key, maxNameLength)
		case strings.ContainsFunc(key, unicode.IsControl):
			return errorf(InvalidParameter, "the name of the detail %.40q has a control character", key)
		case strings.HasPrefix(key, "extraconfig"):
			return errorf(InvalidParameter, "CloudStack takes no detail whose name starts with extraconfig, as %q does", key)
		case key == "rootdisksize" && positive(details[key]) == 0:
			return errorf(InvalidParameter, "the detail rootdisksize must be a positive number of GiB")
		}
	}
	for _, pair := range [][2]string{{"miniops", "maxiops"}, {"minIopsDo", "maxIopsDo"}} {
		least, leastErr := strconv.ParseInt(details[pair[0]], 10, 64)
		most, mostErr := strconv.ParseInt(details[pair[1]], 10, 64)
		if details[pair[0]]+details[pair[1]] != "" && (leastErr != nil || mostErr != nil || least > most) {
			return errorf(InvalidParameter, "the details %s and %s must both be whole numbers, the first not above the second", pair[0], pair[1])
		}
	}
	return nil
}

// CheckRootDisk fails if a VM cannot have a root disk of some size. Zero asks for none in particular.
func CheckRootDisk(offering ServiceOffering, template Template, sizeGiB int64) error {
	switch fixed := offering.RootDiskSizeGiB; {
	case sizeGiB != 0 && fixed != 0 && sizeGiB != fixed:
		return errorf(InvalidParameter, "service offering %q fixes the root disk at %d GiB, so it cannot be %d GiB", offering.Name, fixed,
			sizeGiB)
	case sizeGiB+fixed == 0:
	case template.DeployAsIs:
		return errorf(InvalidParameter,
			"template %q is deployed as it is, so neither the VM nor its service offering may set the size of the root disk",
			template.Name)
	case cmp.Or(fixed, sizeGiB) < template.sizeGiB():
		return errorf(InvalidParameter, "a root disk of %d GiB is smaller than template %q, of %d GiB", cmp.Or(fixed, sizeGiB),
			template.Name, template.sizeGiB())
	}
	return nil
}

// sizeGiB is rounded up.
func (t Template) sizeGiB() int64 { return (t.SizeBytes + 1<<30 - 1) >> 30 }

// CheckDataDisk fails if an offering cannot give a disk of some size. Zero asks for the offering's own.
func (c *Client) CheckDataDisk(ctx context.Context, offering DiskOffering, sizeGiB int64) error {
	switch {
	case offering.Custom && sizeGiB == 0:
		return errorf(InvalidParameter, "disk offering %q is custom, and needs a size", offering.Name)
	case !offering.Custom && sizeGiB != 0:
		return errorf(InvalidParameter, "disk offering %q has a fixed size of %d GiB; give no size", offering.Name, offering.SizeGiB)
	case !offering.Custom:
		return nil
	}
	limits, err := c.Capabilities(ctx)
	if err == nil && limits.MaxDiskGiB > 0 && (sizeGiB < limits.MinDiskGiB || sizeGiB > limits.MaxDiskGiB) {
		return errorf(InvalidParameter,
			"a disk of %d GiB is outside the %d to %d GiB that CloudStack's settings custom.diskoffering.size.* allow",
			sizeGiB, limits.MinDiskGiB, limits.MaxDiskGiB)
	}
	return err
}
