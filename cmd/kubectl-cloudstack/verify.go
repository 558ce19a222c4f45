package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/check"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	o := verify.Options{Pool: a.pool, Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "verify (--secret NAME | -f FILENAME) --zone ZONE",
		Short: "Try the provider on a CloudStack: make one small resource of each kind, and remove it again",
		Example: `  kubectl cloudstack verify --secret cloudstack -n platform --zone zone1
  kubectl cloudstack verify -f secret.yaml --zone zone1 --template ubuntu > report.txt`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	secret := flags.String("secret", "", "The credentials Secret, in the management cluster.")
	file := flags.StringP("filename", "f", "", "A file with the credentials Secret. No management cluster is needed then.")
	flags.StringVar(&o.Zone, "zone", "", "The zone, by name or ID.")
	flags.StringVar(&o.Scope.Project, "project", "", "Work in this project.")
	flags.StringVar(&o.Scope.Account, "account", "", "Act as this account, with an administrator's keys.")
	flags.StringVar(&o.Scope.Domain, "domain", "", "The domain of --account.")
	flags.StringVar(&o.Template, "template", "", "The VM's template. The default is the smallest featured one.")
	flags.StringVar(&o.Offering, "offering", "", "The VM's service offering, of a fixed size. The default is the smallest.")
	flags.StringVar(&o.DiskOffering, "disk-offering", "", "The offering of the VM's data disk. The default is the smallest.")
	flags.StringVar(&o.RoutedOffering, "routed-offering", "", "Also make a routed network, with this offering.")
	vpc := flags.Bool("vpc", true, "Also make a VPC with a tier.")
	flags.DurationVar(&o.StepTimeout, "step-timeout", 15*time.Minute, "How long one step may take.")
	yes := flags.BoolP("yes", "y", false, "Do not ask before making anything.")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("zone"), cmd.MarkFlagFilename("filename", "yaml", "yml", "json")))
	cmd.MarkFlagsOneRequired("secret", "filename")
	cmd.MarkFlagsMutuallyExclusive("secret", "filename")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *file == "-" && !*yes {
			return errors.New("standard input cannot hold both the Secret and your answer; add --yes, or name a file")
		}
		if o.StepTimeout <= 0 {
			return errors.New("--step-timeout must be positive")
		}
		if *file != "" {
			o.Secret, err = secretIn(*file, cmd.InOrStdin())
		} else {
			o.Secret, err = a.storedSecret(cmd.Context(), *secret)
		}
		if err != nil {
			return err
		}
		o.WithoutVPC = !*vpc
		o.Confirm = func(ctx context.Context, plan []string) error {
			cmd.PrintErrf("This makes the following in zone %s, and removes it again:\n  %s\n", o.Zone, strings.Join(plan, "\n  "))
			if *yes {
				return nil
			}
			return confirm(ctx, cmd)
		}
		report, err := verify.Run(cmd.Context(), o)
		if err := a.print(report, len(report.With(verify.Failed)), err); err != nil || !report.Interrupted {
			return err
		}
		return errors.New("interrupted")
	}
	return cmd
}

func confirm(ctx context.Context, cmd *cobra.Command) error {
	cmd.PrintErr("Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // The end of the input means no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case given := <-answer:
		if given == "y" || given == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was made; answer y, or add --yes")
}

func (a *app) storedSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	namespace, kube, err := a.connect()
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{}
	return secret, kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)
}

// secretIn returns a file's one Secret, as the API server would store it.
func secretIn(file string, stdin io.Reader) (*corev1.Secret, error) {
	documents, unreadable, err := readManifests(resource.FilenameOptions{Filenames: []string{file}}, stdin)
	if err != nil {
		return nil, err
	}
	if len(unreadable) > 0 {
		return nil, errors.New(unreadable[0].Message)
	}
	documents = slices.DeleteFunc(documents, func(d *check.Document) bool { return d.Object.GetKind() != "Secret" })
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s must hold one Secret, and holds %d", file, len(documents))
	}
	secret, err := documents[0].Secret()
	if err != nil {
		return nil, fmt.Errorf("the Secret in %s is not valid; values under data must be base64, and those under stringData in quotes: %w", file,
			err)
	}
	return secret, nil
}
