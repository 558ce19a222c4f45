package kubernetescluster

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
)

func TestCertificatesAreDatedIfClusterAPIDoesNot(t *testing.T) {
	made := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}
	controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.CertificateValidityPeriodDays = 30
	machine := &clusterv1.Machine{Spec: clusterv1.MachineSpec{ClusterName: "demo"}, ObjectMeta: metav1.ObjectMeta{
		Name: "first", CreationTimestamp: metav1.NewTime(made), Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""},
	}}
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(controlPlane, machine).Build()
	for _, step := range []struct {
		age  time.Duration
		want string
	}{{time.Minute, ""}, {datingTimeout, "2027-03-31T12:00:00Z"}} {
		s := &scope{reconciler: &reconciler{kube: kube, live: kube}, now: made.Add(step.age)}
		err := s.dateCertificates(t.Context(), machine)
		again := s.RequeueAfter
		err = errors.Join(err, kube.Get(t.Context(), client.ObjectKeyFromObject(machine), machine))
		if got := machine.Annotations[clusterv1.MachineCertificatesExpiryDateAnnotation]; got != step.want || again == 0 || err != nil {
			t.Errorf("after %s the date is %q, the next look comes after %s, and the error is %v", step.age, got, again, err)
		}
	}
}
