package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

var (
	soakSeed   = flag.Uint64("soak.seed", 1, "seed of the random test; 0 picks one")
	soakRounds = flag.Int("soak.rounds", 1, "rounds of the random test")
)

// TestChaos kills processes, so it has a management cluster of its own. That one polls as a real
// installation does, and logs in detail.
func TestChaos(t *testing.T) {
	needsSimulator(t, "calls that hang and fail")
	root := newEnv(t).on(sandbox.Options{
		ProviderArgs: []string{"--debug", "--settle-period=3s", "--cloudstack-timeout=5s"},
		FunctionArgs: []string{"--debug"},
	})
	secrets := &secretWatch{}
	step := func(name string, test func(*env)) {
		t.Run(name, func(t *testing.T) {
			e := newEnvOn(t, root.management)
			test(e)
			secrets.expectNoneShown(e)
		})
	}
	step("killed", func(e *env) { killedAtEachCreate(e, secrets) })
	step("fast path", killedOnTheFastPath)
	step("services", killedAtEachStepOfAService)
	step("soak", func(e *env) {
		e.liftLimits()
		soak(e, secrets)
	})
}

// killedAtEachCreate kills the provider after CloudStack has accepted a call and before it answers.
// It then checks how soon VMs that are stopped or removed from outside are reported.
func killedAtEachCreate(e *env, secrets *secretWatch) {
	hang := func(command string) {
		e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: command, Effect: simulator.EffectHang, Times: 1}))
	}
	commands := []string{"createNetwork", "associateIpAddress", "createLoadBalancerRule", "deployVirtualMachine"}
	for _, command := range commands {
		hang(command)
	}
	e.fullCluster("demo")
	for _, command := range commands {
		e.awaitCalls(command, 1)
		e.must(e.Processes.Restart(sandbox.Provider))
	}
	e.awaitFullCluster("demo")
	e.awaitInventoryMatches()
	wanted := map[string]int{"createNetwork": 1, "associateIpAddress": 1, "createLoadBalancerRule": 1, "deployVirtualMachine": 2}
	for command, want := range wanted {
		e.must(equal("the calls to "+command, e.calls()[command], want))
	}
	secrets.collect(e)

	const promised = 75 * time.Second
	start := time.Now()
	e.change("stopVirtualMachine", "id", get[infrav1.CloudStackMachine](e, "demo-cp").Status.InstanceID)
	e.expungeVM(get[infrav1.CloudStackMachine](e, "demo-worker").Status.InstanceID)
	e.eventually("both machines to be not Ready", func() error {
		for _, machine := range e.infraMachines("demo") {
			if machine.GetCondition(xpv2.TypeReady).Status != corev1.ConditionFalse {
				return fmt.Errorf("%s is Ready", machine.Name)
			}
		}
		return nil
	})
	if took := time.Since(start); took > promised {
		e.Errorf("it took %s, and %s is promised", took, promised)
	}

	hang("destroyVirtualMachine")
	e.kubectl("delete", "cluster", "demo", "--wait=false")
	e.awaitCalls("destroyVirtualMachine", 2)
	e.must(e.Processes.Restart(sandbox.Provider))
	e.awaitNothingLeft()
}

const (
	idleSteps    = 13
	mostClusters = 2
)

var (
	soakVersions = []platformv1.Version{"v1.32.9", "v1.33.5", "v1.34.3"}
	soakEffects  = []simulator.Effect{
		simulator.EffectError, simulator.EffectErrorAfter, simulator.EffectDropReply,
		simulator.EffectFailJob, simulator.EffectHang, simulator.EffectThrottle,
	}
	soakMistakes = []string{
		"cloudstack", "virtualmachines.cloudstack.m.crossplane.io", "kubernetesclusters", "clusters,cloudstackclusters", "kubeadmcontrolplanes",
		"machinedeployments,machinesets", "cloudstackmachines", "cloudstackmachinetemplates,machinehealthchecks",
		"configurations.pkg.crossplane.io", "xrd",
	}
	soakCommands = []string{
		"associateIpAddress", "assignToLoadBalancerRule", "createAffinityGroup", "createEgressFirewallRule",
		"createFirewallRule", "createLoadBalancerRule", "createPortForwardingRule", "createTags",
		"deleteAffinityGroup", "deleteFirewallRule", "deleteLoadBalancerRule", "deployVirtualMachine",
		"destroyVirtualMachine", "removeFromLoadBalancerRule", "deleteNetwork", "*",
	}
)

// soaker takes random steps. The seed fixes the steps, though not how they interleave with the controllers.
type soaker struct {
	*env
	random  *rand.Rand
	profile string
	claims  map[string]*claim
	counts  map[string]int
	// authorities has the UID of each cluster's CA.
	authorities map[string]types.UID
}

func pick[T any](s *soaker, items []T) T { return items[s.random.IntN(len(items))] }

func soak(e *env, secrets *secretWatch) {
	seed := cmp.Or(*soakSeed, rand.Uint64())
	fmt.Printf("soak seed: %d\n", seed)
	s := &soaker{
		env: e, random: rand.New(rand.NewPCG(seed, 0)), profile: e.profile(nil),
		claims: map[string]*claim{}, counts: map[string]int{}, authorities: map[string]types.UID{},
	}
	// One cluster is running from the start, so that even a short run scales and upgrades real machines.
	s.create()
	e.awaitClaim("c1", 2)
	e.awaitPolicies("c1")
	s.expectSameCluster("c1")
	for range *soakRounds {
		s.crashAtUnpause()
		steps := slices.Concat(
			[]func(){s.create, s.create, s.scale, s.scale, s.scale, s.scale, s.upgrade, s.delete, s.blunder, s.blunder, s.blunder},
			slices.Repeat([]func(){func() {}}, idleSteps),
		)
		s.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		for _, step := range steps {
			s.disturb()
			step()
			// Not a wait for anything: it lets the next step land at another moment of the work.
			time.Sleep(time.Duration(s.random.IntN(5000)) * time.Millisecond)
		}
		// No more faults are added, and those that are left run out as the work meets them.
		e.eventually("deleted claims to go", func() error {
			return equal("the number of claims", len(list[platformv1.KubernetesClusterClaimList](e).Items), len(s.claims))
		})
		for name, c := range s.claims {
			e.awaitClaim(name, 1+int(*c.Spec.Workers[0].Replicas))
			s.expectSameCluster(name)
		}
		e.awaitInventoryMatches()
		secrets.collect(e)
		secrets.expectNoneShown(e)
	}
	e.must(e.kube.DeleteAllOf(e.ctx, &claim{}, client.InNamespace(e.ns)))
	e.awaitNothingLeft()
	fmt.Printf("soak seed %d passed: %v, %d deployments, %d mutating calls\n",
		seed, s.counts, e.calls()["deployVirtualMachine"], e.mutations())
}

// expectSameCluster notices a cluster that was wiped and made anew, which would be Ready too.
func (s *soaker) expectSameCluster(name string) {
	now := get[corev1.Secret](s.env, name+"-ca").UID
	s.must(equal("the CA of "+name, now, cmp.Or(s.authorities[name], now)))
	s.authorities[name] = now
}

func (s *soaker) disturb() {
	if s.random.IntN(6) == 0 {
		s.counts["restarts"]++
		s.must(s.Processes.Restart(pick(s, []string{sandbox.Provider, sandbox.Provider, sandbox.Function, sandbox.Crossplane})))
		return
	}
	fault := simulator.Fault{Command: pick(s, soakCommands), Effect: pick(s, soakEffects), Times: 1 + s.random.IntN(2)}
	if fault.Effect == simulator.EffectFailJob && fault.Command == "*" {
		fault.Command = "deployVirtualMachine"
	}
	s.counts["faults"]++
	s.must(s.control.AddFault(s.ctx, fault))
}

func (s *soaker) create() {
	if len(s.claims) == mostClusters {
		return
	}
	s.counts["creations"]++
	c := s.exampleClaim(s.profile)
	c.Name, c.Spec.Version, c.Spec.Workers[0].Replicas = fmt.Sprint("c", s.counts["creations"]), soakVersions[0], new(int32(1))
	if s.random.IntN(2) == 0 {
		c.Spec.SSH = &platformv1.SSH{AuthorizedKeys: []string{sshKey}}
	}
	s.claims[c.Name] = c
	s.env.create(c.DeepCopy())
}

func (s *soaker) anyClaim() *claim { return s.claims[pick(s, slices.Sorted(maps.Keys(s.claims)))] }

func (s *soaker) store(c *claim, what string) {
	s.counts[what]++
	edit(s.env, c.Name, func(stored *claim) { stored.Spec = c.Spec })
}

func (s *soaker) scale() {
	c := s.anyClaim()
	c.Spec.Workers[0].Replicas = new(s.random.Int32N(4))
	s.store(c, "scalings")
}

// crashAtUnpause adds a machine to a settled cluster, and kills a process between its provisioning and its first rendering.
func (s *soaker) crashAtUnpause() {
	c, before := s.anyClaim(), len(list[infrav1.CloudStackMachineList](s.env).Items)
	c.Spec.Workers[0].Replicas = new(*c.Spec.Workers[0].Replicas + 1)
	s.store(c, "hand-overs")
	s.eventually("a new machine", func() error {
		return equal("the number of machines", len(list[infrav1.CloudStackMachineList](s.env).Items), before+1)
	})
	s.awaitEveryMachine("provisioned", func(m *infrav1.CloudStackMachine) bool { return m.Spec.ProviderID != "" })
	s.must(s.Processes.Restart(pick(s, []string{sandbox.Provider, sandbox.Crossplane})))
}

func (s *soaker) upgrade() {
	c := s.anyClaim()
	if next := slices.Index(soakVersions, c.Spec.Version) + 1; next < len(soakVersions) {
		c.Spec.Version = soakVersions[next]
		s.store(c, "upgrades")
	}
}

// blunder deletes some parts of a cluster that is meant to live. Whatever is let through must be harmless.
func (s *soaker) blunder() {
	s.counts["mistakes"]++
	kinds, name := pick(s, soakMistakes), s.anyClaim().Name
	args := []string{"-n", s.ns, "delete", kinds, "--wait=false", "--selector=" + clusterv1.ClusterNameLabel + "=" + name}
	switch kinds {
	case "kubernetesclusters":
		args[len(args)-1] = name
	case "configurations.pkg.crossplane.io", "xrd":
		args[len(args)-1] = "--all"
	}
	_, err := s.Run(s.ctx, "kubectl", args...)
	if err != nil && !strings.Contains(err.Error(), "Forbidden") && !strings.Contains(err.Error(), "NotFound") {
		s.Fatal(err)
	}
}

func (s *soaker) delete() {
	if len(s.claims) == 1 {
		return
	}
	s.counts["deletions"]++
	name := s.anyClaim().Name
	delete(s.claims, name)
	remove[claim](s.env, name)
}

// awaitInventoryMatches waits until all that has been made in CloudStack is exactly what the
// managed resources stand for, each of them Ready.
func (e *env) awaitInventoryMatches() {
	e.Helper()
	e.eventually("CloudStack to match the objects", func() error {
		e.must(e.cs.Expunge(e.ctx))
		var want []string
		disks := 0
		for _, kind := range cloudv1.Kinds() {
			objects := kind.NewList()
			e.must(e.kube.List(e.ctx, objects, client.InNamespace(e.ns)))
			for _, object := range objects.GetItems() {
				mg := object.(cloudv1.Managed)
				if mg.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
					return fmt.Errorf("%s %s is not Ready", kind.Name, mg.GetName())
				}
				switch mg := mg.(type) {
				case *cloudv1.LoadBalancerMember:
					want = append(want, mg.Spec.ForProvider.LoadBalancerRuleID+" has "+mg.Spec.ForProvider.VirtualMachineID)
					continue
				case *cloudv1.VirtualMachine:
					if disks++; mg.Spec.ForProvider.DataDisk != nil {
						disks++
					}
				}
				want = append(want, mg.Observed().ID)
			}
		}
		got := e.madeIDs()
		slices.Sort(want)
		return cmp.Or(
			equal("CloudStack's inventory", strings.Join(got, "\n"), strings.Join(want, "\n")),
			equal("the number of volumes", len(e.made(simulator.KindVolume)), disks),
			equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), len(list[infrav1.CloudStackMachineList](e).Items)))
	})
}

// madeIDs lists, in order, what the baseline lacks and the members of its load balancer rules. It leaves out tags and volumes.
func (e *env) madeIDs() (ids []string) {
	for _, item := range e.inventory() {
		inBaseline := slices.ContainsFunc(e.baseline, func(old simulator.Item) bool { return old.ID == item.ID })
		if inBaseline || item.Kind == simulator.KindTag || item.Kind == simulator.KindVolume {
			continue
		}
		ids = append(ids, item.ID)
		if item.Kind == simulator.KindLoadBalancerRule {
			for _, member := range item.Members {
				ids = append(ids, item.ID+" has "+member)
			}
		}
	}
	slices.Sort(ids)
	return ids
}
