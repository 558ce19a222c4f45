package cloudstack

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The states of a VM. A new one is Stopped for a moment before it is Starting.
const (
	VMStopped   = "Stopped"
	VMStarting  = "Starting"
	VMRunning   = "Running"
	VMStopping  = "Stopping"
	VMMigrating = "Migrating"
	VMError     = "Error"
	VMDestroyed = "Destroyed"
	VMExpunging = "Expunging"
)

// VM is a virtual machine.
type VM struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayName string `json:"displayname"`
	State       string `json:"state"`
	// PendingJobID is the job that is at work on the VM, if any.
	PendingJobID      string    `json:"-"`
	Created           Timestamp `json:"created"`
	ZoneID            string    `json:"zoneid"`
	ZoneName          string    `json:"zonename"`
	TemplateID        string    `json:"templateid"`
	TemplateName      string    `json:"templatename"`
	ServiceOfferingID string    `json:"serviceofferingid"`
	CPUs              int       `json:"cpunumber"`
	CPUSpeedMHz       int       `json:"cpuspeed"`
	MemoryMiB         int       `json:"memory"`
	// Protected is true if CloudStack refuses to destroy the VM.
	Protected bool `json:"deleteprotection"`
	// KeyPairs are the names of the VM's SSH keys, joined by commas.
	KeyPairs string `json:"keypairs"`
	// NICs has the default NIC first, then the others in device order.
	NICs           []NIC             `json:"nic"`
	AffinityGroups []Ref             `json:"affinitygroup"`
	SecurityGroups []Ref             `json:"securitygroup"`
	Details        map[string]string `json:"details"`
	Tags           Tags              `json:"tags"`
}

// NIC is a VM's link to a network.
type NIC struct {
	ID          string `json:"id"`
	NetworkID   string `json:"networkid"`
	NetworkName string `json:"networkname"`
	IPAddress   string `json:"ipaddress"`
	MACAddress  string `json:"macaddress"`
	Default     bool   `json:"isdefault"`
}

func (v VM) identity() Ref { return Ref{v.ID, v.Name} }

// IsOn reports whether the VM has a NIC in a network.
func (v VM) IsOn(networkID string) bool {
	return slices.ContainsFunc(v.NICs, func(nic NIC) bool { return nic.NetworkID == networkID })
}

// IsIn reports whether the VM is a member of a security group.
func (v VM) IsIn(securityGroupID string) bool {
	return slices.ContainsFunc(v.SecurityGroups, func(group Ref) bool { return group.ID == securityGroupID })
}

// UnmarshalJSON reads CloudStack's form of a VM.
func (v *VM) UnmarshalJSON(data []byte) error {
	type plain VM
	type wireNIC struct {
		NIC
		Device number `json:"deviceid"`
	}
	wire := struct {
		*plain
		JobID     string    `json:"jobid"`
		JobStatus number    `json:"jobstatus"`
		NICs      []wireNIC `json:"nic"`
	}{plain: (*plain)(v)}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	if wire.JobStatus == 0 {
		v.PendingJobID = wire.JobID
	}
	rank := func(n wireNIC) int {
		if n.Default {
			return -1
		}
		return int(n.Device)
	}
	slices.SortStableFunc(wire.NICs, func(a, b wireNIC) int { return rank(a) - rank(b) })
	for _, n := range wire.NICs {
		v.NICs = append(v.NICs, n.NIC)
	}
	return nil
}

// VMs are the scope's VMs, in every zone. An ordinary user may not see those that
// are destroyed but not yet expunged.
//
// DeployVM does not outdate a cached List, so that a fleet can watch its deploys
// through one. Get, Named and Find still see a new VM at once.
func (c *Client) VMs() *Collection[VM] { return c.vms }

// VMNetwork is a network to give a VM a NIC in.
type VMNetwork struct {
	NetworkID string
	// IPAddress fixes the NIC's address.
	IPAddress string
}

// UserData is a VM's bootstrap data, compressed or not, but not yet in base64.
// Printing or marshalling it shows its size alone.
type UserData []byte

// String gives the size of the data.
func (u UserData) String() string { return fmt.Sprintf("%d bytes of user data", len(u)) }

// Format keeps the content out of every fmt verb.
func (u UserData) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(u.String())) }

// MarshalJSON keeps the content out of structured logs.
func (u UserData) MarshalJSON() ([]byte, error) { return json.Marshal(u.String()) }

// VMSpec describes a VM to deploy.
type VMSpec struct {
	// Name is the host name.
	Name              string `param:"name,omitempty"`
	DisplayName       string `param:"displayname,omitempty"`
	ZoneID            string `param:"zoneid"`
	TemplateID        string `param:"templateid"`
	ServiceOfferingID string `param:"serviceofferingid"`
	// Networks are in NIC order; the first is the default.
	Networks []VMNetwork
	Details  map[string]string
	// KeyPair is the name of an SSH key pair.
	KeyPair  string `param:"keypair,omitempty"`
	UserData UserData
	// DiskOfferingID adds a data disk. DiskSizeGiB is for a custom offering.
	DiskOfferingID   string   `param:"diskofferingid,omitempty"`
	DiskSizeGiB      int64    `param:"size,omitempty"`
	RootDiskSizeGiB  int64    `param:"rootdisksize,omitempty"`
	AffinityGroupIDs []string `param:"affinitygroupids,omitempty"`
	// SecurityGroupIDs take the place of the owner's default group.
	SecurityGroupIDs []string `param:"securitygroupids,omitempty"`
	// Stopped leaves the first start to StartVM.
	Stopped bool
}

// DeployVM creates and starts a VM. If the job fails, the VM stays, in Error.
func (c *Client) DeployVM(ctx context.Context, s VMSpec) (Started, error) {
	// Unlike values, names of parameters are not escaped in a signature.
	for _, key := range slices.Sorted(maps.Keys(s.Details)) {
		if key == "" || strings.ContainsAny(key, "&=[]") {
			return Started{}, errorf(InvalidParameter, "the name of VM detail %q must not be empty or contain any of & = [ ]", key)
		}
	}
	// The first touch is for the call itself, and the second for the job's end.
	accepted := false
	touch := func(id string) {
		if accepted {
			c.vms.touch(id)
		} else {
			c.vms.touchAbsence()
		}
		accepted = true
	}
	details := indexed("details", s.Details, func(key, value string) args { return args{key: value} })
	boot := args{"userdata": omitEmpty(base64.StdEncoding.EncodeToString(s.UserData))}
	if s.Stopped {
		boot["startvm"] = false
	}
	return c.change(ctx, "", touch, request("deployVirtualMachine", s, networkArgs(s.Networks), details, boot))
}

// networkArgs uses one of two parameters, which exclude each other.
func networkArgs(networks []VMNetwork) args {
	var ids []string
	nics := args{}
	for i, n := range networks {
		ids = append(ids, n.NetworkID)
		nics[fmt.Sprintf("iptonetworklist[%d].networkid", i)] = n.NetworkID
		nics[fmt.Sprintf("iptonetworklist[%d].ip", i)] = omitEmpty(n.IPAddress)
	}
	if slices.ContainsFunc(networks, func(n VMNetwork) bool { return n.IPAddress != "" }) {
		return nics
	}
	return args{"networkids": omitEmpty(ids)}
}

// VMUpdate lists changes to a VM. An empty field is left as it is.
type VMUpdate struct {
	// Name is the host name.
	Name        string `param:"name,omitempty"`
	DisplayName string `param:"displayname,omitempty"`
}

// UpdateVM changes a VM. There is no job. If the VM's template has user data, CloudStack also puts that in place of the VM's.
func (c *Client) UpdateVM(ctx context.Context, id string, u VMUpdate) (Started, error) {
	return c.changeByID(ctx, "updateVirtualMachine", id, c.vms.touch, u)
}

// StartVM starts a stopped VM.
func (c *Client) StartVM(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "startVirtualMachine", id, c.vms.touch)
}

// StopVM shuts a VM down. Its disks and addresses stay.
func (c *Client) StopVM(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "stopVirtualMachine", id, c.vms.touch)
}

// ReplaceNICAddress has CloudStack pick another address for a NIC of a stopped VM.
func (c *Client) ReplaceNICAddress(ctx context.Context, vmID, nicID string) (Started, error) {
	return c.change(ctx, vmID, c.vms.touch, request("updateVmNicIp", args{"nicid": nicID}))
}

// DestroyOptions say what goes with a VM besides its root disk.
type DestroyOptions struct {
	// Expunge removes the VM for good. Where that is not allowed, the job
	// fails and destroys nothing.
	Expunge bool `param:"expunge,omitempty"`
	// VolumeIDs are data disks to destroy, as the job's last step. All others are detached and kept.
	VolumeIDs []string `param:"volumeids,omitempty"`
}

// DestroyVM destroys a VM, with the credentials' own keys whatever the scope.
func (c *Client) DestroyVM(ctx context.Context, id string, o DestroyOptions) (Started, error) {
	return c.changeByID(ctx, "destroyVirtualMachine", id, c.vms.touch, o)
}

// ExpungeVM removes a destroyed VM for good, with the credentials' own keys.
func (c *Client) ExpungeVM(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "expungeVirtualMachine", id, c.vms.touch)
}
