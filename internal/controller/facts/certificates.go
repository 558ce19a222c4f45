package facts

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// datingPatience is how long KubeadmControlPlane gets to read when a new machine's certificates end.
	datingPatience = time.Hour
	// stockValidityDays is kubeadm's.
	stockValidityDays = 365
)

func firstExpiry(machines []clusterv1.Machine) (first *metav1.Time) {
	for i := range machines {
		if end := &machines[i].Status.CertificatesExpiryDate; !end.IsZero() && (first == nil || end.Before(first)) {
			first = end.DeepCopy()
		}
	}
	return first
}

func isControlPlane(machine *clusterv1.Machine) bool {
	_, labelled := machine.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// dateCertificates gives a Machine the date that KubeadmControlPlane has not, so that it is renewed all the same. That reads the date as
// its last step, which it never reaches in a cluster whose team runs a newer CoreDNS. It returns when to look again.
func (r reconciler) dateCertificates(ctx context.Context, machines []clusterv1.Machine, now time.Time) (again time.Duration, _ error) {
	for i := range machines {
		machine := &machines[i]
		if !isControlPlane(machine) || meta.WasDeleted(machine) || !machine.Status.CertificatesExpiryDate.IsZero() {
			continue
		}
		if again = datingPatience; now.Sub(machine.CreationTimestamp.Time) < datingPatience {
			continue
		}
		controlPlane := &controlplanev1.KubeadmControlPlane{}
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, controlPlane); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
		days := cmp.Or(controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.CertificateValidityPeriodDays, stockValidityDays)
		end := machine.CreationTimestamp.AddDate(0, 0, int(days)).Format(time.RFC3339)
		if err := r.annotate(ctx, machine, map[string]string{clusterv1.MachineCertificatesExpiryDateAnnotation: end}); err != nil {
			return 0, err
		}
	}
	return again, nil
}
