// Package addon reads an add-on's manifests, and fills in a cluster's variables. Its errors never quote what a Secret holds.
package addon

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// The kinds of a source.
const (
	KindConfigMap = "ConfigMap"
	KindSecret    = "Secret"
)

// InlineKey is the key under which a profile's own manifest is stored.
const InlineKey = "manifest.yaml"

func invalid(format string, args ...any) error {
	return problem.New(platformv1.ReasonAddOnInvalid, format, args...)
}

// A Source is the object that holds an add-on.
type Source struct {
	client.ObjectKey
	Kind string
	// Key is empty for all keys.
	Key string
	// Shared sources are the platform team's. The others are in the cluster's own namespace.
	Shared bool
}

// SourceOf returns where a cluster in a namespace finds an add-on, unless the profile holds that itself.
func SourceOf(a platformv1.AddOn, namespace string) (source Source, ok bool) {
	shared := func(kind string, ref *platformv1.AddOnSource) Source {
		return Source{Kind: kind, ObjectKey: client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, Key: ref.Key, Shared: true}
	}
	switch {
	case a.ConfigMapRef != nil:
		return shared(KindConfigMap, a.ConfigMapRef), true
	case a.SecretRef != nil:
		return shared(KindSecret, a.SecretRef), true
	case a.SecretName != "":
		return Source{Kind: KindSecret, ObjectKey: client.ObjectKey{Namespace: namespace, Name: a.SecretName}}, true
	}
	return Source{}, false
}

func (s Source) String() string { return s.Kind + " " + s.ObjectKey.String() }

// Objects returns what the source gives a cluster.
func (s Source) Objects(ctx context.Context, kube client.Reader, variables Variables) ([]Object, error) {
	content, err := s.Read(ctx, kube)
	if err != nil {
		return nil, err
	}
	return content.Objects(variables)
}

// Read returns what the source holds.
func (s Source) Read(ctx context.Context, kube client.Reader) (Content, error) {
	content := Content{Files: map[string][]byte{}, Secret: s.Kind == KindSecret}
	read := s.readConfigMap
	if content.Secret {
		read = s.readSecret
	}
	if err := read(ctx, kube, content.Files); apierrors.IsNotFound(err) {
		return Content{}, problem.New(platformv1.ReasonAddOnNotFound, "%s was not found", s)
	} else if err != nil {
		return Content{}, err
	}
	if s.Key == "" {
		return content, nil
	}
	file, ok := content.Files[s.Key]
	if !ok {
		keys := strings.Join(content.keys(), ", ")
		return Content{}, problem.New(platformv1.ReasonAddOnNotFound, "%s has no key %s; it has [%s]", s, s.Key, keys)
	}
	content.Files = map[string][]byte{s.Key: file}
	return content, nil
}

func (s Source) readConfigMap(ctx context.Context, kube client.Reader, files map[string][]byte) error {
	configMap := &corev1.ConfigMap{}
	if err := kube.Get(ctx, s.ObjectKey, configMap); err != nil {
		return err
	}
	// This is where kubectl puts a file that was saved as UTF-16.
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	return nil
}

func (s Source) readSecret(ctx context.Context, kube client.Reader, files map[string][]byte) error {
	secret := &corev1.Secret{}
	if err := kube.Get(ctx, s.ObjectKey, secret); err != nil {
		return err
	}
	// A team's namespace also has Secrets that were never meant as add-ons.
	types := []string{string(addonsv1.ClusterResourceSetSecretType)}
	if s.Shared {
		types = append(types, string(corev1.SecretTypeOpaque))
	}
	if !slices.Contains(types, string(secret.Type)) {
		return invalid("%s has the type %s, and needs the type %s", s, secret.Type, strings.Join(types, " or "))
	}
	maps.Copy(files, secret.Data)
	return nil
}
