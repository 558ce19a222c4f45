package simulator

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var vmListParams = scoped(
	ref("id", kindVM), refs("ids", kindVM), text("name"), text("state"), ref("zoneid", kindZone), ref("networkid", kindNetwork),
	ref("vpcid", kindVPC), ref("templateid", kindTemplate), ref("serviceofferingid", kindServiceOffering),
	ref("affinitygroupid", kindAffinityGroup), text("keypair"), text("hypervisor"), flag("isvnf"), flag("userdata"),
	texts("details"), mapping("tags"))

var vmListCommands = []command{
	{name: "listVirtualMachines", run: (*cloud).listVirtualMachines, params: vmListParams},
	// CAPC finds its VMs with this one. The simulator has no statistics to add.
	{name: "listVirtualMachinesMetrics", run: (*cloud).listVirtualMachines, params: vmListParams},
	{name: "getVirtualMachineUserData", run: (*cloud).getVirtualMachineUserData, params: []param{ref("virtualmachineid", kindVM).required()}},
}

// vmDetails selects the optional parts of a VM's description.
type vmDetails []string

var knownVMDetails = vmDetails{
	"all", "group", "nics", "stats", "secgrp", "tmpl", "servoff", "diskoff", "backoff", "iso", "volume", "min", "affgrp",
}

func (d vmDetails) include(part string) bool {
	return len(d) == 0 || slices.Contains(d, "all") || slices.Contains(d, part)
}

func (c *cloud) listVirtualMachines(r *request) (any, error) {
	details := vmDetails(r.list("details"))
	if slices.ContainsFunc(details, func(part string) bool { return !slices.Contains(knownVMDetails, part) }) {
		return nil, invalid("The details parameter contains a non permitted value. The allowed values are %v", knownVMDetails)
	}
	seesDestroyed, matches := c.maySeeDestroyed(r.caller), vmFilter(r)
	return listing[*vm, vmResponse]{
		key: "virtualmachine", rows: c.vms.candidates(r),
		alias: func(v *vm) string { return v.displayName },
		match: func(v *vm) bool {
			return (seesDestroyed || v.state != vmDestroyed && v.state != vmExpunging) && matches(v)
		},
		view: func(v *vm) vmResponse {
			view := c.describeVM(v, details)
			if j := c.queues[v.id]; j != nil {
				view.JobID, view.JobStatus = j.id, new(jobPending)
			}
			if c.settings.hideVMDetails && r.caller.role == RoleUser {
				view.Details = nil
			}
			if r.flag("userdata") {
				view.UserData = base64.StdEncoding.EncodeToString(v.userData)
			}
			return view
		},
	}.inScope(c, r)
}

func vmFilter(r *request) func(*vm) bool {
	attached := func(card *nic) bool {
		return r.is("networkid", card.network.id) && r.is("vpcid", idOf(card.network.vpc))
	}
	inGroup := func(g *affinityGroup) bool { return r.is("affinitygroupid", g.id) }
	return func(v *vm) bool {
		return r.is("name", v.name) && r.is("state", v.state) && r.is("zoneid", v.zone.id) && r.is("templateid", v.template.id) &&
			r.is("serviceofferingid", v.offering.id) && r.is("hypervisor", hypervisor) && !r.flag("isvnf") &&
			(!r.has("networkid") && !r.has("vpcid") || slices.ContainsFunc(v.nics, attached)) &&
			(!r.has("affinitygroupid") || slices.ContainsFunc(v.groups, inGroup)) &&
			(!r.has("keypair") || slices.Contains(v.keyPairs, r.text("keypair")))
	}
}

type userDataResponse struct {
	VMID     string `json:"virtualmachineid"`
	UserData string `json:"userdata,omitempty"`
}

func (c *cloud) getVirtualMachineUserData(r *request) (any, error) {
	v, err := accessible(c, r, &c.vms, r.text("virtualmachineid"))
	if err != nil {
		return nil, err
	}
	return object("virtualmachineuserdata", userDataResponse{v.id, base64.StdEncoding.EncodeToString(v.userData)}), nil
}

type vmResponse struct {
	ID               string                  `json:"id"`
	Name             string                  `json:"name"`
	DisplayName      string                  `json:"displayname"`
	State            string                  `json:"state"`
	Created          string                  `json:"created"`
	Group            string                  `json:"group,omitempty"`
	Hypervisor       string                  `json:"hypervisor"`
	Protected        bool                    `json:"deleteprotection"`
	TemplateID       string                  `json:"templateid,omitempty"`
	TemplateName     string                  `json:"templatename,omitempty"`
	OfferingID       string                  `json:"serviceofferingid,omitempty"`
	OfferingName     string                  `json:"serviceofferingname,omitempty"`
	DiskOfferingID   string                  `json:"diskofferingid,omitempty"`
	DiskOfferingName string                  `json:"diskofferingname,omitempty"`
	KeyPairs         string                  `json:"keypairs,omitempty"`
	UserData         string                  `json:"userdata,omitempty"`
	Address          string                  `json:"ipaddress,omitempty"`
	Details          map[string]string       `json:"details,omitempty"`
	NICs             []nicResponse           `json:"nic"`
	AffinityGroups   []affinityGroupResponse `json:"affinitygroup"`
	SecurityGroups   []groupReference        `json:"securitygroup"`
	Tags             []tagResponse           `json:"tags"`
	JobID            string                  `json:"jobid,omitempty"`
	JobStatus        *int                    `json:"jobstatus,omitempty"`
	computeSize
	ownerFields
	zoneFields
}

type groupReference struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type nicResponse struct {
	ID          string `json:"id"`
	NetworkID   string `json:"networkid"`
	NetworkName string `json:"networkname"`
	Address     string `json:"ipaddress,omitempty"`
	Gateway     string `json:"gateway,omitempty"`
	Netmask     string `json:"netmask,omitempty"`
	MAC         string `json:"macaddress"`
	Default     bool   `json:"isdefault"`
	DeviceID    string `json:"deviceid"`
	Type        string `json:"type"`
	TrafficType string `json:"traffictype"`
	VPCID       string `json:"vpcid,omitempty"`
}

func (c *cloud) vmView(v *vm) vmResponse { return c.describeVM(v, nil) }

func (c *cloud) describeVM(v *vm, details vmDetails) vmResponse {
	view := vmResponse{
		ID: v.id, Name: v.name, DisplayName: v.displayName, State: v.state, Created: timestamp(v.created),
		Hypervisor: hypervisor, Protected: v.protected, KeyPairs: strings.Join(v.keyPairs, ","), Details: maps.Clone(v.details),
		NICs: []nicResponse{}, AffinityGroups: []affinityGroupResponse{}, SecurityGroups: []groupReference{}, Tags: c.tagViews(v.id),
		ownerFields: c.ownerFields(v.owner), zoneFields: v.zone.fields(),
	}
	if details.include("group") {
		view.Group = v.group
	}
	if details.include("tmpl") {
		view.TemplateID, view.TemplateName = v.template.id, v.template.name
	}
	if details.include("servoff") {
		view.OfferingID, view.OfferingName, view.computeSize = v.offering.id, v.offering.name, v.size
	}
	if details.include("diskoff") {
		view.DiskOfferingID, view.DiskOfferingName = idOf(v.diskOffering), nameOf(v.diskOffering)
	}
	if details.include("affgrp") {
		view.AffinityGroups = convert(v.groups, func(g *affinityGroup) affinityGroupResponse {
			return affinityGroupResponse{ID: g.id, Name: g.name, Description: g.description}
		})
	}
	if details.include("secgrp") {
		view.SecurityGroups = convert(v.securityGroups, func(g *securityGroup) groupReference { return groupReference{g.id, g.name} })
	}
	if details.include("nics") {
		for _, card := range v.nics {
			view.NICs = append(view.NICs, card.view())
			view.Address = view.NICs[0].Address
		}
	}
	return view
}

func (card *nic) view() nicResponse {
	n := card.network
	v := nicResponse{
		ID: card.id, NetworkID: n.id, NetworkName: n.name, Default: card.device == 0, DeviceID: strconv.Itoa(card.device),
		MAC: card.mac, Type: n.offering.guestType, TrafficType: "Guest", VPCID: idOf(n.vpc),
	}
	if s := n.subnet; s != nil {
		v.Address, v.Gateway, v.Netmask = card.address.String(), s.gateway.String(), s.netmask()
	}
	return v
}
