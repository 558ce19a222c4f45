package xpkg

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
)

// objectsOf decodes the documents of one kind.
func objectsOf[T any](t *testing.T, manifest []byte, kind string) (objects []T) {
	t.Helper()
	for document := range bytes.SplitSeq(manifest, []byte("\n---\n")) {
		var header metav1.TypeMeta
		check(t, yaml.Unmarshal(document, &header))
		if header.Kind == kind {
			var object T
			check(t, yaml.UnmarshalStrict(document, &object))
			objects = append(objects, object)
		}
	}
	return objects
}

// runtimeConfigsFor names the runtime configs that a manifest's ImageConfigs attach to an image.
func runtimeConfigsFor(t *testing.T, manifest []byte, image string) (names []string) {
	t.Helper()
	for _, config := range objectsOf[pkgv1beta1.ImageConfig](t, manifest, pkgv1beta1.ImageConfigKind) {
		matches := slices.ContainsFunc(config.Spec.MatchImages, func(m pkgv1beta1.ImageMatch) bool { return strings.HasPrefix(image, m.Prefix) })
		if matches && config.Spec.Runtime != nil {
			names = append(names, config.Spec.Runtime.ConfigReference.Name)
		}
	}
	return names
}

func podOf(t *testing.T, prerequisites []byte, image string) corev1.PodSpec {
	t.Helper()
	attached := runtimeConfigsFor(t, prerequisites, image)
	for _, config := range objectsOf[pkgv1beta1.DeploymentRuntimeConfig](t, prerequisites, pkgv1beta1.DeploymentRuntimeConfigKind) {
		if slices.Equal(attached, []string{config.Name}) {
			pod := config.Spec.DeploymentTemplate.Spec.Template.Spec
			pod.Containers[0].Image = image
			return pod
		}
	}
	t.Fatalf("%s needs one runtime config that exists, and has %q", image, attached)
	return corev1.PodSpec{}
}

// chartPods returns the security settings of Crossplane's two Pods. Decoding each file over the
// one before merges them as Helm does.
func chartPods(t *testing.T, valueFiles ...string) map[string]corev1.PodSpec {
	t.Helper()
	var values struct {
		PodSecurityContextCrossplane, PodSecurityContextRBACManager corev1.PodSecurityContext
		SecurityContextCrossplane, SecurityContextRBACManager       corev1.SecurityContext
	}
	for _, file := range valueFiles {
		text, err := os.ReadFile(file)
		check(t, err)
		check(t, yaml.Unmarshal(text, &values))
	}
	pod := func(outer *corev1.PodSecurityContext, inner *corev1.SecurityContext) corev1.PodSpec {
		return corev1.PodSpec{SecurityContext: outer, Containers: []corev1.Container{{Name: "main", Image: "crossplane", SecurityContext: inner}}}
	}
	return map[string]corev1.PodSpec{
		"crossplane":   pod(&values.PodSecurityContextCrossplane, &values.SecurityContextCrossplane),
		"rbac-manager": pod(&values.PodSecurityContextRBACManager, &values.SecurityContextRBACManager),
	}
}

func TestPodsAreAdmittedToARestrictedNamespace(t *testing.T) {
	checkout, err := tools.Find()
	check(t, err)
	config, stop, err := apitest.Start()
	check(t, err)
	t.Cleanup(stop)
	kube, err := client.New(config, client.Options{})
	check(t, err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "crossplane-system", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	check(t, kube.Create(t.Context(), namespace))
	admit := func(name string, spec corev1.PodSpec) error {
		return kube.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: name}, Spec: spec,
		}, client.DryRunAll)
	}

	release := Release{Registry: "registry.example.com/team", Version: "v1.2.3"}
	prerequisites, err := release.Prerequisites(checkout.Path())
	check(t, err)
	for _, p := range []Package{Provider, Function, Extras} {
		t.Run(p.Name, func(t *testing.T) {
			pod := podOf(t, prerequisites, release.Reference(p))
			check(t, admit(p.Name, pod))
			container := pod.Containers[0]
			if requests := container.Resources.Requests; requests.Cpu().IsZero() || requests.Memory().IsZero() {
				t.Errorf("it requests %v, want CPU and memory", requests)
			}
			if container.ReadinessProbe == nil {
				t.Error("it has no readiness probe")
			}
		})
	}

	t.Run("Crossplane", func(t *testing.T) {
		defaults := checkout.Share("crossplane", "charts", "crossplane", "values.yaml")
		for name, pod := range chartPods(t, defaults) {
			if err := admit(name, pod); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
				t.Errorf("%s with the chart's defaults: got %v, want a refusal", name, err)
			}
		}
		for name, pod := range chartPods(t, defaults, checkout.Path("examples", "operations", "crossplane-values.yaml")) {
			check(t, admit(name, pod))
		}
	})
}
