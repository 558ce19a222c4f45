package kubernetescluster

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// quotaRig is a cluster whose keys are those of a stock account.
type quotaRig struct {
	*scope
	t       *testing.T
	control *simulator.Control
}

func newQuotaRig(t *testing.T, pools ...platformv1.PoolTurnover) quotaRig {
	sim := must(simulator.Start(simulator.Options{}))
	t.Cleanup(func() { must(0, sim.Close()) })
	pool := must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6}))
	t.Cleanup(pool.Close)
	named, keys := metav1.ObjectMeta{Namespace: "team", Name: "cloud"}, sim.User()
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(
		&corev1.Secret{ObjectMeta: named, Data: map[string][]byte{
			cloudstack.KeyAPIURL: []byte(sim.URL()), cloudstack.KeyAPIKey: []byte(keys.APIKey), cloudstack.KeySecretKey: []byte(keys.SecretKey),
		}},
		&configv1.ProviderConfig{ObjectMeta: named, Spec: configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Name: named.Name}}},
	).Build()
	s := &scope{reconciler: &reconciler{connector: credentials.NewConnector(kube, kube, pool)}, status: &platformv1.KubernetesClusterStatus{}}
	s.xr.Namespace, s.infrastructure.Status.Placements = named.Namespace, []infrav1.Placement{{ProviderConfig: named.Name}}
	s.xr.Status.QuotaRequests = []platformv1.QuotaRequest{{Purpose: platformv1.PurposeRoll, ID: "1", Pools: pools}}
	return quotaRig{s, t, sim.Control()}
}

func (r quotaRig) limit(resource simulator.Resource, most int64) {
	must(0, r.control.SetLimits(r.t.Context(), simulator.Owner{Account: simulator.UserAccount}, simulator.Limits{resource: most}))
}

// want answers the request, and checks some words of the shortage. With none there must be room.
func (r quotaRig) want(words string) {
	r.t.Helper()
	r.RequeueAfter = 0
	r.answerQuotaRequests(r.t.Context())
	answer, answered := r.status.Supplies.AnswerTo(r.xr.Status.QuotaRequests[0])
	short, asksAgain := words != "", r.RequeueAfter > 0
	if !answered || !strings.Contains(answer.Shortage, words) || (answer.Shortage != "") != short || asksAgain != short {
		r.t.Errorf("the answer is %+v, want %q", answer, words)
	}
}

func roll(count int32, from, to platformv1.Machines) platformv1.PoolTurnover {
	from.Count, to.Count = count, count
	from.Template, to.Template = "kube", "kube"
	return platformv1.PoolTurnover{Made: to, Destroyed: from, Surges: true}
}

func TestWhatARollNeeds(t *testing.T) {
	medium, large := platformv1.Machines{Offering: "medium", RootDiskSizeInGB: 20}, platformv1.Machines{Offering: "large"}
	withDisk := platformv1.Machines{Offering: "medium", DiskOffering: "disk-10g"}
	upgrade := []platformv1.PoolTurnover{roll(3, medium, medium), roll(2, medium, medium)}
	for name, tc := range map[string]struct {
		pools    []platformv1.PoolTurnover
		expunges bool
		resource simulator.Resource
		need     int64
	}{
		"every root disk stays":           {upgrade, false, simulator.ResourceVolume, 5},
		"and so does its storage":         {upgrade, false, simulator.ResourcePrimaryStorage, 100},
		"unless the keys may expunge":     {upgrade, true, simulator.ResourceVolume, 1},
		"pools take turns at the last VM": {upgrade, false, simulator.ResourceVM, 1},
		"data disks go at once":           {[]platformv1.PoolTurnover{roll(3, withDisk, withDisk)}, false, simulator.ResourceVolume, 4},
		"a larger size":                   {[]platformv1.PoolTurnover{roll(3, medium, large)}, false, simulator.ResourceCPU, 8},
		"a smaller size":                  {[]platformv1.PoolTurnover{roll(3, large, medium)}, false, simulator.ResourceCPU, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newQuotaRig(t, tc.pools...)
			must(0, r.control.UpdateSettings(t.Context(), simulator.Settings{AllowExpunge: &tc.expunges}))
			r.limit(tc.resource, tc.need-1)
			r.want("is short by 1 ")
			r.limit(tc.resource, tc.need)
			r.want("")
		})
	}
}

func TestOnlyAShortageThatWasSeenHoldsAChange(t *testing.T) {
	medium := platformv1.Machines{Offering: "medium"}
	r := newQuotaRig(t, roll(3, medium, medium))
	r.limit(simulator.ResourceVolume, 1)
	r.want("the limit of the account on volumes is short by 2 (it leaves 1, and 3 are needed); " +
		"have the limit raised, or destroyed VMs expunged")
	must(0, r.control.AddFault(t.Context(), simulator.Fault{Command: "listAccounts", Effect: simulator.EffectDropReply}))
	r.want("short by 2")

	r.xr.Status.QuotaRequests[0].ID = "2"
	r.want("")
	must(0, r.control.ClearFaults(t.Context()))
	calls := must(r.control.Calls(t.Context()))["listAccounts"]
	r.want("")
	if again := must(r.control.Calls(t.Context()))["listAccounts"] - calls; again > 0 {
		t.Errorf("a change that may begin had the quota read %d more times", again)
	}
}
