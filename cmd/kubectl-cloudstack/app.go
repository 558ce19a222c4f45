package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
)

// app holds the flags that all commands have.
type app struct {
	root   *cobra.Command
	kube   *genericclioptions.ConfigFlags
	output string
	quiet  bool
	pool   *cloudstack.Pool
}

var formats = []string{"json", "yaml"}

func (a *app) addFlags() {
	flags := a.root.PersistentFlags()
	a.kube.AddFlags(flags)
	flags.StringVarP(&a.output, "output", "o", "", "Output format: json or yaml. The default is text.")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "Do not report progress on standard error.")
	complete(a.root, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	complete(a.root, "context", contextsOf(a.kube))
	complete(a.root, "namespace", a.namespaces)
	a.root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if a.output != "" && !slices.Contains(formats, a.output) {
			return fmt.Errorf("--output must be json or yaml, not %q", a.output)
		}
		return nil
	}
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, with))
}

func contextsOf(flags *genericclioptions.ConfigFlags) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := flags.ToRawKubeConfigLoader().RawConfig() // Without one there is nothing to offer.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	}
}

// namesOf offers the names of a kind's objects, or nothing if they cannot be listed.
func namesOf(cmd *cobra.Command, flags *genericclioptions.ConfigFlags, kind schema.GroupKind, namespace string) (names []string) {
	list := &metav1.PartialObjectMetadataList{}
	if kube, err := connect(flags); err == nil {
		if mapping, err := kube.RESTMapper().RESTMapping(kind); err == nil {
			list.SetGroupVersionKind(mapping.GroupVersionKind)
			_ = kube.List(cmd.Context(), list, client.InNamespace(namespace))
		}
	}
	for _, o := range list.Items {
		names = append(names, o.Name)
	}
	return names
}

func (a *app) namespaces(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return namesOf(cmd, a.kube, schema.GroupKind{Kind: "Namespace"}, ""), cobra.ShellCompDirectiveNoFileComp
}

// addSourceFlags adds the flags that name a second management cluster.
func addSourceFlags(cmd *cobra.Command, which string) *genericclioptions.ConfigFlags {
	source := &genericclioptions.ConfigFlags{KubeConfig: new(string), Context: new(string)}
	cmd.Flags().StringVar(source.KubeConfig, "from-kubeconfig", "", "The kubeconfig file of "+which+" management cluster.")
	cmd.Flags().StringVar(source.Context, "from-context", "", "The kubeconfig context of "+which+" management cluster.")
	complete(cmd, "from-context", contextsOf(source))
	return source
}

// sourceGiven reports whether the second management cluster was named. A context alone is in the main kubeconfig.
func (a *app) sourceGiven(source *genericclioptions.ConfigFlags) bool {
	given := *source.KubeConfig != "" || *source.Context != ""
	if *source.KubeConfig == "" {
		*source.KubeConfig = *a.kube.KubeConfig
	}
	return given
}

// connect returns the namespace and the management cluster that kubectl's flags name.
func (a *app) connect() (namespace string, kube client.Client, err error) {
	namespace, namespaceErr := a.namespace()
	kube, err = connect(a.kube)
	return namespace, kube, cmp.Or(namespaceErr, err)
}

// bothSides returns a cluster's key, and the management clusters that it leaves and comes to.
func (a *app) bothSides(
	name string, flags *genericclioptions.ConfigFlags, sourceName, targetName string,
) (cluster types.NamespacedName, source, target *graph.Store, err error) {
	namespace, namespaceErr := a.namespace()
	source, sourceErr := open(sourceName, flags)
	target, err = open(targetName, a.kube)
	return types.NamespacedName{Namespace: namespace, Name: name}, source, target, cmp.Or(namespaceErr, sourceErr, err)
}

// withTimeout adds --timeout to a command that has its RunE, and applies it to the command's context.
func withTimeout(cmd *cobra.Command, standard time.Duration) *cobra.Command {
	timeout := cmd.Flags().Duration("timeout", standard, "How long the command may take.")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), *timeout, errors.New("--timeout has passed"))
		defer cancel()
		cmd.SetContext(ctx)
		return run(cmd, args)
	}
	return cmd
}

func configOf(flags *genericclioptions.ConfigFlags) (*rest.Config, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// The warnings are about Cluster API's older version, and the names of finalizers.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.QPS = -1
	return config, nil
}

func connect(flags *genericclioptions.ConfigFlags) (client.Client, error) {
	config, err := configOf(flags)
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: apis.NewScheme()})
}

// open returns a management cluster, with the name that messages give it.
func open(name string, flags *genericclioptions.ConfigFlags) (*graph.Store, error) {
	config, err := configOf(flags)
	if err != nil {
		return nil, err
	}
	return graph.Open(name, config)
}

func (a *app) namespace() (string, error) {
	namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

func (a *app) progress(format string, args ...any) {
	if !a.quiet {
		a.root.PrintErrf(format+"\n", args...)
	}
}

// print ends a command. Unless the command has failed, it writes the report, and returns errFindings if that has any.
func (a *app) print(report output.Report, findings int, err error) error {
	if err == nil {
		err = output.Write(a.root.OutOrStdout(), a.output, report)
	}
	if err == nil && findings > 0 {
		return errFindings
	}
	return err
}
