package platform_test

import (
	"errors"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

func claimed(spec platformv1.KubernetesClusterSpec) *platformv1.XKubernetesCluster {
	return &platformv1.XKubernetesCluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "prod-x7k2p",
			Labels:      map[string]string{"crossplane.io/claim-namespace": "other", "crossplane.io/claim-name": "other"},
			Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "app", "crossplane.io/external-name": "other"},
		},
		Spec: platformv1.XKubernetesClusterSpec{
			KubernetesClusterSpec: spec,
			ClaimRef:              &platformv1.ClaimReference{Namespace: "team", Name: "prod"},
		},
	}
}

func TestClaimComposesOneCluster(t *testing.T) {
	want := newWorld(t).acrossZones().xr
	equal(t, "children", compose.Children{"cluster": want}, must(platform.Claim(claimed(want.Spec), nil)).Children)
}

func TestCompositeWithoutAClaim(t *testing.T) {
	xr := claimed(*newWorld(t).spec)
	xr.Spec.ClaimRef = nil
	if result, err := platform.Claim(xr, nil); err == nil || len(result.Children) > 0 {
		t.Errorf("got children %v and error %v, want only an error", result.Children, err)
	}
}

func TestClaimStatus(t *testing.T) {
	type summary struct {
		Ready                  bool
		Phase                  platformv1.Phase
		Accepted, ClusterReady xpv2.ConditionReason
	}
	const accepted, progressing = platformv1.ReasonAccepted, platformv1.ReasonProgressing
	// Each case starts from a Ready cluster.
	for name, tc := range map[string]struct {
		change func(*world)
		want   summary
	}{
		"ready":                    {func(*world) {}, summary{true, platformv1.PhaseReady, accepted, platformv1.ReasonReady}},
		"the spec is not seen yet": {func(w *world) { w.spec.Version = newer }, summary{true, platformv1.PhaseUpdating, accepted, progressing}},
		"updating": {
			func(w *world) { w.spec.Version = newer; w.render() }, summary{true, platformv1.PhaseUpdating, accepted, progressing},
		},
		"refused": {
			func(w *world) { w.spec.Version = older; w.render() },
			summary{true, platformv1.PhaseRefused, platformv1.ReasonDowngrade, platformv1.ReasonReady},
		},
		"not rendered yet": {
			func(w *world) { w.xr.Status, w.result = platformv1.KubernetesClusterStatus{}, compose.Result{} },
			summary{false, platformv1.PhaseProvisioning, "", progressing},
		},
		"cannot be rendered": {
			func(w *world) { w.xr.SetConditions(xpv2.ReconcileError(errors.New("forbidden"))) },
			summary{false, platformv1.PhaseDegraded, accepted, platformv1.ReasonNotApplied},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).ready()
			tc.change(w)
			w.xr.SetConditions(w.result.Conditions...)
			result := must(platform.Claim(claimed(*w.spec), compose.Children{"cluster": w.xr}))
			status := result.Status.(platformv1.KubernetesClusterStatus)
			equal(
				t,
				"summary",
				tc.want,
				summary{
					result.Ready,
					status.Phase,
					condition(result, platformv1.TypeAccepted).Reason,
					condition(result, platformv1.TypeClusterReady).Reason,
				},
			)
			equal(t, "endpoint", w.xr.Status.Endpoint, status.Endpoint)
			equal(t, "conditions in the status", nil, status.Conditions)
		})
	}
}
