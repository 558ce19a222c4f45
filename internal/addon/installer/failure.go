package installer

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// FailureKind says how likely a failure is to pass by itself.
type FailureKind int

// Kinds of failure.
const (
	// Transient failures have no verdict from the cluster, as while a webhook is still starting.
	Transient FailureKind = iota
	// Refused objects were judged by the API server.
	Refused
	// Unready workloads were applied.
	Unready
	// Unanswered calls say nothing about the add-on.
	Unanswered
)

// A Failure is why an add-on is not ready. It never quotes a Secret.
type Failure struct {
	Kind    FailureKind
	Message string
}

func (f *Failure) Error() string { return f.Message }

// failed returns nil for nil.
func failed(object addon.Object, err error) error {
	switch {
	case err == nil:
		return nil
	case unanswered(err):
		return &Failure{Kind: Unanswered, Message: object.Label + ": the cluster does not answer"}
	}
	failure := &Failure{Kind: Transient, Message: fmt.Sprintf("%s: %.600s", object.Label, describe(err, object.Secret))}
	if isVerdict(err) {
		failure.Kind = Refused
	}
	return failure
}

func unanswered(err error) bool {
	_, is := errors.AsType[net.Error](err)
	return is
}

func isVerdict(err error) bool {
	return errors.Is(err, addon.ErrNoNamespace) || apimeta.IsNoMatchError(err) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) ||
		// The API server has no reason of its own for a value of the wrong type.
		strings.Contains(err.Error(), "failed to create typed patch object")
}

// mapKey matches the part of a field's path that the manifest's author chose.
var mapKey = regexp.MustCompile(`\[[^\]]*[^\]\d][^\]]*\]`)

// describe leaves out the library's words, which name the object. For a Secret it keeps to reasons and field paths, since
// the API server quotes values.
func describe(err error, secret bool) string {
	if unknown, ok := errors.AsType[*apimeta.NoKindMatchError](err); ok {
		return unknown.Error()
	}
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case answered && !secret:
		return answer.Error()
	case !secret, errors.Is(err, addon.ErrNoNamespace):
		return err.Error()
	case !answered:
		return "the request failed, in words that could quote the Secret"
	}
	status := answer.Status()
	words := []string{fmt.Sprintf("the API server answers %d %s", status.Code, status.Reason)}
	if details := status.Details; details != nil {
		if details.Kind == "namespaces" && apierrors.IsNotFound(err) {
			return "its namespace does not exist"
		}
		for _, cause := range details.Causes {
			if cause.Field != "" {
				words = append(words, fmt.Sprintf("%s at %s", cause.Type, mapKey.ReplaceAllString(cause.Field, "[*]")))
			}
		}
	}
	return strings.Join(words, "; ")
}
