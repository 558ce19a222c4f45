package machinetemplate

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func TestATemplateGoesByTheDomainsThatItsMachinesMayBeIn(t *testing.T) {
	cluster := func(name string, domains ...string) *infrav1.CloudStackCluster {
		xr := &infrav1.CloudStackCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}}
		xr.Spec.Binding = &infrav1.ClusterBinding{Cluster: name}
		for _, domain := range domains {
			xr.Status.Placements = append(xr.Status.Placements, infrav1.Placement{FailureDomain: domain})
		}
		return xr
	}
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(cluster("prod", "b", "a"), cluster("other", "c")).Build()
	template := &infrav1.CloudStackMachineTemplate{}
	template.Namespace = "team"
	template.OwnerReferences = []metav1.OwnerReference{{Kind: "Cluster", Name: "prod"}}
	for asked, want := range map[string]string{"": "ab", "b": "b", "c": ""} {
		template.Spec.Template.Spec.FailureDomainName = asked
		placements, err := (&reconciler{kube: kube}).placementsOf(t.Context(), template)
		got := ""
		for _, placement := range placements {
			got += placement.FailureDomain
		}
		if got != want || err != nil {
			t.Errorf("asking for %q gives %q and %v, want %q", asked, got, err, want)
		}
	}
}
