package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/adopt"
)

func (a *app) adoptCommand() *cobra.Command {
	o := adopt.Options{Pool: a.pool, Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "adopt CLUSTER --from-context CONTEXT",
		Short: "Move a running cluster here from CAPC, without replacing a VM",
		Long: `Move a running cluster from CAPC's management cluster to this one, without replacing a VM.

Without --execute it only prints the plan. After an interruption, run the same command again.`,
		Example: `  kubectl cloudstack adopt prod -n team-a --from-context capc
  kubectl cloudstack adopt prod -n team-a --from-context capc --execute --recipient "$(age-keygen -y key.txt)"
  kubectl cloudstack adopt prod -n team-a --from-context capc --undo --execute
  kubectl cloudstack adopt prod -n team-a --from-context capc --release-source --execute`,
		Args: cobra.ExactArgs(1),
	}
	source := addSourceFlags(cmd, "CAPC's")
	flags := cmd.Flags()
	flags.BoolVar(&o.Act, "execute", false, "Take the steps of the plan.")
	undo := flags.Bool("undo", false, "Hand the cluster back to CAPC.")
	release := flags.Bool("release-source", false,
		"Delete the adopted cluster's objects from CAPC's management cluster. It destroys no VM, and rules out --undo.")
	flags.StringVar(&o.Backup, "backup", "",
		"The file for the source's objects and Secrets. The default is NAMESPACE-CLUSTER-capc.yaml, with .age if it is encrypted.")
	recipients := addEncryptionFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("undo", "release-source")
	cmd.ValidArgsFunction = a.clustersOf(source)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !a.sourceGiven(source) {
			return errors.New("name CAPC's management cluster with --from-context or --from-kubeconfig")
		}
		if o.Act && !*undo && !*release {
			if o.Recipients, err = recipients(); err != nil {
				return err
			}
		}
		if o.Cluster, o.Source, o.Target, err = a.bothSides(args[0], source, "source", "target"); err != nil {
			return err
		}
		usual := fmt.Sprintf("%s-%s-capc.yaml", o.Cluster.Namespace, o.Cluster.Name)
		if len(o.Recipients) > 0 {
			usual += ".age"
		}
		o.Backup = cmp.Or(o.Backup, usual)

		run := adopt.Adopt
		if *undo {
			run = adopt.Undo
		} else if *release {
			run = adopt.Release
		}
		plan, err := run(cmd.Context(), o)
		return a.print(plan, len(plan.Problems), err)
	}
	return withTimeout(cmd, 15*time.Minute)
}

// clustersOf completes the names of the source's Clusters.
func (a *app) clustersOf(source *genericclioptions.ConfigFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 && a.sourceGiven(source) {
			namespace, _ := a.namespace()
			names = namesOf(cmd, source, clusterv1.GroupVersion.WithKind("Cluster").GroupKind(), namespace)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
