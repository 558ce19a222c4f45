package cloudstack

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// args are parameters by name. A nil value is not sent.
type args map[string]any

// request returns the parameters of a call. Each part is either args, or a struct whose fields have such tags as
// `param:"name"` or `param:"name,omitempty"`. A test checks every call against CloudStack's API catalogue.
func request(command string, parts ...any) url.Values {
	params := url.Values{"command": {command}}
	for _, part := range parts {
		for name, value := range argsOf(part) {
			switch value := value.(type) {
			case nil:
			case []string:
				params.Set(name, strings.Join(value, ","))
			case *int:
				params.Set(name, fmt.Sprint(*value))
			default:
				params.Set(name, fmt.Sprint(value))
			}
		}
	}
	return params
}

func argsOf(part any) args {
	if given, ok := part.(args); ok {
		return given
	}
	spec, tagged := reflect.ValueOf(part), args{}
	for _, field := range reflect.VisibleFields(spec.Type()) {
		if name, optional := strings.CutSuffix(field.Tag.Get("param"), ",omitempty"); name != "" {
			tagged[name] = spec.FieldByIndex(field.Index).Interface()
			if optional {
				tagged[name] = omitEmpty(tagged[name])
			}
		}
	}
	return tagged
}

// omitEmpty returns nil for a zero value or an empty list.
func omitEmpty(value any) any {
	if v := reflect.ValueOf(value); v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 {
		return nil
	}
	return value
}

// indexed numbers the entries of a map parameter, as in tags[0].key. entry returns the fields of one.
func indexed(name string, m map[string]string, entry func(key, value string) args) args {
	all := args{}
	for i, key := range slices.Sorted(maps.Keys(m)) {
		for field, value := range entry(key, m[key]) {
			all[fmt.Sprintf("%s[%d].%s", name, i, field)] = value
		}
	}
	return all
}
