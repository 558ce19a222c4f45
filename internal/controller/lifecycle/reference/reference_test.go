package reference

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func TestLinksResolveInOrderToReadyTargets(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	vm := &v1alpha1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "ready"}}
	vm.Observed().ID = "vm-1"
	vm.SetConditions(xpv2.Available())
	ip := &v1alpha1.PublicIP{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "unready"}}
	ip.Observed().ID = "ip-1"
	resolver := NewResolver(fake.NewClientBuilder().WithScheme(scheme).WithObjects(vm, ip).Build())

	rule := &v1alpha1.PortForwardRule{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
	p := &rule.Spec.ForProvider
	p.PublicIPRef = &xpv2.Reference{Name: "unready"}
	p.VirtualMachineSelector = &xpv2.Selector{}
	p.NetworkRef = &xpv2.Reference{Name: "missing"}
	awaited, err := resolver.Resolve(t.Context(), rule, Embedded(reflect.ValueOf(p).Elem()))
	if err != nil || !slices.Equal(awaited, []string{"PublicIP unready", "Network missing"}) {
		t.Errorf("awaits %q, with error %v", awaited, err)
	}
	if p.VirtualMachineID != "vm-1" || p.PublicIPID != "" {
		t.Errorf("resolved to VM %q and address %q", p.VirtualMachineID, p.PublicIPID)
	}
}

// A link type that To does not know would never be resolved.
func TestEveryLinkTypeIsKnown(t *testing.T) {
	for _, kind := range v1alpha1.Kinds() {
		parameters := reflect.ValueOf(kind.New()).Elem().FieldByName("Spec").FieldByName("ForProvider")
		for field, value := range parameters.Fields() {
			if strings.HasSuffix(field.Type.Name(), "Link") && To(value.Addr().Interface()).kind == "" {
				t.Errorf("%s has the unknown link %s", kind.Name, field.Name)
			}
		}
	}
}

func TestASubscriberIsWokenByItsTargetsUntilItIsForgotten(t *testing.T) {
	var s subscriptions
	woken := 0
	from := &metav1.ObjectMeta{Namespace: "team", UID: "rule"}
	link := To(&v1alpha1.NetworkLink{NetworkRef: &xpv2.Reference{Name: "prod"}})
	s.Subscribe(from, []Link{link}, []string{"VPC"}, func() { woken++ })
	s.Changed("Network", "team", "prod")
	s.Changed("VPC", "team", "any")
	s.Changed("Network", "team", "other")
	s.Changed("Network", "other", "prod")
	s.Forget(from.UID)
	s.Changed("Network", "team", "prod")
	if woken != 2 {
		t.Errorf("woken %d times, want 2", woken)
	}
}
