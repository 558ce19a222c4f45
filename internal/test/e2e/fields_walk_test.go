package e2e

import (
	"encoding/json"
	"reflect"

	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// document is a part of a manifest.
type document = map[string]any

// A field is given by the names on the way to it, and knows the types that hold them.
type field []fieldStep

type fieldStep struct {
	name   string
	holder reflect.Type
}

func (f field) String() string {
	var names []string
	for _, step := range f {
		names = append(names, step.name)
	}
	return strings.Join(names, ".")
}

// membersOf visits the fields that a struct has in a manifest.
func membersOf(holder reflect.Type, visit func(name string, optional bool, of reflect.Type)) {
	for member := range holder.Fields() {
		if name, options, _ := strings.Cut(member.Tag.Get("json"), ","); name == "" {
			membersOf(member.Type, visit)
		} else {
			visit(name, strings.Contains(options, "omit"), member.Type)
		}
	}
}

func optionalFields(above field, holder reflect.Type) (found []field) {
	for holder.Kind() == reflect.Pointer || holder.Kind() == reflect.Slice {
		holder = holder.Elem()
	}
	if holder.Kind() != reflect.Struct || reflect.PointerTo(holder).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	membersOf(holder, func(name string, optional bool, of reflect.Type) {
		f := append(slices.Clone(above), fieldStep{name, holder})
		if optional {
			found = append(found, f)
		}
		found = append(found, optionalFields(f, of)...)
	})
	return found
}

// holderIn returns the part of a manifest that has the field, from the first item of each list in which there is one.
func (f field) holderIn(manifest any) document {
	switch manifest := manifest.(type) {
	case []any:
		for _, item := range manifest {
			if holder := f.holderIn(item); holder != nil {
				return holder
			}
		}
	case document:
		if value := manifest[f[0].name]; len(f) > 1 {
			return f[1:].holderIn(value)
		} else if value != nil {
			return manifest
		}
	}
	return nil
}

// copyTo adds the field with as little around it as can be, so that its removal may be that of the last setting.
func (f field) copyTo(to, from document) {
	membersOf(f[0].holder, func(name string, optional bool, _ reflect.Type) {
		if !optional && to[name] == nil {
			to[name] = from[name]
		}
	})
	name := f[0].name
	inner, isStruct := from[name].(document)
	if !isStruct || len(f) == 1 {
		to[name] = from[name]
		return
	}
	if to[name] == nil {
		to[name] = document{}
	}
	f[1:].copyTo(to[name].(document), inner)
}

// versions returns a manifest with the field set, emptied and removed. They are nil if all has no value for it.
func (f field) versions(least, all document) (set, emptied, removed document) {
	if f.holderIn(all) == nil {
		return nil, nil, nil
	}
	set = runtime.DeepCopyJSON(least)
	f.copyTo(set, all)
	emptied, removed = runtime.DeepCopyJSON(set), runtime.DeepCopyJSON(set)
	name := f[len(f)-1].name
	delete(f.holderIn(removed), name)
	switch holder := f.holderIn(emptied); holder[name].(type) {
	case document:
		holder[name] = document{}
	case []any:
		holder[name] = []any{}
	default:
		holder[name] = reflect.Zero(reflect.TypeOf(holder[name])).Interface()
	}
	return set, emptied, removed
}
