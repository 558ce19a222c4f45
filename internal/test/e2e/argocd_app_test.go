package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/argocd"
)

const succeeded = "Succeeded"

// gitOps is a test's repository, and the Argo CD that syncs it.
type gitOps struct {
	*env
	argo *argocd.ArgoCD
	repo *argocd.Repository
	head string
}

func (e *env) gitOps(argo *argocd.ArgoCD) *gitOps {
	repo, err := argo.NewRepository(e.ctx)
	e.must(err)
	return &gitOps{env: e, argo: argo, repo: repo}
}

// kit returns a file of examples/argocd for this repository, with further old and new strings.
func (g *gitOps) kit(name string, replacements ...string) string {
	g.Helper()
	content, err := os.ReadFile(g.Checkout.Path("examples", "argocd", name))
	g.must(err)
	return strings.NewReplacer(append(replacements, "https://git.example.com/fleet.git", g.repo.URL())...).Replace(string(content))
}

func (g *gitOps) commit(files map[string]string) {
	g.Helper()
	var err error
	g.head, err = g.repo.Commit(g.ctx, files)
	g.must(err)
}

// argoKubectl runs kubectl in Argo CD's namespace.
func (g *gitOps) argoKubectl(args ...string) string {
	g.Helper()
	return g.tool("kubectl", append([]string{"-n", argocd.Namespace}, args...)...)
}

// app reads each status of an Application in turn, so that it misses none, however brief.
type app struct {
	*gitOps
	name     string
	statuses <-chan argocd.Status
	status   argocd.Status
	// mayDegrade is set while the test has broken something. At other times Degraded fails it.
	mayDegrade bool
	// steady is set from the end of a sync to the next commit. A diff then fails the test.
	steady bool
}

func (g *gitOps) watch(name string) *app {
	ctx, cancel := context.WithCancel(g.ctx)
	g.Cleanup(cancel)
	statuses, err := g.argo.Watch(ctx, name)
	g.must(err)
	return &app{gitOps: g, name: name, statuses: statuses}
}

// push commits files and tells Argo CD.
func (a *app) push(files map[string]string) {
	a.Helper()
	a.steady = false
	a.commit(files)
	a.must(a.argo.Refresh(a.ctx, a.name))
}

// await reads statuses until one passes a check.
func (a *app) await(what string, check func(argocd.Status) bool) {
	a.Helper()
	start, timeout := time.Now(), time.After(patience)
	for !check(a.status) {
		select {
		case status, open := <-a.statuses:
			a.take(what, status, open)
		case <-timeout:
			a.Fatalf("gave up waiting for %s to be %s: %+v", a.name, what, a.status)
		}
	}
	a.Logf("%s to be %s: %s", a.name, what, time.Since(start).Round(100*time.Millisecond))
}

func (a *app) take(what string, status argocd.Status, open bool) {
	a.Helper()
	switch a.status = status; {
	case !open:
		a.Fatalf("the watch of %s ended while waiting for %s", a.name, what)
	case status.Health.Status == argocd.Degraded && !a.mayDegrade:
		a.Fatalf("%s was Degraded while waiting for %s: %+v", a.name, what, status)
	case a.steady && (!a.synced(status) || status.Operation.Phase != succeeded):
		a.Fatalf("%s did not stay Synced by itself: %+v", a.name, status)
	}
}

// meanwhile waits for something else, and keeps reading statuses.
func (a *app) meanwhile(what string, check func() error) {
	a.Helper()
	a.eventually(what, func() error {
		for {
			select {
			case status, open := <-a.statuses:
				a.take(what, status, open)
			default:
				return check()
			}
		}
	})
}

func (a *app) synced(s argocd.Status) bool {
	return s.Sync.Status == argocd.Synced && s.Sync.Revision == a.head
}

func (a *app) healthy(s argocd.Status) bool { return a.synced(s) && s.Health.Status == argocd.Healthy }

// awaitSettled waits until the last commit is Healthy and its sync is over.
func (a *app) awaitSettled() {
	a.Helper()
	a.await("settled", func(s argocd.Status) bool { return a.healthy(s) && s.Operation.Phase == succeeded })
}

// awaitDegraded waits until some object is Degraded, with each of some words in its message.
func (a *app) awaitDegraded(words ...string) {
	a.Helper()
	a.mayDegrade = true
	a.await(fmt.Sprintf("Degraded with %q", words), func(s argocd.Status) bool {
		return s.Health.Status == argocd.Degraded && slices.ContainsFunc(s.Resources, func(r argocd.Resource) bool {
			return r.Health.Status == argocd.Degraded &&
				containsAll(r.Health.Message, words)
		})
	})
}

// prune removes a file, and confirms the deletion once Argo CD asks and the check has passed.
func (a *app) prune(file string, beforeConfirming func()) {
	a.Helper()
	a.push(map[string]string{file: ""})
	a.await("asking for confirmation", func(s argocd.Status) bool {
		return strings.Contains(s.Operation.Message, "pruning confirmation")
	})
	beforeConfirming()
	a.must(a.argo.ConfirmDeletion(a.ctx, a.name))
	a.await("empty", func(s argocd.Status) bool { return a.healthy(s) && len(s.Resources) == 0 })
}
