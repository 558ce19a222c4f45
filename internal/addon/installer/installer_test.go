package installer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon/installer"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
)

var server *rest.Config

func TestMain(m *testing.M) {
	config, stop, err := apitest.Start()
	if err != nil {
		log.Fatal(err)
	}
	server = config
	server.WarningHandler = rest.NoWarnings{}
	code := m.Run()
	stop()
	os.Exit(code)
}

// cluster is the one API server, which the tests use in turn. Each removes its add-ons.
type cluster struct {
	*testing.T
	kube client.Client
	// known has the add-ons that may be installed.
	known sets.Set[string]
}

func newCluster(t *testing.T) cluster {
	kube, err := client.New(server, client.Options{})
	c := cluster{t, kube, sets.New[string]()}
	c.must(err)
	t.Cleanup(func() {
		results, err := installer.Sync(context.Background(), kube, nil, removals(c.known), false)
		c.must(err)
		for _, result := range results {
			c.must(result.Err)
		}
	})
	return c
}

func removals(names sets.Set[string]) (removed []installer.AddOn) {
	for _, name := range sets.List(names) {
		removed = append(removed, installer.AddOn{Name: name, Read: func(context.Context, bool) ([]addon.Object, error) { return nil, nil }})
	}
	return removed
}

func (c cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// addOn asks anew whenever the text differs.
func addOn(name string, documents ...string) installer.AddOn {
	text := strings.Join(documents, "\n---\n")
	return installer.AddOn{Name: name, Request: text, Read: func(context.Context, bool) ([]addon.Object, error) {
		return addon.Inline(text).Objects(nil)
	}}
}

func (c cluster) sync(addOns ...installer.AddOn) []installer.Result {
	c.Helper()
	removed := c.known.Clone()
	for _, a := range addOns {
		c.known.Insert(a.Name)
		removed.Delete(a.Name)
	}
	results, err := installer.Sync(c.Context(), c.kube, addOns, removals(removed), true)
	c.must(err)
	return results
}

// install tries again while a CRD is not served yet. No controller runs here, so workloads stay unready.
func (c cluster) install(addOns ...installer.AddOn) {
	c.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(c.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		last = nil
		for _, result := range c.sync(addOns...) {
			if failure, _ := errors.AsType[*installer.Failure](result.Err); failure == nil || failure.Kind != installer.Unready {
				last = errors.Join(last, result.Err)
			}
		}
		return last == nil, nil
	})
	c.must(last)
}

func (c cluster) object(manifest string) *unstructured.Unstructured {
	objects, err := addon.Inline(manifest).Objects(nil)
	c.must(err)
	return objects[0].Manifest
}

const gone = "gone"

// read returns a field of the object that a manifest names.
func (c cluster) read(manifest, path string) string {
	c.Helper()
	object := c.object(manifest)
	if err := c.kube.Get(c.Context(), client.ObjectKeyFromObject(object), object); err != nil {
		c.must(client.IgnoreNotFound(err))
		return gone
	}
	if object.GetDeletionTimestamp() != nil {
		return gone
	}
	var text strings.Builder
	query := jsonpath.New("").AllowMissingKeys(true)
	c.must(query.Parse("{" + path + "}"))
	c.must(query.Execute(&text, object.Object))
	return text.String()
}

func (c cluster) expect(manifest, path, want string) {
	c.Helper()
	if got := c.read(manifest, path); got != want {
		c.Errorf("%s of %s is %q, want %q", path, c.object(manifest).GetKind(), got, want)
	}
}

// edit plays somebody else, under the name that both Cluster API and many operators have.
func (c cluster) edit(manifest, patch string) {
	c.Helper()
	c.must(c.kube.Patch(c.Context(), c.object(manifest), client.RawPatch(types.StrategicMergePatchType, []byte(patch)),
		client.FieldOwner("manager")))
}

func (c cluster) expectFailure(result installer.Result, kind installer.FailureKind, words string) {
	c.Helper()
	if failure, _ := errors.AsType[*installer.Failure](result.Err); failure == nil || failure.Kind != kind ||
		!strings.Contains(failure.Message, words) {
		c.Errorf("got %#v, want the kind %d with %q", result.Err, kind, words)
	}
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s}, data: {%s}}", name, data)
}

func deployment(name, label, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: %s}, spec: {
  selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, %s}]}}}}`,
		name, label, container)
}

func job(image string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: certificates},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: ` + image + `}]}}}}`
}

func binding(role, subjects string) string {
	return `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: vendor},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ` + role + `}, subjects: [` + subjects + `]}`
}

const (
	vendor  = "{kind: Group, name: vendor}"
	keys    = "{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: keys}}"
	webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: ingress}, webhooks: [{
  name: ingress.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: ingress}},
  rules: [{apiGroups: [example.org], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]}]}`
	service = `{apiVersion: v1, kind: Service, metadata: {namespace: default, name: ingress},
  spec: {type: LoadBalancer, ports: [{port: 443}]}}`
	filled = "ZmlsbGVk"

	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: network}}"
	claim     = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: network, name: flows},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.org}, spec: {
  group: example.org, scope: Cluster, names: {plural: pools, kind: Pool},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
    range: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: it is immutable}]}}}}}]}}`
)

func pool(cidr string) string {
	return "{apiVersion: example.org/v1, kind: Pool, metadata: {name: pods}, range: " + cidr + "}"
}

func (c cluster) fillIn() {
	c.edit(keys, `{"data": {"key": "`+filled+`"}}`)
	c.edit(webhook, `{"webhooks": [{"name": "ingress.example.com", "clientConfig": {"caBundle": "`+filled+`"}}]}`)
	c.edit(service, `{"spec": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}}`)
	c.edit(deployment("ingress", "a", ""), `{"spec": {"replicas": 5}}`)
}

func (c cluster) expectFilledIn() {
	c.Helper()
	c.expect(keys, ".data.key", filled)
	c.expect(webhook, ".webhooks[0].clientConfig.caBundle", filled)
	c.expect(service, ".spec.loadBalancerSourceRanges[0]", "192.0.2.0/24")
	c.expect(deployment("ingress", "a", ""), ".spec.replicas", "5")
}

func TestAnIngressControllerIsUpgraded(t *testing.T) {
	c := newCluster(t)
	controller := deployment("ingress", "a", "image: v2")
	c.install(addOn("ingress", webhook, keys, service, job("v1"), binding("view", vendor), configMap("old", ""),
		deployment("ingress", "a", "image: v1")))
	c.fillIn()
	c.install(addOn("ingress", webhook, keys, service, job("v2"), binding("edit", vendor), controller))

	c.expectFilledIn()
	c.expect(controller, ".spec.template.spec.containers[0].image", "v2")
	c.expect(job(""), ".spec.template.spec.containers[0].image", "v2")
	c.expect(binding("", ""), ".roleRef.name", "edit")
	c.expect(configMap("old", ""), ".kind", gone)
}

func TestARunningAddOnIsTakenOver(t *testing.T) {
	c := newCluster(t)
	controller := deployment("ingress", "a", "image: v1, livenessProbe: {httpGet: {port: 80}}")
	manifests := []string{webhook, keys, service, job("v1"), binding("view", vendor), controller}
	for _, manifest := range manifests {
		c.must(c.kube.Create(t.Context(), c.object(manifest), client.FieldOwner("manager")))
	}
	c.fillIn()
	generation, jobID := c.read(controller, ".metadata.generation"), c.read(job(""), ".metadata.uid")

	c.install(addOn("ingress", manifests...))
	c.install(addOn("ingress", manifests...))
	c.expect(controller, ".metadata.generation", generation)
	c.expect(job(""), ".metadata.uid", jobID)

	// What the former manager wrote can be taken away.
	c.install(addOn("ingress", webhook, keys, service, binding("view", ""), deployment("ingress", "a", "image: v1")))
	c.expect(controller, ".metadata.generation", "3")
	c.expect(controller, ".spec.template.spec.containers[0].livenessProbe", "")
	c.expect(binding("", ""), ".subjects", "")
	c.expectFilledIn()
}

func TestWhatHoldsDataIsNeitherReplacedNorPruned(t *testing.T) {
	c := newCluster(t)
	coreDNS := "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: coredns}}"
	c.install(addOn("cni", pool("10.0.0.0/8"), claim, coreDNS, crd, namespace))

	results := c.sync(addOn("cni", pool("10.1.0.0/16"), claim, coreDNS, crd, namespace))
	c.expectFailure(results[0], installer.Refused, "Pool pods: ")
	c.expect(pool(""), ".range", "10.0.0.0/8")

	c.install()
	c.expect(pool(""), ".kind", gone)
	for _, kept := range []string{claim, coreDNS, crd, namespace} {
		c.expect(kept, ".metadata.name", c.object(kept).GetName())
	}
}

func TestAMistakeDeletesNothing(t *testing.T) {
	c := newCluster(t)
	running := deployment("agent", "a", "image: v1")
	c.install(addOn("agent", running, configMap("old", "")))
	id := c.read(running, ".metadata.uid")

	results := c.sync(addOn("agent", deployment("agent", "b", "image: v2, imagePullPolicy: Sometimes")))
	c.expectFailure(results[0], installer.Refused, "imagePullPolicy")
	c.expect(running, ".metadata.uid", id)
	c.expect(configMap("old", ""), ".kind", "ConfigMap")

	c.install(addOn("agent", deployment("agent", "b", "image: v2")))
	c.expect(running, ".spec.selector.matchLabels.app", "b")
	c.expect(configMap("old", ""), ".kind", gone)
}

func TestDriftIsRepairedFromTheRecord(t *testing.T) {
	c := newCluster(t)
	edited, deleted := configMap("edited", "a: one"), configMap("deleted", "")
	agent := addOn("agent", edited, deleted, job("v1"))
	c.install(agent)
	c.edit(edited, `{"data": {"a": "two", "b": "theirs"}}`)
	c.must(c.kube.Delete(t.Context(), c.object(deleted)))
	c.must(c.kube.Delete(t.Context(), c.object(job("")), client.PropagationPolicy("Background")))

	agent.Read = nil
	c.install(agent)
	c.expect(edited, ".data", `{"a":"one","b":"theirs"}`)
	c.expect(deleted, ".kind", "ConfigMap")
	c.expect(job(""), ".kind", gone)

	version := c.read(edited, ".metadata.resourceVersion")
	c.install(agent)
	c.expect(edited, ".metadata.resourceVersion", version)
}

func TestAnObjectThatMovesStays(t *testing.T) {
	c := newCluster(t)
	moving := binding("view", vendor)
	c.install(addOn("old", strings.Replace(moving, "{name: vendor}", "{name: vendor, namespace: ignored}", 1)))
	id := c.read(moving, ".metadata.uid")

	unread := installer.AddOn{Name: "new", Request: "first", Read: func(context.Context, bool) ([]addon.Object, error) {
		return nil, os.ErrNotExist
	}}
	results := c.sync(unread)
	c.expectFailure(results[1], installer.Transient, "once the other add-ons are applied")
	c.install(addOn("new", moving))
	c.expect(moving, ".metadata.uid", id)
}

func TestAnAddOnOutlastsARefusedSuccessorAndAnOlderBlueprint(t *testing.T) {
	c := newCluster(t)
	running := deployment("old", "a", "image: v1")
	c.install(addOn("old", running))
	c.sync(addOn("new", deployment("new", "a", "image: v1, imagePullPolicy: Sometimes")))
	c.expect(running, ".kind", "Deployment")

	_, err := installer.Sync(t.Context(), c.kube, nil, nil, true)
	c.must(err)
	c.expect(running, ".kind", "Deployment")
}

func TestAnAddOnThatIsRemovedBeforeItsTakeoverIsPruned(t *testing.T) {
	c := newCluster(t)
	rights := binding("view", vendor)
	c.must(c.kube.Create(t.Context(), c.object(rights)))
	results, err := installer.Sync(t.Context(), c.kube, nil, []installer.AddOn{addOn("vendor", rights)}, false)
	c.must(errors.Join(err, results[0].Err))
	c.expect(rights, ".kind", gone)
}

func TestAnObjectThatSomebodyElseHasMadeAgainIsNotPruned(t *testing.T) {
	c := newCluster(t)
	theirs := configMap("theirs", "")
	c.install(addOn("agent", theirs))
	c.must(c.kube.Delete(t.Context(), c.object(theirs)))
	c.must(c.kube.Create(t.Context(), c.object(theirs)))
	c.install()
	c.expect(theirs, ".kind", "ConfigMap")
}

func TestAnAddOnWithNoObjectsWaitsForNoOther(t *testing.T) {
	c := newCluster(t)
	c.known.Insert("never-read")
	results := c.sync(addOn("agent", configMap("Refused", "")))
	c.expectFailure(results[0], installer.Refused, "ConfigMap Refused")
	c.must(results[1].Err)
}

func TestAClusterThatDoesNotAnswerIsDescribedInFixedWords(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	kube, err := client.New(&rest.Config{Host: closed.URL}, client.Options{})
	if err == nil {
		_, err = installer.Sync(t.Context(), kube, []installer.AddOn{addOn("agent")}, nil, false)
	}
	if fmt.Sprint(err) != "the provider cannot reach the cluster's API" {
		t.Errorf("got %v", err)
	}
}

func TestAJobRunsOnceWhileAnotherObjectIsRefused(t *testing.T) {
	c := newCluster(t)
	agent := addOn("agent", job("v1"), configMap("Refused", ""))
	c.sync(agent)
	c.must(c.kube.Delete(t.Context(), c.object(job("")), client.PropagationPolicy("Background")))
	c.expectFailure(c.sync(agent)[0], installer.Refused, "ConfigMap Refused")
	c.expect(job(""), ".kind", gone)
}

func TestTheLaterOfTwoAddOnsDecides(t *testing.T) {
	c := newCluster(t)
	first, second := addOn("first", configMap("both", "a: first")), addOn("second", configMap("both", "a: second"))
	c.install(first, second)
	version := c.read(configMap("both", ""), ".metadata.resourceVersion")
	c.install(first, second)
	c.expect(configMap("both", ""), ".metadata.resourceVersion", version)
	c.expect(configMap("both", ""), ".data.a", "second")

	c.install(first)
	c.expect(configMap("both", ""), ".data.a", "first")
}

func TestAnAddOnIsReadyWithItsWorkloads(t *testing.T) {
	c := newCluster(t)
	manifest := deployment("agent", "a", "image: v1")
	result := c.sync(addOn("agent", manifest))[0]
	c.expectFailure(result, installer.Unready, "Deployment agent is not ready")
	if !result.Applied || result.Record != "cloudstack-add-on-agent" || result.Digest == "" {
		t.Errorf("got %+v", result)
	}

	c.must(c.kube.Status().Patch(t.Context(), c.object(manifest), client.RawPatch(types.MergePatchType, []byte(`{"status": {
		"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": [
		{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`))))
	c.must(c.sync(addOn("agent", manifest))[0].Err)
}

func TestARefusalQuotesNoSecret(t *testing.T) {
	const password = "hunter2"
	for words, manifest := range map[string]string{
		"object 1 of a.yaml: the API server answers 422 Invalid; FieldValueInvalid at data[*]": configMap("a", "'"+password+" ': b"),
		"the API server answers 500":    configMap("a", "a: ["+password+"]"),
		"its namespace does not exist":  strings.Replace(configMap("a", ""), "default", password, 1),
		"it needs a metadata.namespace": "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + password + "}}",
		`no matches for kind "Deamon"`:  "{apiVersion: apps/v1, kind: Deamon, metadata: {name: " + password + "}}",
	} {
		t.Run(words, func(t *testing.T) {
			c := newCluster(t)
			result := c.sync(installer.AddOn{Name: "keys", Request: words, Read: func(context.Context, bool) ([]addon.Object, error) {
				return addon.Content{Files: map[string][]byte{"a.yaml": []byte(manifest)}, Secret: true}.Objects(nil)
			}})[0]
			c.expectFailure(result, installer.Refused, words)
			if strings.Contains(fmt.Sprint(result.Err), password) || result.Record != "" {
				t.Errorf("got %+v", result)
			}
		})
	}
}

func TestADamagedRecordIsTakenAnew(t *testing.T) {
	c := newCluster(t)
	agent := addOn("agent", configMap("agent", "a: one"))
	c.install(agent)
	c.edit("{apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: cloudstack-add-on-agent}}",
		`{"data": {"record.json.gz": "`+filled+`"}}`)
	c.edit(configMap("agent", ""), `{"data": {"a": "two"}}`)
	c.install(agent)
	c.expect(configMap("agent", ""), ".data.a", "one")
}
