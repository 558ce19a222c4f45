package blueprint

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// formatVersion must be raised in any release that adds to the blueprint, or to Setup. An earlier release would
// drop what it does not know, and replace machines for it.
const formatVersion = 2

// Stored returns the value of platformv1.AnnotationBlueprint.
func (b *Blueprint) Stored() string {
	return string(Encode(struct {
		Version int `json:"version"`
		*Blueprint
	}{formatVersion, b}))
}

// Of returns the blueprint that a Cluster was last rendered from, if any, in the current format.
func Of(cluster *clusterv1.Cluster) (*Blueprint, error) {
	stored, ok := cluster.Annotations[platformv1.AnnotationBlueprint]
	if !ok {
		return nil, nil
	}
	b, err := decode([]byte(stored))
	if err != nil {
		return nil, fmt.Errorf("cannot read the annotation %s of Cluster %s: %w", platformv1.AnnotationBlueprint, cluster.Name, err)
	}
	return b, nil
}

func decode(stored []byte) (*Blueprint, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(stored, &header); err != nil {
		return nil, err
	}
	switch header.Version {
	case 0:
		return migrateUnversioned(stored)
	case formatVersion:
		b := &Blueprint{}
		return b, json.Unmarshal(stored, b)
	}
	return nil, fmt.Errorf("it has format version %d, and this release reads up to %d; install the release that wrote it, or a later one",
		header.Version, formatVersion)
}

// migrateUnversioned reads the first format.
func migrateUnversioned(stored []byte) (*Blueprint, error) {
	var old struct {
		Blueprint
		NodeIP            bool            `json:"nodeIP"`
		Encryption        EncryptionStage `json:"encryption"`
		EncryptionKeyMade bool            `json:"encryptionKeyMade"`
	}
	if err := json.Unmarshal(stored, &old); err != nil {
		return nil, err
	}
	b := &old.Blueprint
	b.Encryption = Encryption{Stage: old.Encryption, KeyMade: old.EncryptionKeyMade}
	if old.NodeIP {
		for _, p := range b.AllPools() {
			p.Setup = SetupNodeIP
		}
	}
	return b, nil
}

// Encode is for the project's own plain structs, which always marshal.
func Encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// AsStored returns a copy as the annotation would give it back, in which an empty list is none.
func AsStored[T any](value T) (stored T) {
	_ = json.Unmarshal(Encode(value), &stored) // It has just been encoded.
	return stored
}

// Digest names an object after its content, so that new content is a new object.
func Digest(value any) string { return fmt.Sprintf("%.4x", sha256.Sum256(Encode(value))) }
