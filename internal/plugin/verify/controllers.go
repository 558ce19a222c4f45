package verify

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpmanaged "github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

const (
	keysSecret     = "keys"
	userDataSecret = "user-data"
	userDataKey    = "value"

	// pollInterval is the longest time between two reconciles. Nothing else would wake one when CloudStack changes.
	pollInterval = time.Second
)

// controllers runs the provider's own reconcilers, one object at a time, on objects that exist only in memory.
type controllers struct {
	kube    client.Client
	space   string
	options lifecycle.Options
	// runners has one for each object, which remembers its jobs.
	runners map[cloudv1.Managed]lifecycle.Runner
}

func newControllers(o Options, namespace string) *controllers {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	config := &configv1.ProviderConfig{ObjectMeta: named("default"), Spec: configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference{Name: keysSecret}, Account: o.Scope.Account, Domain: o.Scope.Domain, Project: o.Scope.Project,
		// Only the ID of a create becomes an external name. With this, that resource is removed even if CloudStack drops its marker.
		AllowImport: true,
	}}
	builder := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(config,
		&corev1.Secret{ObjectMeta: named(keysSecret), Data: o.Secret.Data},
		&corev1.Secret{ObjectMeta: named(userDataSecret), Data: map[string][]byte{userDataKey: userData()}})
	for _, kind := range cloudv1.Kinds() {
		builder.WithStatusSubresource(kind.New())
	}
	kube := builder.Build()
	return &controllers{kube: kube, space: namespace, runners: map[cloudv1.Managed]lifecycle.Runner{}, options: lifecycle.Options{
		Options:   xpcontroller.Options{PollInterval: pollInterval, MaxConcurrentReconciles: 1},
		Connector: credentials.NewConnector(kube, kube, o.Pool),
		// A create that does not show up is waited for, and never made again.
		SettlePeriod: o.StepTimeout / 2,
	}}
}

// userData does nothing, and is as large as that of a control-plane machine, even when compressed.
func userData() []byte {
	data := []byte("#cloud-config\n")
	for range 600 {
		data = fmt.Appendf(data, "# %s\n", rand.Text())
	}
	return data
}

func (c *controllers) add(ctx context.Context, name string, mg cloudv1.Managed, policies ...xpv2.ManagementAction) error {
	mg.SetNamespace(c.space)
	mg.SetName(name)
	mg.SetUID(uuid.NewUUID())
	mg.SetGeneration(1)
	mg.SetCreationTimestamp(metav1.Now())
	mg.SetManagementPolicies(policies)
	mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: "default"})
	c.runners[mg] = managed.NewRunner(mg, c.kube, event.NewNopRecorder(), c.options)
	return c.kube.Create(ctx, mg)
}

// until reconciles an object, which it keeps up to date, until it is done, gone or blocked.
func (c *controllers) until(ctx context.Context, mg cloudv1.Managed, done func() bool) error {
	key := client.ObjectKeyFromObject(mg)
	for {
		// A call that was cut short would have an unknown outcome.
		result, err := c.runners[mg](context.WithoutCancel(ctx), reconcile.Request{NamespacedName: key})
		if err != nil {
			return err
		}
		if err := c.kube.Get(ctx, key, mg); err != nil {
			return client.IgnoreNotFound(err)
		}
		blocked := mg.GetCondition(cloudv1.TypeBlocked)
		// Until a deleted object has settled, it may still show why its create failed.
		transient := blocked.Reason == cloudv1.ReasonUnreachable || blocked.Reason == cloudv1.ReasonThrottled
		if blocked.Status == corev1.ConditionTrue && !meta.WasDeleted(mg) && !transient {
			return fmt.Errorf("%s: %s", blocked.Reason, blocked.Message)
		}
		if done() {
			return nil
		}
		select {
		case <-time.After(min(result.RequeueAfter, pollInterval)):
		case <-ctx.Done():
			return fmt.Errorf("%w: %s", context.Cause(ctx),
				cmp.Or(blocked.Message, mg.GetCondition(xpv2.TypeReady).Message, "CloudStack is still at work"))
		}
	}
}

// start returns once CloudStack has accepted the create.
func (c *controllers) start(ctx context.Context, name string, mg cloudv1.Managed) error {
	if err := c.add(ctx, name, mg, xpv2.ManagementActionAll); err != nil {
		return err
	}
	return c.until(ctx, mg, func() bool { return meta.GetExternalName(mg) != "" })
}

func (c *controllers) awaitReady(ctx context.Context, mg cloudv1.Managed) error {
	return c.until(ctx, mg, func() bool {
		return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && mg.Observed().Claiming == ""
	})
}

// findAgain has a controller that remembers nothing find the resource from the spec alone, as after a restore.
func (c *controllers) findAgain(ctx context.Context, mg cloudv1.Managed) error {
	restored := mg.DeepCopyObject().(cloudv1.Managed)
	restored.SetAnnotations(nil)
	restored.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	reflect.ValueOf(restored).Elem().FieldByName("Status").SetZero()
	restored.SetResourceVersion("")
	elsewhere := fake.NewClientBuilder().WithScheme(c.kube.Scheme()).WithObjects(restored).WithStatusSubresource(restored).Build()

	key := client.ObjectKeyFromObject(restored)
	_, err := managed.NewRunner(restored, elsewhere, event.NewNopRecorder(), c.options)(ctx, reconcile.Request{NamespacedName: key})
	if err := cmp.Or(err, elsewhere.Get(ctx, key, restored)); err != nil {
		return err
	}
	if restored.Observed().ID != mg.Observed().ID {
		return fmt.Errorf("it would not be found again after a restore: %s",
			cmp.Or(restored.GetCondition(cloudv1.TypeBlocked).Message, "no list shows its marker"))
	}
	return nil
}

func (c *controllers) update(ctx context.Context, mg cloudv1.Managed, change func(), changed func(context.Context) bool) error {
	change()
	mg.SetGeneration(mg.GetGeneration() + 1)
	if err := c.kube.Update(ctx, mg); err != nil {
		return err
	}
	return c.until(ctx, mg, func() bool { return changed(ctx) })
}

func (c *controllers) remove(ctx context.Context, mg cloudv1.Managed) error {
	if err := c.kube.Delete(ctx, mg); err != nil {
		return client.IgnoreNotFound(err)
	}
	return c.until(ctx, mg, func() bool { return false })
}

// removeIfMarked gives a resource with an object's marker back to that object, which may only delete it.
func (c *controllers) removeIfMarked(ctx context.Context, name string, mg cloudv1.Managed) error {
	meta.AddFinalizer(mg, xpmanaged.FinalizerName)
	if err := c.add(ctx, name, mg, xpv2.ManagementActionObserve, xpv2.ManagementActionDelete); err != nil {
		return err
	}
	return c.remove(ctx, mg)
}
