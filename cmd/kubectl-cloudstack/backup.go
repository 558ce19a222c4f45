package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/backup"
)

func (a *app) backupCommand() *cobra.Command {
	o := backup.Options{Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all that a namespace's clusters need to a file",
		Example: `  kubectl cloudstack backup team-a.backup -n team-a --unencrypted
  kubectl cloudstack backup fleet.backup -A --recipient "$(age-keygen -y key.txt)"`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	all := flags.BoolP("all-namespaces", "A", false, "Back up the clusters of every namespace.")
	recipients := addEncryptionFlags(cmd)
	flags.BoolVar(&o.Overwrite, "overwrite", false, "Replace FILE if it exists.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Recipients, err = recipients(); err != nil {
			return err
		}
		if o.Store, err = open("management cluster", a.kube); err != nil {
			return err
		}
		if !*all {
			if o.Namespace, err = a.namespace(); err != nil {
				return err
			}
		}
		o.File = args[0]
		summary, err := backup.Take(cmd.Context(), o)
		return a.print(summary, len(summary.Warnings), err)
	}
	return cmd
}

// addEncryptionFlags is for a command that writes a cluster's keys to a file. What it returns fails unless the user has chosen.
func addEncryptionFlags(cmd *cobra.Command) (recipients func() ([]age.Recipient, error)) {
	keys := cmd.Flags().StringSlice("recipient", nil, "Encrypt the backup for this age public key. Repeat it for several.")
	unencrypted := cmd.Flags().Bool("unencrypted", false, "Write the backup, with every key in it, in the clear.")
	cmd.MarkFlagsMutuallyExclusive("recipient", "unencrypted")
	return func() ([]age.Recipient, error) {
		switch {
		case *unencrypted:
			return nil, nil
		case !cmd.Flags().Changed("recipient"):
			return nil, errors.New("the backup will hold the keys to CloudStack and to each cluster; " +
				"encrypt it with --recipient, or add --unencrypted")
		}
		//nolint:staticcheck // It takes post-quantum keys, and also the older ones that people have.
		parsed, err := age.ParseRecipients(strings.NewReader(strings.Join(*keys, "\n")))
		if err != nil {
			return nil, fmt.Errorf("--recipient must be an age public key: %w", err)
		}
		return parsed, nil
	}
}

func (a *app) restoreCommand() *cobra.Command {
	o := backup.Options{Pool: a.pool, Progress: a.progress}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring a backup's clusters to this management cluster",
		Long: `Bring a backup's clusters to this management cluster, and change nothing in CloudStack.

The old management cluster must be gone, or have the clusters paused. With --namespace, only that namespace is
restored. After an interruption, run the same command again.`,
		Example: `  kubectl cloudstack restore fleet.backup --identity key.txt --dry-run
  kubectl cloudstack restore fleet.backup --identity key.txt`,
		Args: cobra.ExactArgs(1),
	}
	identity := cmd.Flags().String("identity", "", "The file with the age key that decrypts the backup.")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "Make every check and print the report, but change nothing.")
	cmd.Flags().BoolVar(&o.AllowOutdated, "allow-outdated", false,
		"Restore, paused, a cluster whose control-plane machines have changed since the backup.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *identity != "" {
			keys, err := os.ReadFile(*identity)
			if err != nil {
				return err
			}
			if o.Identities, err = age.ParseIdentities(bytes.NewReader(keys)); err != nil {
				return fmt.Errorf("%s must hold an age key, as age-keygen writes it: %w", *identity, err)
			}
		}
		if o.Store, err = open("management cluster", a.kube); err != nil {
			return err
		}
		o.File = args[0]
		o.Namespace = *a.kube.Namespace
		report, err := backup.Restore(cmd.Context(), o)
		return a.print(report, report.Findings(), err)
	}
	return withTimeout(cmd, time.Hour)
}

func (a *app) releaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release CLUSTER --from-context CONTEXT",
		Short:   "Remove a restored cluster from its old management cluster, and destroy nothing",
		Example: `  kubectl cloudstack release prod -n team-a --from-context old`,
		Args:    cobra.ExactArgs(1),
	}
	source := addSourceFlags(cmd, "the old")
	o := backup.ReleaseOptions{Progress: a.progress}
	cmd.Flags().BoolVar(&o.AllowOutdated, "allow-outdated", false,
		"Go on although this management cluster lacks some of the old one's machines.")
	cmd.ValidArgsFunction = a.clustersOf(source)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !a.sourceGiven(source) {
			return errors.New("name the old management cluster with --from-context or --from-kubeconfig")
		}
		if o.Cluster, o.Source, o.Target, err = a.bothSides(args[0], source, "old management cluster", "new management cluster"); err != nil {
			return err
		}
		if err := backup.Release(cmd.Context(), o); err != nil {
			return fmt.Errorf("cannot release %s: %w", o.Cluster, err)
		}
		a.progress("The old management cluster has let go of %s.", o.Cluster)
		return nil
	}
	return withTimeout(cmd, 15*time.Minute)
}
