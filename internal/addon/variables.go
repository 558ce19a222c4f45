package addon

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Variables are what an add-on may know of its cluster, by name.
type Variables map[string]string

// VariablesOf returns a cluster's variables.
func VariablesOf(cluster *clusterv1.Cluster) Variables {
	network, endpoint := cluster.Spec.ClusterNetwork, cluster.Spec.ControlPlaneEndpoint
	return Variables{
		"cluster.name":         cluster.Name,
		"cluster.namespace":    cluster.Namespace,
		"cluster.endpointHost": endpoint.Host,
		"cluster.endpointPort": strconv.Itoa(int(endpoint.Port)),
		"cluster.podCIDR":      strings.Join(network.Pods.CIDRBlocks, ","),
		"cluster.serviceCIDR":  strings.Join(network.Services.CIDRBlocks, ","),
	}
}

// variable matches nothing that a shell would accept, so scripts in a manifest stay as they are.
var variable = regexp.MustCompile(`\$\{\{[ \t]*(cluster\.[^{}\n]*?)[ \t]*\}\}`)

// CheckVariables finds a name that is no variable's.
func CheckVariables(text string) error {
	_, err := VariablesOf(&clusterv1.Cluster{}).expand([]byte(text))
	return err
}

func (v Variables) expand(text []byte) ([]byte, error) {
	var expanded []byte
	done := 0
	for _, at := range variable.FindAllSubmatchIndex(text, -1) {
		name := string(text[at[2]:at[3]])
		value, known := v[name]
		if !known {
			return nil, invalid("line %d: there is no variable %.64s; there are %s",
				1+bytes.Count(text[:at[0]], []byte("\n")), name, strings.Join(slices.Sorted(maps.Keys(v)), ", "))
		}
		expanded = append(append(expanded, text[done:at[0]]...), value...)
		done = at[1]
	}
	return append(expanded, text[done:]...), nil
}
