package kubernetescluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// supplyEncryptionKey makes a cluster's key, once. With another, a new API server could read none of the
// cluster's Secrets, and the old ones none of those that it wrote.
func (s *scope) supplyEncryptionKey(ctx context.Context) error {
	if s.needs.Encryption.Stage == "" {
		return nil
	}
	name := s.needs.EncryptionSecret()
	secret := &corev1.Secret{}
	found, err := s.read(ctx, name, secret)
	own := s.ownMeta(name)
	isOwn := func(owner metav1.OwnerReference) bool { return owner.UID == s.cluster.UID }
	switch {
	case err != nil:
		return err
	case !found && (s.needs.Encryption.KeyMade || s.status.Supplies.EncryptionKey != ""):
		return problem.New(platformv1.ReasonEncryptionKeyLost,
			"Secret %s, with the key of the cluster's Secrets, is gone; put it back before any control-plane machine is replaced", name)
	case !found:
		err = s.write(ctx, &corev1.Secret{ObjectMeta: own, Data: newEncryptionConfigs()})
	case len(secret.Data[string(blueprint.EncryptionReading)]) == 0 || len(secret.Data[string(blueprint.EncryptionWriting)]) == 0:
		return problem.New(platformv1.ReasonSecretUnusable, "Secret %s is not this cluster's encryption key, which has the keys %s and %s",
			name, blueprint.EncryptionReading, blueprint.EncryptionWriting)
	case len(secret.OwnerReferences) == 0:
		// Somebody has put it back.
		meta.AddLabels(secret, own.Labels)
		secret.OwnerReferences = own.OwnerReferences
		err = s.write(ctx, secret)
	case !slices.ContainsFunc(secret.OwnerReferences, isOwn):
		// It is about to go after an earlier cluster of this name.
		return nil
	}
	if err == nil {
		s.status.Supplies.EncryptionKey = name
	}
	return err
}

// newEncryptionConfigs returns the API server's configuration for each stage. It writes with the first provider, and reads with any.
func newEncryptionConfigs() map[string][]byte {
	const config = "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n" +
		"resources:\n  - resources: [secrets]\n    providers:\n      - %s\n      - %s\n"
	key := make([]byte, 32)
	rand.Read(key)
	encrypted := fmt.Sprintf("secretbox: {keys: [{name: key1, secret: %q}]}", base64.StdEncoding.EncodeToString(key))
	plain := "identity: {}"
	return map[string][]byte{
		string(blueprint.EncryptionReading): fmt.Appendf(nil, config, plain, encrypted),
		string(blueprint.EncryptionWriting): fmt.Appendf(nil, config, encrypted, plain),
	}
}
