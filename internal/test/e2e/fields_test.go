package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// lastingFields leave a trace when they are removed, each for its reason.
var lastingFields = map[string]string{
	"claim.workers":                    "leaving out every pool is refused, and the pools stay",
	"profile.apiServer.encryptSecrets": "the key must stay, to read what was written with it",
	"profile.nodes.imageRepository":    "Cluster API ignores an empty repository, so kubeadm's own is named",
	"profile.versions.coreDNS":         "Cluster API refuses an older CoreDNS",
}

// leavesATrace also holds for what has such a field inside it.
func leavesATrace(f field) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(lastingFields)), func(lasting string) bool {
		return strings.HasPrefix(lasting+".", f.String()+".")
	})
}

// TestEveryOptionalField sets, empties and removes each. The renderers are called here and not by Crossplane, which would
// take hours. What they give is applied as Crossplane applies it, to a real API server with Cluster API's webhooks.
func TestEveryOptionalField(t *testing.T) {
	e := newEnv(t).on(sandbox.Options{})
	text, err := os.ReadFile("testdata/fields.yaml")
	e.must(err)
	var samples struct{ Least, All document }
	e.must(yaml.Unmarshal(bytes.ReplaceAll(text, []byte("CERTIFICATE"), fmt.Appendf(nil, "%q", e.Certificates.CA)), &samples))
	e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})

	fields := optionalFields(nil, reflect.TypeFor[struct {
		Claim   platformv1.KubernetesClusterSpec `json:"claim"`
		Profile platformv1.CloudProfileSpec      `json:"profile"`
	}]())
	for i, f := range fields {
		t.Run(f.String(), func(t *testing.T) {
			sub := *e
			sub.T = t
			set, emptied, removed := f.versions(samples.Least, samples.All)
			if set == nil {
				t.Fatal("testdata/fields.yaml has no value for it")
			}
			trial := &fieldTrial{env: &sub, field: f, name: fmt.Sprint("field-", i), last: map[string]document{}, stored: map[string]bool{}}
			if !trial.take(removed) {
				// There is no cluster without it, as for one of two that exclude each other.
				trial.take(set)
				trial.take(emptied)
				return
			}
			without := trial.rendering()
			// The removal follows both a value and an empty one.
			for _, step := range []document{set, removed, set, emptied, removed} {
				trial.take(step)
			}
			if diff := cmp.Diff(without, trial.rendering()); (diff != "") != leavesATrace(f) {
				t.Errorf("it should leave a trace: %t; it leaves (-never set +removed):\n%s", leavesATrace(f), diff)
			}
		})
	}
	t.Logf("there are %d optional fields", len(fields))
}

// fieldTrial is one cluster, whose machines are always as its objects ask.
type fieldTrial struct {
	*env
	field    field
	name     string
	revision int
	status   platformv1.KubernetesClusterStatus
	children compose.Children
	// last has each object as it was last applied, and stored says whether that was more than a dry run.
	last   map[string]document
	stored map[string]bool
}

// take reports whether some manifests were accepted. A refusal must name the field, or one around it.
func (f *fieldTrial) take(manifests document) bool {
	f.Helper()
	refusal := f.admit(runtime.DeepCopyJSON(manifests))
	if refusal == nil {
		return true
	}
	if !slices.ContainsFunc(f.field[1:], func(step fieldStep) bool { return strings.Contains(refusal.Error(), step.name) }) {
		f.Errorf("the refusal does not name the field: %v", refusal)
	}
	return false
}

func (f *fieldTrial) admit(manifests document) (refusal error) {
	if f.field[0].name == "profile" {
		f.revision++
		manifests["claim"].(document)["revision"] = fmt.Sprint(f.revision)
	}
	profile, xr := &platformv1.CloudProfile{}, &platformv1.XKubernetesCluster{}
	err := errors.Join(f.dryRun("CloudProfile", manifests["profile"], profile), f.dryRun(platformv1.ClaimKind, manifests["claim"], xr))
	if err != nil {
		return err
	}
	xr.Spec.ClaimRef = &platformv1.ClaimReference{Namespace: f.ns, Name: f.name}
	claimed, err := platform.Claim(xr, nil)
	f.must(err)
	cluster := claimed.Children["cluster"].(*platformv1.KubernetesCluster)
	f.apply("claimed", cluster)

	// The longest change, a sleep or a step of encryption, takes a few renderings.
	for range 6 {
		cluster.Status = f.status
		cluster.Status.Provisioned, cluster.Status.Supplies.VirtualIP = true, "203.0.113.1"
		result, err := platform.Cluster(cluster, f.children, platform.Inputs{Profile: profile, Now: time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)})
		f.must(err)
		f.status, f.children = result.Status.(platformv1.KubernetesClusterStatus), result.Children
		for key, child := range f.children {
			f.apply(key, child)
			carryOut(child)
		}
	}
	if f.status.Phase == platformv1.PhaseRefused {
		return errors.New(f.status.Message)
	}
	return nil
}

func (f *fieldTrial) dryRun(kind string, spec, into any) error {
	object := &unstructured.Unstructured{Object: document{"spec": spec}}
	object.SetGroupVersionKind(platformv1.GroupVersion.WithKind(kind))
	object.SetNamespace(f.ns)
	object.SetName(f.name)
	if err := f.kube.Create(f.ctx, object, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
		return err
	}
	stored, err := object.MarshalJSON()
	f.must(errors.Join(err, json.Unmarshal(stored, into)))
	return nil
}

// apply stores an object only once it changes, which few do.
func (f *fieldTrial) apply(key string, child compose.Object) {
	next, err := runtime.DefaultUnstructuredConverter.ToUnstructured(child)
	f.must(err)
	delete(next, "status")
	unstructured.RemoveNestedField(next, "metadata", "annotations", platformv1.AnnotationBlueprint)
	send := func(manifest document, options ...client.ApplyOption) {
		object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(manifest)}
		object.SetNamespace(f.ns)
		meta.AddAnnotations(object, map[string]string{meta.AnnotationKeyReconciliationPaused: "true", clusterv1.PausedAnnotation: ""})
		options = append(options, client.FieldOwner("crossplane"), client.ForceOwnership)
		if err := f.kube.Apply(f.ctx, client.ApplyConfigurationFromUnstructured(object), options...); err != nil {
			f.Fatalf("%s is refused: %v", key, err)
		}
	}
	switch last := f.last[key]; {
	case last == nil:
		send(next, client.DryRunAll)
	case !reflect.DeepEqual(last, next):
		if !f.stored[key] {
			send(last)
		}
		send(next)
		f.stored[key] = true
	}
	f.last[key] = next
}

func (f *fieldTrial) rendering() map[string]document {
	rendered := maps.Clone(f.last)
	maps.DeleteFunc(rendered, func(key string, _ document) bool { return f.children[key] == nil })
	return rendered
}

// carryOut gives an object the status that it has once its controller is done.
func carryOut(child compose.Object) {
	switch child := child.(type) {
	case *controlplanev1.KubeadmControlPlane:
		n := child.Spec.Replicas
		child.Status = controlplanev1.KubeadmControlPlaneStatus{
			Replicas: n, ReadyReplicas: n, UpToDateReplicas: n, Versions: []clusterv1.StatusVersion{{Version: child.Spec.Version}},
		}
	case *clusterv1.MachineDeployment:
		n := child.Spec.Replicas
		child.Status = clusterv1.MachineDeploymentStatus{Replicas: n, ReadyReplicas: n, UpToDateReplicas: n}
	case *clusterv1.Cluster:
		child.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: metav1.ConditionTrue}}
	case *infrav1.CloudStackCluster:
		if child.Spec.ControlPlanePower == cloudv1.PowerRunning {
			child.SetConditions(xpv2.Condition{Type: infrav1.TypeControlPlaneStopped, Status: corev1.ConditionFalse})
		}
	}
}
