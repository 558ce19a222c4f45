package kubernetescluster

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// annotationCopyFor is on the copies of add-ons that an earlier release made.
const annotationCopyFor = "cloudstack.crossplane.io/add-on-for"

// protectSecrets keeps the platform team's own Secrets from going with the ClusterResourceSet of an earlier release. The
// function drops that only after the first report. Cluster API would put back an owner reference that was removed, so the
// namespace becomes a second owner instead.
func (s *scope) protectSecrets(ctx context.Context) error {
	ofType := client.MatchingFields{"type": string(addonsv1.ClusterResourceSetSecretType)}
	secrets, err := kubeapi.ListLike(ctx, s.live, kubeapi.Metadata(addon.KindSecret), client.InNamespace(s.xr.Namespace), ofType)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		ours := slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Name == s.xr.Name })
		safe := slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind != "ClusterResourceSet" })
		if !ours || safe || secret.Annotations[annotationCopyFor] != "" {
			continue
		}
		if err := s.giveToNamespace(ctx, secret); err != nil {
			return fmt.Errorf("cannot protect Secret %s: %w", secret.Name, err)
		}
	}
	return nil
}

func (s *scope) giveToNamespace(ctx context.Context, secret *metav1.PartialObjectMetadata) error {
	namespace := kubeapi.Metadata("Namespace")
	if err := s.live.Get(ctx, client.ObjectKey{Name: secret.Namespace}, namespace); err != nil {
		return err
	}
	secret.TypeMeta = kubeapi.Metadata(addon.KindSecret).TypeMeta
	before := secret.DeepCopy()
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: secret.Namespace, UID: namespace.UID}
	secret.OwnerReferences = append(secret.OwnerReferences, owner)
	return client.IgnoreNotFound(kubeapi.Save(ctx, s.kube, before, secret, true))
}
