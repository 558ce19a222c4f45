package sandbox

import (
	"context"
	"fmt"
	"os"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
)

// offerProfile does what a platform team does after installing: it stores the cloud's keys, and
// opens the example profile to every namespace.
func (s *Sandbox) offerProfile(ctx context.Context) error {
	secret := Credentials("crossplane-system", "cloudstack-credentials", s.Simulator.URL(), s.Simulator.User())
	secret.Annotations = map[string]string{configv1.AnnotationAllowedNamespaces: "*"}
	if err := s.Ensure(ctx, secret); err != nil {
		return err
	}
	profile, err := os.ReadFile(s.Checkout.Path("examples", "claim", "profile.yaml"))
	if err != nil {
		return fmt.Errorf("cannot read the example profile: %w", err)
	}
	return s.Apply(ctx, profile)
}
