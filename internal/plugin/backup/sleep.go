package backup

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// wake changes the backup's copy of a claim's cluster into one that is waking. As it was saved, it would either stop a
// control plane that serves, or never start one that sleeps.
func (c cluster) wake() (woken bool, err error) {
	saved, err := graph.Decode[clusterv1.Cluster](c.Cluster)
	if err != nil {
		return false, err
	}
	blueprint, err := platform.Woken(saved, time.Now())
	if blueprint == "" {
		return false, err
	}
	graph.Annotate(c.Cluster, platform.AnnotationBlueprint, blueprint)
	for _, o := range c.Composites() {
		if o.GetKind() == infrav1.ClusterKind {
			err = errors.Join(err, unstructured.SetNestedField(o.Object, string(cloudv1.PowerRunning), "spec", "controlPlanePower"))
		} else if graph.Text(o, "spec", "binding", "power") != "" {
			err = errors.Join(err, unstructured.SetNestedField(o.Object, string(cloudv1.PowerRunning), "spec", "binding", "power"))
		}
	}
	return true, err
}
