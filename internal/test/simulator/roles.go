package simulator

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
)

// ReadRole returns, sorted, the commands that a role's CSV file allows, for Control.SetRole. The
// file must allow commands by name and end by denying the rest, because CloudStack decides a
// command that no rule matches by the defaults of the role's type.
func ReadRole(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the role: %w", err)
	}
	defer func() { _ = file.Close() }()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if len(rows) == 0 || !slices.Equal(rows[0], []string{"rule", "permission", "description"}) {
		return nil, fmt.Errorf("%s does not begin with rule,permission,description", path)
	}
	if last := rows[len(rows)-1]; last[0] != "*" || last[1] != "deny" {
		return nil, fmt.Errorf("%s does not end with *,deny", path)
	}
	allowed := []string{}
	for _, row := range rows[1 : len(rows)-1] {
		if _, known := commands[row[0]]; !known || row[1] != "allow" {
			return nil, fmt.Errorf("%s: %s,%s does not allow a known command", path, row[0], row[1])
		}
		allowed = append(allowed, row[0])
	}
	slices.Sort(allowed)
	return allowed, nil
}

// mayCall reports whether the account's role lets one of its keys call a command.
func (a *account) mayCall(command, apiKey string) bool {
	switch {
	case apiKey == a.unrestrictedKeys.APIKey:
		return true
	case a.restricted && (command == "listDomains" || command == "getUserKeys"):
		return false
	case a.allowed == nil:
		return a.role != RoleUser || command != "listDomains"
	}
	return slices.Contains(a.allowed, command)
}

func (a *account) secretOf(apiKey string) string {
	if apiKey == a.unrestrictedKeys.APIKey {
		return a.unrestrictedKeys.SecretKey
	}
	return a.keys.SecretKey
}

func (c *cloud) stageRole(in roleRequest) error {
	a, err := c.resolveAccount(in.Owner)
	if err != nil {
		return err
	}
	for _, name := range in.Commands {
		if _, known := commands[name]; !known {
			return fmt.Errorf("unknown command %q", name)
		}
	}
	a.allowed = in.Commands
	return nil
}

func (c *cloud) unrestrictedKeys(o Owner) (Keys, error) {
	a, err := c.resolveAccount(o)
	if err != nil {
		return Keys{}, err
	}
	if a.unrestrictedKeys == (Keys{}) {
		a.unrestrictedKeys = newKeys()
		c.byAPIKey[a.unrestrictedKeys.APIKey] = a
	}
	return a.unrestrictedKeys, nil
}
