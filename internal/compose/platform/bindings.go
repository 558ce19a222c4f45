package platform

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// bindingsAddOn delivers the groups' rights.
const bindingsAddOn = "oidc-bindings"

// followBindings takes the profile's at once, since rights must be withdrawn without the team's leave. The
// team could edit the record that pruning goes by, so a role that was once bound keeps its binding, with no group.
func (r *renderer) followBindings() {
	if r.profile == nil || r.APIServer.OIDC == nil && r.Bindings == nil {
		return
	}
	bindings := map[string][]string{}
	for role := range r.Bindings {
		bindings[role] = nil
	}
	if offered := r.profile.Spec.APIServer.OIDC; offered != nil && r.APIServer.OIDC != nil {
		for _, binding := range offered.Bindings {
			// Another issuer's groups are other people, and a profile that is closed to the namespace gives it no more.
			sameOffer := offered.IssuerURL == r.APIServer.OIDC.IssuerURL && r.profile.Admits(r.xr.Namespace)
			// One misspelt group must not hold up the withdrawal of another's rights.
			if sameOffer && addon.CheckVariables(binding.Group) == nil || slices.Contains(r.Bindings[binding.ClusterRole], binding.Group) {
				bindings[binding.ClusterRole] = append(bindings[binding.ClusterRole], binding.Group)
			}
		}
	}
	if len(bindings) > 0 {
		r.Bindings = bindings
	}
}

func (b *blueprint) bindingsManifest() string {
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, role := range slices.Sorted(maps.Keys(b.Bindings)) {
		binding := rbacv1.ClusterRoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding"},
			ObjectMeta: metav1.ObjectMeta{Name: oidcPrefix + role},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		}
		for _, group := range b.Bindings[role] {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: oidcPrefix + group})
		}
		list.Items = append(list.Items, runtime.RawExtension{Raw: encode(binding)})
	}
	return string(encode(list))
}
