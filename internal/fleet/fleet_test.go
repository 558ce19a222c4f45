package fleet_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

func TestWhatPeopleSee(t *testing.T) {
	manifest, err := os.ReadFile("testdata/fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	objects, err := controlplane.Decode(manifest)
	if err != nil {
		t.Fatal(err)
	}
	builder := fake.NewClientBuilder().WithScheme(apis.NewScheme())
	for _, object := range objects {
		builder.WithObjects(object)
	}
	kube := builder.Build()
	for namespace, want := range map[string]string{
		"": `NAMESPACE  NAME  PHASE         VERSION  IMAGE         MACHINES  CORES  MEMORY  CERTIFICATES  PENDING
team-a     web   Provisioning  -        -             0/0       0      0Gi     -             -
team-b     web   Ready         v1.33.5  kube-v1.33.5  2/2       6      6.5Gi   2027-12-01    ` +
			`Rollout (machines: 2, waits for: Window, from: 2027-03-06 01:00 UTC)
Clusters: 2. Cores: 6. Memory: 6.5Gi.

Needs attention
team-b/web: version v1.33.5 expires on 2027-04-01; upgrade before then

ROLLOUT  PROFILE   PHASE        WAVE  DONE  MESSAGE
march    standard  Progressing  rest  0/1   waiting for team-b/web
`,
		"team-c": "Clusters: 0. Cores: 0. Memory: 0Gi.\n",
	} {
		var got strings.Builder
		summary, err := fleet.Read(t.Context(), kube, namespace)
		if err == nil {
			err = output.Write(&got, "", summary)
		}
		if diff := cmp.Diff(want, got.String()); diff != "" || err != nil {
			t.Errorf("namespace %q: %v (-want +got):\n%s", namespace, err, diff)
		}
	}
}
