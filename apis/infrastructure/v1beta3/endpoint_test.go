package v1beta3

import "testing"

func TestTheBoundEndpointOutranksTheSpecs(t *testing.T) {
	spec := CloudStackClusterSpec{Binding: &ClusterBinding{}}
	spec.ControlPlaneEndpoint.Host = "192.0.2.1"
	if got := spec.Endpoint(); got != (Endpoint{Host: "192.0.2.1", Port: DefaultAPIServerPort}) {
		t.Errorf("before one is bound, it is %v", got)
	}
	spec.Binding.Endpoint = Endpoint{Host: "192.0.2.2", Port: 443}
	if got := spec.Endpoint(); got != spec.Binding.Endpoint {
		t.Errorf("once one is bound, it is %v", got)
	}
}
