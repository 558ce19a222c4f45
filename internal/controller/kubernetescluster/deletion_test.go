package kubernetescluster

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func TestAClaimOutlastsItsInfrastructure(t *testing.T) {
	claim := &platformv1.KubernetesClusterClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "prod"}}
	infrastructure := &infrav1.CloudStackCluster{ObjectMeta: claim.ObjectMeta}
	infrastructure.Labels = map[string]string{xcrd.LabelKeyClaimName: claim.Name}
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(claim, infrastructure).Build()
	key := client.ObjectKeyFromObject(claim)
	exists := func() bool {
		if _, err := reconcile.AsReconciler(kube, claimHolder{kube}).Reconcile(t.Context(), reconcile.Request{NamespacedName: key}); err != nil {
			t.Fatal(err)
		}
		return kube.Get(t.Context(), key, claim) == nil
	}
	exists()
	if err := kube.Delete(t.Context(), claim); err != nil || !exists() {
		t.Errorf("the claim went before its infrastructure: %v", err)
	}
	if err := kube.Delete(t.Context(), infrastructure); err != nil || exists() {
		t.Errorf("the claim stays after its infrastructure: %v", err)
	}
}

func TestADeletionNamesWhatHoldsItNow(t *testing.T) {
	infrastructure, status := &infrav1.CloudStackCluster{}, &platformv1.KubernetesClusterStatus{}
	for _, kind := range []xpv2.ConditionType{infrav1.TypeResourcesReady, infrav1.TypeMachinesHealthy, infrav1.TypeSwept} {
		infrastructure.SetConditions(xpv2.Condition{Type: kind, Status: "False", Reason: cloudv1.ReasonCloudStackError, Message: string(kind)})
	}
	for _, kind := range []xpv2.ConditionType{infrav1.TypeSwept, infrav1.TypeMachinesHealthy, infrav1.TypeResourcesReady} {
		if describeDeletion(status, infrastructure); status.Message != string(kind) {
			t.Errorf("the message is %q, want that of %s", status.Message, kind)
		}
		infrastructure.SetConditions(xpv2.Condition{Type: kind, Status: "True"})
	}
}
