package main

import (
	"github.com/spf13/cobra"

	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
)

func (a *app) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Show every cluster that a claim or a KubernetesCluster has made, and the rollouts",
		Long: `Show each cluster's phase, version, image, size, certificates and pending changes, and each rollout's progress.

It covers all namespaces, unless you name one with --namespace.`,
		Example: `  kubectl cloudstack fleet
  kubectl cloudstack fleet -n team-a -o json`,
		Args: cobra.NoArgs,
	}
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "Cover all namespaces, even if one is named.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		kube, err := connect(a.kube)
		if err != nil {
			return err
		}
		namespace := *a.kube.Namespace
		if *all {
			namespace = ""
		}
		summary, err := fleet.Read(cmd.Context(), kube, namespace)
		return a.print(summary, 0, err)
	}
	return cmd
}
