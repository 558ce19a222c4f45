package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/VictoriaMetrics/metricsql"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// job is the label that the example PodMonitor gives to the provider's series.
const job = "provider-cloudstack"

func TestMetrics(t *testing.T) {
	const networks = `{gvk="cloudstack.m.crossplane.io/v1alpha1, Kind=Network"}`
	w := newWorld(t, crdsOf("networks", "affinitygroups", "pendingdeletions")...)
	provider := w.start("--poll=500ms", "--settle-period=1s")

	w.network("web")
	w.managed("Network", "lost", "zone: {name: nowhere}")
	provider.awaitSum("crossplane_managed_resource_exists"+networks, 2)
	provider.awaitSum("crossplane_managed_resource_ready"+networks, 1)
	provider.awaitSum("crossplane_managed_resource_synced"+networks, 1)
	provider.awaitSum(`cloudstack_managed_resource_blocked{kind="Network",reason="NotFound"}`, 1)
	provider.awaitSum(`cloudstack_api_calls_total{command="createNetwork",outcome="Success"}`, 1)
	provider.awaitSum(`cloudstack_api_call_duration_seconds_count{command="createNetwork"}`, 1)
	provider.awaitSome("crossplane_managed_resource_first_time_to_reconcile_seconds_count" + networks)
	provider.awaitSum("crossplane_managed_resource_first_time_to_readiness_seconds_count"+networks, 1)

	w.remove(&cloudv1.Network{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "lost"}})
	provider.awaitSum("cloudstack_managed_resource_blocked", 0)
	spare := &cloudv1.Network{}
	w.network("spare")
	w.awaitReady("spare", spare)
	w.remove(spare)
	provider.awaitSum("crossplane_managed_resource_deletion_seconds_count"+networks, 1)

	w.must(w.cloud.AddFault(t.Context(), simulator.Fault{Command: "createAffinityGroup", Effect: simulator.EffectFailJob, Times: 1}))
	started := provider.sum(`cloudstack_jobs_total{result="Started"}`)
	w.affinityGroup("web")
	provider.awaitSum(`cloudstack_jobs_total{result="Started"}`, started+2)
	provider.awaitSum(`cloudstack_jobs_total{result="Failed"}`, 1)
	provider.awaitSome(`cloudstack_jobs_total{result="Done"}`)

	lost := configv1.SecretReference{Namespace: namespace, Name: "lost"}
	pending := configv1.PendingDeletionSpec{
		Object: configv1.DeletedObject{Kind: "Network"}, ID: "1", Config: configv1.ProviderConfigSpec{SecretRef: lost}, SecretCopyRef: lost,
	}
	w.must(w.kube.Create(t.Context(), &configv1.PendingDeletion{ObjectMeta: metav1.ObjectMeta{Name: "lost"}, Spec: pending}))
	provider.awaitSum(`cloudstack_pending_deletions{kind="Network",reason="CredentialsNotFound"}`, 1)

	w.must(w.cloud.SetRole(t.Context(), user, []string{}))
	provider.awaitSome(`cloudstack_api_calls_total{outcome="PermissionDenied"}`)
	w.must(w.cloud.AddFault(t.Context(), simulator.Fault{Command: "*", Effect: simulator.EffectDropReply}))
	w.must(w.cloud.SetRole(t.Context(), user, nil))
	provider.awaitSome(`cloudstack_api_calls_total{outcome="Unavailable"}`)
	provider.awaitSome(`cloudstack_managed_resource_blocked{reason="Unreachable"}`)
	w.must(w.cloud.ClearFaults(t.Context()))
	w.must(w.cloud.AddFault(t.Context(),
		simulator.Fault{Command: "*", Effect: simulator.EffectThrottle, Text: "please retry after 600000 ms."}))
	provider.awaitSome(`cloudstack_api_calls_held_off_total{reason="Throttled"}`)
	provider.awaitSome(`cloudstack_managed_resource_blocked{reason="Throttled"}`)

	samples := provider.scrape()
	w.checkAlerts(samples)
	w.checkPodMonitor()
	manual := w.read(root + "docs/reference/provider.md")
	for _, sample := range samples {
		name := regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(string(sample.Metric[model.MetricNameLabel]), "")
		if (strings.HasPrefix(name, "cloudstack_") || strings.HasPrefix(name, "crossplane_")) && !strings.Contains(manual, "`"+name+"`") {
			t.Fatalf("docs/reference/provider.md does not list the metric %s", name)
		}
	}
}

type alert struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

func (w *world) checkAlerts(samples model.Vector) {
	var file struct {
		Spec struct{ Groups []struct{ Rules []alert } }
	}
	w.must(yaml.Unmarshal([]byte(w.read(root+"examples/operations/alerts.yaml")), &file))
	// The second group is the fleet's, which internal/test/monitoring checks.
	if len(file.Spec.Groups) != 2 || len(file.Spec.Groups[0].Rules) == 0 {
		w.Fatalf("got %+v, want two groups of rules", file.Spec)
	}
	for _, rule := range file.Spec.Groups[0].Rules {
		w.checkAlert(rule, samples)
	}
}

// checkAlert wants a series for each selector, and on it each label that the rule groups by or quotes.
func (w *world) checkAlert(rule alert, samples model.Vector) {
	expr, err := metricsql.Parse(rule.Expr)
	if err != nil {
		w.Errorf("%s: %v", rule.Alert, err)
		return
	}
	var selectors []*metricsql.MetricExpr
	var grouped []string
	metricsql.VisitAll(expr, func(e metricsql.Expr) {
		switch e := e.(type) {
		case *metricsql.MetricExpr:
			selectors = append(selectors, e)
		case *metricsql.AggrFuncExpr:
			grouped = append(grouped, e.Modifier.Args...)
		}
	})
	for _, selector := range selectors {
		series := selected(samples, selector)
		if len(series) == 0 {
			w.Errorf("%s: the provider serves no %s", rule.Alert, selector.AppendString(nil))
			continue
		}
		for _, label := range grouped {
			if series[0].Metric[model.LabelName(label)] == "" {
				w.Errorf("%s: %s has no label %s", rule.Alert, series[0].Metric, label)
			}
		}
	}
	for _, text := range rule.Annotations {
		for _, quoted := range regexp.MustCompile(`\$labels\.(\w+)`).FindAllStringSubmatch(text, -1) {
			if !slices.Contains(grouped, quoted[1]) {
				w.Errorf("%s: the expression does not keep the label %s", rule.Alert, quoted[1])
			}
		}
	}
}

func (w *world) checkPodMonitor() {
	var monitor struct {
		Spec struct {
			Selector metav1.LabelSelector
			JobLabel string
		}
	}
	var runtimeConfig struct {
		Spec struct{ DeploymentTemplate appsv1.Deployment }
	}
	// Each is the first document of its file.
	w.must(yaml.Unmarshal([]byte(w.read(root+"examples/operations/podmonitor.yaml")), &monitor))
	w.must(yaml.Unmarshal([]byte(w.read(root+"cluster/prerequisites/runtime.yaml")), &runtimeConfig))
	pod := runtimeConfig.Spec.DeploymentTemplate.Spec.Template
	if diff := cmp.Diff(pod.Labels, monitor.Spec.Selector.MatchLabels); diff != "" {
		w.Errorf("the PodMonitor does not select the provider (-Pod +selector):\n%s", diff)
	}
	if got := pod.Labels[monitor.Spec.JobLabel]; got != job {
		w.Errorf("the PodMonitor names the job %q, want %q", got, job)
	}
}
