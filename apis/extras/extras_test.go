package extras

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func TestOnlyAReadyObjectOffersItsID(t *testing.T) {
	mg := &v1alpha1.Network{}
	meta.SetExternalName(mg, "id")
	before := ReadyID()(mg)
	mg.SetConditions(xpv2.Available())
	if after := ReadyID()(mg); before != "" || after != "id" {
		t.Errorf("got %q before it was ready, and %q after", before, after)
	}
}
