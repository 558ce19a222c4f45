package cloudstack

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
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

func listVMs() url.Values {
	p := api.VirtualMachine.NewListVirtualMachinesParams()
	// The default, all, has the server gather statistics for every VM.
	p.SetDetails([]string{"nics", "tmpl", "servoff", "affgrp", "secgrp"})
	p.SetIsvnf(false)
	return encode(api.VirtualMachine.ListVirtualMachines, p)
}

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
	Name              string
	DisplayName       string
	ZoneID            string
	TemplateID        string
	ServiceOfferingID string
	// Networks are in NIC order; the first is the default.
	Networks []VMNetwork
	Details  map[string]string
	// KeyPair is the name of an SSH key pair.
	KeyPair  string
	UserData UserData
	// DiskOfferingID adds a data disk. DiskSizeGiB is for a custom offering.
	DiskOfferingID   string
	DiskSizeGiB      int64
	RootDiskSizeGiB  int64
	AffinityGroupIDs []string
	// SecurityGroupIDs take the place of the owner's default group.
	SecurityGroupIDs []string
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
			c.VMs.touch(id)
		} else {
			c.VMs.touchAbsence()
		}
		accepted = true
	}
	p := api.VirtualMachine.NewDeployVirtualMachineParams(s.ServiceOfferingID, s.TemplateID, s.ZoneID)
	set(p.SetName, s.Name)
	set(p.SetDisplayname, s.DisplayName)
	setNetworks(p, s.Networks)
	p.SetDetails(s.Details)
	set(p.SetKeypair, s.KeyPair)
	set(p.SetUserdata, base64.StdEncoding.EncodeToString(s.UserData))
	set(p.SetDiskofferingid, s.DiskOfferingID)
	set(p.SetSize, s.DiskSizeGiB)
	set(p.SetRootdisksize, s.RootDiskSizeGiB)
	setList(p.SetAffinitygroupids, s.AffinityGroupIDs)
	setList(p.SetSecuritygroupids, s.SecurityGroupIDs)
	if s.Stopped {
		p.SetStartvm(false)
	}
	return c.change(ctx, "", touch, encode(api.VirtualMachine.DeployVirtualMachine, p))
}

// setNetworks uses one of two parameters, which exclude each other.
func setNetworks(p *sdk.DeployVirtualMachineParams, networks []VMNetwork) {
	ids, nics, fixed := make([]string, len(networks)), make([]map[string]string, len(networks)), false
	for i, n := range networks {
		ids[i], nics[i] = n.NetworkID, map[string]string{"networkid": n.NetworkID}
		if n.IPAddress != "" {
			nics[i]["ip"], fixed = n.IPAddress, true
		}
	}
	if fixed {
		p.SetIptonetworklist(nics)
	} else {
		setList(p.SetNetworkids, ids)
	}
}

// VMUpdate lists changes to a VM. An empty field is left as it is.
type VMUpdate struct {
	// Name is the host name.
	Name        string
	DisplayName string
}

// UpdateVM changes a VM. There is no job. If the VM's template has user data, CloudStack also puts that in place of the VM's.
func (c *Client) UpdateVM(ctx context.Context, id string, u VMUpdate) (Started, error) {
	p := api.VirtualMachine.NewUpdateVirtualMachineParams(id)
	set(p.SetName, u.Name)
	set(p.SetDisplayname, u.DisplayName)
	return c.change(ctx, id, c.VMs.touch, encode(api.VirtualMachine.UpdateVirtualMachine, p))
}

// StartVM starts a stopped VM.
func (c *Client) StartVM(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.VMs.touch, byID(api.VirtualMachine.StartVirtualMachine, id))
}

// StopVM shuts a VM down. Its disks and addresses stay.
func (c *Client) StopVM(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.VMs.touch, byID(api.VirtualMachine.StopVirtualMachine, id))
}

// ReplaceNICAddress has CloudStack pick another address for a NIC of a stopped VM.
func (c *Client) ReplaceNICAddress(ctx context.Context, vmID, nicID string) (Started, error) {
	return c.change(ctx, vmID, c.VMs.touch, encode(api.Nic.UpdateVmNicIp, api.Nic.NewUpdateVmNicIpParams(nicID)))
}

// DestroyOptions say what goes with a VM besides its root disk.
type DestroyOptions struct {
	// Expunge removes the VM for good. Where that is not allowed, the job
	// fails and destroys nothing.
	Expunge bool
	// VolumeIDs are data disks to destroy, as the job's last step. All others are detached and kept.
	VolumeIDs []string
}

// DestroyVM destroys a VM, with the credentials' own keys whatever the scope.
func (c *Client) DestroyVM(ctx context.Context, id string, o DestroyOptions) (Started, error) {
	p := api.VirtualMachine.NewDestroyVirtualMachineParams(id)
	set(p.SetExpunge, o.Expunge)
	setList(p.SetVolumeids, o.VolumeIDs)
	return c.change(ctx, id, c.VMs.touch, encode(api.VirtualMachine.DestroyVirtualMachine, p))
}

// ExpungeVM removes a destroyed VM for good, with the credentials' own keys.
func (c *Client) ExpungeVM(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.VMs.touch, byID(api.VirtualMachine.ExpungeVirtualMachine, id))
}
