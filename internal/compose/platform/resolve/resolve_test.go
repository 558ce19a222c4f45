package resolve_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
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
	for _, row := range resolve.Settings {
		rows = append(rows, row.Field)
	}
	fields := fieldsOf(reflect.TypeFor[platformv1.CloudProfileSpec](), "", rows)
	slices.Sort(fields)
	slices.Sort(rows)
	if !slices.Equal(fields, rows) {
		t.Errorf("the profile has the fields\n%v\nand the table the rows\n%v", fields, rows)
	}
}

func TestAuditPoliciesAreReadAsTheAPIServerDoes(t *testing.T) {
	const head = "apiVersion: audit.k8s.io/v1\nkind: Policy\n"
	for policy, words := range map[string]string{
		"---\n# ours\n" + head + "rules: [{level: None, nonResourceURLs: [/healthz*]}]\r\n---\n": "",
		head + "rules: [{level: None, nonResourceURLs: [healthz]}]":                              "nonResourceURLs",
		head + "rules: [{level: None, nonResourceURLs: [/a], resources: [{resources: [pods]}]}]": "both",
		head + "rules: [{level: None, resources: [pods]}]":                                       "resources",
		head + "rules: [{level: None, user: [a]}]":                                               "user",
		head + "omitStages: [Received]\nrules: [{level: None}]":                                  "omitStages",
		head + "rules: [{level: None}]\nrules: [{level: Metadata}]":                              "already set",
		head + "rules: [{level: None}]\n---\n" + head + "rules: [{level: Metadata}]":             "several",
	} {
		var o platformv1.CloudProfileSpec
		o.APIServer.Audit = &platformv1.Audit{Policy: policy}
		if found := resolve.CheckSettings(o); (len(found) == 0) != (words == "") || !strings.Contains(fmt.Sprint(found), words) {
			t.Errorf("%q gives %v, want %q", policy, found, words)
		}
	}
}

func TestOnlyARefreshTakesAnEditedProfile(t *testing.T) {
	profile := &platformv1.CloudProfile{Spec: platformv1.CloudProfileSpec{
		AllowedNamespaces: []string{"*"}, Zones: []platformv1.Zone{{Name: "a"}}, Sizes: []platformv1.Size{{Name: "small"}},
		Versions: []platformv1.Image{{Version: "v1.34.3", Template: "first"}},
	}}
	xr := &platformv1.KubernetesCluster{}
	xr.Spec.Version, xr.Spec.ControlPlane.Size = "v1.34.3", "small"
	from := func(last *blueprint.Blueprint) resolve.Resolver {
		return resolve.From(last, xr, profile, observed.Read("prod", nil), time.Time{})
	}
	first, refused := from(nil).Resolve()
	if refused != nil {
		t.Fatal(refused)
	}
	profile.Spec.Versions[0].Template = "second"
	if same, _ := from(first).Resolve(); same.Stored() != first.Stored() {
		t.Errorf("an edit to the profile alone gives %s", same.Stored())
	}
	if next, _ := from(first).Refreshed().Resolve(); resolve.Differences(first, next) != "image second" {
		t.Errorf("a refresh brings %s", resolve.Differences(first, next))
	}
}
