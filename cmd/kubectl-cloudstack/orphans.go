package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/orphans"
)

func (a *app) orphansCommand() *cobra.Command {
	o := orphans.Options{Pool: a.pool, Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "orphans",
		Short: "List what has our marker or CAPC's tags in CloudStack, and no living owner",
		Example: `  kubectl cloudstack orphans -A
  kubectl cloudstack orphans -A --secret platform/cloudstack --from-context capc`,
		Args: cobra.NoArgs,
	}
	source := addSourceFlags(cmd, "CAPC's")
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "Use every namespace's credentials, and judge every namespace's resources.")
	secrets := cmd.Flags().StringSlice("secret", nil, "Also search with this credentials Secret, as NAME or NAMESPACE/NAME.")
	cmd.Flags().StringSliceVar(&o.Projects, "project", nil, "With --secret, also search this project.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		namespace, err := a.namespace()
		if err != nil {
			return err
		}
		if !*all {
			o.Namespace = namespace
		}
		if len(o.Projects) > 0 && len(*secrets) == 0 {
			return errors.New("--project needs --secret")
		}
		for _, secret := range *secrets {
			key := types.NamespacedName{Namespace: namespace, Name: secret}
			if other, name, qualified := strings.Cut(secret, "/"); qualified {
				key = types.NamespacedName{Namespace: other, Name: name}
			}
			o.Secrets = append(o.Secrets, key)
		}
		if o.Kube, err = connect(a.kube); err != nil {
			return err
		}
		if a.sourceGiven(source) {
			if o.CAPC, err = connect(source); err != nil {
				return err
			}
		}
		report, err := orphans.Run(cmd.Context(), o)
		if err := a.print(report, len(report.Orphans), err); err != nil || len(report.Unsearched) == 0 {
			return err
		}
		return errors.New("not everything could be searched")
	}
	return cmd
}
