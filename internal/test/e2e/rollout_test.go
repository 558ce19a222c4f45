package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/argocd"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const patchedImage = "kube-patched"

// windowFrom opens daily at the minute of some time, in a zone that has no daylight saving time and is no whole hour from UTC.
func windowFrom(opening time.Time) *platformv1.Window {
	local := opening.In(time.FixedZone("", int((5*time.Hour + 30*time.Minute).Seconds())))
	return &platformv1.Window{Schedule: platformv1.Cron(fmt.Sprintf("%d %d * * *", local.Minute(), local.Hour())), TimeZone: "Asia/Kolkata"}
}

// TestShortRollout is short enough for CI: it has two waves, each with a cluster of one machine.
func TestShortRollout(t *testing.T) {
	e := newEnv(t)
	profile := e.profile(nil)
	for _, name := range []string{"canary", "other"} {
		wanted := e.exampleClaim(profile)
		wanted.Name = name
		wanted.Labels = map[string]string{"role": name}
		wanted.Spec.Workers = nil
		e.create(wanted)
	}
	e.awaitClaim("canary", 1)
	e.awaitClaim("other", 1)

	e.offerPatchedImage(profile, "canary")
	canary := platformv1.Selector{MatchLabels: map[string]platformv1.LabelValue{"role": "canary"}}
	e.create(&platformv1.FleetRollout{ObjectMeta: metav1.ObjectMeta{Name: profile}, Spec: platformv1.FleetRolloutSpec{
		Profile: profile, Concurrency: 2, Waves: []platformv1.Wave{{Name: "first", Selector: canary}, {Name: "rest"}},
	}})
	e.awaitRollout(profile, platformv1.RolloutProgressing, "waiting for the next wave")
	e.expectPatched("canary", 1)
	e.must(equal("whether the later wave has begun", slices.ContainsFunc(e.infraMachines("other"), patched), false))

	edit(e, profile, func(r *platformv1.FleetRollout) { r.Spec.WaitBetweenWaves = "5s" })
	e.awaitRollout(profile, platformv1.RolloutComplete, "all clusters are up to date")
	e.expectPatched("other", 1)
	e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], 4))
	remove[platformv1.FleetRollout](e, profile)
	e.deleteClaims("canary", "other")
}

// fleetInGit is a team's claims, and the rollout that goes over them.
type fleetInGit struct {
	*app
	claims  map[string]*claim
	rollout string
}

// TestRollout takes a new image over six clusters in three waves. Their claims are in Git, and Argo CD must stay Synced throughout.
func TestRollout(t *testing.T) {
	needsSimulator(t, "refused calls")
	e := newEnv(t).on(sandbox.Options{})
	e.liftLimits()
	e.ns = e.createNamespace()
	profile := e.profile(nil)
	f := e.fleetInGit(profile, map[string]string{
		"a": "development", "b": "staging", "c": "staging", "d": "production", "e": "production", "f": "production",
	})

	e.offerPatchedImage(profile, "a")
	f.expectUpdated()
	rollout := &platformv1.FleetRollout{}
	e.readExample(rollout, "claim", "rollout.yaml")
	rollout.Spec.Profile, rollout.Spec.Concurrency, f.rollout = profile, 1, rollout.Name
	e.create(rollout)

	closed := f.awaitPending("f", platformv1.CauseRollout, platformv1.WaitWindow)
	e.must(equal("what is announced", fmt.Sprint(closed.Message, closed.Replaces), "image "+patchedImage+"{1 [{general 1}]}"))
	e.must(equal("when it is to come", time.Until(closed.NotBefore.Time).Round(time.Hour), 12*time.Hour))
	f.awaitRollout(platformv1.RolloutProgressing, "updating "+e.ns+"/a")
	f.meanwhile("the first new machine", func() error { return equal("whether there is one", len(e.machines("a")) > 2, true) })
	e.must(e.Processes.Kill(sandbox.Provider))
	e.must(e.Processes.Restart(sandbox.Provider))
	f.awaitRollout(platformv1.RolloutProgressing, "waiting for the next wave")
	f.expectUpdated("a")

	edit(e, f.rollout, func(r *platformv1.FleetRollout) { r.Spec.Paused, r.Spec.WaitBetweenWaves = true, "5s" })
	f.awaitRollout(platformv1.RolloutPaused)
	const cause = "the image is not on any primary storage"
	e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectError, Text: cause}))
	f.mayDegrade = true
	edit(e, f.rollout, func(r *platformv1.FleetRollout) { r.Spec.Paused = false })
	f.awaitRollout(platformv1.RolloutStopped, e.ns+"/b", cause)
	edit(e, f.rollout, func(r *platformv1.FleetRollout) { r.Spec.Concurrency = 2 })
	f.awaitRollout(platformv1.RolloutStopped, e.ns+"/b")
	f.expectUpdated("a", "b")
	shown, _, _ := e.plugin("", "fleet")
	e.expectWords("the fleet", shown, "Degraded", "Stopped", "staging", "1/6", cause, "Rollout (machines: 2, waits for: Window")

	e.must(e.control.ClearFaults(e.ctx))
	f.awaitRollout(platformv1.RolloutProgressing, e.ns+"/f: it waits for its window")
	f.expectUpdated("a", "b", "c", "d", "e")
	for name := range f.claims {
		e.must(equal("the spec of claim "+name, string(get[claim](e, name).Status.ObservedSpec.Raw), f.specs()[name]))
	}

	// The team moves its window. From then on only the clock has to move.
	opening := time.Now().Add(80 * time.Second).Truncate(time.Minute)
	f.claims["f"].Spec.Maintenance.Window = windowFrom(opening)
	f.sync()
	f.awaitRollout(platformv1.RolloutComplete)
	f.expectUpdated("a", "b", "c", "d", "e", "f")
	for _, machine := range e.machines("f") {
		if machine.CreationTimestamp.Time.Before(opening) {
			t.Errorf("Machine %s was made at %s, and the window opened at %s", machine.Name, machine.CreationTimestamp, opening)
		}
	}
	for _, c := range report[fleet.Fleet](e, 0, "", "fleet").Clusters {
		e.must(equal("cluster "+c.Name, fmt.Sprint(c.Phase, " ", c.Image, " ", c.Pending), "Ready "+patchedImage+" []"))
	}
}

func (e *env) fleetInGit(profile string, environments map[string]string) *fleetInGit {
	ctx, cancel := context.WithTimeout(e.ctx, patience)
	defer cancel()
	argo, err := argocd.Start(ctx, e.ControlPlane)
	e.must(err)
	e.Cleanup(argo.Stop)
	g := e.gitOps(argo)
	g.commit(map[string]string{"clusters/" + e.ns + "/README.md": "The claims come next.\n"})
	f := &fleetInGit{app: g.watch(e.ns), claims: map[string]*claim{}}
	g.argoKubectl("apply", "-f", g.file(g.kit("cluster-api.yaml", "legacy", e.ns)))
	for name, environment := range environments {
		c := e.exampleClaim(profile)
		c.ObjectMeta = metav1.ObjectMeta{Name: name, Labels: map[string]string{"environment": environment}}
		c.Spec.Workers[0].Replicas, c.Spec.Maintenance.Window = new(int32(1)), windowFrom(time.Now().Add(-time.Hour))
		f.claims[name] = c
	}
	f.claims["a"].Spec.Maintenance.Window, f.claims["f"].Spec.Maintenance.Window = nil, windowFrom(time.Now().Add(12*time.Hour))
	f.sync()
	f.await("Healthy", f.healthy)
	for name := range f.claims {
		e.awaitClaim(name, 2)
	}
	return f
}

func (f *fleetInGit) sync() {
	files := map[string]string{}
	for name, c := range f.claims {
		manifest, err := yaml.Marshal(c)
		f.must(err)
		files["clusters/"+f.ns+"/"+name+".yaml"] = string(manifest)
	}
	f.push(files)
	f.await("synced", func(s argocd.Status) bool {
		return f.synced(s) && s.Operation.Phase == succeeded && len(s.Resources) >= len(f.claims)
	})
	f.steady = true
}

// specs are those in Git, in the form of status.observedSpec.
func (f *fleetInGit) specs() map[string]string {
	specs := map[string]string{}
	for name, c := range f.claims {
		manifest, err := yaml.Marshal(c.Spec)
		f.must(err)
		spec, err := yaml.YAMLToJSON(manifest)
		f.must(err)
		specs[name] = string(spec)
	}
	return specs
}

func (f *fleetInGit) awaitRollout(phase platformv1.RolloutPhase, words ...string) {
	f.Helper()
	f.meanwhile(fmt.Sprintf("the rollout to be %s with %q", phase, words), func() error { return f.rolloutIs(f.rollout, phase, words...) })
}

func (e *env) awaitRollout(name string, phase platformv1.RolloutPhase, words ...string) {
	e.Helper()
	e.eventually(fmt.Sprintf("the rollout to be %s with %q", phase, words), func() error { return e.rolloutIs(name, phase, words...) })
}

func (e *env) rolloutIs(name string, phase platformv1.RolloutPhase, words ...string) error {
	r := get[platformv1.FleetRollout](e, name)
	if s := r.Status; s.Phase != phase || s.ObservedGeneration != r.Generation || !containsAll(s.Message, words) {
		return fmt.Errorf("it is %s: %s; %+v", s.Phase, s.Message, s.Clusters)
	}
	return nil
}

// offerPatchedImage gives the example's version a new image, and waits until a claim shows that as pending.
func (e *env) offerPatchedImage(profile, claimName string) {
	e.Helper()
	_, err := e.cs.AddTemplate(e.ctx, simulator.Template{Name: patchedImage})
	e.must(err)
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.Versions[1].Template = patchedImage })
	e.awaitPending(claimName, platformv1.CauseProfile, platformv1.WaitRevision)
}

func patched(m infrav1.CloudStackMachine) bool { return m.Spec.Template.Name == patchedImage }

// expectPatched checks that a claim is Ready with so many machines, which all have the new image.
func (e *env) expectPatched(name string, machines int) {
	e.Helper()
	e.awaitClaim(name, machines)
	for _, machine := range e.infraMachines(name) {
		e.must(equal("the image of "+machine.Name, machine.Spec.Template.Name, patchedImage))
	}
}

// expectUpdated names all the clusters that have a machine of the new image.
func (f *fleetInGit) expectUpdated(want ...string) {
	f.Helper()
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(f.claims)), func(name string) bool {
		return !slices.ContainsFunc(f.infraMachines(name), patched)
	})
	f.must(equal("the clusters with the new image", fmt.Sprint(got), fmt.Sprint(want)))
}

func (e *env) awaitPending(name string, cause platformv1.Cause, wait platformv1.Wait) (change *platformv1.PendingChange) {
	e.Helper()
	e.eventually(fmt.Sprintf("claim %s to announce a change by %s that waits for %s", name, cause, wait), func() error {
		status := get[claim](e, name).Status
		if change = status.PendingFor(cause); change == nil || change.WaitsFor != wait {
			return fmt.Errorf("it is %s, with %+v", status.Phase, status.Pending)
		}
		return nil
	})
	return change
}
