package xpkg

import (
	"errors"
	"fmt"
	"strings"

	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// Access says how a cluster reaches a release that it cannot simply pull.
type Access struct {
	// Mirror is the host and path that stand in for the release's registry, if any.
	Mirror string
	// PullSecret names a Secret in Crossplane's namespace, if pulling needs one.
	PullSecret string
}

// ImageConfigs returns the manifest that lets Crossplane install the release through a mirror, with
// a pull secret, or both. A dependency inherits neither from the package that asks for it.
func (r Release) ImageConfigs(a Access) ([]byte, error) {
	if a == (Access{}) {
		return nil, errors.New("give a mirror, a pull secret or both: with neither, the prerequisites are enough")
	}
	if err := r.Validate(); err != nil {
		return nil, err
	}
	var configs []pkgv1beta1.ImageConfig
	// Crossplane picks the runtime config and the pull secret by the image as it was rewritten.
	pulled := r
	if a.Mirror != "" {
		pulled.Registry = a.Mirror
		if err := pulled.Validate(); err != nil {
			return nil, fmt.Errorf("the mirror is not valid: %w", err)
		}
		configs = pulled.runtimeRules()
	}
	if a.PullSecret != "" {
		if faults := validation.IsDNS1123Subdomain(a.PullSecret); len(faults) > 0 {
			return nil, fmt.Errorf("pull secret %q is not the name of a Secret: %s", a.PullSecret, strings.Join(faults, "; "))
		}
		configs = append(configs, pulled.pullSecretRule(a.PullSecret))
	}
	if a.Mirror != "" {
		// These go last, as they wake installed packages, and a runtime rule does not.
		configs = append(configs, r.rewriteRules(pulled)...)
	}

	var manifest []byte
	for _, config := range configs {
		document, err := yaml.Marshal(config)
		if err != nil {
			return nil, fmt.Errorf("cannot encode ImageConfig %s: %w", config.Name, err)
		}
		manifest = fmt.Appendf(manifest, "---\n%s", document)
	}
	return manifest, nil
}

func (r Release) runtimeRules() (configs []pkgv1beta1.ImageConfig) {
	for _, p := range Packages {
		if p.Program != "" {
			// Ending at the tag or digest keeps the provider's rule off the extras.
			config := imageConfig(p.Name+"-mirror-runtime", r.repository(p)+":", r.repository(p)+"@")
			config.Spec.Runtime = &pkgv1beta1.ImageRuntime{ConfigReference: &pkgv1beta1.RuntimeConfigReference{Name: p.Name}}
			configs = append(configs, config)
		}
	}
	return configs
}

// pullSecretRule and rewriteRules match bare repositories, by which Crossplane lists a dependency's
// versions. They leave the registry's other packages alone.
func (r Release) pullSecretRule(secret string) pkgv1beta1.ImageConfig {
	var repositories []string
	for _, p := range Packages {
		repositories = append(repositories, r.repository(p))
	}
	config := imageConfig(Provider.Name+"-pull-secret", repositories...)
	config.Spec.Registry = &pkgv1beta1.RegistryConfig{
		Authentication: &pkgv1beta1.RegistryAuthentication{PullSecretRef: corev1.LocalObjectReference{Name: secret}},
	}
	return config
}

func (r Release) rewriteRules(mirror Release) (configs []pkgv1beta1.ImageConfig) {
	for _, p := range Packages {
		config := imageConfig(p.Name+"-mirror", r.repository(p))
		config.Spec.RewriteImage = &pkgv1beta1.ImageRewrite{Prefix: mirror.repository(p)}
		configs = append(configs, config)
	}
	return configs
}

func imageConfig(name string, prefixes ...string) pkgv1beta1.ImageConfig {
	config := pkgv1beta1.ImageConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	config.SetGroupVersionKind(pkgv1beta1.ImageConfigGroupVersionKind)
	for _, prefix := range prefixes {
		config.Spec.MatchImages = append(config.Spec.MatchImages, pkgv1beta1.ImageMatch{Type: pkgv1beta1.Prefix, Prefix: prefix})
	}
	return config
}
