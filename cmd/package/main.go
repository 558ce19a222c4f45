// Command package builds the Crossplane packages and pushes them to a registry.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/xpkg"
)

func main() {
	if err := newCommand().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var builder xpkg.Builder
	root := &cobra.Command{
		Use:               "package",
		Short:             "Build and push the Crossplane packages",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&builder.Registry, "registry", xpkg.Source.Registry, "host and path that the packages are published under")
	flags.StringVar(&builder.Version, "version", "v0.0.0-dev", "semantic version of the packages")
	flags.StringVar(&builder.Output, "output", "dist", "folder for the package files and the manifests")
	flags.StringSliceVar(&builder.Architectures, "architectures", []string{"amd64", "arm64"}, "Linux architectures of the runtime images")

	add := func(use, short string, step func(xpkg.Builder, context.Context) error) {
		root.AddCommand(&cobra.Command{
			Use:   use,
			Short: short,
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				checkout, err := tools.Find()
				if err != nil {
					return err
				}
				if err := checkout.Require("crossplane"); err != nil {
					return err
				}
				builder.Checkout, builder.CLI, builder.Progress = checkout.Path(), checkout.Program("crossplane"), cmd.OutOrStdout()
				return step(builder, cmd.Context())
			},
		})
	}
	add("build", "Build the packages, prerequisites.yaml and install.yaml", xpkg.Builder.Build)
	add("push", "Push the packages that build wrote", xpkg.Builder.Push)
	root.AddCommand(newImageConfigsCommand(&builder.Release))
	return root
}

func newImageConfigsCommand(release *xpkg.Release) *cobra.Command {
	var access xpkg.Access
	command := &cobra.Command{
		Use:   "image-configs",
		Short: "Print the ImageConfigs for installing through a mirror or from a private registry",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("registry") {
				return errors.New("give --registry, as the packages were built with it")
			}
			manifest, err := release.ImageConfigs(access)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(manifest)
			return err
		},
	}
	command.Flags().StringVar(&access.Mirror, "mirror", "", "host and path that the cluster pulls from, in place of --registry")
	command.Flags().StringVar(&access.PullSecret, "pull-secret", "", "name of a pull secret in Crossplane's namespace")
	return command
}
