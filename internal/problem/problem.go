// Package problem has the one type for a cause that a person has to deal with.
package problem

import (
	"errors"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// A Problem is shown on the object that its user owns.
type Problem struct {
	// Reason is stable, because people alert on it.
	Reason xpv2.ConditionReason
	// Field is the path of the setting to correct, if there is one.
	Field   string
	Message string
	// Cause may be nil.
	Cause error
}

// New formats the message as fmt.Errorf does, and keeps what it wraps.
func New(reason xpv2.ConditionReason, format string, args ...any) *Problem {
	err := fmt.Errorf(format, args...)
	return &Problem{Reason: reason, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// At returns a copy that names a field.
func (p Problem) At(field string) *Problem {
	p.Field = field
	return &p
}

func (p *Problem) Error() string { return p.Message }

func (p *Problem) Unwrap() error { return p.Cause }

// In returns the first Problem in an error's tree, or nil.
func In(err error) *Problem {
	found, _ := errors.AsType[*Problem](err)
	return found
}
