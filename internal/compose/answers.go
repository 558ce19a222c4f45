package compose

import (
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// Answered reports whether a child's status tells if its resource exists. One that cannot look counts
// only if it can have nothing to find.
func Answered(child Object, siblings Children) bool {
	if blocked := Blocked(child); blocked != nil {
		return !cloudv1.MayExist(child) || !cannotLook(child.(cloudv1.Managed), blocked.Reason)
	}
	return LookedAt(child) && !awaitsVPC(child, siblings)
}

func cannotLook(mg cloudv1.Managed, reason xpv2.ConditionReason) bool {
	switch reason {
	case cloudv1.ReasonCloudStackError, cloudv1.ReasonPermissionDenied, cloudv1.ReasonKubernetesError:
		// A change can fail in these ways too, and comes only after a look.
		return mg.Observed().ID == "" && meta.GetExternalCreatePending(mg).IsZero()
	}
	return slices.Contains([]xpv2.ConditionReason{
		cloudv1.ReasonCredentialsNotFound, cloudv1.ReasonCredentialsInvalid, cloudv1.ReasonScopeInvalid, cloudv1.ReasonUntrustedCertificate,
		cloudv1.ReasonNotGranted, cloudv1.ReasonUnreachable, cloudv1.ReasonThrottled,
	}, reason)
}

// awaitsVPC reports whether a child is a tier that has found nothing, and has yet to look in its VPC.
func awaitsVPC(child Object, siblings Children) bool {
	tier, ok := child.(*cloudv1.Network)
	if !ok || tier.Spec.ForProvider.VPCRef == nil || tier.Status.AtProvider.ID != "" {
		return false
	}
	for _, sibling := range siblings {
		if vpc, ok := sibling.(*cloudv1.VPC); ok && vpc.Name == tier.Spec.ForProvider.VPCRef.Name {
			looked := tier.Spec.ForProvider.VPCID != "" && tier.GetCondition(xpv2.TypeSynced).ObservedGeneration == tier.Generation
			return vpc.Status.AtProvider.ZoneID == "" && Blocked(vpc) == nil || IsReady(vpc) && !looked
		}
	}
	return true
}
