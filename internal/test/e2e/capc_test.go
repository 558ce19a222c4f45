package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// capc is a second management cluster with real Cluster API, in which the test does what CAPC would.
// It spells CAPC's tags, names and finalizers itself, so that a mistake in ours shows.
type capc struct{ *env }

const failureDomainKind = "CloudStackFailureDomain"

func (e *env) startCAPC() capc {
	source := capc{e.on(sandbox.Options{WithoutCrossplane: true})}
	for _, kind := range []string{infrav1.ClusterKind, infrav1.MachineKind, infrav1.MachineTemplateKind, failureDomainKind} {
		crd := sandbox.BareCRD(kind, "v1beta1")
		e.must(source.Ensure(e.ctx, crd))
		e.must(source.AwaitCRD(e.ctx, crd.Name))
	}
	source.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	return source
}

// publish writes the fields, in spec and status, by which CAPC tells Cluster API that an object is ready.
func (c capc) publish(o client.Object, spec string) {
	c.Helper()
	kind, err := c.kube.GroupVersionKindFor(o)
	c.must(err)
	patch := fmt.Sprintf(`{"metadata":{"finalizers":["%s.infrastructure.cluster.x-k8s.io"]},"spec":{%s}}`, strings.ToLower(kind.Kind), spec)
	c.must(c.kube.Patch(c.ctx, o, client.RawPatch(types.MergePatchType, []byte(patch))))
	c.must(c.kube.Status().Patch(c.ctx, o, client.RawPatch(types.MergePatchType, []byte(`{"status":{"ready":true}}`))))
}

// capcCluster is what CAPC has made for a cluster so far.
type capcCluster struct {
	name, network, rule string
	domain              *unstructured.Unstructured
	groups              []string
}

// provide does CAPC's work until a cluster has so many machines.
func (c capc) provide(name string, machines int) {
	cluster := c.provideNetwork(name)
	c.eventually("CAPC to provide the machines of "+name, func() error {
		provided := 0
		for _, machine := range c.machines(name) {
			xr := get[infrav1.CloudStackMachine](c.env, machine.Spec.InfrastructureRef.Name)
			if xr.Spec.ProviderID == "" && machine.Spec.Bootstrap.DataSecretName != nil && metav1.IsControlledBy(xr, &machine) {
				c.provideMachine(cluster, machine, xr)
			}
			if machine.Spec.ProviderID != "" {
				provided++
			}
		}
		return equal("their number", provided, machines)
	})
}

func (c capc) provideNetwork(name string) *capcCluster {
	xr, zone := get[infrav1.CloudStackCluster](c.env, name), c.idOf("listZones", "zone1")
	cluster, host := &capcCluster{name: name}, xr.Spec.ControlPlaneEndpoint.Host
	if network := xr.Spec.FailureDomains[0].Zone.Network.Name; network == "shared1" {
		cluster.network = c.idOf("listNetworks", network)
	} else {
		cluster.network = c.change("createNetwork", "name", network, "displaytext", network, "zoneid", zone,
			"networkofferingid", c.idOf("listNetworkOfferings", "DefaultIsolatedNetworkOfferingWithSourceNatService"))
		c.tag("Network", cluster.network, "created_by_CAPC", "CAPC_cluster_"+string(xr.UID))
		for _, protocol := range []string{"tcp", "udp", "icmp"} {
			c.change("createEgressFirewallRule", "networkid", cluster.network, "protocol", protocol)
		}
		host = c.publicAddress()
		address := c.change("associateIpAddress", "networkid", cluster.network, "ipaddress", host)
		// A new address does not get the cluster's tag.
		c.tag("PublicIpAddress", address, "created_by_CAPC")
		cluster.rule = c.change("createLoadBalancerRule", "name", "Kubernetes_API_Server", "algorithm", "roundrobin", "protocol", "tcp",
			"publicipid", address, "networkid", cluster.network, "publicport", "6443", "privateport", "6443")
	}

	cluster.domain = &unstructured.Unstructured{}
	cluster.domain.SetGroupVersionKind(infrav1.GroupVersion.WithKind(failureDomainKind))
	cluster.domain.SetNamespace(c.ns)
	cluster.domain.SetName(name + "-domain")
	cluster.domain.SetFinalizers([]string{"cloudstackfailuredomain.infrastructure.cluster.x-k8s.io"})
	controller := *metav1.NewControllerRef(xr, infrav1.GroupVersion.WithKind(infrav1.ClusterKind))
	cluster.domain.SetOwnerReferences([]metav1.OwnerReference{controller})
	c.create(cluster.domain)
	c.publish(xr, fmt.Sprintf(`"controlPlaneEndpoint":{"host":%q,"port":6443}`, host))
	return cluster
}

func (c *cloud) tag(resourceType, id string, keys ...string) {
	for _, key := range keys {
		c.change("createTags", "resourcetype", resourceType, "resourceids", id, "tags[0].key", key, "tags[0].value", "1")
	}
}

var hostnamePlaceholder = regexp.MustCompile(`\{\{\s*ds\.meta_data\.hostname\s*\}\}`)

func (c capc) provideMachine(cluster *capcCluster, machine clusterv1.Machine, xr *infrav1.CloudStackMachine) {
	domain := get[infrav1.CloudStackCluster](c.env, cluster.name).Spec.FailureDomains[0].Name
	bootstrap := get[corev1.Secret](c.env, *machine.Spec.Bootstrap.DataSecretName).Data["value"]
	data := hostnamePlaceholder.ReplaceAll(bootstrap, []byte(machine.Name))
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write(bytes.ReplaceAll(data, []byte("ds.meta_data.failuredomain"), []byte(domain)))
	c.must(err)
	c.must(writer.Close())
	params := []string{
		"name", xr.Name, "displayname", machine.Name, "zoneid", c.idOf("listZones", "zone1"), "networkids", cluster.network,
		"serviceofferingid", c.idOf("listServiceOfferings", xr.Spec.Offering.Name), "userdata", base64.StdEncoding.EncodeToString(zipped.Bytes()),
		"templateid", c.idOf("listTemplates", xr.Spec.Template.Name, "templatefilter", "executable"),
	}
	spec := fmt.Sprintf(`"failureDomainName":%q`, domain)
	if disk := xr.Spec.DiskOffering.Name; disk != "" {
		params = append(params, "diskofferingid", c.idOf("listDiskOfferings", disk))
	}
	if xr.Spec.Affinity == infrav1.AffinityAnti {
		group := c.provideGroup(cluster, metav1.GetControllerOf(&machine), domain)
		params = append(params, "affinitygroupnames", group)
		spec += fmt.Sprintf(`,"cloudstackAffinityRef":{"kind":"CloudStackAffinityGroup","namespace":%q,"name":%q}`, c.ns, strings.ToLower(group))
	}
	vm := c.change("deployVirtualMachine", params...)
	if cluster.rule != "" && isControlPlane(machine) {
		c.change("assignToLoadBalancerRule", "id", cluster.rule, "virtualmachineids", vm)
	}
	edit(c.env, xr.Name, func(xr *infrav1.CloudStackMachine) {
		meta.AddOwnerReference(xr, metav1.OwnerReference{
			APIVersion: cluster.domain.GetAPIVersion(), Kind: failureDomainKind, Name: cluster.domain.GetName(), UID: cluster.domain.GetUID(),
		})
	})
	c.publish(xr, fmt.Sprintf(`%s,"instanceID":%q,"providerID":"cloudstack:///%s"`, spec, vm, vm))
}

func (c capc) provideGroup(cluster *capcCluster, owner *metav1.OwnerReference, domain string) string {
	pool := owner.Kind
	if pool == "MachineSet" {
		pool = fmt.Sprint(owner.Name, "-", owner.UID)
	}
	name := fmt.Sprintf("%s-%s-AntiAffinity-%s-%s", cluster.name, get[clusterv1.Cluster](c.env, cluster.name).UID, pool, domain)
	if !slices.Contains(cluster.groups, name) {
		cluster.groups = append(cluster.groups, name)
		c.change("createAffinityGroup", "name", name, "type", "host anti-affinity")
	}
	return name
}
