package check

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatTheLoadBalancerCannotTakeIsReported(t *testing.T) {
	var ranges []string
	for i := range 14 {
		ranges = append(ranges, fmt.Sprintf("198.51.%d.128/25", 100+i))
	}
	long := edit(cluster, "demo-net", "tier, vpc: {name: vpc, cidr: 10.20.0.0/16}",
		"port: 6443}", "port: 6443}\n  loadBalancer: {allowedCIDRs: ["+strings.Join(ranges, ", ")+"]}")
	for name, tc := range map[string]struct{ manifests, problem, warning string }{
		"a long allow-list": {manifests: long, problem: "loadBalancer.allowedCIDRs is too long"},
		"port 53":           {manifests: edit(cluster, "port: 6443", "port: 53"), problem: "controlPlaneEndpoint.port: CloudStack balances no"},
		"port 8081":         {manifests: edit(cluster, "port: 6443", "port: 8081"), warning: "haproxy.stats.port"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := must(newFixture(t).run(tc.manifests))
			problems, warnings := fmt.Sprint(report.Problems), fmt.Sprint(report.Warnings)
			if !strings.Contains(problems, tc.problem) || !strings.Contains(warnings, tc.warning) || tc.problem == "" && len(report.Problems) > 0 {
				t.Errorf("problems %s, warnings %s", problems, warnings)
			}
		})
	}
}
