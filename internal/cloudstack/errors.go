package cloudstack

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind classifies a failure. Its value is stable, and fit for the reason of a
// Kubernetes condition.
type Kind string

// The kinds of failure.
const (
	// InvalidCredentials means that the credentials are malformed.
	InvalidCredentials Kind = "InvalidCredentials"
	// InvalidScope means that the domain, account or project cannot be used.
	// It is apart from NotFound so that it never reads as a resource's absence.
	InvalidScope Kind = "InvalidScope"
	// UntrustedCertificate means that the server's certificate failed verification.
	UntrustedCertificate Kind = "UntrustedCertificate"
	// AuthenticationFailed means a wrong key, or a command that the server has switched off.
	AuthenticationFailed Kind = "AuthenticationFailed"
	// Unsupported means that the server's release is too old for the call, which was not made.
	Unsupported Kind = "Unsupported"
	// PermissionDenied means that the caller may not do this.
	PermissionDenied Kind = "PermissionDenied"
	// NotFound means that a lookup matched nothing, or that the very resource
	// that a call acts on is gone.
	NotFound Kind = "NotFound"
	// Ambiguous means that a name matches several things.
	Ambiguous Kind = "Ambiguous"
	// InvalidParameter means that a value was refused.
	InvalidParameter Kind = "InvalidParameter"
	// Conflict means that a name, port or address is taken.
	Conflict Kind = "Conflict"
	// QuotaExceeded means that an account, domain or project is at its limit.
	QuotaExceeded Kind = "QuotaExceeded"
	// InsufficientCapacity means that the cloud has no room.
	InsufficientCapacity Kind = "InsufficientCapacity"
	// InUse means that something still depends on the resource.
	InUse Kind = "InUse"
	// Throttled means that a rate limit, the server's or ours, held the call back.
	Throttled Kind = "Throttled"
	// Unavailable means that no usable answer came.
	Unavailable Kind = "Unavailable"
	// ResourceDown means that CloudStack cannot reach a host, a router or a storage pool.
	ResourceDown Kind = "ResourceDown"
	// IncompleteList means that a list kept changing while it was being read.
	IncompleteList Kind = "IncompleteList"
	// Internal is any other failure.
	Internal Kind = "Internal"
)

// CloudStack's error codes, which are also the HTTP status of the reply.
const (
	codeUnauthorized    = 401
	codeRateLimit       = 429
	codeMalformed       = 430
	codeParameter       = 431
	codeUnsupported     = 432
	codeInternal        = 530
	codeAccount         = 531
	codeAccountLimit    = 532
	codeCapacity        = 533
	codeUnavailable     = 534
	codeAllocation      = 535
	codeInUse           = 536
	codeNetworkConflict = 537
)

// Error is any failure of this package.
type Error struct {
	Kind Kind
	// Command is the API command that failed, if there was one.
	Command string
	// Code is CloudStack's error code or else the HTTP status; 0 without a reply.
	Code int
	// Text is the cause, in CloudStack's own words where it gave any.
	Text string
	// RetryAfter is how long the server asked us to wait, if it did.
	RetryAfter time.Duration

	unclear bool
	cause   error
}

// Error implements error.
func (e *Error) Error() string {
	switch {
	case e.Command == "":
		return e.Text
	case e.Code == 0:
		return e.Command + ": " + e.Text
	}
	return fmt.Sprintf("%s: %s (error %d)", e.Command, e.Text, e.Code)
}

// Unwrap exposes a context's error. Transport errors are never wrapped, because
// they can hold a signed URL.
func (e *Error) Unwrap() error { return e.cause }

// KindOf returns the kind of the *Error in err's chain, or "" if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// says reports whether CloudStack's words in an error match a pattern.
func says(err error, pattern *regexp.Regexp) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && pattern.MatchString(e.Text)
}

// IsNotFound reports whether err is of kind NotFound.
func IsNotFound(err error) bool { return KindOf(err) == NotFound }

// OutcomeUnclear reports whether a change that failed with err may have taken
// effect, or may yet. If it is false, the change certainly did nothing. If it is
// true, wait and look before trying again.
func OutcomeUnclear(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.unclear
	}
	return err != nil
}

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// apiError builds the error for a refusal by CloudStack. The text must already
// be free of secrets.
func apiError(command string, code int, text string) *Error {
	e := &Error{Kind: classify(command, code, text), Command: command, Code: code, Text: explain(text)}
	switch code {
	case codeUnauthorized, codeRateLimit, codeMalformed, codeParameter, codeUnsupported,
		codeAccount, codeAccountLimit, codeCapacity, codeAllocation, codeInUse, codeNetworkConflict:
	default:
		e.unclear = isChange(command)
	}
	return e
}

func classify(command string, code int, text string) Kind {
	switch code {
	case codeUnauthorized:
		return AuthenticationFailed
	case codeRateLimit:
		return Throttled
	case codeUnsupported, codeAccount:
		return PermissionDenied
	case codeAccountLimit, codeAllocation:
		return QuotaExceeded
	case codeCapacity:
		return InsufficientCapacity
	case codeUnavailable:
		return ResourceDown
	case codeInUse:
		return InUse
	case codeNetworkConflict:
		return Conflict
	}
	if kind := classifyText(command, text); kind != "" {
		return kind
	}
	if code == codeMalformed || code == codeParameter {
		return InvalidParameter
	}
	return Internal
}

// Codes 431 and 530 cover many causes that only the wording tells apart. This
// is the one place that depends on it.
var (
	unknownEntityText = regexp.MustCompile(`(?i)invalid parameter (\w+) value=.*entity does not exist`)
	goneText          = regexp.MustCompile(
		`(?i)(unable to|can't|cannot|couldn't|could not) find|does not exist|doesn't exist|invalid cluster id`)
	kindsByText = []struct {
		kind Kind
		text *regexp.Regexp
	}{
		{Conflict,
			regexp.MustCompile(`(?i)already (exists|on |mapped|in use)|conflicts with|crosses other network|failed to assign secondary ip`)},
		{InUse, regexp.MustCompile(`(?i)still associated|used for source nat|can't delete vpc|failed to delete network\b`)},
		{QuotaExceeded,
			regexp.MustCompile(`(?i)maximum (amount of resources|number of (resources|public ip)|domain resource limits)|networks per vpc`)},
		{InsufficientCapacity, regexp.MustCompile(`(?i)insufficient.*capacity|unable to create a deployment`)},
		{PermissionDenied, regexp.MustCompile(`(?i)permission|can be passed by admin only|can only be done by an admin`)},
	}
)

// remedies are for the refusals that depend on a setting or a right which CloudStack's words do not name.
var remedies = []struct {
	text   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`(?i)is not RFC ?1918`),
		"use a private range, or have CloudStack's administrator set allow.non.rfc1918.compliant.ips"},
	{regexp.MustCompile(`(?i)cidr size can't be less than`),
		"use a longer netmask, or have CloudStack's administrator lower network.guest.cidr.limit"},
	{regexp.MustCompile(`(?i)cidr size cannot be (bigger|smaller) than`),
		"change cidrSize, or have CloudStack's administrator change the limit, in the settings routed.*.cidr.size"},
	{regexp.MustCompile(`(?i)permission to operate with resource AffinityGroup`),
		"only the members of a project may use or delete its affinity groups, so add the account to the project"},
	{regexp.MustCompile(`(?i)^failed to create vpc$`),
		"either its router did not start, or the domain is at its limit of public addresses, which only administrators can see"},
}

func explain(text string) string {
	for _, r := range remedies {
		if r.text.MatchString(text) {
			return text + "; " + r.remedy
		}
	}
	return text
}

func classifyText(command, text string) Kind {
	if unknown := unknownEntityText.FindStringSubmatch(text); unknown != nil {
		switch strings.ToLower(unknown[1]) { // The parameter whose ID CloudStack does not know.
		case "id", "jobid":
			return NotFound
		case "projectid":
			return InvalidScope
		}
		return InvalidParameter
	}
	// A destroy also names volumes, whose absence says nothing about the VM.
	gone := goneText.MatchString(text) && !strings.Contains(strings.ToLower(text), "volume")
	if gone && (isRemoval(command) || command == "queryAsyncJobResult") {
		return NotFound
	}
	for _, k := range kindsByText {
		if k.text.MatchString(text) {
			return k.kind
		}
	}
	return ""
}

// IsMasked reports whether CloudStack withheld the cause of a failure, which it tells only to root admins.
func IsMasked(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == codeInternal && strings.HasPrefix(e.Text, "Internal error executing command")
}

// explainMasked names a parameter with a character of four bytes, which some of CloudStack's columns cannot hold.
func (e *Error) explainMasked(params url.Values) {
	if !IsMasked(e) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if strings.ContainsFunc(params.Get(name), func(r rune) bool { return utf8.RuneLen(r) == utf8.UTFMax }) {
			e.Text += "; " + name + " has a character, such as an emoji, that CloudStack may be unable to store"
			return
		}
	}
}

var userDataTooLongText = regexp.MustCompile(`(?i)user ?data.*(too long|exceed)`)

// IsUserDataTooLong reports whether a deploy was refused for the size of its user data.
func IsUserDataTooLong(err error) bool {
	return KindOf(err) == InvalidParameter && says(err, userDataTooLongText)
}

// refusesPageSize reports whether the server objected to how a list was paged.
func refusesPageSize(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == InvalidParameter && strings.Contains(strings.ToLower(e.Text), "page")
}
