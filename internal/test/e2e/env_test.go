package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

// patience is far above any step's usual time: it only ends a test that has failed.
var patience = 6 * time.Minute

// interval is the time between two looks.
var interval = 500 * time.Millisecond

const credentialsName = "cloudstack-credentials"

// env is one test's namespace and cloud. Its methods end the test on failure.
type env struct {
	*testing.T
	*management
	ctx context.Context
	ns  string
	*cloud
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// newEnv starts a parallel test on the shared management cluster.
func newEnv(t *testing.T) *env {
	t.Parallel()
	return newEnvOn(t, shared)
}

func newEnvOn(t *testing.T, on *management) *env {
	e := &env{T: t, management: on, ctx: context.Background()}
	return e.using(e.startCloud())
}

// using gives the test a cloud, and a namespace with its keys.
func (e *env) using(c *cloud) *env {
	e.cloud = c
	e.ns = e.createNamespace()
	e.create(sandbox.Credentials(e.ns, credentialsName, e.cs.URL(), e.cs.User()))
	e.Cleanup(e.describeFailure)
	return e
}

func (e *env) createNamespace() string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(e.Name(), "Test")), "-")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: fmt.Sprintf("%.40s-", name)}}
	e.must(e.kube.Create(e.ctx, namespace))
	return namespace.Name
}

var lastBlock atomic.Int32

// startCloud takes blocks of addresses in turn. A test may leave a cluster behind, whose endpoint a
// later test with the same block would find in use.
func (e *env) startCloud() *cloud {
	const blocks = 200
	dir, err := os.MkdirTemp(e.Dir, "guests-")
	e.must(err)
	var (
		options = testcloud.Options{Server: ownServer, Domain: newDomain()}
		cs      *testcloud.Cloud
		fleet   *guest.Fleet
	)
	for range blocks {
		options.AddressBlock = 1 + int(lastBlock.Add(1))%blocks
		// A simulator of another process may hold the block.
		if cs, fleet, err = e.StartCloud(e.ctx, dir, options); err == nil || ownServer != nil {
			break
		}
	}
	e.must(err)
	e.Cleanup(func() {
		_, _ = cs.Close(), fleet.Close()
		if ownServer != nil {
			leave(e.T, cs)
		}
	})
	c := e.leastPrivileged(cs)
	c.guests, c.block = fleet, options.AddressBlock
	return c
}

// leastPrivileged gives a cloud's user only the least role that we publish, so that it may call
// neither listDomains nor getUserKeys.
func (e *env) leastPrivileged(cs *testcloud.Cloud) *cloud {
	c := newCloud(e.T, cs)
	e.must(giveLeastRole(e.Checkout, cs))
	c.markBaseline()
	return c
}

func giveLeastRole(checkout tools.Checkout, cs *testcloud.Cloud) error {
	role, err := simulator.ReadRole(checkout.Path("examples", "operations", "role.csv"))
	if err != nil {
		return err
	}
	return cs.SetRole(context.Background(), theUser, role)
}

func (e *env) describeFailure() {
	if !e.Failed() {
		return
	}
	for _, args := range [][]string{
		{"get", "clusters,machines,cloudstackclusters,cloudstackmachines", "-o", "wide"},
		{"get", "cloudstack"},
		{"get", "events", "--field-selector", "type=Warning"},
	} {
		out, err := e.Run(e.ctx, "kubectl", append(args, "-n", e.ns)...)
		e.Logf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	e.Logf("inventory: %+v", e.inventory())
}

// Run runs a command-line tool. It hides the method of testing.T with the same name.
func (e *env) Run(ctx context.Context, program string, args ...string) ([]byte, error) {
	return e.Sandbox.Run(ctx, program, args...)
}

// step runs a subtest, and ends the test if that fails: each leaves the cluster to the next.
func (e *env) step(name string, run func(*env)) {
	if !e.T.Run(name, func(t *testing.T) { run(e.within(t)) }) {
		e.FailNow()
	}
}

// within returns the same namespace and cloud for a subtest.
func (e *env) within(t *testing.T) *env {
	sub, subCloud := *e, *e.cloud
	sub.T, sub.cloud, subCloud.t = t, &subCloud, t
	return &sub
}

func (e *env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

// eventually waits until a check passes, and reports its last complaint if it never does.
func (e *env) eventually(what string, check func() error) {
	e.Helper()
	eventually(e.T, what, check)
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	start := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(interval)
	}
	t.Logf("%s: %s", what, time.Since(start).Round(100*time.Millisecond))
}

func (e *env) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.ns, Name: name}
}

func (e *env) create(objects ...client.Object) {
	e.Helper()
	for _, object := range objects {
		e.must(e.kube.Create(e.ctx, object))
	}
}

// object is a pointer to a Kubernetes type.
type object[T any] interface {
	*T
	client.Object
}

func get[T any, P object[T]](e *env, name string) P {
	e.Helper()
	found := P(new(T))
	e.must(e.kube.Get(e.ctx, client.ObjectKey{Namespace: e.ns, Name: name}, found))
	return found
}

func list[T any, P interface {
	*T
	client.ObjectList
}](e *env, opts ...client.ListOption) P {
	e.Helper()
	found := P(new(T))
	e.must(e.kube.List(e.ctx, found, append(opts, client.InNamespace(e.ns))...))
	return found
}

// edit patches what a change touches, and nothing else.
func edit[T any, P object[T]](e *env, name string, change func(P)) {
	e.Helper()
	edited := get[T, P](e, name)
	before := edited.DeepCopyObject().(client.Object)
	change(edited)
	e.must(e.kube.Patch(e.ctx, edited, client.MergeFrom(before)))
}

func remove[T any, P object[T]](e *env, name string, opts ...client.DeleteOption) {
	e.Helper()
	e.must(e.kube.Delete(e.ctx, get[T, P](e, name), opts...))
}

// force deletes a part of a living cluster, as only somebody who insists can.
func force[T any, P object[T]](e *env, name string, opts ...client.DeleteOption) {
	e.Helper()
	edit(e, name, func(o P) { meta.AddAnnotations(o, map[string]string{infrav1.AnnotationAllowDeletion: ""}) })
	remove[T, P](e, name, opts...)
}

func awaitGone[T any, P object[T]](e *env, name string) {
	e.Helper()
	e.eventually(fmt.Sprintf("%T %s to go", *new(T), name), func() error {
		left := P(new(T))
		err := e.kube.Get(e.ctx, types.NamespacedName{Namespace: e.ns, Name: name}, left)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return cmp.Or(err, fmt.Errorf("it has finalizers %v", left.GetFinalizers()))
	})
}

func (e *env) tool(program string, args ...string) string {
	e.Helper()
	out, err := e.Run(e.ctx, program, args...)
	e.must(err)
	return string(out)
}

func (e *env) kubectl(args ...string) string {
	e.Helper()
	return e.tool("kubectl", append([]string{"-n", e.ns}, args...)...)
}

// file writes a scratch file and returns its path.
func (e *env) file(content string) string {
	path := filepath.Join(e.TempDir(), "file.yaml")
	e.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}
