package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/bench"
)

func TestAnEmptyWorkloadIsRefused(t *testing.T) {
	for name, a := range map[string]*app{
		"machines": {machines: []int{1, 0}, workload: bench.Workload{Clusters: 1}, runs: 1},
		"clusters": {machines: []int{1}, runs: 1},
		"runs":     {machines: []int{1}, workload: bench.Workload{Clusters: 1}},
	} {
		if err := a.run(&cobra.Command{}, nil); err == nil || !strings.Contains(err.Error(), "at least 1") {
			t.Errorf("no %s gave %v", name, err)
		}
	}
}
