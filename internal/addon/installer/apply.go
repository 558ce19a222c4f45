package installer

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/fluxcd/pkg/ssa"
	ssaerrors "github.com/fluxcd/pkg/ssa/errors"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// fieldOwner is a stored format.
const fieldOwner = "provider-cloudstack"

// applied labels every object that was applied, so that somebody else's of the same name is not pruned. It is a stored format.
var applied = map[string]string{"platform.cloudstack.crossplane.io/add-on": "true"}

// replaceable are the kinds that are deleted and made again for a change that cannot be made in place. Any other could
// take data or an address with it.
var replaceable = sets.New(
	"Job.batch", "Deployment.apps", "DaemonSet.apps", "ConfigMap", "Secret",
	"RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
	"StorageClass.storage.k8s.io", "CSIDriver.storage.k8s.io", "IngressClass.networking.k8s.io",
	"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io")

func kindOf(object addon.Object) string {
	return object.Manifest.GroupVersionKind().GroupKind().String()
}

// inOrder has CRDs and Namespaces first, and webhooks last.
func inOrder(objects []addon.Object) []addon.Object {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b addon.Object) int {
		first, second := a.Manifest.GroupVersionKind().GroupKind(), b.Manifest.GroupVersionKind().GroupKind()
		switch {
		case first == second:
			return 0
		case ssa.IsLessThan(first, second):
			return -1
		}
		return 1
	})
}

// applyAll goes on after a refusal, since a later object may be what the refused one waits for.
func (p *pass) applyAll(ctx context.Context, r *record) (first error) {
	for _, object := range inOrder(r.Objects) {
		object = p.wanted[p.identify(object)]
		isJob, name := kindOf(object) == "Job.batch", client.ObjectKeyFromObject(object.Manifest).String()
		if isJob && slices.Contains(r.Started, name) {
			continue
		}
		err := p.apply(ctx, object, !r.Adopted)
		if isJob && err == nil {
			r.Started = append(r.Started, name)
		}
		first = cmp.Or(first, failed(object, err))
		if unanswered(err) {
			break
		}
	}
	return first
}

func (p *pass) apply(ctx context.Context, object addon.Object, adopt bool) error {
	if err := object.CheckScope(p.cluster); err != nil {
		return err
	}
	desired, err := prepare(object)
	if err != nil {
		return err
	}
	change, err := p.manager.Apply(ctx, desired, ssa.ApplyOptions{})
	switch {
	case err != nil && replaceable.Has(kindOf(object)) && ssaerrors.IsImmutableError(err) && !apierrors.IsConflict(err):
		return p.replace(ctx, desired, err)
	case err == nil && adopt && change.Action != ssa.CreatedAction:
		return p.dropFormerManagers(ctx, desired)
	}
	return err
}

func prepare(object addon.Object) (*unstructured.Unstructured, error) {
	desired := object.Manifest.DeepCopy()
	if err := normalize.UnstructuredList([]*unstructured.Unstructured{desired}); err != nil {
		return nil, err
	}
	// A manifest may have been exported from another cluster.
	desired.SetUID("")
	desired.SetResourceVersion("")
	desired.SetManagedFields(nil)
	// The cluster fills these in.
	utils.RemoveCABundleFromCRD(desired)
	if utils.IsClusterRole(desired) && desired.Object["aggregationRule"] != nil {
		delete(desired.Object, "rules")
	}
	meta.AddLabels(desired, applied)
	return desired, nil
}

// replace deletes an object only once the API server has found nothing wrong with its successor but the name.
func (p *pass) replace(ctx context.Context, desired *unstructured.Unstructured, refusal error) error {
	if err := p.cluster.Create(ctx, desired.DeepCopy(), client.DryRunAll); !apierrors.IsAlreadyExists(err) {
		return cmp.Or(err, refusal)
	}
	if _, err := p.manager.Delete(ctx, desired, ssa.DefaultDeleteOptions()); err != nil {
		return err
	}
	_, err := p.manager.Apply(ctx, desired, ssa.ApplyOptions{})
	return err
}

// dropFormerManagers lets a later version remove a field of an object that was made before, as by a ClusterResourceSet.
// It changes no value: what those managers wrote is left to nobody.
func (p *pass) dropFormerManagers(ctx context.Context, desired *unstructured.Unstructured) error {
	current := desired.DeepCopy()
	if err := p.cluster.Get(ctx, client.ObjectKeyFromObject(desired), current); err != nil {
		return err
	}
	operations := ssa.PatchRemoveFieldsManagers(current, []ssa.FieldManager{{OperationType: metav1.ManagedFieldsOperationUpdate}})
	if len(operations) == 0 {
		return nil
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return p.cluster.Patch(ctx, current, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(fieldOwner))
}
