package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// A fakeKube is a management cluster: a fake client behind a rest.Config, which opens no connection.
type fakeKube struct {
	client.Client
	name string
	// beforeWrite may refuse a write. Equal writes have equal descriptions.
	beforeWrite func(description string) error
	// onCreate may add to a new object.
	onCreate func(object)
}

var served = func() map[string][]string {
	kinds := map[string][]string{
		"v1":                              {"Namespace", "Secret", "ConfigMap"},
		"cluster.x-k8s.io/v1beta2":        {"Cluster", "Machine"},
		"addons.cluster.x-k8s.io/v1beta2": {"ClusterResourceSet", "ClusterResourceSetBinding"},
		"infrastructure.cluster.x-k8s.io/v1beta3": {
			"CloudStackCluster", "CloudStackMachine", "CloudStackMachineTemplate", "CloudStackFailureDomain",
		},
	}
	for _, kind := range cloudv1.Kinds() {
		kinds[cloudv1.GroupVersion.String()] = append(kinds[cloudv1.GroupVersion.String()], kind.Name)
	}
	return kinds
}()

func newFakeKube(name string) *fakeKube {
	// With an empty scheme objects are stored as they are, whatever our own types make of them.
	scheme := runtime.NewScheme()
	tracker := clienttesting.NewObjectTracker(scheme, unstructured.UnstructuredJSONScheme)
	k := &fakeKube{Client: fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker).Build(), name: name}
	k.beforeWrite, k.onCreate = func(string) error { return nil }, func(object) {}
	k.store("{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}")
	return k
}

func (k *fakeKube) uidOf(kind, name string) types.UID {
	return types.UID(k.name + "-" + kind + "-" + name)
}

// store puts objects into namespace team. An owner needs only its kind and name.
func (k *fakeKube) store(manifests string) {
	for text := range strings.SplitSeq(manifests, "\n---\n") {
		o := &unstructured.Unstructured{}
		if must(0, yaml.Unmarshal([]byte(text), o)); o.GetKind() != "Namespace" {
			o.SetNamespace("team")
		}
		owners := o.GetOwnerReferences()
		for i, owner := range owners {
			owners[i].UID = k.uidOf(owner.Kind, owner.Name)
		}
		o.SetOwnerReferences(owners)
		o.SetResourceVersion("")
		o.SetUID(k.uidOf(o.GetKind(), o.GetName()))
		must(0, k.Create(context.Background(), o))
	}
}

func (k *fakeKube) open(name string) *graph.Store {
	return must(graph.Open(name, &rest.Config{
		Host: k.name + ".invalid", Transport: k, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}))
}

func (k *fakeKube) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	answer, err := k.answer(r)
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		refusal.ErrStatus.APIVersion, refusal.ErrStatus.Kind = "v1", "Status"
		answer = refusal.ErrStatus
		w.WriteHeader(int(refusal.ErrStatus.Code))
	} else if err != nil {
		return nil, err
	}
	err = json.NewEncoder(w).Encode(answer)
	return w.Result(), err
}

var apiPath = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))??(?:/([^/]+)(?:/([^/]+))?)?$`)

func (k *fakeKube) answer(r *http.Request) (any, error) {
	path := apiPath.FindStringSubmatch(r.URL.Path)
	if r.URL.Path == "/api" {
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	} else if path == nil {
		return servedGroups(), nil
	}
	resources := servedResources(path[1] + path[2])
	i := slices.IndexFunc(resources.APIResources, func(resource metav1.APIResource) bool { return resource.Name == path[4] })
	if i < 0 {
		return resources, nil
	}
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(schema.FromAPIVersionAndKind(resources.GroupVersion, resources.APIResources[i].Kind))
	o.SetNamespace(path[3])
	o.SetName(path[5])
	switch {
	case r.Method != http.MethodGet:
		return o, k.write(r, o)
	case o.GetName() != "":
		return o, k.Get(r.Context(), client.ObjectKeyFromObject(o), o)
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(o.GroupVersionKind().GroupVersion().WithKind(o.GetKind() + "List"))
	return list, k.List(r.Context(), list, client.InNamespace(o.GetNamespace()))
}

func (k *fakeKube) write(r *http.Request, o object) error {
	body := must(io.ReadAll(r.Body))
	if r.Method == http.MethodPost {
		if must(0, o.UnmarshalJSON(body)); r.URL.Query().Has("dryRun") {
			return nil
		}
	}
	description := r.Method + " " + graph.Describe(o)
	if r.Method == http.MethodPatch {
		description += " " + string(body)
	}
	if err := k.beforeWrite(description); err != nil {
		return err
	}
	switch r.Method {
	case http.MethodPost:
		o.SetUID(k.uidOf(o.GetKind(), o.GetName()))
		k.onCreate(o)
		return k.Create(r.Context(), o)
	case http.MethodPatch:
		return k.Patch(r.Context(), o, client.RawPatch(types.MergePatchType, body))
	}
	return k.Delete(r.Context(), o)
}

func servedGroups() (list metav1.APIGroupList) {
	for groupVersion := range served {
		if group, version, named := strings.Cut(groupVersion, "/"); named {
			only := metav1.GroupVersionForDiscovery{GroupVersion: groupVersion, Version: version}
			list.Groups = append(list.Groups, metav1.APIGroup{
				Name: group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only,
			})
		}
	}
	return list
}

func servedResources(groupVersion string) metav1.APIResourceList {
	list := metav1.APIResourceList{GroupVersion: groupVersion}
	for _, kind := range served[groupVersion] {
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: plural.Resource, Kind: kind, Namespaced: kind != "Namespace"})
	}
	return list
}
