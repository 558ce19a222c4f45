package rules

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// MayHaveStrays is true for a cluster's address or network that its object has just found, as after a restore, and for as
// long as it has any. One that the object has made has none.
func MayHaveStrays(mg v1alpha1.Managed, known []v1alpha1.StrayRule) bool {
	found := mg.Observed().ID == "" && meta.GetExternalCreatePending(mg).IsZero()
	return metav1.GetControllerOfNoCopy(mg) != nil && (found || len(known) > 0)
}

// Strays returns the rules of one kind that were made for a namespace, and that no object there keeps. describe returns
// nothing for a rule that is elsewhere.
func Strays[R any](ctx context.Context, env *lifecycle.Env, namespace, kind string, all *cloudstack.Collection[R],
	describe func(R) (v1alpha1.StrayRule, marker.Marks),
) (strays []v1alpha1.StrayRule, _ error) {
	made, err := all.Find(ctx, env.Fresh, func(rule R) bool {
		_, marks := describe(rule)
		return marks.KeptInNamespace(env.Marker)
	})
	if len(made) == 0 {
		return nil, err
	}
	names, err := env.ObjectNames(ctx, kind, client.InNamespace(namespace))
	if err != nil {
		return nil, err
	}
	living := sets.New[marker.Marker]()
	for _, name := range names {
		living.Insert(marker.For(env.Installation, namespace, kind, name))
	}
	for _, rule := range made {
		if stray, marks := describe(rule); !living.HasAny(marks.Keepers()...) {
			stray.Kind = kind
			strays = append(strays, stray)
		}
	}
	slices.SortFunc(strays, func(a, b v1alpha1.StrayRule) int { return cmp.Compare(a.ID, b.ID) })
	return strays, nil
}

// Stray describes a rule by its traffic.
func Stray(id string, t cloudstack.Traffic, sources []string) v1alpha1.StrayRule {
	stray := v1alpha1.StrayRule{ID: id, Protocol: strings.ToLower(t.Protocol), StartPort: int32(t.StartPort), EndPort: int32(t.EndPort)}
	for _, cidr := range slices.Sorted(slices.Values(sources)) {
		if !strings.Contains(cidr, ":") {
			stray.CIDRs = append(stray.CIDRs, v1alpha1.CIDR(cidr))
		}
	}
	return stray
}
