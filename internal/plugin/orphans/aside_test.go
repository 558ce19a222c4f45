package orphans

import (
	"strings"
	"testing"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestWhatIsSetAsideIsAnOrphanOnlyWithoutItsPendingDeletion(t *testing.T) {
	// The object that was made again has the same marker.
	f := newFixture(t, &cloudv1.Network{ObjectMeta: named("team", "net")})
	id := f.network("net", ours.String())
	f.done(f.cloud.UpdateNetwork(f.ctx, id, cloudstack.Naming{Name: lifecycle.AsideName("net", id)}))

	// Only the copy of the keys leads to the account.
	pending := &configv1.PendingDeletion{ObjectMeta: named("", "network-1"), Spec: configv1.PendingDeletionSpec{
		Object: configv1.DeletedObject{Kind: "Network", Namespace: "team", Name: "net"}, ID: id,
		Config:        configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Namespace: "gone", Name: "keys"}},
		SecretCopyRef: configv1.SecretReference{Namespace: keys.Namespace, Name: keys.Name},
	}}
	f.create(pending)
	report := must(Run(f.ctx, f.Options))
	if len(verdicts(report)) > 0 || len(report.Pending) != 1 || !strings.Contains(report.Pending[0].Evidence, "network-1") {
		t.Errorf("got %+v", report)
	}

	must(0, f.Kube.Delete(f.ctx, pending))
	f.create(configOf("default", keys.Name))
	expectVerdicts(t, f, "orphan Network: no PendingDeletion")
}
