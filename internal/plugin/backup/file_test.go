package backup

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// objectsOf reads one manifest from each line. An object's UID is its kind and name.
func objectsOf(manifests string) (objects []graph.Object) {
	for line := range strings.Lines(strings.TrimSpace(manifests)) {
		o := &unstructured.Unstructured{}
		must(0, yaml.Unmarshal([]byte(line), o))
		o.SetUID(types.UID(o.GetKind() + "/" + o.GetName()))
		objects = append(objects, o)
	}
	return objects
}

func sample() archive {
	return archive{
		Format: format, Version: version,
		Objects: objectsOf(`{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: team}, data: {key: aHVzaA==}}`),
	}
}

func TestAFileIsPrivateAndReadsBackOnlyWhole(t *testing.T) {
	key := must(age.GenerateHybridIdentity())
	for name, tc := range map[string]struct {
		recipients []age.Recipient
		identities []age.Identity
	}{"plain": {}, "encrypted": {[]age.Recipient{key.Recipient()}, []age.Identity{key}}} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "backup")
			must(0, sample().write(path, tc.recipients))
			if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
				t.Errorf("its mode is %v", mode)
			}
			if got := must(read(path, tc.identities)); !reflect.DeepEqual(sample(), got) {
				t.Errorf("read %+v", got)
			}
			content := must(os.ReadFile(path))
			for length := range content {
				if _, err := unpack(bytes.NewReader(content[:length]), tc.identities); err == nil {
					t.Fatalf("the first %d of %d bytes were accepted", length, len(content))
				}
			}
		})
	}
}

func TestForeignFilesAreRefused(t *testing.T) {
	key, other := must(age.GenerateHybridIdentity()), must(age.GenerateHybridIdentity())
	written := func(change func(*archive), recipients ...age.Recipient) func(string) error {
		a := sample()
		change(&a)
		return func(path string) error { return a.write(path, recipients) }
	}
	for name, tc := range map[string]struct {
		write      func(path string) error
		identities []age.Identity
		words      string
	}{
		"a manifest": {
			write: func(path string) error { return os.WriteFile(path, []byte("apiVersion: v1\nkind: List\n"), 0o600) }, words: "not a file of",
		},
		"an empty file":   {write: func(path string) error { return os.WriteFile(path, nil, 0o600) }, words: "truncated"},
		"another tool's":  {write: written(func(a *archive) { a.Format = "other" }), words: "not a file of"},
		"a later version": {write: written(func(a *archive) { a.Version++ }), words: "version 2"},
		"no key":          {write: written(func(*archive) {}, key.Recipient()), words: "needs --identity"},
		"another key":     {write: written(func(*archive) {}, key.Recipient()), identities: []age.Identity{other}, words: "cannot decrypt"},
		"a kind that no cluster has": {write: written(func(a *archive) {
			a.Objects = objectsOf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: admin}}`)
		}), words: "ClusterRoleBinding admin"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "backup")
			must(0, tc.write(path))
			// There is no management cluster, so the refusal comes before any call to one.
			if _, err := Restore(t.Context(), Options{
				File: path, Identities: tc.identities,
			}); err == nil || !strings.Contains(err.Error(), tc.words) {
				t.Errorf("got %v, want %q", err, tc.words)
			}
		})
	}
}

func TestAnOlderBackupIsNotOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup")
	must(0, sample().write(path, nil))
	if _, err := Take(t.Context(), Options{File: path}); err == nil || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("got %v", err)
	}
}
