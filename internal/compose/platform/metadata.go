package platform

import (
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// withConfigDriveWarning adds the infrastructure's warning to what is awaited, while machines are missing.
func (r *renderer) withConfigDriveWarning(awaited string, status *platformv1.KubernetesClusterStatus) string {
	warning := r.infrastructure().GetCondition(infrav1.TypeMetadataService)
	missing := status.ControlPlane.Ready < status.ControlPlane.Desired || status.Workers.Ready < status.Workers.Desired
	if awaited == "" || !missing || warning.Reason != infrav1.ReasonConfigDrive {
		return awaited
	}
	return awaited + "; " + warning.Message
}
