package profile

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// RenderNodeFile makes a machine's file from its source.
func RenderNodeFile(ctx context.Context, secrets client.Reader, f render.NodeFile, addresses []string) ([]byte, error) {
	if f.Source == nil {
		return f.Render(nil, addresses)
	}
	key := client.ObjectKey{Namespace: f.Source.Namespace, Name: f.Source.Name}
	source := &corev1.Secret{}
	if err := secrets.Get(ctx, key, source); apierrors.IsNotFound(err) {
		return nil, problem.New(platformv1.ReasonSecretUnusable, "Secret %s was not found", key)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read Secret %s: %w", key, err)
	}
	content, err := f.Render(source.Data, addresses)
	if err != nil {
		return nil, problem.New(platformv1.ReasonSecretUnusable, "Secret %s cannot be used: %v", key, err)
	}
	return content, nil
}
