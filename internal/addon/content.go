package addon

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Content is an add-on's manifests.
type Content struct {
	// Files are read in the order of their keys.
	Files map[string][]byte
	// Secret content is never quoted.
	Secret bool
}

// Inline returns the content of a single manifest.
func Inline(manifest string) Content {
	return Content{Files: map[string][]byte{InlineKey: []byte(manifest)}}
}

// An Object is one object of an add-on. Its JSON is stored in workload clusters.
type Object struct {
	Manifest *unstructured.Unstructured `json:"manifest"`
	// Label tells a person which one it is: by its name, or in a Secret by its place.
	Label string `json:"label"`
	// Secret is true if its values must not be quoted.
	Secret bool `json:"secret,omitempty"`
}

func (c Content) keys() []string { return slices.Sorted(maps.Keys(c.Files)) }

// Objects returns what a cluster gets, with the variables filled in.
func (c Content) Objects(variables Variables) ([]Object, error) {
	size := 0
	for _, file := range c.Files {
		size += len(file)
	}
	if size > corev1.MaxSecretSize {
		return nil, invalid("it comes to %d bytes, and the most is %d; split it into two add-ons", size, corev1.MaxSecretSize)
	}
	var objects []Object
	for _, key := range c.keys() {
		manifests, err := c.readFile(c.Files[key], variables)
		if err != nil {
			return nil, invalid("%s: %s", key, err)
		}
		for i, manifest := range manifests {
			label := manifest.GetKind() + " " + manifest.GetName()
			if c.Secret {
				label = fmt.Sprintf("object %d of %s", i+1, key)
			}
			objects = append(objects, Object{Manifest: manifest, Label: label, Secret: c.Secret})
		}
	}
	if len(objects) == 0 {
		return nil, invalid("it holds no objects")
	}
	return objects, nil
}

func (c Content) readFile(file []byte, variables Variables) ([]*unstructured.Unstructured, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || !utf8.Valid(text) {
		return nil, errors.New("it is not text; save it as UTF-8")
	}
	if text, err = variables.expand(text); err != nil {
		return nil, err
	}
	return parse(text, c.Secret)
}

// Digest is the same for two texts that differ only in their comments or their layout.
func Digest(objects []Object) string {
	hash := sha256.New()
	for _, object := range objects {
		_ = json.NewEncoder(hash).Encode(object.Manifest) // It was decoded from JSON.
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// ErrNoNamespace is that of an object which counts on kubectl's default namespace.
var ErrNoNamespace = errors.New("it needs a metadata.namespace")

// CheckScope returns ErrNoNamespace or nil.
func (o Object) CheckScope(kube client.Client) error {
	if namespaced, err := kube.IsObjectNamespaced(o.Manifest); err == nil && namespaced && o.Manifest.GetNamespace() == "" {
		return ErrNoNamespace
	}
	return nil
}
