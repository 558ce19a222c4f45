package conversation

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// zone is where the conversation takes place, and the only one whose hosts it makes fail.
const zone = "zone3"

// A stage is a cloud, with the few things that the two kinds do differently.
type stage interface {
	admin() cloudserver.API
	pollInterval() time.Duration
	addAccount(simulator.Account) simulator.Keys
	limit(account, domainID string, resource simulator.Resource, most int64)
	// addTemplate gives an account a private template. A server makes it from the root disk of a stopped VM.
	addTemplate(owner cloudserver.API, account, name, volumeID, osTypeID string) (id string)
	addConstrainedOffering(name string, k simulator.Constraints) (id string)
	// disturb makes an agent's command fail or wait, or else does the same to the jobs that would send it.
	disturb(effect simulator.Effect, agentCommand string, jobs []string) (undo func())
}

type simulated struct {
	t *testing.T
	*simulator.Server
}

func startSimulator(t *testing.T) stage {
	sim, err := simulator.Start(simulator.Options{Settings: simulator.Settings{Release: new(simulator.Release420)}})
	must(t, err)
	t.Cleanup(func() { must(t, sim.Close()) })
	must(t, sim.Control().SetPace(t.Context(), simulator.Pace{JobSeconds: map[string]float64{"*": 0}}))
	return simulated{t, sim}
}

func (s simulated) admin() cloudserver.API { return cloudserver.API{URL: s.URL(), Keys: s.Admin()} }

func (simulated) pollInterval() time.Duration { return time.Millisecond }

func (s simulated) addAccount(a simulator.Account) simulator.Keys {
	keys, err := s.Control().AddAccount(s.t.Context(), a)
	must(s.t, err)
	return keys
}

func (s simulated) limit(account, _ string, resource simulator.Resource, most int64) {
	must(s.t, s.Control().SetLimits(s.t.Context(), simulator.Owner{Account: account}, simulator.Limits{resource: most}))
}

func (s simulated) addTemplate(_ cloudserver.API, account, name, _, _ string) string {
	id, err := s.Control().AddTemplate(s.t.Context(), simulator.Template{Name: name, Zone: zone, Owner: simulator.Owner{Account: account}})
	must(s.t, err)
	return id
}

func (s simulated) addConstrainedOffering(name string, k simulator.Constraints) string {
	id, err := s.Control().AddServiceOffering(s.t.Context(), simulator.ServiceOffering{Name: name, Constraints: k})
	must(s.t, err)
	return id
}

func (s simulated) disturb(effect simulator.Effect, _ string, jobs []string) func() {
	for _, command := range jobs {
		must(s.t, s.Control().AddFault(s.t.Context(), simulator.Fault{Command: command, Effect: effect}))
	}
	return func() { must(s.t, s.Control().ClearFaults(s.t.Context())) }
}

type served struct {
	t *testing.T
	*cloudserver.Server
}

// connect needs a server that has our catalogue, which `sandbox up --cloudstack` gives it.
func connect(t *testing.T, url string) stage {
	server, err := cloudserver.At(url)
	must(t, err)
	must(t, server.Check(t.Context()))
	return served{t, server}
}

func (s served) admin() cloudserver.API { return s.API }

func (served) pollInterval() time.Duration { return 300 * time.Millisecond }

// afterwards makes a call when the chapter ends.
func (s served) afterwards(command, id string) {
	s.t.Cleanup(func() {
		if _, err := s.Do(context.Background(), command, "id", id); err != nil {
			s.t.Logf("left behind on the server: %v", err)
		}
	})
}

func (s served) addAccount(a simulator.Account) simulator.Keys {
	account, err := s.AddAccount(s.t.Context(), a)
	must(s.t, err)
	s.afterwards("deleteAccount", account.ID)
	return account.Keys
}

var resourceTypes = map[simulator.Resource]string{
	simulator.ResourceVM: "0", simulator.ResourcePublicIP: "1", simulator.ResourceVolume: "2", simulator.ResourceNetwork: "6",
	simulator.ResourceVPC: "7", simulator.ResourceCPU: "8", simulator.ResourceMemory: "9",
}

func (s served) limit(account, domainID string, resource simulator.Resource, most int64) {
	_, err := s.Do(s.t.Context(), "updateResourceLimit", "account", account, "domainid", domainID,
		"resourcetype", resourceTypes[resource], "max", strconv.FormatInt(most, 10))
	must(s.t, err)
}

func (s served) addTemplate(owner cloudserver.API, _, name, volumeID, osTypeID string) string {
	id, err := owner.Make(s.t.Context(), "createTemplate", "name", name, "displaytext", name, "volumeid", volumeID, "ostypeid", osTypeID)
	must(s.t, err)
	return id
}

func (s served) addConstrainedOffering(name string, k simulator.Constraints) string {
	id, err := s.Make(s.t.Context(), "createServiceOffering", "name", name, "displaytext", name, "customized", "true", "cpuspeed", "1000",
		"mincpunumber", strconv.Itoa(k.MinCores), "maxcpunumber", strconv.Itoa(k.MaxCores),
		"minmemory", strconv.Itoa(k.MinMemoryMiB), "maxmemory", strconv.Itoa(k.MaxMemoryMiB))
	must(s.t, err)
	s.afterwards("deleteServiceOffering", id)
	return id
}

func (s served) disturb(effect simulator.Effect, agentCommand string, _ []string) func() {
	answer := "result:fail"
	if effect == simulator.EffectHoldJob {
		answer = "wait:10000"
	}
	undo, err := s.Mock(s.t.Context(), zone, agentCommand, answer)
	must(s.t, err)
	return func() { must(s.t, undo(context.Background())) }
}
