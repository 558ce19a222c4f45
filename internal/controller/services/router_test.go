package services

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

func (w *world) firewallRules() (rules []*cloudv1.FirewallRule) {
	for _, mg := range w.objects() {
		if rule, ok := mg.(*cloudv1.FirewallRule); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

func TestAnOpeningStaysWhileItsSuccessorIsBlocked(t *testing.T) {
	w, service := newWorld(t, 1), newService("web")
	w.must(w.inside.Create(t.Context(), service))
	w.run()
	w.must(w.inside.Get(t.Context(), client.ObjectKeyFromObject(service), service))
	service.Spec.LoadBalancerSourceRanges = []string{"192.0.2.0/24"}
	w.must(w.inside.Update(t.Context(), service))
	w.must(w.seen.Update(service))
	w.reconcile()
	for _, rule := range w.firewallRules() {
		if !compose.IsReady(rule) {
			rule.SetConditions(xpv2.Condition{Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: cloudv1.ReasonCloudStackError})
			w.must(w.kube.Update(t.Context(), rule))
		}
	}
	if w.reconcile(); len(w.firewallRules()) != 2 {
		t.Errorf("there are %d firewall rules while the new one fails", len(w.firewallRules()))
	}
	if w.run(); len(w.firewallRules()) != 1 {
		t.Errorf("there are %d firewall rules in the end", len(w.firewallRules()))
	}
}

func TestRangesThatAVPCWouldCutAreRefused(t *testing.T) {
	service := newService("web")
	for i := range 15 {
		service.Spec.LoadBalancerSourceRanges = append(service.Spec.LoadBalancerSourceRanges, fmt.Sprintf("198.51.%d.128/25", 100+i))
	}
	if _, refused := requestOf(service, infrav1.Services{}, &cloudv1.NetworkObservation{}); refused != nil {
		t.Errorf("outside a VPC: %v", refused)
	}
	_, refused := requestOf(service, infrav1.Services{}, &cloudv1.NetworkObservation{VPCID: "vpc"})
	if refused == nil || !strings.Contains(refused.Message, "loadBalancerSourceRanges") {
		t.Errorf("in a VPC: %v", refused)
	}
}

func TestPort80IsForHTTP1(t *testing.T) {
	for _, tc := range []struct {
		port     int32
		protocol *string
		warned   bool
	}{
		{80, new("kubernetes.io/h2c"), true}, {80, new("grpc"), true}, {80, new("https"), true},
		{80, nil, false}, {80, new("HTTP"), false}, {80, new("kubernetes.io/ws"), false}, {8080, new("grpc"), false},
	} {
		w, service := newWorld(t, 1), newService("web")
		service.Spec.Ports[0].Port, service.Spec.Ports[0].AppProtocol = tc.port, tc.protocol
		w.must(w.inside.Create(t.Context(), service))
		w.run()
		w.must(w.inside.Get(t.Context(), client.ObjectKeyFromObject(service), service))
		if got := conditionOf(service); got.Status != metav1.ConditionTrue || strings.Contains(got.Message, "HTTP/1") != tc.warned {
			t.Errorf("for %s the condition is %v", &service.Spec.Ports[0], got)
		}
	}
}

func TestAForwardMovesAsSeldomAsItCan(t *testing.T) {
	const nodes = 8
	w, game := newWorld(t, nodes), newService("game")
	game.Spec.Ports[0].Protocol = corev1.ProtocolUDP
	w.must(w.inside.Create(t.Context(), game))
	target := func() (vm string) {
		w.run()
		for _, mg := range w.objects() {
			vm += strings.Join(vmsOf(mg), "")
		}
		return vm
	}
	first := target()
	seen, _, err := w.nodes.GetByKey(demo.Namespace + "/" + first[1:])
	w.must(err)
	if seen.(*node).Leaving = true; target() != first {
		t.Errorf("a cordon moved it from %s to %s", first, target())
	}

	// Whichever machine a rollout has made, that is the next.
	machines, err := kubeapi.List[clusterv1.Machine](t.Context(), w.kube)
	w.must(err)
	seen.(*node).NotReady = true
	for i := range machines {
		all := slices.Clone(machines)
		all[i] = all[i].DeepCopy()
		all[i].CreationTimestamp, all[i].Labels = metav1.NewTime(time.Unix(1, 0)), map[string]string{clusterv1.MachineSetNameLabel: "new"}
		s := (&scope{machines: all, services: map[string]*service{}}).service("default/game")
		if got := s.forwardTarget([]string{vmOf(all[i]), vmOf(all[(i+1)%nodes])}); got != vmOf(all[i]) {
			t.Errorf("it goes to %s, although %s is new", got, vmOf(all[i]))
		}
	}
	if target() == first {
		t.Errorf("it stays with %s, which is not ready", first)
	}
}

// editService has the controller see an edit once, while no rule makes progress.
func (w *world) editService(name string, change func(*corev1.Service)) {
	service := newService(name)
	w.must(w.inside.Get(w.Context(), client.ObjectKeyFromObject(service), service))
	change(service)
	w.must(errors.Join(w.inside.Update(w.Context(), service), w.seen.Update(service)))
	w.reconcile()
}

func (w *world) openTo() (sources []string) {
	for _, rule := range w.firewallRules() {
		sources = append(sources, string(rule.Spec.ForProvider.CIDRs[0]))
	}
	return slices.Sorted(slices.Values(sources))
}

func TestWithdrawnSourcesDoNotPileUp(t *testing.T) {
	w, service := newWorld(t, 1), newService("web")
	service.Spec.LoadBalancerSourceRanges = []string{"192.0.2.0/24"}
	w.must(w.inside.Create(t.Context(), service))
	w.run()
	for i := range 10 {
		source := fmt.Sprintf("198.51.100.%d/32", i)
		w.editService("web", func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = []string{source} })
		if got := w.openTo(); !slices.Equal(got, []string{"192.0.2.0/24", source}) {
			t.Fatalf("after edit %d it is open to %v", i, got)
		}
		// CloudStack gets this one done just as the next edit comes.
		for _, rule := range w.firewallRules() {
			rule.SetConditions(xpv2.Available())
			w.must(w.kube.Update(t.Context(), rule))
		}
	}
}

func TestARefusedEditShutsSourcesOutAndLetsNoMoreIn(t *testing.T) {
	for name, tc := range map[string]struct {
		annotations map[string]string
		want        string
	}{
		"narrower": {map[string]string{annotationProxy: "true", annotationSources: "192.0.2.0/25"}, "192.0.2.0/25"},
		"wider":    {map[string]string{annotationProxy: "true", annotationSources: "192.0.0.0/8"}, "192.0.2.0/24"},
		"another":  {map[string]string{annotationProxy: "true", annotationSources: "198.51.100.0/24"}, "198.51.100.0/24"},
		"misspelt": {map[string]string{annotationSources + "s": "192.0.2.0/24"}, "192.0.2.0/24"},
	} {
		w, service := newWorld(t, 1), newService("web")
		service.Annotations = map[string]string{annotationSources: "192.0.2.0/24"}
		w.must(w.inside.Create(t.Context(), service))
		w.run()
		w.editService("web", func(s *corev1.Service) { s.Annotations = tc.annotations })
		w.run()
		if w.reconcile(); !slices.Equal(w.openTo(), []string{tc.want}) {
			t.Errorf("%s: it is open to %v", name, w.openTo())
		}
	}
}

func TestANodeThatIsDrainedServesALocalServiceWhileItHasAPod(t *testing.T) {
	w, service := newWorld(t, 2), newService("web")
	service.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	pods := &endpoints{ObjectMeta: service.ObjectMeta, Service: "default/web", Ready: []string{"m0"}, Serving: []string{"m0"}}
	w.must(errors.Join(w.inside.Create(t.Context(), service), w.endpoints.Add(pods)))
	machine := &clusterv1.Machine{}
	expect := func(when string, want ...string) {
		t.Helper()
		var got []string
		w.run()
		for _, mg := range w.objects() {
			got = append(got, sets.List(sets.New(vmsOf(mg)...))...)
		}
		w.must(w.kube.Get(t.Context(), client.ObjectKey{Namespace: demo.Namespace, Name: "m0"}, machine))
		if _, held := machine.Annotations[infrav1.AnnotationLeaveLoadBalancers]; !slices.Equal(got, want) ||
			held && machine.DeletionTimestamp != nil {
			t.Errorf("%s the members are %v, want %v; the Machine has %v", when, got, want, machine.Annotations)
		}
	}
	expect("at first", "vm0", "vm1")
	machine.Finalizers = []string{clusterv1.MachineFinalizer}
	w.must(errors.Join(w.kube.Update(t.Context(), machine), w.kube.Delete(t.Context(), machine)))
	w.must(w.nodes.Update(&node{ObjectMeta: nameOf(machine), ProviderID: machine.Spec.ProviderID, Leaving: true}))
	expect("during the drain", "vm0", "vm1")
	pods.Ready = nil
	expect("while the Pod ends", "vm0", "vm1")
	pods.Serving = nil
	expect("without it", "vm1")
}
