package function

import (
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

const (
	requiredProfile = "profile"
	requiredKind    = "profile-kind"
)

// requireProfile asks Crossplane for a cluster's CloudProfile, and returns what it has sent so far.
// Crossplane calls again with the rest, and acts only on the last answer.
func requireProfile(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, xr *platformv1.KubernetesCluster, observed compose.Children) (platform.Inputs, error) {
	rsp.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}}
	require := func(requirement, apiVersion, kind, name string) []*fnv1.Resource {
		rsp.Requirements.Resources[requirement] = &fnv1.ResourceSelector{ApiVersion: apiVersion, Kind: kind, Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
		return req.GetRequiredResources()[requirement].GetItems()
	}
	// Asking for a kind that does not exist fails the whole call, in words that name no remedy.
	if !platform.Started(observed) &&
		len(require(requiredKind, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "cloudprofiles."+platformv1.GroupVersion.Group)) == 0 {
		return platform.Inputs{PrerequisitesMissing: true}, nil
	}
	found := require(requiredProfile, platformv1.GroupVersion.String(), platformv1.ProfileKind, xr.Spec.Profile)
	if len(found) == 0 {
		return platform.Inputs{}, nil
	}
	decoded, err := decode(found[0].GetResource())
	if err != nil {
		return platform.Inputs{}, fmt.Errorf("cannot read CloudProfile %s: %w", xr.Spec.Profile, err)
	}
	profile, _ := decoded.(*platformv1.CloudProfile)
	return platform.Inputs{Profile: profile}, nil
}
