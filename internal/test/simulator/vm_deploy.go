package simulator

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

const (
	maxDetailLength = 5120
	maxUserDataGET  = 4 << 10
	maxUserDataPOST = 1 << 20
)

var (
	hostName    = regexp.MustCompile(`^[a-zA-Z]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?$`)
	uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

var deployCommands = []command{
	{name: "deployVirtualMachine", start: (*cloud).deployVirtualMachine, steps: 1, params: owned(
		ref("zoneid", kindZone).required(), ref("serviceofferingid", kindServiceOffering).required(), ref("templateid", kindTemplate),
		text("name"), text("displayname"), text("group"), text("customid"), text("hypervisor"), flag("startvm"),
		refs("networkids", kindNetwork), mapping("iptonetworklist"), text("ipaddress"),
		ref("diskofferingid", kindDiskOffering), number("size"), number("rootdisksize"), mapping("details"),
		text("userdata").upTo(maxUserDataPOST), text("keypair"), texts("keypairs"),
		refs("affinitygroupids", kindAffinityGroup), texts("affinitygroupnames"), refs("securitygroupids", kindSecurityGroup))},
}

// deployment is a VM that is being checked and has taken nothing yet.
type deployment struct {
	*vm
	cloud            *cloud
	request          *request
	requestedGroups  []*affinityGroup
	rootGiB, dataGiB int
}

func (c *cloud) deployVirtualMachine(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	d := &deployment{cloud: c, request: r, vm: &vm{
		record: c.anonymousRecord(r.text("name"), owner), state: vmStopped, group: r.text("group"), details: r.merged("details"),
		zone: c.zones.byID[r.text("zoneid")], offering: c.serviceOfferings.byID[r.text("serviceofferingid")],
		template: c.templates.byID[r.text("templateid")], diskOffering: c.diskOfferings.byID[r.text("diskofferingid")],
	}}
	for _, step := range []func() error{d.identify, d.checkTemplate, d.measure, d.personalize, d.connect, d.guard, d.insert} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	v := d.vm
	t := c.vmTask(v, nil, nil)
	if r.flagOr("startvm", true) {
		t = c.vmTask(v, c.beginStart, c.finishStart).after(v.beginRootDisk)
	}
	return t.creating(func() { c.failVM(v, r.fault.Effect == EffectFailRouter) }), nil
}

func (d *deployment) identify() error {
	if id := d.request.text("customid"); id != "" {
		switch {
		case !d.request.caller.isAdmin():
			return denied("Please check your permissions, you are not allowed to create/update custom id")
		case !uuidPattern.MatchString(id) || d.cloud.known[id] != "":
			return invalid("UUID: %s is malformed or already exists, so it can't be used as a custom id", id)
		}
		d.id = id
	}
	d.name = cmp.Or(d.name, "VM-"+d.id)
	d.displayName = cmp.Or(d.request.text("displayname"), d.name)
	return checkHostName(d.name)
}

func checkHostName(name string) error {
	if !hostName.MatchString(name) {
		return invalid("Invalid name. Vm name can contain ASCII letters 'a' through 'z', the digits '0' through '9', and the hyphen ('-'), " +
			"must be between 1 and 63 characters long, and can't start or end with \"-\" and can't start with digit")
	}
	return nil
}

func (d *deployment) checkTemplate() error {
	t := d.template
	switch {
	case t == nil:
		return invalid("Unable to deploy a virtual machine without templateid")
	case !t.launchableBy(d.owner):
		return d.owner.deniedOn(&t.record)
	case !t.ready() || t.hypervisor != hypervisor || !slices.Contains(t.zones, d.zone):
		return invalid("The template %s is not available for use in zone %s", t.id, d.zone.name)
	case !d.request.is("hypervisor", hypervisor):
		return invalid("Hypervisor passed to the deployVm call, is different from the hypervisor type of the template")
	}
	return nil
}

func (d *deployment) measure() (err error) {
	if d.size, err = d.offering.sizeFor(d.zone, d.details); err != nil {
		return err
	}
	for key, value := range d.details {
		d.details[key] = cut(value, maxDetailLength)
	}
	if d.request.has("rootdisksize") {
		d.details["rootdisksize"] = d.request.text("rootdisksize")
	}
	if _, asked := d.details["rootdisksize"]; asked && d.template.deployAsIs {
		return invalid("Overriding root disk size isn't supported for VMs deployed from deploy as-is templates")
	}
	if d.offering.rootDiskGiB != 0 && d.template.deployAsIs {
		return invalid("Failed to deploy Virtual Machine as a service offering with root disk size specified " +
			"cannot be used with a deploy as-is template")
	}
	d.rootGiB = d.offering.rootDiskGiB // silently wins over the request
	if asked, ok := d.details["rootdisksize"]; ok && d.rootGiB == 0 {
		if d.rootGiB, err = strconv.Atoi(asked); err != nil || d.rootGiB < templateSizeGiB {
			return invalid("Unsupported: rootdisksize override (%s GB) is smaller than template size (%d GB)", asked, templateSizeGiB)
		}
	}
	d.rootGiB = cmp.Or(d.rootGiB, templateSizeGiB)
	if d.diskOffering != nil {
		d.dataGiB, err = d.diskOffering.sizeFor(d.zone, d.request.number("size"))
	}
	return err
}

// sizeFor completes an offering's size from a VM's details.
func (o *serviceOffering) sizeFor(z *zone, details map[string]string) (computeSize, error) {
	size := o.size
	if o.zone != nil && o.zone != z {
		return size, invalid("Service offering %s is not available in zone %s", o.name, z.name)
	}
	if err := checkDetails(details); err != nil {
		return size, err
	}
	k := o.constraints
	for _, figure := range []struct {
		key, name   string
		value       *int
		least, most int
	}{
		{"cpuNumber", "cpu cores", &size.Cores, max(k.MinCores, 1), cmp.Or(k.MaxCores, math.MaxInt32)},
		{"cpuSpeed", "cpu speed", &size.SpeedMHz, 1, math.MaxInt32},
		{"memory", "memory", &size.MemoryMiB, max(k.MinMemoryMiB, 32), cmp.Or(k.MaxMemoryMiB, math.MaxInt32)},
	} {
		detail, given := details[figure.key]
		n, err := strconv.Atoi(detail)
		switch {
		case *figure.value != 0 && given:
			return size, invalid("The %s of this offering id:%s is not customizable. This is predefined in the template.", figure.name, o.id)
		case *figure.value != 0:
		case err != nil || n < figure.least || n > figure.most:
			return size, invalid("Invalid %s value, specify a value between %d and %d", figure.name, figure.least, figure.most)
		default:
			*figure.value = n
		}
	}
	return size, nil
}

func (d *deployment) personalize() (err error) {
	c, r := d.cloud, d.request
	if d.userData, err = c.parseUserData(r); err != nil {
		return err
	}
	if d.userData, err = c.mergeUserData(d.template, d.userData); err != nil {
		return err
	}
	d.keyPairs = r.list("keypairs")
	if r.has("keypair") {
		d.keyPairs = append(d.keyPairs, r.text("keypair"))
	}
	for _, name := range d.keyPairs {
		if c.keyPairNamed(d.owner, name) == nil {
			return invalid("Not all specified keypairs exist: a key pair with name '%s' was not found.", name)
		}
	}
	d.requestedGroups, err = c.requestedGroups(r, d.owner)
	return err
}

// parseUserData applies the limits to the encoded form, as the strictest releases do.
func (c *cloud) parseUserData(r *request) ([]byte, error) {
	encoded := r.text("userdata")
	switch {
	case !r.post && len(encoded) > maxUserDataGET:
		return nil, invalid("User data is too long for an http GET request")
	case len(encoded) > c.settings.userDataMaxLength:
		return nil, invalid("User data has exceeded configurable max length: %d", c.settings.userDataMaxLength)
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, invalid("User data is not base64 encoded")
	}
	return data, nil
}

func (d *deployment) connect() error {
	r := d.request
	wanted := r.entries["iptonetworklist"]
	if len(wanted) > 0 && (r.has("networkids") || r.has("ipaddress")) {
		return invalid("NetworkIds and ipAddress can't be specified along with ipToNetworkMap parameter")
	}
	if d.zone.basic && (len(wanted) > 0 || r.has("networkids")) {
		return invalid("Can't specify network Ids in Basic zone")
	}
	for _, id := range r.list("networkids") {
		wanted = append(wanted, map[string]string{"networkid": id})
	}
	if len(wanted) == 0 {
		own := d.cloud.networks.where(func(n *network) bool {
			return (n.owner == d.owner || n.zone.securityGroups) && n.zone == d.zone && n.vpc == nil
		})
		if len(own) != 1 {
			return invalid("Can't choose a default network for account %s in zone %s; please specify networkIds", d.owner.name, d.zone.name)
		}
		wanted = append(wanted, map[string]string{"networkid": own[0].id})
	}
	for i, entry := range wanted {
		address := entry["ip"]
		if i == 0 {
			address = cmp.Or(address, r.text("ipaddress"))
		}
		card, err := d.cloud.newNIC(d.vm, entry["networkid"], address)
		if err != nil && asAPIError(err).Code == codeNoCapacity {
			return d.strand(err)
		} else if err != nil {
			return err
		}
		d.nics = append(d.nics, card)
	}
	if n := d.nics[0].network; len(d.userData)+len(d.keyPairs) > 0 && !n.offering.offers(serviceUserData) {
		return invalid("Unable to deploy VM as UserData or an SSH key is provided, "+
			"but there is no support for UserData service in the default network %s", n.id)
	}
	return nil
}

// strand refuses a VM that gets no address. Since 4.19 its row is committed first, and stays.
func (d *deployment) strand(cause error) error {
	if c, v := d.cloud, d.vm; c.atLeast(Release419) {
		v.state, c.known[v.id] = vmError, kindVM
		c.vms.add(v)
		for _, card := range v.nics {
			c.plug(v, card)
		}
	}
	return uncaught("com.cloud.exception.InsufficientVirtualNetworkCapacityException: %v", cause)
}

func (d *deployment) insert() error {
	c, v := d.cloud, d.vm
	cost := v.cost()
	cost[ResourceVolume], cost[ResourcePrimaryStorage] = 1, int64(d.rootGiB+d.dataGiB)
	if d.diskOffering != nil {
		cost[ResourceVolume]++
	}
	if err := v.owner.charge(cost); err != nil {
		return err
	}
	c.known[v.id] = kindVM
	c.vms.add(v)
	for _, card := range v.nics {
		c.plug(v, card)
	}
	v.setGroups(d.requestedGroups)
	c.newVolume(fmt.Sprintf("ROOT-%d", v.seq), v.owner, v.zone, nil, d.rootGiB).attach(v, 0)
	if d.diskOffering != nil {
		c.newVolume(fmt.Sprintf("DATA-%d", v.seq), v.owner, v.zone, d.diskOffering, d.dataGiB).attach(v, 1)
	}
	return nil
}
