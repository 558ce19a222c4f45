package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// variables returns the environment, less PATH, as KEY=value pairs.
func (s *Sandbox) variables() []string {
	user, admin := s.Cloud.User(), s.Cloud.Admin()
	variables := []string{
		"KUBECONFIG=" + s.Kubeconfig,
		// Ports are reused, so another sandbox's cached discovery would mislead.
		"KUBECACHEDIR=" + filepath.Join(s.Dir, "kubectl-cache"),
		"CLUSTERCTL_DISABLE_VERSIONCHECK=true",
		"CLOUDSTACK_ENDPOINT=" + s.Cloud.URL(),
		"CLOUDSTACK_KEY=" + user.APIKey,
		"CLOUDSTACK_SECRET=" + user.SecretKey,
		"CLOUDSTACK_ADMIN_KEY=" + admin.APIKey,
		"CLOUDSTACK_ADMIN_SECRET=" + admin.SecretKey,
	}
	if s.Cloud.Simulator != nil {
		variables = append(variables, "SIMULATOR_CONTROL="+s.Cloud.Simulator.ControlURL())
	}
	return variables
}

// Env returns the KEY=value pairs that point a program at the sandbox.
func (s *Sandbox) Env() []string {
	return append(s.variables(), "PATH="+s.Checkout.BinDir()+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// EnvScript returns Env as a script for a POSIX shell to source.
func (s *Sandbox) EnvScript() []byte {
	script := fmt.Appendf(nil, "export PATH=%s:\"$PATH\"\n", shellQuote(s.Checkout.BinDir()))
	for _, pair := range s.variables() {
		key, value, _ := strings.Cut(pair, "=")
		script = fmt.Appendf(script, "export %s=%s\n", key, shellQuote(value))
	}
	return script
}

var shellSafe = regexp.MustCompile(`^[\w./:@%+=,-]+$`)

func shellQuote(value string) string {
	if shellSafe.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

// Run runs kubectl, clusterctl or crossplane against the sandbox and returns
// its standard output. A failure quotes its standard error.
func (s *Sandbox) Run(ctx context.Context, program string, args ...string) ([]byte, error) {
	return s.RunWith(ctx, nil, program, args...)
}

// RunWith is Run with further KEY=value pairs, such as a template's variables.
func (s *Sandbox) RunWith(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	return process.Run(ctx, process.Spec{
		Name: program,
		Path: s.Checkout.Program(program),
		Args: args,
		Env:  slices.Concat(s.Env(), PrivateHome(s.Dir), env),
	})
}

// PrivateHome returns the KEY=value pairs that keep the command-line tools away
// from the user's own configuration, for the sandbox in the given folder.
func PrivateHome(dir string) []string {
	home := filepath.Join(dir, "home")
	return []string{"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, ".config")}
}

// Credentials returns a Secret, in the form that Cluster API's CloudStack
// templates expect, with which the provider can act as the given user.
func Credentials(namespace, name, url string, keys simulator.Keys) *corev1.Secret {
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		StringData: map[string]string{
			"api-url":    url,
			"api-key":    keys.APIKey,
			"secret-key": keys.SecretKey,
			"verify-ssl": "true",
			// Real nodes reach the cloud at an address outside loopback.
			"allow-http": "true",
		},
	}
}
