// Package check tells what manifests would do, and all that is wrong with them, before they are applied.
package check

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

var (
	kindCluster         = clusterv1.GroupVersion.WithKind("Cluster").GroupKind()
	kindInfrastructure  = infrav1.GroupVersion.WithKind(infrav1.ClusterKind).GroupKind()
	kindMachine         = infrav1.GroupVersion.WithKind(infrav1.MachineKind).GroupKind()
	kindMachineTemplate = infrav1.GroupVersion.WithKind(infrav1.MachineTemplateKind).GroupKind()
	kindProfile         = platformv1.GroupVersion.WithKind(platformv1.ProfileKind).GroupKind()
)

// MaxObjects is how many objects one check takes. Each costs a request to the management cluster.
const MaxObjects = 10_000

// Options are what a check works with.
type Options struct {
	// Kube is the management cluster, which is only read and asked for dry runs.
	Kube client.Client
	Pool *cloudstack.Pool
	// Namespace is that of objects which name none.
	Namespace string
	Progress  func(format string, args ...any)
}

type checker struct {
	Options
	Report
	documentSet
	engine *preview.Engine
	// stored has what has been listed in the management cluster.
	stored map[objectKey]documentSet
	needs  []*need
	// addresses are the endpoints in use, once a claim has needed one picked.
	addresses sets.Set[string]
	// unusableVirtualIPs has what the check of each profile in the manifests has found.
	unusableVirtualIPs map[string][]string
	// hibernating are the clusters whose claims ask for hibernation.
	hibernating []client.ObjectKey
}

// Run checks the documents together. Its error means that the check itself could not be made.
func Run(ctx context.Context, o Options, documents []*Document) (Report, error) {
	if len(documents) > MaxObjects {
		return Report{}, fmt.Errorf("the manifests hold %d objects, and one check takes at most %d; check them in parts", len(documents),
			MaxObjects)
	}
	c := &checker{
		Options: o, Report: Report{Clusters: []Cluster{}, Problems: []Problem{}, Warnings: []Problem{}},
		documentSet: newDocumentSet(), engine: preview.New(o.Kube, o.Pool), stored: map[objectKey]documentSet{},
		unusableVirtualIPs: map[string][]string{},
	}
	o.Progress("Validating the objects")
	if err := c.admit(ctx, documents); err != nil {
		return c.Report, err
	}
	for _, d := range c.documents {
		if d.is(kindProfile) {
			if err := c.checkProfile(ctx, d); err != nil {
				return c.Report, err
			}
		}
	}
	for _, d := range c.documents {
		if graph.IsRequest(d.Object) {
			if err := c.renderClaim(ctx, d); err != nil {
				return c.Report, err
			}
		}
	}
	clusters, err := c.clusters(ctx)
	if err != nil {
		return c.Report, err
	}
	for _, cluster := range clusters {
		o.Progress("Checking cluster %s/%s against CloudStack", cluster.Object.GetNamespace(), cluster.Object.GetName())
		if err := c.checkCluster(ctx, cluster); err != nil {
			return c.Report, err
		}
	}
	for _, n := range c.needs {
		c.checkNeed(ctx, n)
	}
	return c.Report, context.Cause(ctx)
}

// admit keeps the documents that matter here, as the API server would store them.
func (c *checker) admit(ctx context.Context, documents []*Document) error {
	namespaces := sets.New[string]()
	for _, d := range documents {
		if d.is(schema.GroupKind{Kind: "Namespace"}) {
			namespaces.Insert(d.Object.GetName())
		}
	}
	for _, d := range documents {
		group := d.Object.GroupVersionKind().Group
		secret, configMap := d.is(schema.GroupKind{Kind: "Secret"}), d.is(schema.GroupKind{Kind: "ConfigMap"})
		ours := strings.Contains(group, "cloudstack.") && strings.HasSuffix(group, ".crossplane.io")
		if !secret && !configMap && !ours && !strings.HasSuffix("."+group, ".cluster.x-k8s.io") {
			continue
		}
		if namespaced, err := c.Kube.IsObjectNamespaced(d.Object); d.Object.GetNamespace() == "" && (namespaced || err != nil) {
			d.Object.SetNamespace(c.Namespace)
		}
		if !c.checkName(d) {
			continue
		}
		c.checkSize(d)
		switch {
		case configMap:
			c.addConfigMap(d)
		case secret:
			c.addSecret(d)
		case c.byKey[d.key()] != nil:
			add(&c.Problems, d.at("metadata.name"), ReasonInvalid, "the manifests have this object twice")
		default:
			if err := c.validate(ctx, d, namespaces); err != nil {
				return err
			}
			c.insert(d)
		}
	}
	if len(c.documents) == 0 {
		add(&c.Warnings, Location{}, ReasonNotChecked, "the manifests have no object of this project or of Cluster API")
	}
	return nil
}

func (c *checker) addSecret(d *Document) {
	secret, err := d.Secret()
	if err != nil {
		// The decoder's words could quote a value.
		add(&c.Warnings, d.at("data"), ReasonUnreadable, "the Secret cannot be decoded, so a stored one is used")
		return
	}
	c.engine.Kube.Add(secret)
}
