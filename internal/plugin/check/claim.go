package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// renderClaim adds the objects that a claim or a KubernetesCluster stands for to the documents.
func (c *checker) renderClaim(ctx context.Context, claim *Document) error {
	xr := &platformv1.KubernetesCluster{}
	if claim.into(xr) != nil {
		return nil //nolint:nilerr // The API server has said what is wrong.
	}
	profile, onlyOffer, err := c.profileOf(ctx, claim, xr)
	if err != nil {
		return fmt.Errorf("cannot read CloudProfile %s: %w", xr.Spec.Profile, err)
	}
	inputs, err := c.inputsOf(ctx, xr, profile)
	if err != nil {
		return err
	}
	result, err := platform.Cluster(xr, compose.Children{}, inputs)
	if err != nil {
		add(&c.Problems, claim.at(""), ReasonInvalid, "%v", err)
		return nil
	}
	if refused := result.Refusal; refused != nil {
		add(&c.Problems, claim.at(refused.Field), refused.Reason, "%s", refused.Message)
		return nil //nolint:nilerr // It is in the report.
	}
	if supplied := xr.Status.Supplies; supplied.Reason != "" {
		add(&c.Problems, claim.at("spec.profile"), supplied.Reason, "%s", supplied.Message)
		return nil
	}
	for _, warning := range result.StatusWarnings {
		add(&c.Warnings, claim.at(warning.Field), warning.Reason, "%s", warning.Message)
	}
	if onlyOffer {
		return nil
	}
	if xr.Spec.SleepsForGood() || xr.Spec.HibernationSchedule != nil {
		c.hibernating = append(c.hibernating, client.ObjectKeyFromObject(xr))
	}
	if err := c.checkAddOnsOf(ctx, claim, inputs.Profile); err != nil {
		return err
	}

	pools := poolFields(xr, result.Children)
	for _, key := range slices.Sorted(maps.Keys(result.Children)) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(result.Children[key])
		if err != nil {
			return err
		}
		child := &Document{Object: &unstructured.Unstructured{Object: fields}}
		pool := cmp.Or(pools[child.Object.GetName()], "spec.controlPlane")
		child.blame = func(field string) Location {
			switch {
			case child.is(kindInfrastructure) && field == "metadata.name":
				return claim.at(field)
			case child.is(kindInfrastructure):
				return claim.at("spec.profile")
			case child.is(kindCluster):
				return claim.at("spec")
			case strings.HasSuffix(field, ".template"):
				return claim.at("spec.version")
			case child.is(kindMachineTemplate):
				return claim.at(pool + ".size")
			}
			return claim.at(pool)
		}
		if child.is(kindInfrastructure) || child.is(kindControlPlane) || child.is(kindDeployment) {
			if err := c.keepStored(ctx, child); err != nil {
				return err
			}
		}
		c.insert(child)
	}
	return nil
}

// keepStored gives a rendered object the version of the stored one, and what the provider wrote into that.
func (c *checker) keepStored(ctx context.Context, d *Document) error {
	stored, err := c.find(ctx, d.key().kind, d.Object.GetNamespace(), d.Object.GetName())
	if stored == nil {
		return err
	}
	d.Object.SetResourceVersion(stored.Object.GetResourceVersion())
	for _, field := range []string{"binding", "controlPlaneEndpoint"} {
		if value, found, _ := unstructured.NestedFieldNoCopy(stored.Object.Object, "spec", field); found {
			if err := unstructured.SetNestedField(d.Object.Object, value, "spec", field); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checker) inputsOf(
	ctx context.Context, xr *platformv1.KubernetesCluster, profile *platformv1.CloudProfile,
) (inputs platform.Inputs, err error) {
	inputs = platform.Inputs{Profile: profile, Now: time.Now(), AsIfAwake: true}
	// A running cluster's objects belong to the stored composite, and one of them has its blueprint.
	key, stored := client.ObjectKeyFromObject(xr), &platformv1.KubernetesCluster{}
	if err := c.Kube.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
		return inputs, err
	}
	xr.UID = stored.UID
	for _, kind := range platform.ConflictingKinds() {
		object, err := c.Kube.Scheme().New(kind)
		if err != nil {
			return inputs, err
		}
		if err := c.Kube.Get(ctx, key, object.(client.Object)); err == nil {
			inputs.Existing = append(inputs.Existing, object.(compose.Object))
		} else if client.IgnoreNotFound(err) != nil {
			return inputs, err
		}
	}
	if profile != nil && profile.Spec.VirtualIP != nil && xr.Spec.API.VirtualIP == "" && len(inputs.Existing) == 0 {
		err = c.pickVirtualIP(ctx, xr, profile)
	}
	return inputs, err
}

// poolFields maps the names of the workers' MachineDeployments and machine templates to their place in the spec.
func poolFields(xr *platformv1.KubernetesCluster, children compose.Children) map[string]string {
	fields := map[string]string{}
	for i, pool := range xr.Spec.Workers {
		if deployment, ok := children[render.PoolKey(pool.Name)].(*clusterv1.MachineDeployment); ok {
			field := fmt.Sprintf("spec.workers[%d]", i)
			fields[deployment.Name], fields[deployment.Spec.Template.Spec.InfrastructureRef.Name] = field, field
		}
	}
	return fields
}
