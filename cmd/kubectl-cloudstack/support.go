package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/support"
)

func (a *app) supportBundleCommand() *cobra.Command {
	o := support.Options{Pool: a.pool, Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "support-bundle CLUSTER",
		Short: "Write one cluster's objects, events, logs and CloudStack state to a file, without its secrets",
		Example: `  kubectl cloudstack support-bundle web -n team-a
  kubectl cloudstack support-bundle web -n team-a --since 2h --file web.tar.gz`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.clustersOf(a.kube),
	}
	cmd.Flags().StringVar(&o.File, "file", "", "The file to write. The default is NAMESPACE-CLUSTER-TIME.tar.gz.")
	cmd.Flags().BoolVar(&o.Overwrite, "overwrite", false, "Replace the file if it exists.")
	cmd.Flags().DurationVar(&o.Since, "since", 24*time.Hour, "How far back the logs go.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Cluster.Namespace, err = a.namespace(); err != nil {
			return err
		}
		if o.Store, err = open("management cluster", a.kube); err != nil {
			return err
		}
		o.Cluster.Name = args[0]
		summary, err := support.Collect(cmd.Context(), o)
		return a.print(summary, len(summary.Gaps), err)
	}
	return withTimeout(cmd, 10*time.Minute)
}
