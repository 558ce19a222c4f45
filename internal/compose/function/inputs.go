package function

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

const (
	requiredProfile = "profile"
	requiredKind    = "profile-kind"
	requiredAPI     = "cluster-api"
)

var (
	crdKind         = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
	resourceSetKind = addonsv1.GroupVersion.WithKind("ClusterResourceSet")
)

// requireInputs asks Crossplane for what a cluster is rendered from, and returns what it has sent so
// far. Crossplane calls again with the rest, and acts only on the last answer.
func requireInputs(
	req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, xr *platformv1.KubernetesCluster, observed compose.Children,
) (in platform.Inputs, err error) {
	rsp.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}}
	require := func(requirement string, kind schema.GroupVersionKind, namespace *string, name string) []*fnv1.Resource {
		rsp.Requirements.Resources[requirement] = &fnv1.ResourceSelector{
			ApiVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace,
			Match: &fnv1.ResourceSelector_MatchName{MatchName: name},
		}
		return req.GetRequiredResources()[requirement].GetItems()
	}
	if !platform.Started(observed) {
		// Asking for a kind that does not exist fails the whole call, in words that name no remedy.
		if len(require(requiredKind, crdKind, nil, "cloudprofiles."+platformv1.GroupVersion.Group)) == 0 {
			return platform.Inputs{PrerequisitesMissing: true}, nil
		}
		if !slices.ContainsFunc(require(requiredAPI, crdKind, nil, "kubeadmcontrolplanes."+controlplanev1.GroupVersion.Group), reportsVersions) {
			return platform.Inputs{OldClusterAPI: true}, nil
		}
		for _, kind := range append(platform.ConflictingKinds(), resourceSetKind) {
			for _, found := range require(kind.Kind, kind, &xr.Namespace, xr.Name) {
				existing, err := decode(found.GetResource())
				if err != nil {
					return in, fmt.Errorf("cannot read %s %s: %w", kind.Kind, xr.Name, err)
				}
				if kind == resourceSetKind {
					in.ResourceSet = existing
				} else {
					in.Existing = append(in.Existing, existing)
				}
			}
		}
	}
	for _, found := range require(requiredProfile, platformv1.GroupVersion.WithKind(platformv1.ProfileKind), nil, xr.Spec.Profile) {
		text, err := json.Marshal(found.GetResource().AsMap())
		if err := cmp.Or(err, json.Unmarshal(text, &in.Profile)); err != nil {
			return in, fmt.Errorf("cannot read CloudProfile %s: %w", xr.Spec.Profile, err)
		}
	}
	in.AsksForQuota = true
	return in, nil
}

// reportsVersions tells Cluster API 1.14 by a field that it added. A CRD says nothing else of its release.
func reportsVersions(crd *fnv1.Resource) bool {
	at := func(value *structpb.Value, path ...string) *structpb.Value {
		for _, field := range path {
			value = value.GetStructValue().GetFields()[field]
		}
		return value
	}
	versions := at(crd.GetResource().GetFields()["spec"], "versions").GetListValue().GetValues()
	return slices.ContainsFunc(versions, func(version *structpb.Value) bool {
		return at(version, "schema", "openAPIV3Schema", "properties", "status", "properties", "versions") != nil
	})
}
