package v1alpha1

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestEachKindIsRegisteredUnderItsName(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{ProviderConfigKind, ClusterProviderConfigKind, PendingDeletionKind} {
		if !scheme.Recognizes(GroupVersion.WithKind(kind)) || !scheme.Recognizes(GroupVersion.WithKind(kind+"List")) {
			t.Errorf("%s or its list is missing", kind)
		}
	}
}
