package kubernetescluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// reportAddOns joins what the applier has found in the cluster with the state of the sources. It needs no answer from
// the cluster for those, so a sleeping one shows an edit as pending too.
func (s *scope) reportAddOns(ctx context.Context) error {
	if !s.rendered() || s.frozen() {
		return nil
	}
	deliveries, err := platform.Deliveries(&s.cluster)
	if err != nil {
		return err
	}
	if len(deliveries) > 0 && !slices.ContainsFunc(s.status.AddOns, hasRequest) {
		if err := s.protectSecrets(ctx); err != nil {
			return err
		}
	}
	states, reported := s.applier.report(&s.cluster, deliveries)
	if !reported {
		states = expectedStates(s.status.AddOns, deliveries)
	}
	for i, d := range deliveries {
		err = errors.Join(err, s.checkSource(ctx, d, &states[i]))
	}
	if err == nil {
		s.status.AddOns = states
	}
	return err
}

// hasRequest is false for a state that an earlier release wrote.
func hasRequest(state platformv1.AddOnStatus) bool { return state.Request != "" }

// expectedStates goes on from the last ones until the applier has visited the cluster.
func expectedStates(last []platformv1.AddOnStatus, deliveries []platform.Delivery) (states []platformv1.AddOnStatus) {
	for _, d := range deliveries {
		state := stateNamed(last, d.Name)
		if state.Request != d.Request {
			state = platformv1.AddOnStatus{
				Name: d.Name, Request: d.Request, Removed: d.Removed, Resource: state.Resource, Reason: platformv1.ReasonProgressing,
			}
		}
		states = append(states, state)
	}
	return states
}

// stateNamed returns an empty state if this release has written none.
func stateNamed(states []platformv1.AddOnStatus, name platformv1.Name) platformv1.AddOnStatus {
	for _, state := range states {
		if state.Name == name && hasRequest(state) {
			return state
		}
	}
	return platformv1.AddOnStatus{}
}

// offersAddOn is the grant for reading in another namespace. The blueprint will not do for that: whoever
// may write Clusters in the team's namespace could name any Secret there.
func (o *objects) offersAddOn(source addon.Source) bool {
	return o.profile.Admits(o.xr.Namespace) && slices.ContainsFunc(o.profile.Spec.AddOns, func(a platformv1.AddOn) bool {
		offered, named := addon.SourceOf(a, o.xr.Namespace)
		return named && offered == source
	})
}

// checkSource reports a source that was edited or is at fault. One that the profile no longer names is nobody's concern.
func (s *scope) checkSource(ctx context.Context, d platform.Delivery, state *platformv1.AddOnStatus) (err error) {
	var found sourceState
	if (d.Inline || s.offersAddOn(d.Source)) && s.cluster.Spec.ControlPlaneEndpoint.IsValid() {
		if found, err = s.lookAt(ctx, d.Source); err != nil {
			return fmt.Errorf("add-on %s: %w", d.Name, err)
		}
	}
	taken, readable := state.Digest != "", found.digest != ""
	state.Edited = !d.Inline && taken && readable && state.Digest != found.digest
	blamesSource := state.Reason == platformv1.ReasonAddOnNotFound || state.Reason == platformv1.ReasonAddOnInvalid
	switch {
	case found.problem != nil && (!d.Inline || found.problem.Reason != platformv1.ReasonAddOnNotFound):
		state.Reason, state.Message = found.problem.Reason, found.problem.Message
	case blamesSource && (taken || readable):
		// It has been corrected, or the cluster has its objects and needs it no more.
		state.Reason, state.Message = platformv1.ReasonProgressing, ""
	}
	return nil
}

// sourceState is what one version of a source gives one cluster: a digest or a problem.
type sourceState struct {
	digest  string
	problem *problem.Problem
}

func (s *scope) lookAt(ctx context.Context, source addon.Source) (sourceState, error) {
	metadata := kubeapi.Metadata(source.Kind)
	if err := s.metadata.Get(ctx, source.ObjectKey, metadata); client.IgnoreNotFound(err) != nil {
		return sourceState{}, err
	}
	variables := addon.VariablesOf(&s.cluster)
	key := fmt.Sprintln(source, source.Key, metadata.ResourceVersion, variables)
	if known, found := s.digests.Get(key); found {
		return known.(sourceState), nil
	}
	objects, err := source.Objects(ctx, s.sources, variables)
	state := sourceState{problem: problem.In(err)}
	if err == nil {
		state.digest = addon.Digest(objects)
	} else if state.problem == nil {
		return sourceState{}, err
	}
	// The cache may not know a new source yet, and what was read must not stand for its absence.
	if metadata.ResourceVersion != "" || state.problem != nil && state.problem.Reason == platformv1.ReasonAddOnNotFound {
		s.digests.Add(key, state)
	}
	return state, nil
}
