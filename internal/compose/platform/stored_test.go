package platform_test

import (
	"encoding/json"
	"strings"
	"testing"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

func TestALaterBlueprintIsRefused(t *testing.T) {
	w := newWorld(t).ready()
	stored := convert[map[string]any](json.RawMessage(w.cluster().Annotations[platformv1.AnnotationBlueprint]))
	stored["version"] = stored["version"].(float64) + 1
	w.cluster().Annotations[platformv1.AnnotationBlueprint] = string(must(json.Marshal(stored)))

	_, rendering := platform.Cluster(w.xr, w.observed, w.Inputs)
	_, needs := blueprint.Of(w.cluster())
	_, deliveries := platform.Deliveries(w.cluster())
	_, waking := platform.Woken(w.cluster(), w.Now)
	for _, err := range []error{rendering, needs, deliveries, waking} {
		if err == nil || !strings.Contains(err.Error(), "install the release that wrote it") {
			t.Errorf("the error is %v, want one that names the format's version", err)
		}
	}
}

func TestTheFirstFormatKeepsItsEncryptionKey(t *testing.T) {
	w := restore(t, "testdata/263b07e-nat.yaml")
	annotations := w.cluster().Annotations
	const encrypted = `{"apiServer":{"encryptSecrets":true},"encryption":"writing","encryptionKeyMade":true,`
	annotations[platformv1.AnnotationBlueprint] = encrypted + annotations[platformv1.AnnotationBlueprint][1:]
	for range 2 {
		needs := render.Cluster{Name: w.cluster().Name, Blueprint: must(blueprint.Of(w.cluster()))}
		equal(t, "the key's Secret", "prod-encryption", needs.EncryptionSecret())
		equal(t, "the key's state", blueprint.Encryption{Stage: blueprint.EncryptionWriting, KeyMade: true}, needs.Encryption)
		file := filesOf(w.render().controlPlane().Spec.KubeadmConfigSpec)["/etc/kubernetes/apiserver/encryption.yaml"]
		equal(t, "the stage", "writing", file.ContentFrom.Secret.Key)
	}
}
