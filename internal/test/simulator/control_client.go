package simulator

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Control is a client of a simulator's control API, in this process or another.
type Control struct {
	baseURL string
	client  *http.Client
}

// NewControl returns a client of the control API at baseURL.
func NewControl(baseURL string) *Control {
	return &Control{
		baseURL: strings.TrimRight(baseURL, "/"),
		client:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
}

// Calls returns how often each command has been called since the start.
func (c *Control) Calls(ctx context.Context) (map[string]int, error) {
	return fetch[map[string]int](ctx, c, http.MethodGet, "/calls", nil)
}

// MutatingCalls returns the number of calls so far other than list, query and get.
func (c *Control) MutatingCalls(ctx context.Context) (int, error) {
	calls, err := c.Calls(ctx)
	total := 0
	for name, count := range calls {
		if IsMutating(name) {
			total += count
		}
	}
	return total, err
}

// IsMutating reports whether a command is other than a list, query or get.
func IsMutating(command string) bool {
	return !strings.HasPrefix(command, "list") && !strings.HasPrefix(command, "query") && !strings.HasPrefix(command, "get")
}

// AddFault adds a fault. A call suffers the oldest fault that applies to it.
func (c *Control) AddFault(ctx context.Context, f Fault) error {
	return c.do(ctx, http.MethodPost, "/faults", f, nil)
}

// ClearFaults removes every fault and ends the calls that hang.
func (c *Control) ClearFaults(ctx context.Context) error {
	return c.do(ctx, http.MethodDelete, "/faults", nil, nil)
}

// SetPace replaces the pace, for jobs under way too.
func (c *Control) SetPace(ctx context.Context, p Pace) error {
	return c.do(ctx, http.MethodPut, "/pace", p, nil)
}

// Inventory returns everything that exists, in every account.
func (c *Control) Inventory(ctx context.Context) (Inventory, error) {
	return fetch[Inventory](ctx, c, http.MethodGet, "/inventory", nil)
}

// AddServiceOffering adds a compute offering and returns its ID.
func (c *Control) AddServiceOffering(ctx context.Context, o ServiceOffering) (string, error) {
	return c.create(ctx, "/service-offerings", o)
}

// AddDiskOffering adds a disk offering and returns its ID.
func (c *Control) AddDiskOffering(ctx context.Context, o DiskOffering) (string, error) {
	return c.create(ctx, "/disk-offerings", o)
}

// AddTemplate adds a template and returns its ID.
func (c *Control) AddTemplate(ctx context.Context, t Template) (string, error) {
	return c.create(ctx, "/templates", t)
}

// AddSharedNetwork adds a shared network and returns its ID.
func (c *Control) AddSharedNetwork(ctx context.Context, n SharedNetwork) (string, error) {
	return c.create(ctx, "/shared-networks", n)
}

// AddProject adds a project and returns its ID.
func (c *Control) AddProject(ctx context.Context, p Project) (string, error) {
	return c.create(ctx, "/projects", p)
}

// AddAccount adds an account and returns its keys.
func (c *Control) AddAccount(ctx context.Context, a Account) (Keys, error) {
	return fetch[Keys](ctx, c, http.MethodPost, "/accounts", a)
}

// AccountKeys returns an account's current keys.
func (c *Control) AccountKeys(ctx context.Context, account Owner) (Keys, error) {
	return fetch[Keys](ctx, c, http.MethodPost, "/accounts/keys", account)
}

// RotateKeys gives an account new keys. The old ones stop working at once.
func (c *Control) RotateKeys(ctx context.Context, account Owner) (Keys, error) {
	return fetch[Keys](ctx, c, http.MethodPost, "/accounts/rotate-keys", account)
}

// SetRestricted forbids, or allows again, listDomains and getUserKeys to an account.
func (c *Control) SetRestricted(ctx context.Context, account Owner, restricted bool) error {
	return c.do(ctx, http.MethodPut, "/accounts/restricted", restrictRequest{account, restricted}, nil)
}

// SetRole lets an account call only the given commands, or all again if they are nil.
func (c *Control) SetRole(ctx context.Context, account Owner, commands []string) error {
	return c.do(ctx, http.MethodPut, "/accounts/role", roleRequest{account, commands}, nil)
}

// UnrestrictedKeys returns further keys of an account, which its role does not limit and rotation
// does not change. CloudStack has no such keys: they let a test act where the provider may not.
func (c *Control) UnrestrictedKeys(ctx context.Context, account Owner) (Keys, error) {
	return fetch[Keys](ctx, c, http.MethodPost, "/accounts/unrestricted-keys", account)
}

// SetLimits sets the given limits of an account or project and keeps the others.
func (c *Control) SetLimits(ctx context.Context, owner Owner, limits Limits) error {
	return c.do(ctx, http.MethodPut, "/limits", limitsRequest{owner, limits}, nil)
}

// DedicateRange gives the second of the named zone's two public ranges to an account or project.
func (c *Control) DedicateRange(ctx context.Context, zone string, owner Owner) error {
	return c.do(ctx, http.MethodPut, "/dedicated-range", rangeRequest{owner, zone}, nil)
}

// SetHosts sets the number of hosts in the named zone. With none, no VM can start.
func (c *Control) SetHosts(ctx context.Context, zone string, hosts int) error {
	return c.do(ctx, http.MethodPut, "/hosts", hostsRequest{zone, hosts}, nil)
}

// SetZoneDisabled disables the named zone, or enables it again. Only a root administrator sees or uses a disabled zone.
func (c *Control) SetZoneDisabled(ctx context.Context, zone string, disabled bool) error {
	return c.do(ctx, http.MethodPut, "/zone-state", zoneStateRequest{zone, disabled}, nil)
}

// Expunge does what CloudStack does a day or two after a destroy: it removes every VM that is
// Destroyed, Expunging or in Error, and every destroyed volume.
func (c *Control) Expunge(ctx context.Context) error {
	return c.do(ctx, http.MethodPost, "/expunge", nil, nil)
}

// UpdateSettings changes global settings.
func (c *Control) UpdateSettings(ctx context.Context, s Settings) error {
	return c.do(ctx, http.MethodPatch, "/settings", s, nil)
}

// SetVMState puts a VM in a state such as Migrating or Stopped, as an event on
// its host would. The guest halts or boots to match.
func (c *Control) SetVMState(ctx context.Context, id, state string) error {
	return c.do(ctx, http.MethodPut, "/vm-state", vmStateRequest{id, state}, nil)
}

func (c *Control) create(ctx context.Context, path string, in any) (string, error) {
	reply, err := fetch[createdReply](ctx, c, http.MethodPost, path, in)
	return reply.ID, err
}

func fetch[T any](ctx context.Context, c *Control, method, path string, in any) (T, error) {
	var out T
	err := c.do(ctx, method, path, in, &out)
	return out, err
}

func (c *Control) do(ctx context.Context, method, path string, in, out any) error {
	if err := c.exchange(ctx, method, path, in, out); err != nil {
		return fmt.Errorf("simulator control %s %s: %w", method, path, err)
	}
	return nil
}

func (c *Control) exchange(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, &body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s", resp.Status, bytes.TrimSpace(reply))
	case out == nil:
		return nil
	}
	return json.Unmarshal(reply, out)
}
