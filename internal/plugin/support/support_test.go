package support

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// parse gives an object its name as its UID.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	must(0, yaml.Unmarshal([]byte(manifest), o))
	o.SetUID(types.UID(o.GetName()))
	return o
}

func TestScrub(t *testing.T) {
	var s scrubber
	secret := parse("{apiVersion: v1, kind: Secret, metadata: {name: keys}}")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	secret.Object["data"] = map[string]any{"secret-key": encode("hush/now"), "installation": encode("production"), "pin": encode("1234")}
	s.learn(secret)
	for text, want := range map[string]string{
		"it was hush/now":                    "it was [redacted]",
		"escaped hush%2Fnow":                 "escaped [redacted]",
		"encoded " + encode("hush/now"):      "encoded [redacted]",
		"production has 1234 VMs":            "production has 1234 VMs",
		"?apiKey=unknown-key&zone=a":         "?apiKey=[redacted]&zone=a",
		"join with abcdef.0123456789abcdef":  "join with [redacted]",
		"http://me:word@proxy.invalid":       "http://me:[redacted]@proxy.invalid",
		"-----BEGIN EC PRIVATE KEY-----\nab": "[redacted]",
	} {
		expect(t, text, want, s.scrub(text))
	}
}

func TestWithoutContentKeepsOnlyShapeAndNames(t *testing.T) {
	const manifest = `{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane,
		metadata: {name: web, annotations: {short: kept, applied: '%s'}},
		spec: {version: v1.33.5, kubeadmConfigSpec: {files: [{content: '%s'}]}}, status: {replicas: 3%s}}`
	original := parse(fmt.Sprintf(manifest, `{"a": 1}`, "private", ", deprecated: {message: private}"))
	before := original.DeepCopy()
	expect(t, "the copy", parse(fmt.Sprintf(manifest, redacted, redacted, "")), withoutContent(original))
	expect(t, "the original", before, original)
}

func TestOnlyTheMarkerIsKeptOfAVMsDetails(t *testing.T) {
	vm := cloudstack.VM{Details: map[string]string{marker.DetailKey: "ours", "password": "private"}}
	got := withoutDetails(vm).(cloudstack.VM).Details
	if len(got) != 1 || got[marker.DetailKey] != "ours" || len(vm.Details) != 2 {
		t.Errorf("kept %v of %v", got, vm.Details)
	}
}

func TestLogLinesOfOtherClustersAreLeftOut(t *testing.T) {
	b := &bundle{Options: Options{Cluster: types.NamespacedName{Namespace: "team", Name: "web"}}, neighbours: []string{"web-2"}}
	for line, want := range map[string]bool{
		`Cluster="team/web"`:                  true,
		`Machine="team/web-abcde"`:            true,
		`{"namespace":"team","name":"web"}`:   true,
		`Machine="team/web-2-abcde"`:          false,
		`Cluster="team/website"`:              false,
		`{"namespace":"team-b","name":"web"}`: false,
	} {
		expect(t, line, want, b.concernsCluster(line))
	}
}

func TestABundleIsAPrivateArchiveOfScrubbedFiles(t *testing.T) {
	b := &bundle{Options: Options{File: filepath.Join(t.TempDir(), "bundle")}, files: map[string][]byte{}}
	b.addYAML("a.yaml", map[string]string{"name": "web", "password": "x"})
	must(0, b.write("folder"))
	expect(t, "the mode", 0o600, must(os.Stat(b.File)).Mode())
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(b.File))))))
	expect(t, "the name", "folder/a.yaml", must(archive.Next()).Name)
	expect(t, "the content", "name: web\npassword: '[redacted]'\n", string(must(io.ReadAll(archive))))
}
