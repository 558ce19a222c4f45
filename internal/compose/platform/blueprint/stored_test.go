package blueprint_test

import (
	"encoding/json"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

func read(stored string) (*blueprint.Blueprint, error) {
	cluster := &clusterv1.Cluster{}
	cluster.Annotations = map[string]string{platformv1.AnnotationBlueprint: stored}
	return blueprint.Of(cluster)
}

// It knows of no version. If it took this format for its own, it would replace every machine.
func TestRelease263b07eRefusesThisFormat(t *testing.T) {
	var first struct {
		Encryption string `json:"encryption"`
	}
	if json.Unmarshal([]byte(new(blueprint.Blueprint).Stored()), &first) == nil {
		t.Error("it reads the format")
	}
}

func TestTheFirstFormatIsMigratedOnce(t *testing.T) {
	stored := `{"nodeIP":true,"encryption":"writing","encryptionKeyMade":true,"sleep":"asleep","workers":[{"name":"general"}]}`
	for range 2 {
		b, err := read(stored)
		if err != nil {
			t.Fatal(err)
		}
		encrypted := b.Encryption == blueprint.Encryption{Stage: blueprint.EncryptionWriting, KeyMade: true}
		if !encrypted || b.Hibernation != blueprint.Asleep || b.Pool("general").Setup != blueprint.SetupNodeIP {
			t.Errorf("%s is read as %+v", stored, b)
		}
		stored = b.Stored()
	}
}

func TestVersionsAreComparedAsNumbers(t *testing.T) {
	if !blueprint.Older("v1.33.9", "v1.33.10") || !blueprint.Older("", "v1.0.0") || blueprint.Older("v1.34.0", "v1.34.0") {
		t.Error("the order is wrong")
	}
}
