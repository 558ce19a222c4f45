package controlplane

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRedirectWebhooks(t *testing.T) {
	got, err := Decode([]byte(`# A document without an object.
---
{kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {service: {name: capi, path: /validate}}}]}
---
{kind: CustomResourceDefinition, spec: {conversion: {webhook: {clientConfig: {service: {name: capi, path: /convert}}}}}}
---
{kind: ConfigMap, data: {service: capi}}`))
	if err != nil || len(got) != 3 {
		t.Fatalf("got %d objects and %v", len(got), err)
	}
	want, err := Decode([]byte(`---
{kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {url: "https://127.0.0.1:9443/validate", caBundle: Y2E=}}]}
---
{kind: CustomResourceDefinition, spec: {conversion: {webhook: {clientConfig: {url: "https://127.0.0.1:9443/convert", caBundle: Y2E=}}}}}
---
{kind: ConfigMap, data: {service: capi}}`))
	if err != nil {
		t.Fatal(err)
	}
	plane := &ControlPlane{Certificates: Certificates{CA: []byte("ca")}}
	for _, object := range got {
		plane.RedirectWebhooks(object, 9443)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAwaitReportsTheLastFullCheck(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	complaint, checked := errors.New("it has no rules"), false
	err := Await(ctx, "the role", func() error {
		if checked {
			cancel()
			return ctx.Err()
		}
		checked = true
		return complaint
	})
	if !errors.Is(err, complaint) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the complaint and the cancellation", err)
	}
}
