package platform_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// fieldsOf returns the paths of a type's fields. It goes into those for which the table has rows of their own.
func fieldsOf(t reflect.Type, prefix string, rows []string) (paths []string) {
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		path, below := prefix+name, prefix+name+"."
		inner := f.Type
		if inner.Kind() == reflect.Slice {
			below = path + "[]."
		}
		if inner.Kind() == reflect.Slice || inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if !slices.ContainsFunc(rows, func(row string) bool { return strings.HasPrefix(row, below) }) {
			paths = append(paths, path)
			continue
		}
		parts := fieldsOf(inner, below, rows)
		if slices.Contains(rows, path) {
			// That row stands for the parts that have none.
			parts = append(slices.DeleteFunc(parts, func(part string) bool { return !slices.Contains(rows, part) }), path)
		}
		paths = append(paths, parts...)
	}
	return paths
}

func TestEveryFieldOfAProfileIsInTheTable(t *testing.T) {
	var rows []string
	for _, row := range platform.SettingRows() {
		rows = append(rows, row.Field)
	}
	fields := fieldsOf(reflect.TypeFor[platformv1.CloudProfileSpec](), "", rows)
	equal(t, "the rows", slices.Sorted(slices.Values(fields)), slices.Sorted(slices.Values(rows)))
}

// settingEdits returns an edit to the profile for each row, as JSON.
func settingEdits() (edits map[string]json.RawMessage) {
	text := string(must(os.ReadFile("testdata/inputs/edits.yaml")))
	check(yaml.Unmarshal([]byte(strings.ReplaceAll(text, "CERTIFICATE", fmt.Sprintf("%q", someCertificates))), &edits))
	return edits
}

// edit merges JSON into the profile, or into each of its versions.
func (w *world) edit(field string, edit json.RawMessage) {
	if !strings.HasPrefix(field, "versions[].") {
		*w.offer = *w.offer.DeepCopy()
		check(json.Unmarshal(edit, w.offer))
		return
	}
	for i := range w.offer.Versions {
		check(json.Unmarshal(edit, &w.offer.Versions[i]))
	}
}

func TestSettingsArriveAsTheTableSays(t *testing.T) {
	edits := settingEdits()
	replaced := map[string][]string{
		platform.ControlPlane: {controlPlaneKey},
		platform.AllMachines:  {controlPlaneKey, generalKey, "pool.gpu"},
	}
	for _, row := range platform.SettingRows() {
		if row.Field == "versions[].version" {
			continue // That is an upgrade, which has tests of its own.
		}
		t.Run(row.Field, func(t *testing.T) {
			if edits[row.Field] == nil {
				t.Fatal("testdata/inputs/edits.yaml has no edit for it")
			}
			edited := func() (w *world, machines clusterAPI) {
				w = newWorld(t).acrossZones()
				withOIDC(w.offer)
				machines = maps.Clone(w.ready().capi)
				before := applied(w.observed)
				w.edit(row.Field, edits[row.Field])
				if w.ready(); row.Taken != platform.AtOnce {
					equal(t, "the children after the edit alone", before, applied(w.observed))
				}
				return w, machines
			}

			w, machines := edited()
			waits := row.Taken == platform.WithVersion || row.Taken == platform.WithRevision
			equal(t, "whether the change is pending", waits, w.xr.Status.ProfileChanged)
			if waits {
				equal(t, "whether it has no name", false, w.xr.Status.Pending[0].Message == "settings")
			}
			before := w.stored()
			w.spec.Revision = "2"
			var got []string
			for _, key := range slices.Sorted(maps.Keys(w.ready().capi)) {
				if w.capi[key][0] != machines[key][0] {
					got = append(got, key)
				}
			}
			equal(t, "what a revision replaces", replaced[row.Replaces], got)
			equal(t, "whether it brings the setting", waits, !reflect.DeepEqual(before, w.stored()))

			w, _ = edited()
			w.spec.Version = patched
			equal(t, "whether it is pending after an upgrade", row.Taken == platform.WithRevision, w.ready().xr.Status.ProfileChanged)
		})
	}
}

// stored returns the blueprint without its revision.
func (w *world) stored() map[string]any {
	stored := convert[map[string]any](json.RawMessage(w.cluster().Annotations[platform.AnnotationBlueprint]))
	delete(stored, "revision")
	return stored
}

// The edits give each Secret and ConfigMap a name that begins with "source-".
func TestEverySourceOfAProfileIsKnown(t *testing.T) {
	w, edits := newWorld(t).acrossZones(), settingEdits()
	for _, field := range slices.Sorted(maps.Keys(edits)) {
		w.edit(field, edits[field])
	}
	want := sets.New(regexp.MustCompile(`source-[a-z]+`).FindAllString(string(must(json.Marshal(w.offer))), -1)...)
	equal(t, "the number of fields that name a source", sourceFields(reflect.TypeFor[platformv1.CloudProfileSpec]()), want.Len())

	offered := platform.SourcesOffered(*w.offer, w.xr.Namespace)
	for _, sources := range [][]platform.Source{offered, must(platform.SourcesOf(w.ready().cluster()))} {
		got := sets.New[string]()
		for _, source := range sources {
			equal(t, "whether "+source.Name+" has a namespace", true, source.Namespace != "")
			got.Insert(source.Name)
		}
		equal(t, "the sources", sets.List(want), sets.List(got))
	}
}

// sourceFields counts the fields below a type that name a Secret or a ConfigMap.
func sourceFields(t reflect.Type) (n int) {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		return sourceFields(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return 0
	}
	for f := range t.Fields() {
		if regexp.MustCompile(`(Secret|ConfigMap)(Ref|Name)$|^Credentials$`).MatchString(f.Name) {
			n++
		} else {
			n += sourceFields(f.Type)
		}
	}
	return n
}

func TestTheDocsHaveTheTable(t *testing.T) {
	const path = "../../../docs/reference/settings.md"
	page := `<!-- Code generated by go test ./internal/compose/platform -run TestTheDocsHaveTheTable -update. DO NOT EDIT. -->

# When a profile's settings arrive

A new cluster takes all of its profile. This table says when a running cluster takes an [edit](../platform.md#editing-a-profile).
A rollout counts as a new revision.

| Field | A running cluster takes it | Machines replaced | Note |
|---|---|---|---|
`
	rows := platform.SettingRows()
	slices.SortFunc(rows, func(a, b platform.SettingRow) int { return strings.Compare(a.Field, b.Field) })
	for _, row := range rows {
		page += fmt.Sprintf("| `%s` | %s | %s | %s |\n", row.Field, row.Taken, row.Replaces, row.Note)
	}
	if *update {
		check(os.WriteFile(path, []byte(page), 0o644))
	}
	equal(t, path, page, string(must(os.ReadFile(path))))
}
