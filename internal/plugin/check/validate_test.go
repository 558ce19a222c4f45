package check

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func dryRunGives(answer error) func(*fixture) { return func(f *fixture) { f.dryRun = answer } }

func TestValidation(t *testing.T) {
	const object = "CloudStackMachineTemplate/demo-workers "
	forbidden := func(why string) func(*fixture) {
		return dryRunGives(apierrors.NewForbidden(schema.GroupResource{}, "demo-workers", errors.New(why)))
	}
	noNamespace := dryRunGives(apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "team"))
	expectFindings(t, map[string]scenario{
		"each invalid field is a problem": {manifests: workers,
			stage: dryRunGives(apierrors.NewInvalid(kindMachineTemplate, "demo-workers", field.ErrorList{
				field.Required(field.NewPath("spec", "a"), ""), field.Forbidden(field.NewPath("spec", "b"), "immutable"),
				field.Invalid(nil, nil, "some rules were skipped"),
			})), want: findings{"error " + object + "spec.a Invalid": "Required", "error " + object + "spec.b Invalid": "immutable"}},
		"so is an unknown field": {
			manifests: workers, stage: dryRunGives(apierrors.NewInternalError(
				errors.New("failed to create typed patch object: .spec.sise: field not declared in schema"))),
			want: findings{"error " + object + "spec.sise Invalid": "not declared"},
		},
		"and a version that is not served": {
			manifests: workers, stage: dryRunGives(&meta.NoKindMatchError{}),
			want: findings{"error " + object + "apiVersion Invalid": "does not serve"},
		},
		"and a policy's refusal": {
			manifests: workers, stage: forbidden("denied by a policy"), want: findings{"error " + object + "Invalid": "denied by a policy"},
		},
		"and an object that comes twice": {
			manifests: join(workers, workers), want: findings{"error " + object + "metadata.name Invalid": "twice"},
		},

		"no right to write is a warning": {
			manifests: workers, stage: forbidden(`User "ci" cannot patch resource`),
			want: findings{"warning " + object + "NotChecked": "schema was not checked"},
		},
		"so is a missing namespace": {
			manifests: workers, stage: noNamespace, want: findings{"warning " + object + "metadata.namespace NotChecked": "does not exist yet"},
		},
		"unless the manifests bring that": {
			manifests: join(workers, "{apiVersion: v1, kind: Namespace, metadata: {name: team}}"), stage: noNamespace,
		},
		"an object above 256 KiB needs a server-side apply": {
			manifests: join(workers, "{apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {a: "+strings.Repeat("x", 256<<10)+"}}"),
			want:      findings{"warning ConfigMap/big TooLargeForClientSideApply": "--server-side"},
		},
	})
}

func TestNoAnswerFailsTheCheckAndBlamesNoManifest(t *testing.T) {
	for _, failure := range []error{errors.New("connection refused"), apierrors.NewUnauthorized("the token has expired")} {
		f := newFixture(t)
		f.dryRun = failure
		if report, err := f.run(workers); !errors.Is(err, failure) || len(report.Problems) > 0 {
			t.Errorf("got %v and the problems %v, want only %v", err, report.Problems, failure)
		}
	}
}

func TestAnImpossibleNameIsAProblemAndTheCheckGoesOn(t *testing.T) {
	mistyped := edit(cluster, "name: large", "name: larg")
	with := func(key, words string) findings {
		return findings{key: words, "error CloudStackMachineTemplate/demo-workers spec.template.spec.offering NotFound": "larg"}
	}
	const object = "error KubernetesClusterClaim/"
	long := strings.Repeat("a", 64)
	expectFindings(t, map[string]scenario{
		"with a space": {
			manifests: join(edit(claim, "name: demo", "name: My Cluster"), mistyped),
			want:      with(object+"My Cluster metadata.name Invalid", "cannot be a name"),
		},
		"too long for a label": {
			manifests: join(edit(claim, "name: demo", "name: "+long), mistyped), want: with(object+long+" metadata.name Invalid", "63"),
		},
		"missing": {
			manifests: join(edit(claim, "name: demo", ""), mistyped), want: with(object+" metadata.name Invalid", "has no name"),
		},
		"of the namespace": {
			manifests: join(edit(claim, "name: demo", "name: a, namespace: Team A"), mistyped),
			want:      with(object+"a metadata.namespace Invalid", "cannot be a namespace"),
		},
	})
}
