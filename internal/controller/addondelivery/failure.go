package addondelivery

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

const (
	// A first attempt often fails and the next works, as when an add-on has a CRD and an object of that kind.
	verdictPatience = 10 * time.Second
	// An add-on's own webhook refuses everything until its image has been pulled.
	transientPatience = 10 * time.Minute

	waitingRetry = 5 * time.Second
	refusedRetry = 30 * time.Second
	trialTimeout = time.Minute

	// annotationRetry wakes a ClusterResourceSet, whose own back-off grows to a quarter of an hour.
	annotationRetry = "cloudstack.crossplane.io/retried-at"
)

// failure is what the last trial found of an add-on that Cluster API could not apply.
type failure struct {
	addon.Refusal
	// since is when failures of this sort began.
	since, tried time.Time
}

type failureKey struct {
	stagedKey
	hash string
}

// explainFailure returns the cause of Cluster API's failure: as a fault once it has lasted.
func (s *scope) explainFailure(ctx context.Context, d platform.Delivery, hash string) (awaited string, err error) {
	key, now := failureKey{stagedKey{s.set.UID, d}, hash}, s.now()
	wasRefused, retry := s.lastState(d).Reason == platformv1.ReasonAddOnRefused, waitingRetry
	if wasRefused {
		retry = refusedRetry
	}
	remembered, known := s.memory.Get(key)
	f, _ := remembered.(failure)
	if now.Sub(f.tried) >= retry {
		refusal, err := s.try(ctx, d)
		if err != nil {
			return "", err
		}
		if !known || refusal.Transient != f.Transient {
			f.since = now
		}
		f.Refusal, f.tried = refusal, now
		s.memory.Add(key, f)
	}
	s.comeBack(f.tried.Add(retry).Sub(now))

	lasted := now.Sub(f.since)
	if lasted >= transientPatience || !f.Transient && (lasted >= verdictPatience || wasRefused) {
		return "", refused("%s", f.Message)
	}
	return f.Message, nil
}

func (s *scope) try(ctx context.Context, d platform.Delivery) (addon.Refusal, error) {
	content, err := d.Applied.Read(ctx, s.live)
	if err != nil {
		return addon.Refusal{}, err
	}
	if !d.Copied() {
		// Cluster API was given the source as it is, and reads fewer forms than a copy is made from.
		if prepared, err := content.Prepare(addon.VariablesOf(&s.cluster)); err != nil || prepared.Hash() != content.Hash() {
			return addon.Refusal{Message: "Cluster API cannot apply it as it is written"}, err
		}
	}
	kubeconfig := &corev1.Secret{}
	if err := s.live.Get(ctx, workload.KubeconfigOf(client.ObjectKeyFromObject(&s.cluster)), kubeconfig); err != nil {
		return addon.Refusal{}, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	inside, err := s.connect(kubeconfig.Data["value"])
	if err != nil {
		return addon.Refusal{}, err
	}
	trial, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	if refusal := content.Try(trial, inside); refusal != nil {
		return *refusal, nil
	}
	woken := s.set.DeepCopy()
	meta.AddAnnotations(woken, map[string]string{annotationRetry: s.now().UTC().Format(time.RFC3339)})
	return addon.Refusal{Message: "Cluster API's last attempt failed, and its log has the cause", Transient: true},
		s.kube.Patch(ctx, woken, client.MergeFrom(&s.set))
}

func connect(kubeconfig []byte) (client.Client, error) {
	config, err := workload.Config(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = workload.RequestTimeout
	return client.New(config, client.Options{})
}
