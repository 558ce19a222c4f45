// Command kubectl-cloudstack is a kubectl plugin that shows the fleet, checks manifests and clouds, finds leaks,
// backs up and restores clusters, and takes over CAPC's clusters. docs/plugin.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// The exit codes besides 0.
const (
	exitFindings = 1
	exitFailure  = 2
)

// errFindings ends a command that worked, and whose report has problems or orphans.
var errFindings = errors.New("see the report")

func main() {
	log.SetLogger(logr.Discard())
	root := newRoot()
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A command may take a while to clean up, which a second signal cuts short.
	context.AfterFunc(ctx, stop)
	err := root.ExecuteContext(ctx)
	stop()
	switch {
	case errors.Is(err, errFindings):
		os.Exit(exitFindings)
	case err != nil:
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(exitFailure)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-cloudstack",
		Short:         "Show the fleet, check manifests and clouds, find leaks, back up and restore clusters, and take over CAPC's",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl cloudstack"},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	pool, _ := cloudstack.NewPool(cloudstack.Options{}) // Only options can be at fault.
	a := &app{root: root, kube: genericclioptions.NewConfigFlags(true), pool: pool}
	a.addFlags()
	root.AddCommand(a.checkCommand(), a.orphansCommand(), a.verifyCommand(), a.backupCommand(), a.restoreCommand(), a.releaseCommand(),
		a.adoptCommand(), a.fleetCommand(), a.supportBundleCommand())
	return root
}
