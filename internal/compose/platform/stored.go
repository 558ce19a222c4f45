package platform

import (
	"encoding/json"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AnnotationBlueprint holds a Cluster's blueprint as JSON.
const AnnotationBlueprint = "platform.cloudstack.crossplane.io/blueprint"

// formatVersion must be raised in any release that adds to the blueprint, or to nodeSetup. An earlier release would
// drop what it does not know, and replace machines for it.
const formatVersion = 2

// stored returns the value of AnnotationBlueprint.
func (b *blueprint) stored() string {
	return string(encode(struct {
		Version int `json:"version"`
		*blueprint
	}{formatVersion, b}))
}

// storedBlueprint returns the blueprint that a Cluster was last rendered from, if any, in the current format.
func storedBlueprint(cluster *clusterv1.Cluster) (*blueprint, error) {
	stored, ok := cluster.Annotations[AnnotationBlueprint]
	if !ok {
		return nil, nil
	}
	b, err := decodeBlueprint([]byte(stored))
	if err != nil {
		return nil, fmt.Errorf("cannot read the annotation %s of Cluster %s: %w", AnnotationBlueprint, cluster.Name, err)
	}
	return b, nil
}

func decodeBlueprint(stored []byte) (*blueprint, error) {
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
		b := &blueprint{}
		return b, json.Unmarshal(stored, b)
	}
	return nil, fmt.Errorf("it has format version %d, and this release reads up to %d; install the release that wrote it, or a later one",
		header.Version, formatVersion)
}

// migrateUnversioned reads the first format.
func migrateUnversioned(stored []byte) (*blueprint, error) {
	var old struct {
		blueprint
		NodeIP            bool            `json:"nodeIP"`
		Encryption        EncryptionStage `json:"encryption"`
		EncryptionKeyMade bool            `json:"encryptionKeyMade"`
	}
	if err := json.Unmarshal(stored, &old); err != nil {
		return nil, err
	}
	b := &old.blueprint
	b.Encryption = encryptionProgress{Stage: old.Encryption, KeyMade: old.EncryptionKeyMade}
	if old.NodeIP {
		for _, p := range b.allPools() {
			p.Setup = setupNodeIP
		}
	}
	return b, nil
}
