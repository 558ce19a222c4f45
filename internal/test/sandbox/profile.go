package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// offerProfile does what a platform team does after installing: it stores the cloud's keys, and
// opens the example profile to every namespace.
func (s *Sandbox) offerProfile(ctx context.Context) error {
	secret := Credentials("crossplane-system", "cloudstack-credentials", s.Cloud.URL(), s.Cloud.User())
	secret.Annotations = map[string]string{configv1.AnnotationAllowedNamespaces: "*"}
	if err := s.Ensure(ctx, secret); err != nil {
		return err
	}
	profile, err := s.ExampleProfile()
	if err != nil {
		return err
	}
	manifest, err := yaml.Marshal(profile)
	if err != nil {
		return fmt.Errorf("cannot write the example profile: %w", err)
	}
	return s.Apply(ctx, manifest)
}

// ExampleProfile returns the example, with deletion protection off. With real nodes, it offers their templates and names the
// management cluster's address among them.
func (s *Sandbox) ExampleProfile() (*platformv1.CloudProfile, error) {
	profile := &platformv1.CloudProfile{}
	manifest, err := os.ReadFile(cmp.Or(s.options.Source, s.Checkout).Path("examples", "claim", "profile.yaml"))
	if err == nil {
		err = yaml.UnmarshalStrict(manifest, profile)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the example profile: %w", err)
	}
	if cmp.Or(s.options.Source, s.Checkout) == s.Checkout {
		profile.Spec.DeletionProtection = new(false)
	}
	if s.Datacenter != nil {
		profile.Spec.ManagementCIDRs = []infrav1.CIDR{infrav1.CIDR(simulator.PublicGateway.Addr().String() + "/32")}
		profile.Spec.Versions = nil
		for _, version := range s.Datacenter.Versions {
			profile.Spec.Versions = append(profile.Spec.Versions, platformv1.Image{
				Version: platformv1.Version(version), Template: datacenter.Template(version),
			})
		}
	}
	return profile, nil
}
