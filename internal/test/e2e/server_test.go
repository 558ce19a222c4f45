package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

// urlVariable names CloudStack's own server, on which the tests then run instead of our simulator.
const urlVariable = "CLOUDSTACK_URL"

// ownServer is nil if the tests run on our simulator.
var ownServer *cloudserver.Server

func findServer() (err error) {
	if url := os.Getenv(urlVariable); url != "" {
		ownServer, err = cloudserver.At(url)
		// That server shares the cores, and works hard for each call.
		interval, patience, providerArgs = 2*time.Second, 2*patience, []string{"--poll=15s"}
	}
	return err
}

// onServer is what a run on CloudStack's own server has to deal with at its end.
var onServer struct {
	sync.Mutex
	leftOut []string
	domains []*cloudserver.Cloud
}

// onSimulator reports whether a step that needs our simulator's controls can run. If not, the run lists it as left out.
func onSimulator(t *testing.T, needs string) bool {
	if ownServer == nil {
		return true
	}
	onServer.Lock()
	defer onServer.Unlock()
	onServer.leftOut = append(onServer.leftOut, t.Name()+": "+needs)
	return false
}

// needsSimulator skips a whole test on CloudStack's own server.
func needsSimulator(t *testing.T, needs string) {
	t.Helper()
	if !onSimulator(t, needs) {
		t.Skip("it needs our simulator: " + needs)
	}
}

// newDomain returns the path of a domain for one test.
func newDomain() string { return "ROOT/test-" + strings.ToLower(rand.Text()[:8]) }

// leave frees the names that a test's VMs hold on the shared networks. Its domain stays to the end of the run, because
// the test may leave a cluster behind, whose endpoint would be in use for a later test that got the same address.
func leave(t *testing.T, cs *testcloud.Cloud) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := cs.Server.ExpungeAll(ctx); err != nil {
		t.Errorf("cannot expunge the test's VMs: %v", err)
	}
	onServer.Lock()
	defer onServer.Unlock()
	onServer.domains = append(onServer.domains, cs.Server)
}

// finishOnServer lists what was left out, and removes the tests' domains.
func finishOnServer(out io.Writer) error {
	if len(onServer.leftOut) > 0 {
		slices.Sort(onServer.leftOut)
		fmt.Fprintf(out, "Left out, for needing our simulator's controls:\n  %s\n", strings.Join(slices.Compact(onServer.leftOut), "\n  "))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	// The server deletes one domain at a time, and fails a call that has waited 30 seconds for its turn.
	var errs []error
	for _, domain := range onServer.domains {
		errs = append(errs, domain.Remove(ctx))
	}
	return errors.Join(errs...)
}
