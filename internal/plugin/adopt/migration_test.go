package adopt

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

var errInterrupted = errors.New("interrupted")

// executeWithInterruptions fails each write the first time that it is tried, and runs the command again.
func (f *fixture) executeWithInterruptions(run command) {
	f.t.Helper()
	tried := map[string]bool{}
	for _, kube := range []*fakeKube{f.source, f.target} {
		kube.beforeWrite = func(write string) error {
			f.expectOneInCharge()
			if write = kube.name + write; !tried[write] {
				tried[write] = true
				return errInterrupted
			}
			return nil
		}
	}
	plan, err := run(f.ctx, f.options(true))
	for errors.Is(err, errInterrupted) {
		plan, err = run(f.ctx, f.options(true))
	}
	if f.expectOneInCharge(); err != nil || !plan.Done || len(tried) == 0 {
		f.t.Fatalf("after %d interruptions, got %v and the problems %q", len(tried), err, plan.Problems)
	}
}

func (f *fixture) expectOneInCharge() {
	if f.source.runsProd() && f.target.runsProd() {
		f.t.Error("both sides run the cluster")
	}
}

// tagsBeside returns the keys of all tags, with a marker as the word, and checks that nothing else has changed.
func (f *fixture) tagsBeside(before simulator.Inventory) (tags []string) {
	f.t.Helper()
	isTag := func(item simulator.Item) bool { return item.Kind == simulator.KindTag }
	now := f.inventory()
	for _, tag := range now.OfKind(simulator.KindTag) {
		key, _, _ := strings.Cut(tag.Name, "=")
		if _, ours := marker.Parse(key); ours {
			key = "marker"
		}
		tagged := slices.IndexFunc(now, func(item simulator.Item) bool { return item.ID == tag.ID && !isTag(item) })
		tags = append(tags, now[tagged].Kind+" "+key)
	}
	expect(f.t, "what CloudStack has besides tags", slices.DeleteFunc(slices.Clone(before), isTag), slices.DeleteFunc(now, isTag))
	return slices.Sorted(slices.Values(tags))
}

func TestAdoptAndRelease(t *testing.T) {
	markers := []string{"LoadBalancerRule marker", "Network marker", "PublicIP marker", "VirtualMachine marker"}
	for name, execute := range map[string]func(*fixture, command){
		"in one go":                   (*fixture).execute,
		"resumed after every failure": (*fixture).executeWithInterruptions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			before, source := f.inventory(), f.source.summary()
			tags := f.tagsBeside(before)

			execute(f, Adopt)
			target := map[string]string{
				"Cluster prod":           "adopted-from=source-Cluster-prod adoption=running cluster.cluster.x-k8s.io",
				"CloudStackCluster prod": "owner=target-Cluster-prod",
				"Machine cp":             "owner=target-Cluster-prod",
				"CloudStackMachine cp":   "owner=target-Machine-cp",
				"Secret keys":            "",
			}
			expect(t, "the target, which has none of CAPC's kinds and finalizers", target, f.target.summary())
			expect(t, "the machine's spec", f.source.objects()["CloudStackMachine cp"].Object["spec"],
				f.target.objects()["CloudStackMachine cp"].Object["spec"])
			source["Cluster prod"] = "paused adopted-by=target-Namespace-kube-system adoption=running cluster.cluster.x-k8s.io"
			expect(t, "the source, which is only paused", source, f.source.summary())
			expect(t, "the tags", slices.Sorted(slices.Values(append(tags, markers...))), f.tagsBeside(before))
			expect(t, "a second adoption", Plan{Cluster: "team/prod", Done: true}, f.plan(Adopt))

			execute(f, Release)
			expect(t, "the released source", map[string]string{"Secret keys": ""}, f.source.summary())
			expect(t, "the target after the release", target, f.target.summary())
			expect(t, "the tags after the release", markers, f.tagsBeside(before))
			expect(t, "a second release", Plan{Cluster: "team/prod", Done: true}, f.plan(Release))
		})
	}
}

func TestUndoRestoresTheSourceAndCloudStack(t *testing.T) {
	for name, tc := range map[string]struct {
		// stopAt is part of the write to the target at which the adoption ends.
		stopAt string
		undo   func(*fixture, command)
	}{
		"from a source that is only paused": {"POST", (*fixture).execute},
		"from half a copy":                  {"POST Machine cp", (*fixture).execute},
		"from marked resources":             {"adopting", (*fixture).execute},
		"from a target that runs":           {"", (*fixture).execute},
		"resumed after every failure":       {"", (*fixture).executeWithInterruptions},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			before, source, adopting := f.inventory(), f.source.summary(), true
			f.target.beforeWrite = func(write string) error {
				if adopting && tc.stopAt != "" && strings.Contains(write, tc.stopAt) {
					return errInterrupted
				}
				return nil
			}
			if plan, err := Adopt(f.ctx, f.options(true)); errors.Is(err, errInterrupted) != (tc.stopAt != "") || plan.Done != (tc.stopAt == "") {
				t.Fatalf("the adoption gave %v and the problems %q", err, plan.Problems)
			}
			adopting = false

			tc.undo(f, Undo)
			left := f.target.summary()
			delete(left, "Secret keys")
			expect(t, "the target, but for the credentials", nil, slices.Collect(maps.Keys(left)))
			expect(t, "the source", source, f.source.summary())
			expect(t, "CloudStack", before, f.inventory())
			expect(t, "a second undo", Plan{Cluster: "team/prod", Done: true}, f.plan(Undo))
		})
	}
}

func TestTargetStaysPausedIfSomebodyUnpausesTheSource(t *testing.T) {
	f := newFixture(t)
	f.target.beforeWrite = func(string) error { f.source.patch("Cluster prod", "spec: {paused: null}"); return nil }
	if _, err := Adopt(f.ctx, f.options(true)); err == nil || !strings.Contains(err.Error(), "somebody has unpaused the source") ||
		f.target.runsProd() {
		t.Errorf("got %v, and the target's Cluster is %q", err, f.target.summary()["Cluster prod"])
	}
}

func TestBackupIsCompleteAndPrivate(t *testing.T) {
	f := newFixture(t)
	f.target.beforeWrite = func(string) error { return errInterrupted }
	if _, err := Adopt(f.ctx, f.options(true)); !errors.Is(err, errInterrupted) {
		t.Fatalf("got %v before the first write to the target", err)
	}
	restored := newFakeKube("source")
	_, objects, _ := strings.Cut(string(must(os.ReadFile(f.backup))), "\n---\n")
	restored.store(objects)
	expect(t, "the objects", f.source.summary(), restored.summary())
	expect(t, "the mode", 0o600, must(os.Stat(f.backup)).Mode().Perm())
}

func TestBackupOverwritesNoOtherFile(t *testing.T) {
	f := newFixture(t)
	must(0, os.WriteFile(f.backup, []byte("notes"), 0o600))
	if _, err := Adopt(f.ctx, f.options(true)); err == nil || !strings.Contains(err.Error(), "--backup") {
		t.Errorf("got %v, want the advice to choose another file", err)
	}
	expect(t, "the file", "notes", string(must(os.ReadFile(f.backup))))
	expect(t, "the target", nil, f.target.summary())
}

func TestAnEncryptedBackupIsNeverOverwritten(t *testing.T) {
	f, key := newFixture(t), must(age.GenerateHybridIdentity())
	f.target.beforeWrite = func(string) error { return errInterrupted }
	options := f.options(true)
	options.Recipients = []age.Recipient{key.Recipient()}
	for _, path := range []string{f.backup, f.backup + ".2"} {
		if _, err := Adopt(f.ctx, options); !errors.Is(err, errInterrupted) {
			t.Fatal(err)
		}
		plain := must(io.ReadAll(must(age.Decrypt(bytes.NewReader(must(os.ReadFile(path))), key))))
		expect(t, "whether it has the Secrets", true, bytes.Contains(plain, []byte("kind: Secret")))
	}
}
