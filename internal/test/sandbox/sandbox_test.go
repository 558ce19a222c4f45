package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, options Options) *Sandbox {
	t.Helper()
	options.Progress = t.Output()
	s, err := Start(t.Context(), options)
	check(t, err)
	t.Cleanup(s.Stop)
	return s
}

func kubectl(t *testing.T, s *Sandbox, args ...string) string {
	t.Helper()
	output, err := s.Run(t.Context(), "kubectl", args...)
	check(t, err)
	return strings.TrimSpace(string(output))
}

func describe(t *testing.T, s *Sandbox, name string) process.Info {
	t.Helper()
	info, err := s.Processes.Get(name)
	check(t, err)
	return info
}

// awaitSuccessor waits until a later process of the same name serves metrics.
func awaitSuccessor(t *testing.T, s *Sandbox, old process.Info) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	check(t, controlplane.Await(ctx, "a new "+old.Name, func() error {
		if pid := describe(t, s, old.Name).PID; pid == 0 || pid == old.PID {
			return fmt.Errorf("its PID is %d", pid)
		}
		return s.Probe(ctx, old.MetricsURL)
	}))
}

// The subtests share one sandbox, as starting it is most of their cost.
func TestSandbox(t *testing.T) {
	s := start(t, Options{})

	t.Run("the environment script reaches it", func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "env")
		check(t, os.WriteFile(script, s.EnvScript(), 0o600))
		const probe = `. "$0" && test -n "$KUBECONFIG" && kubectl get --raw /readyz && echo " $CLOUDSTACK_KEY"`
		output, err := exec.Command("sh", "-c", probe, script).Output()
		check(t, err)
		if diff := cmp.Diff("ok "+s.Cloud.User().APIKey+"\n", string(output)); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	})

	t.Run("the provider has its own rights and no more", func(t *testing.T) {
		kubeconfig := "--kubeconfig=" + filepath.Join(s.Dir, "serviceaccounts", "crossplane-system", "provider-cloudstack")
		for request, want := range map[string]string{
			"watch virtualmachines.cloudstack.m.crossplane.io": "yes",
			"watch disks.extras.cloudstack.m.crossplane.io":    "yes",
			"delete disks.extras.cloudstack.m.crossplane.io":   "no",
			"create clusterrolebindings":                       "no",
		} {
			// The exit status only repeats the answer.
			got, _ := s.Run(t.Context(), "kubectl", append([]string{kubeconfig, "auth", "can-i"}, strings.Fields(request)...)...)
			if strings.TrimSpace(string(got)) != want {
				t.Errorf("%s: got %q, want %s", request, got, want)
			}
		}
	})

	t.Run("a v1beta1 Cluster converts, and moves to a second sandbox", func(t *testing.T) {
		target := start(t, Options{Cloud: s.Cloud, WithoutCrossplane: true, WithoutKubeadm: true})
		check(t, s.Apply(t.Context(), []byte(movableCluster)))
		kubectl(t, s, "wait", "cluster/old", "--for=condition=Paused=false", "--timeout=2m")
		// clusterctl moves only a cluster that has come up. This one has no providers,
		// so the test writes that status, while Cluster API is paused.
		kubectl(t, s, "patch", "cluster/old", "--type=merge", "--patch", `{"spec":{"paused":true}}`)
		kubectl(t, s, "wait", "cluster/old", "--for=condition=Paused=true", "--timeout=2m")
		_, err := s.Run(t.Context(), "clusterctl", "describe", "cluster", "old")
		check(t, err)
		kubectl(t, s, "patch", "cluster/old", "--subresource=status", "--type=merge", "--patch", provisioned)
		kubectl(t, s, "patch", "cluster/old", "--type=merge", "--patch", `{"spec":{"paused":false}}`)
		kubectl(t, s, "wait", "cluster/old", "--for=condition=Paused=false", "--timeout=2m")
		_, err = s.Run(t.Context(), "clusterctl", "move", "--to-kubeconfig", target.Kubeconfig)
		check(t, err)
		if got := kubectl(t, target, "get", "cluster/old", "--output=jsonpath={.spec.clusterNetwork.serviceDomain}"); got != "old.example" {
			t.Errorf("the moved cluster's service domain is %q", got)
		}
	})

	t.Run("processes restart on request", func(t *testing.T) {
		for _, name := range []string{Provider, Function, Crossplane} {
			old := describe(t, s, name)
			check(t, s.Processes.Kill(name))
			check(t, s.Processes.Restart(name))
			awaitSuccessor(t, s, old)
		}
	})

	t.Run("an upgrade starts new revisions", func(t *testing.T) {
		provider, function := describe(t, s, Provider), describe(t, s, Function)
		check(t, s.Upgrade(t.Context(), "v0.0.2"))
		awaitSuccessor(t, s, provider)
		awaitSuccessor(t, s, function)
	})

	t.Run("a crash is reported and mended", func(t *testing.T) {
		check(t, s.Crashes())
		old := describe(t, s, Function)
		if old.PID == 0 {
			t.Fatal("the function is down")
		}
		check(t, syscall.Kill(old.PID, syscall.SIGKILL))
		awaitSuccessor(t, s, old)
		if err := s.Crashes(); err == nil || !strings.Contains(err.Error(), "function ended") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("stopping leaves nothing", func(t *testing.T) {
		running := s.Processes.List()
		s.Stop()
		for _, p := range running {
			if err := syscall.Kill(p.PID, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("%s, process %d, remains", p.Name, p.PID)
			}
		}
		if _, err := os.Stat(s.Dir); !os.IsNotExist(err) {
			t.Errorf("its folder remains: %v", err)
		}
	})
}

const movableCluster = `
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: old
spec:
  clusterNetwork:
    serviceDomain: old.example
  controlPlaneRef:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    name: absent
`

const provisioned = `{"status":{
  "initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true},
  "conditions": [
    {"type": "ControlPlaneInitialized", "status": "True", "reason": "Initialized", "message": "",
     "lastTransitionTime": "2026-01-01T00:00:00Z"},
    {"type": "Paused", "status": "True", "reason": "Paused", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}
  ]
}}`
