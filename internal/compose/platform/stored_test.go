package platform_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

func TestALaterBlueprintIsRefused(t *testing.T) {
	w := newWorld(t).ready()
	stored := convert[map[string]any](json.RawMessage(w.cluster().Annotations[platform.AnnotationBlueprint]))
	stored["version"] = stored["version"].(float64) + 1
	w.cluster().Annotations[platform.AnnotationBlueprint] = string(must(json.Marshal(stored)))

	_, rendering := platform.Cluster(w.xr, w.observed, w.Inputs)
	_, needs := platform.NeedsOf(w.cluster())
	_, deliveries := platform.Deliveries(w.cluster())
	_, waking := platform.Woken(w.cluster(), w.Now)
	for _, err := range []error{rendering, needs, deliveries, waking} {
		if err == nil || !strings.Contains(err.Error(), "install the release that wrote it") {
			t.Errorf("the error is %v, want one that names the format's version", err)
		}
	}
}

// It knows of no version. If it took this format for its own, it would replace every machine.
func TestRelease263b07eRefusesThisFormat(t *testing.T) {
	var first struct {
		Encryption string `json:"encryption"`
	}
	stored := newWorld(t).ready().cluster().Annotations[platform.AnnotationBlueprint]
	equal(t, "whether it is refused", true, json.Unmarshal([]byte(stored), &first) != nil)
}

func TestTheFirstFormatKeepsItsEncryptionKey(t *testing.T) {
	w := restore(t, "testdata/263b07e-nat.yaml")
	annotations := w.cluster().Annotations
	const encrypted = `{"apiServer":{"encryptSecrets":true},"encryption":"writing","encryptionKeyMade":true,`
	annotations[platform.AnnotationBlueprint] = encrypted + annotations[platform.AnnotationBlueprint][1:]
	for range 2 {
		needs := must(platform.NeedsOf(w.cluster()))
		equal(t, "the key's Secret, and whether it is made", []any{"prod-encryption", true}, []any{needs.EncryptionSecret, needs.EncryptionKeyMade})
		file := filesOf(w.render().controlPlane().Spec.KubeadmConfigSpec)["/etc/kubernetes/apiserver/encryption.yaml"]
		equal(t, "the stage", "writing", file.ContentFrom.Secret.Key)
	}
}
