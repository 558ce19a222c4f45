package kubernetescluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// datingTimeout is how long KubeadmControlPlane gets to read when a new machine's certificates end.
	datingTimeout = time.Hour
	// stockValidityDays is kubeadm's.
	stockValidityDays = 365
)

func firstExpiry(machines []*clusterv1.Machine) (first *metav1.Time) {
	for _, machine := range machines {
		if end := &machine.Status.CertificatesExpiryDate; !end.IsZero() && (first == nil || end.Before(first)) {
			first = end.DeepCopy()
		}
	}
	return first
}

func isControlPlane(machine *clusterv1.Machine) bool {
	_, labelled := machine.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// watchCertificates keeps the last date while no Machine has one.
func (s *scope) watchCertificates(ctx context.Context) error {
	s.status.CertificatesExpire = cmp.Or(firstExpiry(s.machines), s.status.CertificatesExpire)
	for _, machine := range s.machines {
		if err := s.dateCertificates(ctx, machine); err != nil {
			return fmt.Errorf("cannot note when a Machine's certificates end: %w", err)
		}
	}
	return nil
}

// dateCertificates gives a Machine the date that KubeadmControlPlane has not, so that it is renewed all the same. That reads
// the date as its last step, which it never reaches in a cluster whose team runs a newer CoreDNS.
func (s *scope) dateCertificates(ctx context.Context, machine *clusterv1.Machine) error {
	if !isControlPlane(machine) || meta.WasDeleted(machine) || !machine.Status.CertificatesExpiryDate.IsZero() {
		return nil
	}
	s.ComeBack(datingTimeout)
	if s.now.Sub(machine.CreationTimestamp.Time) < datingTimeout {
		return nil
	}
	controlPlane := &controlplanev1.KubeadmControlPlane{}
	if err := s.live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, controlPlane); err != nil {
		return client.IgnoreNotFound(err)
	}
	days := cmp.Or(controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.CertificateValidityPeriodDays, stockValidityDays)
	end := machine.CreationTimestamp.AddDate(0, 0, int(days)).Format(time.RFC3339)
	return s.annotate(ctx, machine, map[string]string{clusterv1.MachineCertificatesExpiryDateAnnotation: end})
}
