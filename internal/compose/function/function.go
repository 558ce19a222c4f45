// Package function speaks Crossplane's function protocol for package compose, and guards against
// a rendering that would delete a child by accident.
package function

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// Function renders all of the project's composites.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	Log logging.Logger
}

// RunFunction renders one composite. A failure is a fatal result, which changes nothing.
func (f *Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, busyTTL)
	if err := run(req, rsp); err != nil {
		f.Log.Info("Cannot render a composite", "error", err)
		response.Fatal(rsp, err)
	}
	return rsp, nil
}

func run(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) error {
	composedBefore := hasAppliedSpec(req.GetObserved().GetComposite().GetResource())
	xr, err := decode(req.GetObserved().GetComposite().GetResource())
	if err != nil {
		return fmt.Errorf("cannot read the composite: %w", err)
	}
	observed, err := decodeChildren(req)
	if err != nil {
		return err
	}

	now := time.Now()
	result, err := render(req, rsp, xr, observed, now)
	if err != nil {
		return err
	}
	// A fatal result would end the calls by which Crossplane sends what is still missing.
	if err := guard(observed, result); err != nil && !awaitsInput(req, rsp) {
		return err
	}
	if err := encode(result, lockedVersion(xr, composedBefore, observed, result), rsp); err != nil {
		return err
	}
	rsp.Meta.Ttl = durationpb.New(ttl(xr, result, now))
	return nil
}

func render(
	req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, xr compose.Object, observed compose.Children, now time.Time,
) (compose.Result, error) {
	switch xr := xr.(type) {
	case *infrav1.CloudStackCluster:
		return compose.Cluster(xr, observed), nil
	case *infrav1.CloudStackMachine:
		return compose.Machine(xr, observed), nil
	case *platformv1.XKubernetesCluster:
		return platform.Claim(xr, observed)
	case *platformv1.KubernetesCluster:
		inputs, err := requireInputs(req, rsp, xr, observed)
		if err != nil {
			return compose.Result{}, err
		}
		inputs.Now = now
		return platform.Cluster(xr, observed, inputs)
	}
	return compose.Result{}, fmt.Errorf("cannot compose a %s", xr.GetObjectKind().GroupVersionKind().Kind)
}

// lockedVersion returns the only version of the composite to which the result's status may be
// applied, or "" for any. Crossplane applies a status together with the conditions that it read, so a
// rendering from a stale cache would write old conditions back and then correct them, and each of those
// changes can start another such rendering. With the lock it ends in a conflict instead.
func lockedVersion(xr compose.Object, composedBefore bool, observed compose.Children, result compose.Result) string {
	if !composedBefore || !sets.KeySet(observed).Equal(sets.KeySet(result.Children)) {
		// Crossplane changes the version itself, by listing the children before it writes the status.
		return ""
	}
	return xr.GetResourceVersion()
}

// awaitsInput reports whether Crossplane has yet to send something that the response asks for.
func awaitsInput(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) bool {
	for name := range rsp.GetRequirements().GetResources() {
		if _, sent := req.GetRequiredResources()[name]; !sent {
			return true
		}
	}
	return false
}

// guard refuses a result that lacks an observed child which no rule retired.
func guard(observed compose.Children, result compose.Result) error {
	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(observed)), func(key string) bool {
		return result.Children[key] != nil || slices.Contains(result.Retired, key)
	})
	if len(dropped) > 0 {
		return fmt.Errorf("refusing to delete %s, which no rule retired", strings.Join(dropped, ", "))
	}
	return nil
}
