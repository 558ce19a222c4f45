package pause

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestIs(t *testing.T) {
	withField := func(paused bool) *clusterv1.Cluster {
		return &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Paused: &paused}}
	}
	annotated := &metav1.ObjectMeta{Annotations: map[string]string{clusterv1.PausedAnnotation: ""}}
	for name, c := range map[string]struct{ got, want bool }{
		"no Cluster":                 {Is(nil), false},
		"no field":                   {Is(&clusterv1.Cluster{}, &metav1.ObjectMeta{}), false},
		"the field is false":         {Is(withField(false)), false},
		"the field is true":          {Is(withField(true)), true},
		"an annotation has no value": {Is(withField(false), annotated), true},
		"only an annotation":         {Is(nil, annotated), true},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %t", name, c.got)
		}
	}
}
