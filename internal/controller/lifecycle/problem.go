package lifecycle

import (
	"regexp"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Reason is a reason of the Blocked condition.
type Reason = xpv2.ConditionReason

// Blocked returns an error that sets the Blocked condition with the given reason.
func Blocked(reason Reason, format string, args ...any) error {
	return problem.New(reason, format, args...)
}

// Invalid returns a Blocked error about a value in the spec.
func Invalid(format string, args ...any) error {
	return Blocked(v1alpha1.ReasonInvalidParameter, format, args...)
}

// About says which of an object's parameters an error is about. It returns nil for nil.
func About(field string, err error) error {
	if err == nil {
		return nil
	}
	return problem.New(ReasonOf(err), "%w", err).At(field)
}

// Awaiting is the error of an object whose link is not resolved yet. It blocks nothing.
type Awaiting string

func (a Awaiting) Error() string { return "waiting for " + string(a) }

var reasons = map[cloudstack.Kind]Reason{
	cloudstack.InvalidCredentials:   v1alpha1.ReasonCredentialsInvalid,
	cloudstack.AuthenticationFailed: v1alpha1.ReasonCredentialsInvalid,
	cloudstack.InvalidScope:         v1alpha1.ReasonScopeInvalid,
	cloudstack.UntrustedCertificate: v1alpha1.ReasonUntrustedCertificate,
	cloudstack.PermissionDenied:     v1alpha1.ReasonPermissionDenied,
	cloudstack.NotFound:             v1alpha1.ReasonNotFound,
	cloudstack.Ambiguous:            v1alpha1.ReasonAmbiguous,
	cloudstack.InvalidParameter:     v1alpha1.ReasonInvalidParameter,
	cloudstack.Conflict:             v1alpha1.ReasonConflict,
	cloudstack.QuotaExceeded:        v1alpha1.ReasonQuotaExceeded,
	cloudstack.InsufficientCapacity: v1alpha1.ReasonInsufficientCapacity,
	cloudstack.InUse:                v1alpha1.ReasonInUse,
	cloudstack.Throttled:            v1alpha1.ReasonThrottled,
	cloudstack.Unavailable:          v1alpha1.ReasonUnreachable,
	cloudstack.ResourceDown:         v1alpha1.ReasonResourceDown,
	cloudstack.Unsupported:          v1alpha1.ReasonUnsupported,
}

// ReasonOf returns the reason of the Blocked condition that an error sets.
func ReasonOf(err error) Reason {
	if p := problem.In(err); p != nil {
		return p.Reason
	}
	kind := cloudstack.KindOf(err)
	if reason, ok := reasons[kind]; ok {
		return reason
	}
	if kind == "" {
		return v1alpha1.ReasonKubernetesError
	}
	return v1alpha1.ReasonCloudStackError
}

// isFailedCheck reports whether err comes from one of our own checks, and not from a call to CloudStack.
func isFailedCheck(err error) bool { return problem.In(err) != nil && cloudstack.KindOf(err) == "" }

// isPermanent reports whether a look will keep failing until somebody changes something.
func isPermanent(err error) bool {
	return !slices.Contains([]Reason{
		v1alpha1.ReasonUnreachable, v1alpha1.ReasonResourceDown, v1alpha1.ReasonThrottled,
		v1alpha1.ReasonCloudStackError, v1alpha1.ReasonKubernetesError,
	}, ReasonOf(err))
}

// CloudStack's messages name the attempt: the ID of a new VM, a time to wait.
var particulars = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+`)

func sameCause(a, b string) bool {
	return particulars.ReplaceAllString(a, "#") == particulars.ReplaceAllString(b, "#")
}

// Listed joins names for a message, in order and not too many.
func Listed(names []string) string { return resource.StableNAndSomeMore(5, names) }

func listedBy[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return Listed(names)
}
