package services

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// service is one Service with its managed resources. Either may be missing.
type service struct {
	*scope
	key string
	*corev1.Service
	address *cloudv1.PublicIP
	rules   []cloudv1.Managed
	// able are the VMs that can serve it, even if they are cordoned. It is set by targets.
	able []string
	// warning is about something that may not work, although it is served.
	warning string
}

func (s *service) objects() []cloudv1.Managed {
	if s.address == nil {
		return s.rules
	}
	return append([]cloudv1.Managed{s.address}, s.rules...)
}

// marked reports whether the Service may have resources, with or without objects for them.
func (s *service) marked() bool {
	return s.Service != nil && meta.FinalizerExists(s.Service, Finalizer)
}

func (s *service) rank() int { return slices.Index([]bool{s.address != nil, s.marked(), true}, true) }

func (s *service) created() time.Time {
	if s.Service == nil {
		return time.Time{}
	}
	return s.CreationTimestamp.Time
}

// reconcile takes from the room for addresses if it makes one.
func (s *service) reconcile(ctx context.Context, room *int) error {
	if !s.xr.Spec.Services.LoadBalancers || !asks(s.Service) {
		return s.retire(ctx, room)
	}
	if s.network == nil && len(s.objects()) == 0 && !s.marked() && len(s.xr.Status.Placements) > 0 && !s.xr.Status.Placements[0].BehindNAT {
		return s.report(ctx, problem.New(reasonUnsupported, "the cluster is not behind NAT, so CloudStack has no load balancer for it"))
	}
	if s.network == nil || isLocal(s.Service) && !s.watch.followEndpoints() {
		return nil
	}
	network := &s.network.Status.AtProvider
	r, refused := requestOf(s.Service, s.xr.Spec.Services, network)
	var err error
	if refused == nil {
		refused, err = s.acquire(ctx, r, room)
	}
	if refused == nil && err == nil {
		state, err := s.accept(ctx, r)
		if state != nil && (state.Reason == reasonReady || state.Reason == reasonProvisioning) {
			s.warning = r.warning(s.Service, state.Reason == reasonReady)
		}
		return errors.Join(err, s.report(ctx, state))
	}
	// What it has goes on as it was, and follows the nodes. A source that it withdraws is shut out all the same.
	if last, served := s.lastAccepted(); served && err == nil {
		if asked, unusable := last.withSourcesOf(s.Service, network); unusable == nil {
			last.Sources = noWiderThan(last.Sources, asked.Sources)
		}
		last.Local = isLocal(s.Service)
		_, err = s.accept(ctx, last)
	}
	return errors.Join(err, s.report(ctx, refused))
}

// accept notes a request on the Service's address, and serves it.
func (s *service) accept(ctx context.Context, r request) (*problem.Problem, error) {
	if last, served := s.lastAccepted(); served {
		// If edits come faster than CloudStack's jobs, only the openings from before the first of them stay.
		r.Former = last.Former
		if changed := !slices.Equal(r.Ports, last.Ports) || !slices.Equal(r.Sources, last.Sources); changed && len(s.standIns(last)) == 0 {
			r.Former = &request{Ports: last.Ports, Sources: last.Sources, Forwarded: last.Forwarded}
		}
	}
	if err := s.save(ctx, s.address, accepting(s.address.DeepCopy(), r)); err != nil {
		return nil, err
	}
	return s.serve(ctx, r, s.targets(r))
}

// standIns returns the openings that work, and that only the former request has.
func (s *service) standIns(r request) []cloudv1.Managed {
	if r.Former == nil {
		return nil
	}
	former, wanted := s.wantedRules(*r.Former, nil), s.wantedRules(r, nil)
	return slices.DeleteFunc(slices.Clone(s.rules), func(rule cloudv1.Managed) bool {
		return !isOpening(rule) || meta.WasDeleted(rule) || !compose.MayWork(rule) || indexOf(former, rule) < 0 || indexOf(wanted, rule) >= 0
	})
}

func indexOf(rules []cloudv1.Managed, rule cloudv1.Managed) int {
	return slices.IndexFunc(rules, func(other cloudv1.Managed) bool {
		return other.GetName() == rule.GetName() && reflect.TypeOf(other) == reflect.TypeOf(rule)
	})
}

func (s *service) lastAccepted() (r request, served bool) {
	if s.address == nil || meta.WasDeleted(s.address) || s.address.Status.AtProvider.ID == "" {
		return r, false
	}
	err := json.Unmarshal([]byte(s.address.Annotations[annotationAccepted]), &r)
	return r, err == nil && len(r.Sources) > 0
}

// acquire returns no verdict once the Service's address is ready.
func (s *service) acquire(ctx context.Context, r request, room *int) (*problem.Problem, error) {
	acquiring := problem.New(reasonProvisioning, "waiting for a public address")
	noRoom := problem.New(reasonLimitExceeded,
		"the cluster has as many load balancers as it may have; delete another, or share one through an Ingress")
	if s.address == nil {
		if *room <= 0 {
			return noRoom, nil
		}
		requested := r.address
		if s.hasPublished() && s.Status.LoadBalancer.Ingress[0].IP != requested {
			requested = "" // Its marker finds the one that it has.
		}
		if refused, err := s.checkRequested(ctx, requested); refused != nil || err != nil {
			return refused, err
		}
		*room--
		if err := s.mark(ctx); err != nil {
			return nil, err
		}
		return s.create(ctx, accepting(s.newAddress(requested), r), acquiring)
	}

	held := s.address.Status.AtProvider
	switch {
	case meta.WasDeleted(s.address):
		return acquiring, nil
	case cloudv1.MayExist(s.address) && held.ID == "" && *room < 0:
		return noRoom, nil
	case cloudv1.MayExist(s.address):
		// A Service of this name was being removed.
		next := s.address.DeepCopy()
		meta.RemoveAnnotations(next, cloudv1.AnnotationMayExist)
		next.SetManagementPolicies(compose.Manage)
		return acquiring, s.save(ctx, s.address, next)
	case held.ID != "" && r.address != "" && r.address != held.Address:
		return problem.New(reasonUnsupported, "it has the address %s, which cannot be changed to %s; create the Service again",
			held.Address, r.address), nil
	case held.ID == "" && r.address != s.address.Spec.ForProvider.Address && compose.Blocked(s.address) != nil &&
		(r.address != "" || !s.hasPublished()):
		return acquiring, kubeapi.Delete(ctx, s.kube, s.address)
	case !compose.IsReady(s.address):
		return faultOr(acquiring, s.address), nil
	}
	return nil, s.mark(ctx)
}

func accepting(address cloudv1.Managed, r request) cloudv1.Managed {
	encoded, _ := json.Marshal(r) // It has only strings and numbers.
	meta.AddAnnotations(address, map[string]string{annotationAccepted: string(encoded)})
	return address
}

// checkRequested keeps a Service from an address that is free in CloudStack only until some cluster takes it.
func (s *service) checkRequested(ctx context.Context, address string) (*problem.Problem, error) {
	if address == "" {
		return nil, nil
	}
	endpoints, err := fleet.AddressesInUse(ctx, s.kube)
	if endpoints.Has(address) {
		return problem.New(cloudv1.ReasonAddressUnavailable, "address %s is in use", address), nil
	}
	return nil, err
}

// serve brings the rules of a Service that has its address to what it asks for.
func (s *service) serve(ctx context.Context, r request, vms []string) (state *problem.Problem, err error) {
	wanted := s.wantedRules(r, vms)
	var kept, missing []cloudv1.Managed
	unwanted := slices.Clone(s.rules)
	settled := true
	for _, want := range wanted {
		i := indexOf(unwanted, want)
		if i < 0 {
			missing = append(missing, want)
			settled = settled && !isOpening(want)
		} else if have, next := unwanted[i], updated(unwanted[i], want); next != nil && !meta.WasDeleted(have) {
			err = errors.Join(err, s.save(ctx, have, next))
			kept = append(kept, next)
			unwanted = slices.Delete(unwanted, i, i+1)
			settled = settled && (!isOpening(have) || compose.IsReady(have))
		}
	}
	// An opening that works stays until its successors are in force.
	// A port has room for one rule that leads to VMs, so that one goes first.
	var standIns []cloudv1.Managed
	if settled {
		err = errors.Join(err, s.removeStrays(ctx, wanted))
	} else {
		standIns = s.standIns(r)
	}
	for _, rule := range unwanted {
		if indexOf(standIns, rule) < 0 {
			err = errors.Join(err, kubeapi.Delete(ctx, s.kube, rule))
		}
	}
	state = problem.New(reasonProvisioning, "waiting for the rules on %s", s.address.Status.AtProvider.Address)
	for _, rule := range missing {
		if isOpening(rule) || !slices.ContainsFunc(unwanted, func(old cloudv1.Managed) bool { return !isOpening(old) }) {
			var failure error
			state, failure = s.create(ctx, rule, state)
			err = errors.Join(err, failure)
		}
	}

	switch {
	case len(kept) < len(wanted) || slices.ContainsFunc(kept, func(rule cloudv1.Managed) bool { return !s.inForce(rule) }):
	case len(vms) == 0:
		state = problem.New(reasonNoNodes, "no node can serve it; those of the control plane have the label %s", corev1.LabelNodeExcludeBalancers)
	case r.Forwarded:
		state = problem.New(reasonReady, "%s is forwarded to one node, since CloudStack cannot balance UDP", s.address.Status.AtProvider.Address)
	default:
		state = problem.New(reasonReady, "%s is balanced over the nodes", s.address.Status.AtProvider.Address)
	}
	return faultOr(state, slices.Concat(kept, unwanted)...), err
}

// inForce wants the members only at first. Later they come and go, which is no news for the Service.
func (s *service) inForce(rule cloudv1.Managed) bool {
	balancer, ok := rule.(*cloudv1.LoadBalancerRule)
	return compose.IsReady(rule) &&
		(!ok || s.hasPublished() || slices.Equal(balancer.Spec.ForProvider.Members.IDs(), balancer.Status.AtProvider.Members.IDs()))
}

// keepMembers takes all other VMs out of its load balancer rules.
func (s *service) keepMembers(ctx context.Context, staying sets.Set[string]) (err error) {
	for _, rule := range s.rules {
		if balancer, ok := rule.(*cloudv1.LoadBalancerRule); ok && !meta.WasDeleted(rule) {
			next := balancer.DeepCopy()
			members := staying.Intersection(sets.New(balancer.Spec.ForProvider.Members.IDs()...))
			next.Spec.ForProvider.Members = &cloudv1.Members{VirtualMachineIDs: sets.List(members)}
			err = errors.Join(err, s.save(ctx, balancer, next))
		}
	}
	return err
}

// faultOr returns the fault of the first blocked object, in CloudStack's words, or else the given verdict.
func faultOr(otherwise *problem.Problem, objects ...cloudv1.Managed) *problem.Problem {
	for _, mg := range objects {
		if blocked := mg.GetCondition(cloudv1.TypeBlocked); blocked.Status == corev1.ConditionTrue {
			return &problem.Problem{Reason: blocked.Reason, Message: blocked.Message}
		}
	}
	return otherwise
}

// create returns the given verdict, unless the management cluster refuses the object, as a quota does.
func (s *scope) create(ctx context.Context, mg cloudv1.Managed, otherwise *problem.Problem) (*problem.Problem, error) {
	err := client.IgnoreAlreadyExists(s.kube.Create(ctx, mg))
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return problem.New(cloudv1.ReasonKubernetesError, "the management cluster refuses its resources: %v", err), err
	}
	return otherwise, err
}

// save needs no lock: this controller alone writes the fields that it changes.
func (s *scope) save(ctx context.Context, before, after cloudv1.Managed) error {
	return client.IgnoreNotFound(kubeapi.Save(ctx, s.kube, before, after, false))
}
