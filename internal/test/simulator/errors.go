package simulator

import (
	"errors"
	"fmt"
)

// CloudStack's error codes, which are also the HTTP status of the reply.
const (
	codeUnauthorized = 401
	codePostRequired = 405
	codeThrottled    = 429
	codeMalformed    = 430
	codeInvalid      = 431
	codeForbidden    = 432
	codeInternal     = 530
	codeDenied       = 531
	codeAccountLimit = 532
	codeNoCapacity   = 533
	codeQuota        = 535
	codeInUse        = 536
	codeConflict     = 537
)

// apiError is an error as the API reports it.
type apiError struct {
	Code   int    `json:"errorcode"`
	CSCode int    `json:"cserrorcode,omitempty"`
	Text   string `json:"errortext"`
	// injected errors keep their code even in a job.
	injected bool
	// uncaught errors show their text, outside a job, to root admins alone.
	uncaught bool
}

const maskedText = "Internal error executing command, please contact your system administrator"

func uncaught(format string, args ...any) error {
	e := errorf(codeInternal, format, args...)
	e.uncaught = true
	return e
}

func (e *apiError) Error() string { return e.Text }

func errorf(code int, format string, args ...any) *apiError {
	e := &apiError{Code: code, CSCode: 9999, Text: fmt.Sprintf(format, args...)}
	switch code {
	case codeUnauthorized:
		e.CSCode = 0
	case codeInvalid:
		e.CSCode = 4350
	case codeInternal:
		e.CSCode = 4250
	case codeDenied:
		e.CSCode = 4365
	case codeQuota:
		e.CSCode = 4370
	}
	return e
}

func invalid(format string, args ...any) error { return errorf(codeInvalid, format, args...) }
func failed(format string, args ...any) error  { return errorf(codeInternal, format, args...) }
func denied(format string, args ...any) error  { return errorf(codeDenied, format, args...) }

func asAPIError(err error) *apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e
	}
	return errorf(codeInternal, "%v", err)
}
