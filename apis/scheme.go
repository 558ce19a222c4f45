// Package apis gathers the project's API types.
package apis

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// NewScheme returns a scheme with the project's kinds, those of Kubernetes and Cluster API that it works with,
// and any others that are given.
func NewScheme(others ...func(*runtime.Scheme) error) *runtime.Scheme {
	builder := runtime.NewSchemeBuilder(
		cloudv1.AddToScheme, configv1.AddToScheme, infrav1.AddToScheme, platformv1.AddToScheme,
		corev1.AddToScheme, clusterv1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme, addonsv1.AddToScheme)
	builder.Register(others...)
	scheme := runtime.NewScheme()
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}
