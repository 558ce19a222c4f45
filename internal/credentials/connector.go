package credentials

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// DefaultInstallation is the installation name of a Secret that gives none. It is part of every
// marker made with such a Secret, so it can never change.
const DefaultInstallation = "default"

// InstallationOf returns the installation name in a credentials Secret.
func InstallationOf(secret *corev1.Secret) string {
	return cmp.Or(strings.TrimSpace(string(secret.Data[configv1.KeyInstallation])), DefaultInstallation)
}

// Connection is access to CloudStack, as far as it was granted.
type Connection struct {
	Client *cloudstack.Client
	// Installation keeps apart the management clusters that share an account.
	Installation string
	// AllowImport is true if existing resources may be taken over.
	AllowImport bool
	// Shared is true if the keys are not the asking namespace's own.
	Shared bool
}

// Connector turns references to provider configs into connections.
type Connector struct {
	// AllowedHosts, unless empty, lists the only hosts (or host:port pairs) that an api-url may
	// name. Without it, whoever can write a Secret chooses where the provider connects.
	AllowedHosts []string

	kube    client.Client
	secrets client.Reader
	pool    *cloudstack.Pool
}

// NewConnector returns a Connector that reads configs through kube and Secrets through secrets.
func NewConnector(kube client.Client, secrets client.Reader, pool *cloudstack.Pool) *Connector {
	return &Connector{kube: kube, secrets: secrets, pool: pool}
}

// ConfigKey returns the key of the config that a namespace's reference names. That of a
// ClusterProviderConfig has no namespace.
func ConfigKey(namespace string, ref *xpv2.ProviderConfigReference) types.NamespacedName {
	switch {
	case ref == nil:
		return types.NamespacedName{Name: "default"}
	case ref.Kind == configv1.ClusterProviderConfigKind:
		return types.NamespacedName{Name: ref.Name}
	}
	return types.NamespacedName{Namespace: namespace, Name: ref.Name}
}

// EmptyConfig returns an empty object of the kind that a key names.
func EmptyConfig(key types.NamespacedName) (config resource.ProviderConfig, kind string) {
	if key.Namespace == "" {
		return &configv1.ClusterProviderConfig{}, configv1.ClusterProviderConfigKind
	}
	return &configv1.ProviderConfig{}, configv1.ProviderConfigKind
}

// Connect connects a managed resource. It first gives the config and its Secret a finalizer, so that nothing
// is ever made with keys that could vanish before it does.
func (c *Connector) Connect(ctx context.Context, mg resource.ModernManaged) (*Connection, error) {
	object, secret, connection, err := c.open(ctx, mg.GetNamespace(), mg.GetProviderConfigReference())
	if err != nil {
		return nil, err
	}
	if err := c.protectConfig(ctx, object); err != nil {
		return nil, err
	}
	if isNewUser(mg) {
		if err := c.admit(ctx, mg, object, secret); err != nil {
			return nil, err
		}
	}
	if err := c.protectSecret(ctx, secret); err != nil {
		return nil, err
	}
	return connection, nil
}

// ConnectToRead connects on behalf of a namespace for lookups alone, and adds no finalizer.
func (c *Connector) ConnectToRead(ctx context.Context, namespace string, ref *xpv2.ProviderConfigReference) (*Connection, error) {
	_, _, connection, err := c.open(ctx, namespace, ref)
	return connection, err
}

// Source returns the config and the Secret with which a managed resource connects.
func (c *Connector) Source(ctx context.Context, mg resource.ModernManaged) (Config, *corev1.Secret, error) {
	object, secret, _, err := c.open(ctx, mg.GetNamespace(), mg.GetProviderConfigReference())
	if err != nil {
		return Config{}, nil, err
	}
	return ConfigOf(object), secret, nil
}

// Secrets returns the reader from which the Connector has its keys.
func (c *Connector) Secrets() client.Reader { return c.secrets }

// APIURL returns the URL that a managed resource would connect to, or "" if it cannot connect.
func (c *Connector) APIURL(ctx context.Context, mg resource.ModernManaged) string {
	connection, err := c.ConnectToRead(ctx, mg.GetNamespace(), mg.GetProviderConfigReference())
	if err != nil {
		return ""
	}
	return connection.Client.URL()
}

// Check reports why a config cannot be used, without calling CloudStack.
func (c *Connector) Check(ctx context.Context, config Config) error {
	_, _, err := c.keys(ctx, config)
	return err
}

func (c *Connector) open(
	ctx context.Context, namespace string, ref *xpv2.ProviderConfigReference,
) (client.Object, *corev1.Secret, *Connection, error) {
	if ref != nil && ref.Kind != configv1.ProviderConfigKind && ref.Kind != configv1.ClusterProviderConfigKind {
		return nil, nil, nil, problem.New(ReasonInvalid,
			"providerConfigRef.kind must be ProviderConfig or ClusterProviderConfig, not %q", ref.Kind)
	}
	key := ConfigKey(namespace, ref)
	object, kind := EmptyConfig(key)
	if err := c.get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, nil, nil, problem.New(ReasonNotFound, "%s %s was not found", kind, key.Name)
	} else if err != nil {
		return nil, nil, nil, fmt.Errorf("cannot read %s %s: %w", kind, key.Name, err)
	}
	config := ConfigOf(object)
	if !config.Admits(namespace) {
		return nil, nil, nil, problem.New(ReasonNotGranted,
			"%s %s does not list namespace %s in spec.allowedNamespaces", kind, key.Name, namespace)
	}
	secret, connection, err := c.connect(ctx, config, namespace)
	return object, secret, connection, err
}

// ConnectWith connects for lookups with a config that is no object.
func (c *Connector) ConnectWith(ctx context.Context, config Config) (*Connection, error) {
	_, connection, err := c.connect(ctx, config, config.Namespace)
	return connection, err
}

func (c *Connector) connect(ctx context.Context, config Config, namespace string) (*corev1.Secret, *Connection, error) {
	secret, keys, err := c.keys(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	cloud, err := c.pool.Client(keys, cloudstack.Scope{Account: config.Spec.Account, Domain: config.Spec.Domain, Project: config.Spec.Project})
	if err != nil {
		return nil, nil, problem.New(ReasonInvalid, "the credentials Secret %s cannot be used: %v", config.Secret(), err)
	}
	return secret, &Connection{
		Client:       cloud,
		Installation: InstallationOf(secret),
		AllowImport:  config.mayImport(secret, namespace),
		Shared:       secret.Namespace != namespace,
	}, nil
}

// get confirms a miss with the API server: a config is often created together with its first
// user, and the cache may see the user first.
func (c *Connector) get(ctx context.Context, key types.NamespacedName, config client.Object) error {
	if err := c.kube.Get(ctx, key, config); !apierrors.IsNotFound(err) {
		return err
	}
	return c.secrets.Get(ctx, key, config)
}

func (c *Connector) keys(ctx context.Context, config Config) (*corev1.Secret, cloudstack.Credentials, error) {
	var none cloudstack.Credentials
	secret := &corev1.Secret{}
	if err := c.secrets.Get(ctx, config.Secret(), secret); apierrors.IsNotFound(err) {
		return nil, none, config.missingSecret()
	} else if err != nil {
		return nil, none, fmt.Errorf("cannot read the credentials Secret %s: %w", config.Secret(), err)
	}
	if err := config.checkGrants(secret); err != nil {
		return nil, none, err
	}
	keys, err := cloudstack.ParseCredentials(secret.Data)
	if err != nil {
		return nil, none, problem.New(ReasonInvalid, "the credentials Secret %s cannot be used: %v", config.Secret(), err)
	}
	if !c.allowsEndpoint(keys.URL) {
		return nil, none, problem.New(ReasonNotGranted,
			"the api-url of the credentials Secret %s is not one of the provider's --allowed-hosts", config.Secret())
	}
	return secret, keys, nil
}

func (c *Connector) allowsEndpoint(endpoint string) bool {
	if len(c.AllowedHosts) == 0 {
		return true
	}
	u, err := url.Parse(endpoint)
	return err == nil && slices.ContainsFunc(c.AllowedHosts, func(host string) bool {
		return strings.EqualFold(host, u.Host) || strings.EqualFold(host, u.Hostname())
	})
}
