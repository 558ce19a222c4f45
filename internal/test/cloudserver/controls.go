package cloudserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// This file has those of simulator.Control's calls that an administrator can make on the server too.

var errOnlySimulated = errors.New("only our simulator can stage that")

// Calls returns how often each command has been called at the cloud's own URL.
func (c *Cloud) Calls(context.Context) (map[string]int, error) {
	if c.front == nil {
		return nil, errors.New("the cloud does not count its calls")
	}
	return c.front.counts(), nil
}

// OnBehalf returns an API with which the administrator acts for the user, whatever that user's role.
func (c *Cloud) OnBehalf() API {
	return API{URL: c.URL(), Keys: c.Keys, owner: c.userAccount().owner()}
}

func (c *Cloud) accountOf(s *steps, o simulator.Owner) Account {
	if o.Project != "" {
		s.fail(errOnlySimulated)
	}
	return s.account(o.Account, s.domain(c.Path(o.Domain)), s.role(simulator.RoleUser))
}

func (c *Cloud) roleName() string { return "least " + c.domain }

// ownRole makes the domain's role allow only some commands, and returns its ID.
func (c *Cloud) ownRole(s *steps, commands []string) string {
	params := pairs("name", c.roleName(), "type", "User", "forced", "true")
	for i, command := range commands {
		params = append(params, fmt.Sprintf("rules[%d].rule", i), command, fmt.Sprintf("rules[%d].permission", i), "allow")
	}
	last := fmt.Sprintf("rules[%d].", len(commands))
	return s.do("importRole", append(params, last+"rule", "*", last+"permission", "deny")...)
}

// SetRole lets the user call only the given commands.
func (c *Cloud) SetRole(ctx context.Context, o simulator.Owner, commands []string) error {
	if o != (simulator.Owner{Account: simulator.UserAccount}) || c.domain == rootDomain {
		return errOnlySimulated
	}
	s := c.steps(ctx)
	if role := c.ownRole(s, commands); c.domain == wiredDomain {
		s.do("updateAccount", "id", c.userAccount().ID, "roleid", role)
	}
	return s.err
}

// AddAccount adds an account, and returns its keys.
func (c *Cloud) AddAccount(ctx context.Context, a simulator.Account) (simulator.Keys, error) {
	a.Domain = c.Path(a.Domain)
	account, err := c.Server.AddAccount(ctx, a)
	return account.Keys, err
}

// SetLimits sets the given limits of an account, and keeps the others.
func (c *Cloud) SetLimits(ctx context.Context, o simulator.Owner, limits simulator.Limits) error {
	types := map[simulator.Resource]int{
		simulator.ResourceVM: 0, simulator.ResourcePublicIP: 1, simulator.ResourceVolume: 2, simulator.ResourceNetwork: 6,
		simulator.ResourceVPC: 7, simulator.ResourceCPU: 8, simulator.ResourceMemory: 9, simulator.ResourcePrimaryStorage: 10,
	}
	s := c.steps(ctx)
	account := c.accountOf(s, o)
	for resource, limit := range limits {
		s.do("updateResourceLimit", append(account.owner(), "resourcetype", strconv.Itoa(types[resource]), "max", fmt.Sprint(limit))...)
	}
	return s.err
}

// AllowExpunge lets the user expunge VMs.
func (c *Cloud) AllowExpunge(ctx context.Context) error {
	_, err := c.Do(ctx, "updateConfiguration", "accountid", c.userAccount().ID, "name", "allow.user.expunge.recover.vm", "value", "true")
	return err
}

// Expunge does to the destroyed VMs and disks what the server would after its expunge.delay.
func (c *Cloud) Expunge(ctx context.Context) error {
	s := c.steps(ctx)
	for _, vm := range list[stateful](s, "listVirtualMachines", append(c.scope(), "details", "min")...) {
		if vm.State == "Destroyed" || vm.State == "Expunging" {
			s.do("expungeVirtualMachine", "id", vm.ID)
		}
	}
	for _, disk := range list[stateful](s, "listVolumes", append(c.scope(), "state", "Destroy")...) {
		s.do("deleteVolume", "id", disk.ID)
	}
	return s.err
}

// ExpungeAll removes every VM for good.
func (c *Cloud) ExpungeAll(ctx context.Context) error {
	s := c.steps(ctx)
	for _, vm := range list[stateful](s, "listVirtualMachines", append(c.scope(), "details", "min")...) {
		if vm.State != "Destroyed" && vm.State != "Expunging" {
			s.do("destroyVirtualMachine", "id", vm.ID)
		}
	}
	return cmp.Or(s.err, c.Expunge(ctx))
}

// RotateKeys gives the user new keys.
func (c *Cloud) RotateKeys(ctx context.Context, o simulator.Owner) (simulator.Keys, error) {
	s := c.steps(ctx)
	account := c.accountOf(s, o)
	account.Keys = s.newKeys(account)
	c.mu.Lock()
	defer c.mu.Unlock()
	if account.ID == c.user.ID {
		c.user = account
	}
	return account.Keys, s.err
}

// SetVMState stops or starts a VM behind its owner's back, and its guest with it.
func (c *Cloud) SetVMState(ctx context.Context, id, state string) error {
	command, known := map[string]string{"Stopped": "stopVirtualMachine", "Running": "startVirtualMachine"}[state]
	if !known {
		return errOnlySimulated
	}
	if _, err := c.Do(ctx, command, "id", id); err != nil {
		return err
	}
	return c.catchUp(ctx)
}

// AddServiceOffering adds a compute offering for the cloud's domain.
func (c *Cloud) AddServiceOffering(ctx context.Context, o simulator.ServiceOffering) (string, error) {
	s := c.steps(ctx)
	params := append(sizeOf(o), "name", o.Name, "domainid", c.domainID)
	if o.Zone != "" {
		params = append(params, "zoneid", s.find("listZones", o.Zone))
	}
	return s.do("createServiceOffering", params...), s.err
}

// AddTemplate adds a public template to zone1, unless it is there. It can have no other setting than its name.
func (c *Cloud) AddTemplate(ctx context.Context, t simulator.Template) (string, error) {
	if t != (simulator.Template{Name: t.Name}) {
		return "", errOnlySimulated
	}
	s := c.steps(ctx)
	s.template(t.Name, s.find("listZones", zonePlans[0].name))
	id := s.find("listTemplates", t.Name, "templatefilter", "featured")
	return id, s.err
}

// AddSharedNetwork adds a shared network for the cloud's domain.
func (c *Cloud) AddSharedNetwork(ctx context.Context, n simulator.SharedNetwork) (string, error) {
	cidr, err := netip.ParsePrefix(n.CIDR)
	if err != nil || n.Owner != (simulator.Owner{}) {
		return "", errOnlySimulated
	}
	s := c.steps(ctx)
	id := s.sharedNetwork(n.Name, s.find("listZones", n.Zone), cidr, "acltype", "Domain", "domainid", c.domainID)
	return id, s.err
}

// AddProject adds a project, which its first member owns.
func (c *Cloud) AddProject(ctx context.Context, p simulator.Project) (string, error) {
	s := c.steps(ctx)
	id := s.project(p.Name, c.accountOf(s, p.Members[0]))
	for _, member := range p.Members[1:] {
		s.do("addAccountToProject", "projectid", id, "account", member.Account)
	}
	return id, s.err
}

// Remove deletes the cloud's domain with all that is in it. ROOT cannot be deleted.
func (c *Cloud) Remove(ctx context.Context) error {
	s := c.steps(ctx)
	s.do("deleteDomain", "id", c.domainID, "cleanup", "true")
	roles := list[Named](s, "listRoles", "name", c.roleName())
	if i := slices.IndexFunc(roles, func(role Named) bool { return role.Name == c.roleName() }); i >= 0 {
		s.do("deleteRole", "id", roles[i].ID)
	}
	return s.err
}
