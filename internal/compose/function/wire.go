package function

import (
	"errors"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

var scheme = apis.NewScheme()

// decode returns a typed object. A kind that we do not know is an error, which keeps Crossplane
// from deleting what a later release composed.
func decode(resource *structpb.Struct) (compose.Object, error) {
	fields := resource.GetFields()
	object, err := scheme.New(schema.FromAPIVersionAndKind(fields["apiVersion"].GetStringValue(), fields["kind"].GetStringValue()))
	if err != nil {
		return nil, err
	}
	// By far the largest part of a small object, and of no use here.
	delete(fields["metadata"].GetStructValue().GetFields(), "managedFields")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(resource.AsMap(), object); err != nil {
		return nil, err
	}
	typed, ok := object.(compose.Object)
	if !ok {
		return nil, fmt.Errorf("%T has no metadata", object)
	}
	return typed, nil
}

// hasAppliedSpec reports whether Crossplane has ever listed a composite's children. The fast path's list is not its own.
func hasAppliedSpec(composite *structpb.Struct) bool {
	entries := composite.GetFields()["metadata"].GetStructValue().GetFields()["managedFields"].GetListValue().GetValues()
	return slices.ContainsFunc(entries, func(entry *structpb.Value) bool {
		fields := entry.GetStructValue().GetFields()
		return fields["manager"].GetStringValue() == compose.CompositeManager && fields["subresource"] == nil
	})
}

func decodeChildren(req *fnv1.RunFunctionRequest) (compose.Children, error) {
	children := compose.Children{}
	for key, resource := range req.GetObserved().GetResources() {
		child, err := decode(resource.GetResource())
		if err != nil {
			return nil, fmt.Errorf("cannot read composed resource %s: %w", key, err)
		}
		children[key] = child
	}
	return children, nil
}

// desiredComposite is what Crossplane applies to a composite's status.
type desiredComposite struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	Status   any               `json:"status"`
}

func encode(result compose.Result, version string, rsp *fnv1.RunFunctionResponse) error {
	composite, err := toStruct(&desiredComposite{Metadata: metav1.ObjectMeta{ResourceVersion: version}, Status: result.Status})
	if err != nil {
		return fmt.Errorf("cannot encode the status: %w", err)
	}
	// Left unset, a composite with no children would be Ready.
	desired := &fnv1.State{
		Composite: &fnv1.Resource{Resource: composite, Ready: fnv1.Ready_READY_FALSE}, Resources: map[string]*fnv1.Resource{},
	}
	if result.Ready {
		desired.Composite.Ready = fnv1.Ready_READY_TRUE
	}
	for key, child := range result.Children {
		resource, err := toStruct(child)
		if err != nil {
			return fmt.Errorf("cannot encode composed resource %s: %w", key, err)
		}
		delete(resource.Fields, "status")
		// Crossplane writes an event for each unready child on every pass, and our own conditions say more.
		desired.Resources[key] = &fnv1.Resource{Resource: resource, Ready: fnv1.Ready_READY_TRUE}
	}
	rsp.Desired = desired

	for _, condition := range result.Conditions {
		add := response.ConditionFalse
		if condition.Status == corev1.ConditionTrue {
			add = response.ConditionTrue
		}
		add(rsp, string(condition.Type), string(condition.Reason)).WithMessage(condition.Message).TargetCompositeAndClaim()
	}
	for _, warning := range result.Warnings {
		response.Warning(rsp, &warning).WithReason(string(warning.Reason))
	}
	for _, event := range result.Events {
		if event.Warning {
			response.Warning(rsp, errors.New(event.Message)).WithReason(event.Reason).TargetCompositeAndClaim()
		} else {
			response.Normal(rsp, event.Message).WithReason(event.Reason).TargetCompositeAndClaim()
		}
	}
	return nil
}

func toStruct(object any) (*structpb.Struct, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	return structpb.NewStruct(fields)
}
