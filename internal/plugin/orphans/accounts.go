package orphans

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// account is one view of CloudStack: some keys, and perhaps a project.
type account struct {
	// source names the object that led to it.
	source string
	*credentials.Connection
}

// accounts returns every view that the management cluster has. A cluster's configs go with it, so
// profiles and Secrets count too: the last cluster's leaks would otherwise be out of sight.
func (s *search) accounts(ctx context.Context) ([]account, error) {
	var accounts []account
	connector := credentials.NewConnector(s.Kube, s.Kube, s.Pool)
	try := func(source string, spec configv1.ProviderConfigSpec) {
		// Whoever can read a Secret needs no grant to use it, so the config has no namespace.
		connection, err := connector.ConnectWith(ctx, credentials.Config{Spec: spec})
		if err != nil {
			s.skip(source, err)
		} else if !slices.ContainsFunc(accounts, func(a account) bool {
			return a.Client == connection.Client && a.Installation == connection.Installation
		}) {
			accounts = append(accounts, account{source, connection})
		}
	}

	configs, err := kubeapi.List[configv1.ProviderConfig](ctx, s.Kube, client.InNamespace(s.Namespace))
	if err != nil {
		return nil, err
	}
	for _, config := range configs {
		config.Spec.SecretRef.Namespace = credentials.ConfigOf(config).Secret().Namespace
		try("ProviderConfig "+client.ObjectKeyFromObject(config).String(), config.Spec)
	}
	shared, profiles := &configv1.ClusterProviderConfigList{}, &platformv1.CloudProfileList{}
	for _, list := range []client.ObjectList{shared, profiles} {
		if err := s.Kube.List(ctx, list); err != nil && (s.Namespace == "" || !apierrors.IsForbidden(err)) {
			return nil, fmt.Errorf("cannot list the cluster-wide credentials: %w", err)
		}
	}
	for _, config := range shared.Items {
		if s.Namespace == "" || credentials.ConfigOf(&config).Admits(s.Namespace) {
			try("ClusterProviderConfig "+config.Name, config.Spec.ProviderConfigSpec)
		}
	}
	for _, profile := range profiles.Items {
		if s.Namespace == "" || profile.Admits(s.Namespace) {
			try("CloudProfile "+profile.Name, configv1.ProviderConfigSpec{
				SecretRef: configv1.SecretReference(profile.Spec.Credentials),
				Account:   profile.Spec.Account, Domain: profile.Spec.Domain, Project: profile.Spec.Project,
			})
		}
	}
	pending, err := listPending(ctx, s.Kube)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	for _, p := range pending {
		if s.Namespace == "" || s.Namespace == p.Spec.Object.Namespace {
			try("PendingDeletion "+p.Name, s.configOf(ctx, p))
		}
	}
	for _, secret := range s.Secrets {
		for _, project := range append([]string{""}, s.Projects...) {
			try(fmt.Sprint("Secret ", secret, " ", project), configv1.ProviderConfigSpec{
				SecretRef: configv1.SecretReference{Namespace: secret.Namespace, Name: secret.Name}, Project: project,
			})
		}
	}
	return accounts, nil
}

// configOf names the copy of the keys, if their Secret has gone.
func (s *search) configOf(ctx context.Context, p *configv1.PendingDeletion) configv1.ProviderConfigSpec {
	config, secret := credentials.Config{Spec: p.Spec.Config}, kubeapi.Metadata("Secret")
	if s.Kube.Get(ctx, config.Secret(), secret) != nil || secret.UID != p.Spec.SecretUID {
		config.Spec.SecretRef = p.Spec.SecretCopyRef
	}
	return config.Spec
}
