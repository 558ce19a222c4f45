package cloudstack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// reply is a CloudStack answer, taken out of its envelope.
type reply struct {
	// body is the whole answer, envelope included.
	body      []byte
	fields    map[string]json.RawMessage
	errorCode int
	errorText string
}

// parseReply accepts only CloudStack's envelope, so that some other server's
// JSON never reads as an empty list.
func parseReply(body []byte) (reply, bool) {
	var envelope map[string]map[string]json.RawMessage
	if json.Unmarshal(body, &envelope) != nil || len(envelope) != 1 {
		return reply{}, false
	}
	r := reply{body: body}
	for key, fields := range envelope {
		if !strings.HasSuffix(key, "response") || fields == nil {
			return reply{}, false
		}
		r.fields = fields
	}
	var code number
	if r.field("errorcode", &code) != nil || r.field("errortext", &r.errorText) != nil {
		return reply{}, false
	}
	r.errorCode = int(code)
	if r.errorCode == 0 && r.errorText != "" {
		r.errorCode = codeInternal
	}
	return r, true
}

// field decodes one member of the reply, and leaves v alone if it is missing.
func (r reply) field(name string, v any) error {
	raw, ok := r.fields[name]
	if !ok {
		return nil
	}
	if err := json.Unmarshal(raw, v); err != nil {
		return errorf(Internal, "cannot read %q in CloudStack's reply: %s", name, redact(err.Error()))
	}
	return nil
}

// rows decodes a list. Its array is whichever member is not the count, because
// the name of that member does not follow from the command.
func rows[T any](r reply) (items []T, count int, err error) {
	if err := r.field("count", &count); err != nil {
		return nil, 0, err
	}
	for name := range r.fields {
		if name == "count" {
			continue
		}
		var some []T
		if err := r.field(name, &some); err != nil {
			return nil, 0, err
		}
		if len(items) == 0 {
			items = some
		} else if len(some) > 0 {
			return nil, 0, errorf(Internal, "CloudStack's reply holds more than one list")
		}
	}
	return items, count, nil
}

// number is an integer that CloudStack sends bare in some replies and quoted in others.
type number int

func (n *number) UnmarshalJSON(data []byte) error {
	s := string(bytes.Trim(data, `"`))
	if s == "" || s == "null" {
		return nil
	}
	v, err := strconv.Atoi(s)
	if err != nil {
		return fmt.Errorf("not an integer: %w", strconv.ErrSyntax)
	}
	*n = number(v)
	return nil
}

// A Port is bare in the replies about firewall rules, and quoted in those about other rules.
type Port int

// UnmarshalJSON reads either form.
func (p *Port) UnmarshalJSON(data []byte) error { return (*number)(p).UnmarshalJSON(data) }

// flag is a boolean that may be quoted.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = string(bytes.Trim(data, `"`)) == "true"
	return nil
}

// CIDRList is a list in one string. Most replies part it with commas, but those
// of load balancer rules use spaces.
type CIDRList []string

// UnmarshalJSON leaves an empty list nil.
func (l *CIDRList) UnmarshalJSON(data []byte) error {
	var s string
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	if cidrs := strings.Fields(strings.ReplaceAll(s, ",", " ")); len(cidrs) > 0 {
		*l = cidrs
	}
	return nil
}

// Timestamp is a time in CloudStack's form.
type Timestamp struct{ time.Time }

// UnmarshalJSON leaves the zero time for anything that it cannot read.
func (t *Timestamp) UnmarshalJSON(data []byte) error {
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		if parsed, err := time.Parse(layout, string(bytes.Trim(data, `"`))); err == nil {
			t.Time = parsed.UTC()
		}
	}
	return nil
}
