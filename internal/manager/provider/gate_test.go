package provider

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"
)

// startable returns the controllers that start without one CRD, or without the rights to one resource.
func startable(t *testing.T, missingCRD watched, forbidden string) (names []string) {
	kube := interceptor.NewClient(nil, interceptor.Funcs{
		Create: func(_ context.Context, _ client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			review := o.(*authorizationv1.SelfSubjectAccessReview)
			review.Status.Allowed = review.Spec.ResourceAttributes.Resource != forbidden
			return nil
		},
	})
	synctest.Test(t, func(t *testing.T) {
		for _, c := range controllers {
			crds := &gate.Gate[schema.GroupVersionKind]{}
			for _, w := range c.kinds {
				crds.Set(w.kind, w != missingCRD)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			if c.await(ctx, crds, kube, logr.Discard()) {
				names = append(names, c.name)
			}
			cancel()
		}
	})
	return names
}

func TestWhatIsMissingStopsOnlyTheControllerThatNeedsIt(t *testing.T) {
	all := startable(t, watched{}, "")
	if len(all) != len(controllers) {
		t.Fatalf("with nothing missing, only %q start", all)
	}
	for stopped, missing := range map[string]watched{"Machine templates": machineTemplates, "Profiles": offers, "Rollouts": rollouts} {
		want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == stopped })
		if got := startable(t, missing, ""); !slices.Equal(got, want) {
			t.Errorf("without the CRD of %s, %q start", missing.resource, got)
		}
		if got := startable(t, watched{}, missing.resource); !slices.Equal(got, want) {
			t.Errorf("without the right to %s, %q start", missing.resource, got)
		}
	}
}

func TestThePrerequisitesGrantEveryRightThatThePodsHealthAsksFor(t *testing.T) {
	manifest, err := os.ReadFile("../../../cluster/prerequisites/rbac.yaml")
	granted := &rbacv1.ClusterRole{}
	// It is the first document of its file.
	if err := errors.Join(err, yaml.Unmarshal(manifest, granted)); err != nil {
		t.Fatal(err)
	}
	for _, needed := range role.Rights {
		if !slices.ContainsFunc(granted.Rules, func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.APIGroups, needed.Group) && slices.Contains(rule.Verbs, needed.Verb) &&
				(slices.Contains(rule.Resources, needed.Resource) || slices.Contains(rule.Resources, "*"))
		}) {
			t.Errorf("nothing grants %s on %s", needed.Verb, needed.Resource)
		}
	}
}
