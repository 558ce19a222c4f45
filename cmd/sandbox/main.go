// Command sandbox runs a management cluster and a simulated CloudStack as local
// processes. docs/sandbox.md describes it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/demo"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/supervisor"
)

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

type app struct {
	checkout tools.Checkout
	dir      string
	timeout  time.Duration
	debug    bool
	real     bool
	extras   bool
	// cloudstack is the URL of CloudStack's own server, or empty for our simulator.
	cloudstack string
}

func newCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:               "sandbox",
		Short:             "Run a management cluster and a simulated CloudStack as local processes",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.locate() },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dir, "dir", "", "folder for state and logs (default .sandbox or .sandbox-real in the checkout)")
	flags.BoolVar(&a.real, "real", false, "boot real nodes, in namespaces of their own; needs root")
	flags.StringVar(&a.cloudstack, "cloudstack", "",
		"API URL of a running CloudStack with simulated hosts, to use instead of our simulator; needs "+
			cloudserver.KeyVariable+" and "+cloudserver.SecretVariable)
	flags.BoolVar(&a.extras, "extras", true, "install the optional package of supporting resources")
	flags.DurationVar(&a.timeout, "timeout", 20*time.Minute, "how long starting, with compiling, may take; and then the demo")
	flags.BoolVar(&a.debug, "debug", false, "turn on the provider's and the function's debug logs")

	add := func(use, short string, run func(*cobra.Command) error) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
		command.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd) }
		root.AddCommand(command)
		return command
	}
	add("up", "Start the sandbox in the background, unless it runs already", a.up)
	add("down", "Stop the sandbox and remove its state", a.down)
	add("demo", "Start the sandbox and create a cluster in it", a.demo)
	add("shell", "Open a shell inside the sandbox of real nodes", a.shell)
	add("claim", "Be the part of demo that needs the sandbox's network", a.claim).Hidden = true
	add("supervise", "Be the background process of up", a.supervise).Hidden = true
	return root
}

func (a *app) locate() error {
	var err error
	if a.checkout, err = tools.Find(); err != nil {
		return err
	}
	if a.dir == "" {
		a.dir = a.defaultDir()
	}
	if a.dir, err = filepath.Abs(a.dir); err != nil {
		return fmt.Errorf("cannot find the sandbox's folder: %w", err)
	}
	return nil
}

func (a *app) defaultDir() string {
	if a.real {
		return a.checkout.Path(".sandbox-real")
	}
	return a.checkout.Path(".sandbox")
}

func (a *app) server() (*cloudserver.Server, error) {
	if a.cloudstack == "" {
		return nil, nil
	}
	return cloudserver.At(a.cloudstack)
}

// checkServer refuses a server that must not be used before anything starts, and even if a sandbox runs already.
func (a *app) checkServer(ctx context.Context) error {
	server, err := a.server()
	if server == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return server.Check(ctx)
}

func (a *app) start(cmd *cobra.Command) error {
	if err := a.checkServer(cmd.Context()); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find this program: %w", err)
	}
	command := exec.Command(self, a.args("supervise")...)
	if a.real {
		command = datacenter.Enclose(a.checkout, self, a.args("supervise")...)
	}
	return supervisor.Dir(a.dir).Up(cmd.Context(), command, cmd.OutOrStdout())
}

// args are those with which this program runs another of its commands.
func (a *app) args(command string) []string {
	return []string{
		command, "--dir=" + a.dir, "--timeout=" + a.timeout.String(), "--cloudstack=" + a.cloudstack,
		fmt.Sprint("--debug=", a.debug), fmt.Sprint("--real=", a.real), fmt.Sprint("--extras=", a.extras),
	}
}

func (a *app) up(cmd *cobra.Command) error {
	if err := a.start(cmd); err != nil {
		return err
	}
	a.printUsage(cmd, "kubectl get providers.pkg.crossplane.io,functions,configurations")
	return nil
}

func (a *app) down(cmd *cobra.Command) error {
	ran, err := supervisor.Dir(a.dir).Down()
	if err != nil {
		return err
	}
	message := "No sandbox was running."
	if ran {
		message = "The sandbox has stopped."
	}
	_, _ = fmt.Fprintln(cmd.OutOrStdout(), message)
	return nil
}

func (a *app) supervise(cmd *cobra.Command) error {
	server, err := a.server()
	if err != nil {
		return err
	}
	options := sandbox.Options{Dir: a.dir, Progress: cmd.OutOrStdout(), Server: server, RealNodes: a.real, WithoutExtras: !a.extras}
	if a.debug {
		options.ProviderArgs, options.FunctionArgs = []string{"--debug"}, []string{"--debug"}
	}
	return supervisor.Dir(a.dir).Serve(cmd.Context(), func() ([]byte, func(), error) {
		ctx, cancel := context.WithTimeout(cmd.Context(), a.timeout)
		defer cancel()
		s, err := sandbox.Start(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		return s.EnvScript(), s.Stop, nil
	})
}

func (a *app) demo(cmd *cobra.Command) error {
	if err := a.start(cmd); err != nil {
		return err
	}
	if a.real {
		return a.demoInside(cmd)
	}
	return a.claim(cmd)
}

func (a *app) claim(cmd *cobra.Command) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), a.timeout)
	defer cancel()
	workload := filepath.Join(a.dir, demo.Cluster+".kubeconfig")
	err := demo.Run(ctx, demo.Options{
		Checkout:   a.checkout,
		EnvFile:    supervisor.Dir(a.dir).EnvFile(),
		Kubeconfig: workload,
		RealNodes:  a.real,
		Output:     cmd.OutOrStdout(),
	})
	if err != nil {
		a.printUsage(cmd, "kubectl describe kubernetesclusterclaim "+demo.Cluster)
		return err
	}
	a.printUsage(cmd,
		"kubectl get kubernetesclusters -o wide",
		"crossplane resource trace kubernetesclusterclaim/"+demo.Cluster,
		"kubectl --kubeconfig "+relative(workload)+" get nodes",
		"kubectl patch kubernetesclusterclaim "+demo.Cluster+` --type merge -p '{"spec":{"version":"v1.34.3"}}'`,
		"kubectl delete kubernetesclusterclaim "+demo.Cluster,
	)
	return nil
}

func (a *app) printUsage(cmd *cobra.Command, examples ...string) {
	out := cmd.OutOrStdout()
	enter, stop := "source "+relative(supervisor.Dir(a.dir).EnvFile()), "make sandbox-down"
	if a.real {
		enter = "make shell-real"
	}
	if a.dir != a.defaultDir() {
		stop = "go run ./cmd/sandbox down --dir " + a.dir
		if a.real {
			enter = "go run ./cmd/sandbox shell --dir " + a.dir
		}
	}
	_, _ = fmt.Fprintf(out, "\nTo explore:\n\n  %s\n", enter)
	for _, example := range examples {
		_, _ = fmt.Fprintf(out, "  %s\n", example)
	}
	_, _ = fmt.Fprintf(out, "\nLogs are in %s. To stop: %s\n", relative(filepath.Join(a.dir, "logs")), stop)
}

// relative shortens a path that lies below the working directory.
func relative(path string) string {
	if cwd, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return path
}
