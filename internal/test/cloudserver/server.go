package cloudserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// The variables that hold a root administrator's keys.
const (
	KeyVariable    = "CLOUDSTACK_ADMIN_KEY"
	SecretVariable = "CLOUDSTACK_ADMIN_SECRET"
)

const (
	hypervisor = "Simulator"
	rootDomain = "ROOT"
)

// A Server is a running management server, with a root administrator's keys.
type Server struct{ API }

// At returns the server at a URL, with the keys in the environment.
func At(url string) (*Server, error) {
	keys := simulator.Keys{APIKey: os.Getenv(KeyVariable), SecretKey: os.Getenv(SecretVariable)}
	if keys.APIKey == "" || keys.SecretKey == "" {
		return nil, fmt.Errorf("set %s and %s to the keys of a root administrator of %s", KeyVariable, SecretVariable, url)
	}
	return &Server{API{URL: url, Keys: keys}}, nil
}

func (s *Server) steps(ctx context.Context) *steps { return &steps{ctx: ctx, api: s.API} }

// Check changes nothing. It fails unless the keys are a root administrator's, and all of the server's hosts are simulated.
func (s *Server) Check(ctx context.Context) error {
	hosts, err := List[struct{ Name, Type, Hypervisor string }](ctx, s.API, "listHosts")
	if _, refused := errors.AsType[*Refusal](err); refused {
		return fmt.Errorf("%s and %s must be a root administrator's keys: %w", KeyVariable, SecretVariable, err)
	}
	if err != nil {
		return fmt.Errorf("cannot reach CloudStack: %w", err)
	}
	// The agents of system VMs are hosts too, and are as real as the hosts that they run on.
	systemVMs := []string{"SecondaryStorageVM", "ConsoleProxy"}
	for _, host := range hosts {
		if host.Hypervisor != hypervisor && !slices.Contains(systemVMs, host.Type) {
			return fmt.Errorf("%s has the host %s (%s %s), which is not simulated, so nothing was changed there",
				s.URL, host.Name, host.Hypervisor, host.Type)
		}
	}
	if _, err := s.Call(ctx, "listApis", "name", "configureSimulator"); err != nil {
		return fmt.Errorf("%s lacks the Simulator hypervisor, so nothing was changed there: %w", s.URL, err)
	}
	return nil
}

// Prepare checks the server, and gives it what it lacks of our simulator's zones, offerings and template.
// It changes no global setting.
func (s *Server) Prepare(ctx context.Context) error {
	if err := s.Check(ctx); err != nil {
		return err
	}
	steps := s.steps(ctx)
	for _, plan := range zonePlans {
		if steps.zone(plan); steps.err != nil {
			return fmt.Errorf("cannot make zone %s: %w", plan.name, steps.err)
		}
	}
	steps.offerings()
	var zoneIDs []string
	for _, plan := range zonePlans {
		zoneIDs = append(zoneIDs, steps.find("listZones", plan.name))
	}
	steps.template("kube", zoneIDs...)
	return steps.err
}

// AddAccount returns an account with its keys, and makes it and its domain if they are missing.
func (s *Server) AddAccount(ctx context.Context, a simulator.Account) (Account, error) {
	steps := s.steps(ctx)
	account := steps.account(a.Name, steps.domain(cmp.Or(a.Domain, rootDomain)), steps.role(a.Role))
	return account, steps.err
}
