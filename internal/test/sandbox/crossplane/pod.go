package crossplane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runtimeContainer is Crossplane's name for the container that runs a package.
const runtimeContainer = "package-runtime"

// A pod is what a provider's process would get from its pod.
type pod struct {
	account, kubeconfig string
	args                []string
	hasReadinessProbe   bool
}

func accountOf(revision pkgv1.PackageRevision, config pkgv1beta1.DeploymentRuntimeConfigSpec) string {
	if t := config.ServiceAccountTemplate; t != nil && t.Metadata != nil && t.Metadata.Name != nil {
		return *t.Metadata.Name
	}
	return revision.GetName()
}

// preparePod gives a provider revision its identity. It fails until the RBAC
// manager has granted that identity its rights.
func (r *Runtime) preparePod(ctx context.Context, revision pkgv1.PackageRevisionWithRuntime) (pod, error) {
	config, err := r.runtimeConfig(ctx, revision)
	if err != nil {
		return pod{}, err
	}
	account := accountOf(revision, config)
	deployment := deploymentFor(revision, account)
	container := &deployment.Spec.Template.Spec.Containers[0]
	if t := config.DeploymentTemplate; t != nil && t.Spec != nil {
		// Copying these has the API server validate them.
		deployment.Spec.Template.Spec.SecurityContext = t.Spec.Template.Spec.SecurityContext
		deployment.Spec.Template.Spec.Volumes = t.Spec.Template.Spec.Volumes
		for _, configured := range t.Spec.Template.Spec.Containers {
			if configured.Name == runtimeContainer {
				configured.Image = container.Image
				*container = configured
			}
		}
	}
	prepared := pod{account: account, args: container.Args, hasReadinessProbe: container.ReadinessProbe != nil}
	if err := r.plane.Ensure(ctx, deployment); err != nil {
		return pod{}, err
	}
	if err := r.checkRights(ctx, revision, account); err != nil {
		return pod{}, fmt.Errorf("the RBAC manager has not bound the provider yet: %w", err)
	}
	prepared.kubeconfig, err = r.plane.KubeconfigFor(ctx, Namespace, account)
	return prepared, err
}

// runtimeConfig picks a revision's DeploymentRuntimeConfig as Crossplane does:
// by the ImageConfig with the longest matching prefix, else by its own reference.
func (r *Runtime) runtimeConfig(
	ctx context.Context, revision pkgv1.PackageRevisionWithRuntime,
) (pkgv1beta1.DeploymentRuntimeConfigSpec, error) {
	config := &pkgv1beta1.DeploymentRuntimeConfig{}
	images := &pkgv1beta1.ImageConfigList{}
	if err := r.plane.Client.List(ctx, images); err != nil {
		return config.Spec, fmt.Errorf("cannot list ImageConfigs: %w", err)
	}
	name, longest := "default", 0
	if own := revision.GetRuntimeConfigRef(); own != nil {
		name = own.Name
	}
	for _, image := range images.Items {
		if image.Spec.Runtime == nil || image.Spec.Runtime.ConfigReference == nil {
			continue
		}
		for _, match := range image.Spec.MatchImages {
			if len(match.Prefix) > longest && strings.HasPrefix(revision.GetResolvedSource(), match.Prefix) {
				name, longest = image.Spec.Runtime.ConfigReference.Name, len(match.Prefix)
			}
		}
	}
	if err := r.plane.Client.Get(ctx, client.ObjectKey{Name: name}, config); err != nil {
		return config.Spec, fmt.Errorf("cannot get the runtime config: %w", err)
	}
	return config.Spec, nil
}

// deploymentFor returns the Deployment from which the RBAC manager learns a
// revision's ServiceAccount. No controller here would make pods of it.
func deploymentFor(revision pkgv1.PackageRevision, account string) *appsv1.Deployment {
	labels := map[string]string{pkgv1.LabelRevision: revision.GetName()}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       Namespace,
			Name:            revision.GetName(),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(revision, pkgv1.ProviderRevisionGroupVersionKind)},
		},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{
					ServiceAccountName: account,
					Containers:         []corev1.Container{{Name: runtimeContainer, Image: revision.GetResolvedSource()}},
				},
			},
		},
	}
}

func (r *Runtime) checkRights(ctx context.Context, revision pkgv1.PackageRevision, account string) error {
	key := client.ObjectKey{Name: "crossplane:provider:" + revision.GetName() + ":system"}
	binding := &rbacv1.ClusterRoleBinding{}
	if err := r.plane.Client.Get(ctx, key, binding); err != nil {
		return err
	}
	if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == account }) {
		return fmt.Errorf("its binding does not name %s", account)
	}
	return r.plane.Client.Get(ctx, key, &rbacv1.ClusterRole{})
}
