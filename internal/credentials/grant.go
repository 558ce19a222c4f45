// Package credentials decides who may use which CloudStack keys, and connects those who may.
//
// The provider can read every Secret, so each reference is a chance to borrow its authority.
// Whatever reaches beyond the asker's own namespace or account needs a grant from the keys' owner.
package credentials

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// The reasons of the problems that last until somebody changes a config or its Secret.
const (
	ReasonNotFound   = "CredentialsNotFound"
	ReasonInvalid    = "CredentialsInvalid"
	ReasonNotGranted = "NotGranted"
)

// Config is a ProviderConfig or, with no namespace, a ClusterProviderConfig.
type Config struct {
	types.NamespacedName
	Spec configv1.ProviderConfigSpec
	// AllowedNamespaces applies to a ClusterProviderConfig.
	AllowedNamespaces []string
}

// ConfigOf describes a ProviderConfig or a ClusterProviderConfig.
func ConfigOf(o metav1.Object) Config {
	config := Config{NamespacedName: types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}}
	switch o := o.(type) {
	case *configv1.ProviderConfig:
		config.Spec = o.Spec
	case *configv1.ClusterProviderConfig:
		config.Spec, config.AllowedNamespaces = o.Spec.ProviderConfigSpec, o.Spec.AllowedNamespaces
	}
	return config
}

// Secret returns where the config's keys are.
func (c Config) Secret() types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(c.Spec.SecretRef.Namespace, c.Namespace), Name: c.Spec.SecretRef.Name}
}

// clusterWide configs are written by the cluster's administrators, who need no grant.
func (c Config) clusterWide() bool { return c.Namespace == "" }

func (c Config) ownsSecret() bool { return c.clusterWide() || c.Secret().Namespace == c.Namespace }

// Admits reports whether a namespace may use the config.
func (c Config) Admits(namespace string) bool {
	return namespace == c.Namespace || c.clusterWide() && includes(c.AllowedNamespaces, namespace)
}

// MayRead reports whether the config may use the Secret at all.
func (c Config) MayRead(secret metav1.Object) bool {
	return c.ownsSecret() || includes(granted(secret, configv1.AnnotationAllowedNamespaces), c.Namespace)
}

// missingSecret tells another namespace no more about a missing Secret than about a closed one.
func (c Config) missingSecret() error {
	if c.ownsSecret() {
		return problem.New(ReasonNotFound, "the credentials Secret %s was not found", c.Secret())
	}
	return problem.New(ReasonNotGranted, "the credentials Secret %s was not found, or does not list namespace %s in its annotation %s",
		c.Secret(), c.Namespace, configv1.AnnotationAllowedNamespaces)
}

// checkGrants checks that the Secret's owner allows all that the config asks for.
func (c Config) checkGrants(secret metav1.Object) error {
	if c.clusterWide() {
		return nil
	}
	if !c.MayRead(secret) {
		return c.missingSecret()
	}
	if c.Spec.Account != "" {
		account := accountPath(c.Spec.Domain + "/" + c.Spec.Account)
		if !slices.ContainsFunc(granted(secret, configv1.AnnotationAllowedAccounts), func(grant string) bool {
			// A slash in the name would pass one account off as another in a subdomain.
			return grant == "*" || accountPath(grant) == account && !strings.Contains(c.Spec.Account, "/")
		}) {
			return problem.New(ReasonNotGranted, "the credentials Secret %s does not list account %s in its annotation %s",
				c.Secret(), account, configv1.AnnotationAllowedAccounts)
		}
	}
	_, restricted := secret.GetAnnotations()[configv1.AnnotationAllowedProjects]
	if c.Spec.Project != "" && (restricted || !c.ownsSecret()) &&
		!includes(granted(secret, configv1.AnnotationAllowedProjects), c.Spec.Project) {
		return problem.New(ReasonNotGranted, "the credentials Secret %s does not list project %q in its annotation %s",
			c.Secret(), c.Spec.Project, configv1.AnnotationAllowedProjects)
	}
	return nil
}

func (c Config) mayImport(secret metav1.Object, namespace string) bool {
	return c.Spec.AllowImport && c.ownsSecret() || includes(granted(secret, configv1.AnnotationAllowImport), namespace)
}

// accountPath spells a domain path and account in one way, however they were written.
func accountPath(path string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(parts) > 1 && strings.EqualFold(parts[0], "ROOT") {
		parts = parts[1:]
	}
	return "ROOT/" + strings.Join(parts, "/")
}

func granted(secret metav1.Object, annotation string) []string {
	grants := strings.Split(secret.GetAnnotations()[annotation], ",")
	for i := range grants {
		grants[i] = strings.TrimSpace(grants[i])
	}
	return grants
}

func includes(grants []string, name string) bool {
	return slices.Contains(grants, "*") || slices.Contains(grants, name)
}
