package check

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	builtin "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// checkAddOnsOf checks what a claim's profile offers now, unless that is done with the profile itself.
func (c *checker) checkAddOnsOf(ctx context.Context, claim *Document, profile *platformv1.CloudProfile) error {
	given := c.given(kindProfile, "", profile.Name) != nil
	for _, a := range profile.Spec.AddOns {
		if a.SecretName != "" || !given {
			if err := c.checkAddOn(ctx, claim.at("spec.profile"), profile, a, claim.Object.GetNamespace()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checker) checkAddOn(ctx context.Context, at Location, profile *platformv1.CloudProfile, a platformv1.AddOn, ns string) error {
	objects, err := c.objectsOf(ctx, profile, a, ns)
	switch fault := problem.In(err); {
	case fault != nil:
		add(&c.Problems, at, fault.Reason, "add-on %s: %s", a.Name, fault.Message)
	case apierrors.IsForbidden(err):
		add(&c.Warnings, at, ReasonNotChecked, "add-on %s was not checked: %v", a.Name, err)
	case err != nil:
		return fmt.Errorf("cannot read add-on %s: %w", a.Name, err)
	}
	for _, object := range objects {
		// Any other group may be one that the cluster gets from an add-on.
		kind := object.Manifest.GroupVersionKind()
		if builtin.Scheme.IsGroupRegistered(kind.Group) && !builtin.Scheme.Recognizes(kind) {
			add(&c.Problems, at, platformv1.ReasonAddOnRefused, "add-on %s: %s: Kubernetes has no kind %s in %s",
				a.Name, object.Label, kind.Kind, kind.GroupVersion())
		} else if err := object.CheckScope(c.Kube); err != nil {
			add(&c.Problems, at, platformv1.ReasonAddOnRefused, "add-on %s: %s: %v", a.Name, object.Label, err)
		}
	}
	return nil
}

func (c *checker) objectsOf(ctx context.Context, profile *platformv1.CloudProfile, a platformv1.AddOn, ns string) ([]addon.Object, error) {
	var err error
	content := addon.Inline(a.Manifest)
	if source, ok := addon.SourceOf(a, ns); ok {
		if content, err = source.Read(ctx, c.engine.Kube); err != nil {
			return nil, err
		}
	}
	ranges := resolve.Ranges(profile.Spec)
	return content.Objects(addon.VariablesOf(&clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "example"},
		Spec: clusterv1.ClusterSpec{
			ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "192.0.2.1", Port: infrav1.DefaultAPIServerPort},
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods:     clusterv1.NetworkRanges{CIDRBlocks: ranges.Pods},
				Services: clusterv1.NetworkRanges{CIDRBlocks: ranges.Services},
			},
		},
	}))
}

// addConfigMap lets a ConfigMap of the manifests stand as an add-on's source.
func (c *checker) addConfigMap(d *Document) {
	configMap := &corev1.ConfigMap{}
	if err := d.into(configMap); err != nil {
		add(&c.Warnings, d.at("data"), ReasonUnreadable, "the ConfigMap cannot be decoded, so a stored one is used: %v", err)
		return
	}
	c.engine.Kube.Add(configMap)
}

// checkSize warns of an object that a client-side apply could not repeat in its annotation.
func (c *checker) checkSize(d *Document) {
	if encoded, _ := json.Marshal(d.Object); len(encoded) > validation.TotalAnnotationSizeLimitB {
		add(&c.Warnings, d.at(""), ReasonTooLarge,
			"it has %d bytes, so it needs kubectl apply --server-side, or Argo CD's ServerSideApply=true", len(encoded))
	}
}
