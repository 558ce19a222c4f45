package simulator

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// paramType is a parameter's type, as listApis names it.
type paramType string

const (
	typeString  paramType = "string"
	typeBoolean paramType = "boolean"
	typeInteger paramType = "integer"
	typeUUID    paramType = "uuid"
	typeList    paramType = "list"
	typeMap     paramType = "map"
	typeDate    paramType = "date"
)

const defaultMaxLength = 255

// param declares a parameter of a command.
type param struct {
	name string
	typ  paramType
	// entity is what a UUID, or each one in a list, must name.
	entity    kind
	mandatory bool
	// wildcard admits allZones in place of a UUID.
	wildcard  bool
	maxLength int
	// column, unless zero, is the size of a column that is smaller than the server believes.
	column int
	// threeBytes says that the column takes no character of four bytes, such as an emoji.
	threeBytes bool
}

func text(name string) param         { return param{name: name, typ: typeString, maxLength: defaultMaxLength} }
func flag(name string) param         { return param{name: name, typ: typeBoolean} }
func number(name string) param       { return param{name: name, typ: typeInteger} }
func date(name string) param         { return param{name: name, typ: typeDate} }
func texts(name string) param        { return param{name: name, typ: typeList} }
func mapping(name string) param      { return param{name: name, typ: typeMap} }
func ref(name string, k kind) param  { return param{name: name, typ: typeUUID, entity: k} }
func refs(name string, k kind) param { return param{name: name, typ: typeList, entity: k} }

func (p param) required() param  { p.mandatory = true; return p }
func (p param) orAll() param     { p.wildcard = true; return p }
func (p param) upTo(n int) param { p.maxLength = n; return p }
func (p param) narrow() param    { p.threeBytes = true; return p }

func (p param) inColumnOf(n int) param { p.column = n; return p }

// target is the parameter list of a command that acts on one entity.
func target(k kind, more ...param) []param { return append(more, ref("id", k).required()) }

// paged adds the parameters of every list command.
func paged(more ...param) []param {
	return append(more, text("keyword"), number("page"), number("pagesize"))
}

// accountScoped adds the parameters of a list of things that accounts own.
func accountScoped(more ...param) []param {
	return paged(append(more, text("account"), ref("domainid", kindDomain), flag("listall"), flag("isrecursive"))...)
}

// scoped adds the parameters of a list of things that projects may own too.
func scoped(more ...param) []param {
	return accountScoped(append(more, ref("projectid", kindProject))...)
}

// owned adds the parameters that choose the owner of something new.
func owned(more ...param) []param {
	return append(more, text("account"), ref("domainid", kindDomain), ref("projectid", kindProject))
}

// request is a call whose parameters fit its command's declaration.
type request struct {
	caller *account
	apiKey string
	post   bool
	fault  Fault
	values map[string]string
	// entries holds each map parameter's entries, in order of index.
	entries map[string][]map[string]string
}

// has reports whether a parameter has a value. An empty one counts as none.
func (r *request) has(name string) bool    { return r.values[name] != "" || len(r.entries[name]) > 0 }
func (r *request) text(name string) string { return r.values[name] }
func (r *request) flag(name string) bool   { return strings.EqualFold(r.values[name], "true") }

func (r *request) flagOr(name string, fallback bool) bool {
	if !r.has(name) {
		return fallback
	}
	return r.flag(name)
}

func (r *request) number(name string) int { return r.numberOr(name, 0) }

func (r *request) numberOr(name string, fallback int) int {
	if n, err := strconv.Atoi(r.values[name]); err == nil {
		return n
	}
	return fallback
}

// list splits on commas and, like the real server, trims nothing.
func (r *request) list(name string) []string {
	return strings.FieldsFunc(r.values[name], func(c rune) bool { return c == ',' })
}

// sent reports whether a parameter is there at all, even empty.
func (r *request) sent(name string) bool {
	_, ok := r.values[name]
	return ok
}

// update sets a field if the parameter was sent, even empty.
func (r *request) update(name string, field *string) {
	if v, ok := r.values[name]; ok {
		*field = v
	}
}

// merged returns the fields of all of a map parameter's entries.
func (r *request) merged(name string) map[string]string {
	all := map[string]string{}
	for _, entry := range r.entries[name] {
		maps.Copy(all, entry)
	}
	return all
}

var (
	protocolParams = []string{"command", "response", "apikey", "signature", "signatureversion", "expires"}
	mapKey         = regexp.MustCompile(`^([^\[\]]+)\[(\d{1,9})\]\.(.+)$`)
)

func (c *cloud) parse(cmd command, params url.Values) (*request, error) {
	r := &request{values: map[string]string{}, entries: map[string][]map[string]string{}}
	indexed := map[string]map[int]map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		name, value := strings.ToLower(key), params.Get(key)
		if slices.Contains(protocolParams, name) {
			continue
		}
		parts := mapKey.FindStringSubmatch(key)
		if parts != nil {
			name = strings.ToLower(parts[1])
		} else if strings.ContainsAny(key, "[]") {
			return nil, errorf(codeMalformed, "Unable to decode parameter %s; "+
				"if specifying an object array, please use parameter[index].field=XXX", key)
		}
		p := first(cmd.params, func(p param) bool { return p.name == name })
		switch {
		case p.name == "":
			return nil, invalid("Unknown parameter %s: the simulator does not model it for %s", name, cmd.name)
		case !c.has(cmd.name + " " + name):
			continue // An older release only logs it.
		case (parts != nil) != (p.typ == typeMap):
			return nil, errorf(codeMalformed, "Unable to decode parameter %s as type %s", key, p.typ)
		case parts == nil:
			if err := c.check(cmd, p, value); err != nil {
				return nil, err
			}
			r.values[name] = value
			continue
		}
		i, _ := strconv.Atoi(parts[2]) // the pattern admits only short numbers
		if indexed[name] == nil {
			indexed[name] = map[int]map[string]string{}
		}
		if indexed[name][i] == nil {
			indexed[name][i] = map[string]string{}
		}
		indexed[name][i][parts[3]] = value
	}
	for name, entries := range indexed {
		for _, i := range slices.Sorted(maps.Keys(entries)) {
			r.entries[name] = append(r.entries[name], entries[i])
		}
	}
	for _, p := range cmd.params {
		if p.mandatory && !r.has(p.name) {
			return nil, invalid("Unable to execute API command %s due to missing parameter %s", strings.ToLower(cmd.name), p.name)
		}
	}
	return r, nil
}

func (c *cloud) check(cmd command, p param, value string) error {
	if value == "" {
		return nil
	}
	bad := func(format string, args ...any) error {
		return invalid("Unable to execute API command %s due to invalid value. %s", strings.ToLower(cmd.name), fmt.Sprintf(format, args...))
	}
	switch p.typ {
	case typeString:
		if utf8.RuneCountInString(value) > p.maxLength {
			return bad("Value greater than max allowed length %d for param: %s", p.maxLength, p.name)
		}
		wide := func(r rune) bool { return utf8.RuneLen(r) > 3 }
		if p.column > 0 && utf8.RuneCountInString(value) > p.column || p.threeBytes && strings.ContainsFunc(value, wide) {
			return uncaught("Unable to persist on DB, due to: the column of %s cannot hold the value", p.name)
		}
	case typeInteger:
		if _, err := strconv.Atoi(value); err != nil {
			return bad("Value %s is not a number, for parameter %s", value, p.name)
		}
	case typeDate:
		if _, ok := parseTime(value); !ok {
			return bad("Unable to parse date %s for parameter %s", value, p.name)
		}
	}
	if p.entity == "" || p.entity == kindProject && value == allProjects || p.wildcard && value == allZones {
		return nil
	}
	ids := []string{value}
	if p.typ == typeList {
		ids = strings.Split(strings.Trim(value, ","), ",")
	}
	for _, id := range ids {
		if c.known[id] != p.entity {
			return bad("Invalid parameter %s value=%s due to incorrect long value format, "+
				"or entity does not exist or due to incorrect parameter annotation for the field in api cmd class.", p.name, id)
		}
	}
	return nil
}

// cut shortens text to the size of its column, as the server does without a word.
func cut(s string, size int) string {
	runes := []rune(s)
	return string(runes[:min(size, len(runes))])
}
