package crossplane

import (
	"testing"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

func TestTheLongestPrefixChoosesTheRuntimeConfig(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := pkgv1beta1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	kube := fake.NewClientBuilder().WithScheme(scheme)
	for name, prefix := range map[string]string{"default": "", "ours": "example.com/ours/", "registry": "example.com/"} {
		config := &pkgv1beta1.DeploymentRuntimeConfig{}
		config.Name = name
		config.Spec.ServiceAccountTemplate = &pkgv1beta1.ServiceAccountTemplate{Metadata: &pkgv1beta1.ObjectMeta{Name: &name}}
		kube.WithObjects(config)
		if prefix != "" {
			image := &pkgv1beta1.ImageConfig{}
			image.Name = name
			image.Spec.MatchImages = []pkgv1beta1.ImageMatch{{Prefix: prefix}}
			image.Spec.Runtime = &pkgv1beta1.ImageRuntime{ConfigReference: &pkgv1beta1.RuntimeConfigReference{Name: name}}
			kube.WithObjects(image)
		}
	}
	r := &Runtime{plane: &controlplane.ControlPlane{Client: kube.Build()}}
	for source, want := range map[string]string{"example.com/ours/a": "ours", "example.com/b": "registry", "example.org/c": "default"} {
		revision := &pkgv1.ProviderRevision{}
		revision.SetResolvedSource(source)
		config, err := r.runtimeConfig(t.Context(), revision)
		if got := accountOf(revision, config); err != nil || got != want {
			t.Errorf("%s runs as %q with the error %v, want %q", source, got, err, want)
		}
	}
}
