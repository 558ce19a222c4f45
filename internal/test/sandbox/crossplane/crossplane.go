// Package crossplane installs Crossplane on a sandbox's control plane, and
// stands in for the part of it that would run packages in pods.
package crossplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

const (
	// Namespace is where Crossplane and its packages live.
	Namespace = "crossplane-system"
	// Program is the outside program behind both of Crossplane's processes.
	Program = "crossplane-core"
	// Core is the name of Crossplane's main process.
	Core = "crossplane"
	// RBACManager is the name of the process that grants packages their rights.
	RBACManager = "crossplane-rbac-manager"

	// The ServiceAccounts, as the chart names them.
	coreAccount = "crossplane"
	rbacAccount = "rbac-manager"
)

// Install runs Crossplane and its RBAC manager with the rights that their chart
// gives them. Unlike the chart it activates no managed kinds, so packages that
// rely on a catch-all policy fail here.
func Install(ctx context.Context, c *controlplane.ControlPlane, args ...string) error {
	if err := c.Ensure(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}); err != nil {
		return err
	}
	if err := applyRoles(ctx, c); err != nil {
		return err
	}
	coreKubeconfig, err := c.KubeconfigFor(ctx, Namespace, coreAccount)
	if err != nil {
		return err
	}
	rbacKubeconfig, err := c.KubeconfigFor(ctx, Namespace, rbacAccount)
	if err != nil {
		return err
	}
	if err := initialize(ctx, c, coreKubeconfig); err != nil {
		return err
	}
	// It has no flag for its metrics port, 8080. For two to run at once, the
	// program must be linked with controller-runtime's DefaultBindAddress set to 0.
	err = c.Processes.Start(process.Member{Spec: process.Spec{
		Name: RBACManager,
		Path: c.Checkout.Program(Program),
		Args: []string{"rbac", "start"},
		Env:  []string{"KUBECONFIG=" + rbacKubeconfig},
	}})
	if err != nil {
		return err
	}
	return startCore(ctx, c, coreKubeconfig, args)
}

func applyRoles(ctx context.Context, c *controlplane.ControlPlane) error {
	manifest, err := renderRoles(c.Checkout.Share("crossplane", "charts", "crossplane"))
	if err != nil {
		return err
	}
	roles, err := controlplane.Decode(manifest)
	if err != nil {
		return err
	}
	if err := c.ApplyObjects(ctx, roles...); err != nil {
		return err
	}
	return c.AwaitAggregation(ctx, roles)
}

// initialize does the work of Crossplane's init container.
func initialize(ctx context.Context, c *controlplane.ControlPlane, kubeconfig string) error {
	var failure error
	err := controlplane.Await(ctx, "Crossplane's initialization", func() error {
		_, failure = process.Run(ctx, process.Spec{
			Name: Core,
			Path: c.Checkout.Program(Program),
			// Its webhook would point at a Service, so startCore registers it.
			Args: []string{"core", "init", "--enable-webhooks=false"},
			Env: []string{
				"KUBECONFIG=" + kubeconfig,
				"POD_NAMESPACE=" + Namespace,
				"CRDS_PATH=" + c.Checkout.Share("crossplane", "crds"),
				"TLS_CA_SECRET_NAME=crossplane-root-ca",
				"TLS_CLIENT_SECRET_NAME=crossplane-tls-client",
			},
		})
		// It uses its CRDs without waiting for them, and counts on being restarted.
		if failure != nil && racesItsCRDs(failure.Error()) {
			return failure
		}
		return nil
	})
	if err != nil {
		return err
	}
	return failure
}

func racesItsCRDs(message string) bool {
	for _, symptom := range []string{"no matches for", "could not find the requested resource", "has been modified"} {
		if strings.Contains(message, symptom) {
			return true
		}
	}
	return false
}

func startCore(ctx context.Context, c *controlplane.ControlPlane, kubeconfig string, args []string) error {
	var webhookPort, metricsPort, healthPort int
	if err := process.FreePorts(&webhookPort, &metricsPort, &healthPort); err != nil {
		return err
	}
	cache := filepath.Join(c.Dir, "package-cache")
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return fmt.Errorf("cannot create the package cache: %w", err)
	}
	err := c.Processes.Start(process.Member{
		Spec: process.Spec{
			Name: Core,
			Path: c.Checkout.Program(Program),
			Args: append([]string{
				"core", "start",
				"--namespace=" + Namespace,
				"--package-runtime=External",
				"--xpkg-cache-dir=" + cache,
				"--webhook-port=" + strconv.Itoa(webhookPort),
				"--metrics-port=" + strconv.Itoa(metricsPort),
				"--health-probe-port=" + strconv.Itoa(healthPort),
			}, args...),
			Env: []string{
				"KUBECONFIG=" + kubeconfig,
				"TLS_SERVER_CERTS_DIR=" + c.Certificates.Dir,
				"TLS_CLIENT_CERTS_DIR=" + c.Certificates.Dir,
			},
		},
		MetricsURL: "http://" + process.Address(metricsPort) + "/metrics",
	})
	if err != nil {
		return err
	}

	manifest, err := os.ReadFile(c.Checkout.Share("crossplane", "webhookconfigurations", "usage.yaml"))
	if err != nil {
		return fmt.Errorf("cannot read Crossplane's webhook: %w", err)
	}
	webhooks, err := controlplane.Decode(manifest)
	if err != nil {
		return err
	}
	for _, webhook := range webhooks {
		c.RedirectWebhooks(webhook, webhookPort)
	}
	if err := c.ApplyObjects(ctx, webhooks...); err != nil {
		return err
	}
	return c.AwaitHTTP(ctx, Core, "http://"+process.Address(healthPort)+"/readyz")
}
