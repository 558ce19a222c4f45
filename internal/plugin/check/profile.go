package check

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	profilecheck "github.com/provider-cloudstack/provider-cloudstack/internal/controller/profile"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
)

// checkProfile checks what a profile in the manifests would give to any cluster.
func (c *checker) checkProfile(ctx context.Context, d *Document) error {
	given := &platformv1.CloudProfile{}
	if d.into(given) != nil {
		return nil //nolint:nilerr // The API server has said what is wrong.
	}
	c.Progress("Checking CloudProfile %s against CloudStack", given.Name)
	status := profilecheck.Checker{Connector: c.engine.Connector, Secrets: c.engine.Kube}.Check(ctx, given)
	c.unusableVirtualIPs[given.Name] = status.UnusableVirtualIPs
	for i, zone := range given.Spec.Zones {
		if warning := compose.PublicRangeWarning(zone.Network.VPC.CIDR); warning != "" {
			add(&c.Warnings, d.at(fmt.Sprintf("spec.zones[%d].network.vpc.cidr", i)), cloudv1.ReasonInvalidParameter, "%s", warning)
		}
	}
	for _, p := range status.Problems {
		if p.Reason == cloudv1.ReasonKubernetesError {
			add(&c.Warnings, d.at(p.Field), ReasonNotChecked, "%s", p.Message)
		} else {
			add(&c.Problems, d.at(p.Field), p.Reason, "%s", p.Message)
		}
	}
	for i, a := range given.Spec.AddOns {
		// Each team has a Secret of its own, which is checked with its claims.
		if a.SecretName == "" {
			if err := c.checkAddOn(ctx, d.at(fmt.Sprintf("spec.addOns[%d]", i)), given, a, metav1.NamespaceDefault); err != nil {
				return err
			}
		}
	}
	return nil
}

// profileOf returns a claim's profile, or nil. For a team, which may not read that, it returns what the namespace is offered.
func (c *checker) profileOf(
	ctx context.Context, claim *Document, xr *platformv1.KubernetesCluster,
) (found *platformv1.CloudProfile, onlyOffer bool, err error) {
	d, err := c.find(ctx, kindProfile, "", xr.Spec.Profile)
	if apierrors.IsForbidden(err) {
		offer := &platformv1.CloudOffer{}
		if err := c.Kube.Get(ctx, client.ObjectKey{Namespace: xr.Namespace, Name: xr.Spec.Profile}, offer); err != nil {
			return nil, true, client.IgnoreNotFound(err)
		}
		add(&c.Warnings, claim.at("spec.profile"), ReasonNotChecked,
			"the spec was checked against what the profile offers; only the platform team can check it against CloudStack and its quota")
		if !offer.Spec.Ready {
			add(&c.Warnings, claim.at("spec.profile"), platformv1.ReasonProfileInvalid,
				"the profile has a problem, which its status shows to the platform team")
		}
		return resolve.ProfileOf(offer), true, nil
	}
	found = &platformv1.CloudProfile{}
	if d == nil || d.into(found) != nil {
		return nil, false, err
	}
	if unusable, checked := c.unusableVirtualIPs[found.Name]; checked {
		found.Status.UnusableVirtualIPs = unusable
	}
	return found, false, err
}

// pickVirtualIP gives a claim an address such as the provider would. The team that gets only an offer cannot see which are taken.
func (c *checker) pickVirtualIP(ctx context.Context, xr *platformv1.KubernetesCluster, profile *platformv1.CloudProfile) error {
	if c.addresses == nil {
		var err error
		if c.addresses, err = fleet.AddressesInUse(ctx, c.Kube); apierrors.IsForbidden(err) {
			c.addresses = sets.New[string]()
		} else if err != nil {
			return err
		}
	}
	supplied := &xr.Status.Supplies
	if supplied.VirtualIP = platform.PickVirtualIP(profile, c.addresses); supplied.VirtualIP == "" {
		supplied.Reason, supplied.Message = platformv1.ReasonNoVirtualIP, "every virtual IP of the profile is taken"
	}
	c.addresses.Insert(supplied.VirtualIP)
	return nil
}
