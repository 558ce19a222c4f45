package monitoring

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/VictoriaMetrics/metricsql"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

const root = "../../../"

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type ruleFile struct {
	Groups []group `json:"groups"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func alerts() (file ruleFile) {
	var resource struct{ Spec ruleFile }
	must(0, yaml.Unmarshal(must(os.ReadFile(root+"examples/operations/alerts.yaml")), &resource))
	return resource.Spec
}

// panels returns the dashboard's queries, as rules that promtool can check.
func panels() (rules []rule) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(0, json.Unmarshal(must(os.ReadFile(root+"examples/operations/dashboard.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, rule{Record: "panel", Expr: target.Expr})
		}
	}
	return rules
}

// promtool runs in a folder that has some rules as rules.yaml, and the alerts' cases.
func promtool(t *testing.T, rules ruleFile, command, file string) {
	t.Helper()
	checkout, dir := must(tools.Find()), t.TempDir()
	must(0, checkout.Require("promtool"))
	must(0, os.CopyFS(dir, os.DirFS("testdata")))
	must(0, os.WriteFile(filepath.Join(dir, "rules.yaml"), must(yaml.Marshal(rules)), 0o600))
	promtool := process.Spec{Name: "promtool", Path: checkout.Program("promtool"), Args: []string{command, "rules", filepath.Join(dir, file)}}
	if out, err := process.Run(t.Context(), promtool); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	promtool(t, alerts(), "test", "alerts.yaml")
	cases := string(must(os.ReadFile("testdata/alerts.yaml")))
	for _, g := range alerts().Groups {
		for _, r := range g.Rules {
			if !strings.Contains(cases, `alertname="`+r.Alert+`"`) {
				t.Errorf("no case has %s fire", r.Alert)
			}
		}
	}
}

func TestTheDashboardHasValidQueries(t *testing.T) {
	promtool(t, ruleFile{[]group{{"dashboard", panels()}}}, "check", "rules.yaml")
}

// served returns the labels of each metric of a fleet that has everything.
func served() map[string][]string {
	var objects []client.Object
	for _, object := range must(controlplane.Decode(must(os.ReadFile(root + "internal/fleet/testdata/fleet.yaml")))) {
		objects = append(objects, object)
	}
	registry, labels := prometheus.NewPedanticRegistry(), map[string][]string{}
	cache := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(objects...).Build()
	registry.MustRegister(fleet.ClusterMetrics(cache, logr.Discard()), fleet.RolloutMetrics(cache, logr.Discard()))
	for _, family := range must(registry.Gather()) {
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels[family.GetName()] = append(labels[family.GetName()], label.GetName())
		}
	}
	return labels
}

func TestQueriesUseWhatIsServed(t *testing.T) {
	metrics := served()
	for _, r := range append(panels(), alerts().Groups[1].Rules...) {
		var have, used []string
		metricsql.VisitAll(must(metricsql.Parse(r.Expr)), func(e metricsql.Expr) {
			switch e := e.(type) {
			case *metricsql.MetricExpr:
				name := e.LabelFilterss[0][0].Value
				if have = append(have, metrics[name]...); metrics[name] == nil {
					t.Errorf("%s: no %s is served", r.Expr, name)
				}
				for _, filter := range e.LabelFilterss[0][1:] {
					used = append(used, filter.Label)
				}
			case *metricsql.AggrFuncExpr:
				used = append(used, e.Modifier.Args...)
			}
		})
		for _, quoted := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(r.Annotations["summary"], -1) {
			used = append(used, quoted[1])
		}
		if missing := slices.DeleteFunc(used, func(label string) bool { return slices.Contains(have, label) }); len(missing) > 0 {
			t.Errorf("%s: its metrics lack the labels %v", r.Expr, missing)
		}
	}
}

func TestTheManualListsEveryMetric(t *testing.T) {
	manual := string(must(os.ReadFile(root + "docs/reference/provider.md")))
	for name := range served() {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/reference/provider.md does not list the metric %s", name)
		}
	}
}
