package addon_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	first      = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"
	second     = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: b\n"
	both       = first + "---\n" + second
	firstJSON  = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"}}`
	secondJSON = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"b"}}`
)

var variables = addon.VariablesOf(&clusterv1.Cluster{
	ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"},
	Spec: clusterv1.ClusterSpec{
		ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "192.0.2.7", Port: 6443},
		ClusterNetwork: clusterv1.ClusterNetwork{
			Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{"192.168.0.0/16"}},
			Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"10.96.0.0/12"}},
		},
	},
})

func objectsOf(text string, secret bool) ([]addon.Object, error) {
	return addon.Content{Files: map[string][]byte{"a.yaml": []byte(text)}, Secret: secret}.Objects(variables)
}

func TestVariables(t *testing.T) {
	const untouched = "$VAR ${VAR} ${cluster.name} $(cmd) $$ $1 {{ .x }} {{ cluster.name }} " +
		"${{ other.thing }} ${{ clusters.name }} ${{ cluster.name }\n"
	objects, err := objectsOf(first+"script: |\n  ${{ cluster.name }}.${{cluster.namespace}} "+
		"${{\tcluster.endpointHost  }}:${{ cluster.endpointPort}} ${{ cluster.podCIDR }} ${{ cluster.serviceCIDR }} "+untouched, false)
	if err != nil {
		t.Fatal(err)
	}
	want := "prod.team 192.0.2.7:6443 192.168.0.0/16 10.96.0.0/12 " + untouched
	if diff := cmp.Diff(want, objects[0].Manifest.Object["script"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both)
	if err != nil {
		t.Fatal(err)
	}
	want, err := objectsOf(both, false)
	if err != nil || len(want) != 2 || want[0].Label != "Namespace a" || want[1].Label != "Namespace b" {
		t.Fatalf("got %v and %v, want the Namespaces a and b", want, err)
	}
	for name, text := range map[string]string{
		"byte-order mark":    "\ufeff" + both,
		"UTF-16":             utf16,
		"CRLF":               strings.ReplaceAll(both, "\n", "\r\n"),
		"empty documents":    "---\n# A note.\n---\n\n---\n" + first + "--- # Next.\n" + second + "---\n",
		"no last newline":    strings.TrimSpace(both),
		"JSON values":        firstJSON + "\n" + secondJSON,
		"JSON documents":     firstJSON + "\n---\n" + secondJSON + "\n",
		"JSON array":         "[\n\t" + firstJSON + ",\n\t" + secondJSON + "\n]",
		"JSON List":          "\ufeff" + `{"apiVersion":"v1","kind":"List","items":[` + firstJSON + "," + secondJSON + "]}",
		"List beside others": first + "---\napiVersion: v1\nkind: List\nitems:\n- " + secondJSON,
	} {
		got, err := objectsOf(text, false)
		if diff := cmp.Diff(want, got); diff != "" || err != nil || addon.Digest(got) != addon.Digest(want) {
			t.Errorf("%s: got %v; (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestLargeNumbersStayWhole(t *testing.T) {
	for _, text := range []string{first + "size: 9007199254740993", strings.Replace(firstJSON, "{", `{"size":9007199254740993,`, 1)} {
		if objects, err := objectsOf(text, false); err != nil || objects[0].Manifest.Object["size"] != int64(9007199254740993) {
			t.Errorf("got %v and %v", objects, err)
		}
	}
}

func TestFileWithoutObjectsIsLeftOut(t *testing.T) {
	objects, err := addon.Content{Files: map[string][]byte{"a": []byte("# Later.\n"), "b": []byte(first)}}.Objects(variables)
	if len(objects) != 1 || err != nil {
		t.Errorf("got %v and %v", objects, err)
	}
}

func TestInvalidManifests(t *testing.T) {
	const password = "hunter2"
	for words, text := range map[string]string{
		"holds no objects": "# " + password + "\n---\n",
		"a.yaml: line 5: there is no variable cluster.podCidr; there": first + "x: ${{ cluster.podCidr }} " + password,
		"no variable cluster.name | upper":                            first + "x: ${{ cluster.name | upper }}",
		"document 2 is not YAML: line 2":                              first + "---\nkey: a\n\tb: " + password,
		"document 1 is not YAML":                                      first + "key: *" + password,
		"is not YAML":                                                 first + "--- " + password,
		"document 1 is not a Kubernetes object":                       password,
		"document 2 has no apiVersion":                                first + "---\nkey: " + password,
		"document 1 has no kind":                                      `{"apiVersion": "` + password + `"}`,
		"has an item 2 that has no metadata.name":                     "[" + firstJSON + ", {apiVersion: v1, kind: " + password + "}]",
		"save it as UTF-8":                                            first + "# caf\xe9",
		"split it":                                                    first + "# " + strings.Repeat("x", 1<<20),
	} {
		for _, secret := range []bool{false, true} {
			_, err := objectsOf(text, secret)
			fault := problem.In(err)
			if fault == nil || fault.Reason != platformv1.ReasonAddOnInvalid || !strings.Contains(fault.Message, words) ||
				secret && strings.Contains(fault.Message, password) {
				t.Errorf("secret is %t: got %v, want AddOnInvalid with %q", secret, err, words)
			}
		}
	}
}
