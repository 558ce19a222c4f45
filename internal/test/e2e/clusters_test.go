package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const kubernetesVersion = "v1.33.5"

type reason = xpv2.ConditionReason

func (e *env) example(name string) string { return e.Checkout.Path("examples", "cluster-api", name) }

// capcTemplate returns the path of one of CAPC's own templates, or "" if they are not at hand.
func capcTemplate(name string) string {
	if dir := os.Getenv("CAPC_MANIFESTS"); dir != "" {
		return filepath.Join(dir, name)
	}
	return ""
}

// generate renders a template with clusterctl. Variables are KEY=value pairs.
func (e *env) generate(template, name string, controlPlanes, workers int, variables ...string) string {
	e.Helper()
	out, err := e.RunWith(e.ctx, append([]string{
		"CLUSTER_ENDPOINT_IP=",
		"CLOUDSTACK_FD1_SECRET_NAMESPACE=" + e.ns,
		"CLOUDSTACK_ZONE_NAME=zone1",
		"CLOUDSTACK_NETWORK_NAME=" + name,
		"CLOUDSTACK_CONTROL_PLANE_MACHINE_OFFERING=medium",
		"CLOUDSTACK_WORKER_MACHINE_OFFERING=medium",
		"CLOUDSTACK_TEMPLATE_NAME=kube",
	}, variables...), "clusterctl", "generate", "cluster", name, "--from", template, "--target-namespace", e.ns,
		"--kubernetes-version", kubernetesVersion,
		"--control-plane-machine-count", strconv.Itoa(controlPlanes), "--worker-machine-count", strconv.Itoa(workers))
	e.must(err)
	return string(out)
}

func (e *env) apply(manifest string, flags ...string) string {
	e.Helper()
	return e.kubectl(append([]string{"apply", "-f", e.file(manifest)}, flags...)...)
}

func domain(name, zone, network string) infrav1.FailureDomain {
	return infrav1.FailureDomain{
		Name:        name,
		ACSEndpoint: infrav1.SecretReference{Name: credentialsName},
		Zone: infrav1.Zone{
			Identifier: infrav1.Identifier{Name: zone},
			Network:    infrav1.Network{Identifier: infrav1.Identifier{Name: network}},
		},
	}
}

func isolated(network string) infrav1.ClusterSettings {
	return infrav1.ClusterSettings{FailureDomains: []infrav1.FailureDomain{domain("one", "zone1", network)}}
}

// onShared has no load balancer, so it is the quickest to provision.
func (e *env) onShared(n int) infrav1.ClusterSettings {
	settings := isolated("shared1")
	settings.ControlPlaneEndpoint.Host = e.virtualIP(n)
	return settings
}

func infraRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

// bareCluster creates a Cluster without a control plane provider. Its machines get ready-made
// bootstrap data and boot no guest, which makes it quick.
func (e *env) bareCluster(name string, settings infrav1.ClusterSettings) {
	e.Helper()
	e.create(
		e.bootstrapSecret(name),
		&infrav1.CloudStackCluster{ObjectMeta: e.meta(name), Spec: infrav1.CloudStackClusterSpec{ClusterSettings: settings}},
		&clusterv1.Cluster{ObjectMeta: e.meta(name), Spec: clusterv1.ClusterSpec{InfrastructureRef: infraRef(infrav1.ClusterKind, name)}})
}

// kubeadmCluster creates a Cluster whose control plane is known to run on its own machines, but can get none.
func (e *env) kubeadmCluster(name string, settings infrav1.ClusterSettings) {
	e.Helper()
	controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: e.meta(name)}
	controlPlane.Spec.Version = kubernetesVersion
	controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = infraRef(infrav1.MachineTemplateKind, "missing")
	e.create(
		controlPlane,
		&infrav1.CloudStackCluster{ObjectMeta: e.meta(name), Spec: infrav1.CloudStackClusterSpec{ClusterSettings: settings}},
		&clusterv1.Cluster{ObjectMeta: e.meta(name), Spec: clusterv1.ClusterSpec{
			InfrastructureRef: infraRef(infrav1.ClusterKind, name),
			ControlPlaneRef: clusterv1.ContractVersionedObjectReference{
				APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: name,
			},
		}})
}

func (e *env) bootstrapSecret(cluster string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: e.meta(cluster + "-bootstrap"), StringData: map[string]string{"value": bootstrapData}}
}

const bootstrapData = "#!/bin/sh\necho confidential-bootstrap-data {{ ds.meta_data.hostname }} ds.meta_data.failuredomain\n"

func machineOf(offering string) infrav1.MachineSettings {
	return infrav1.MachineSettings{Offering: infrav1.Identifier{Name: offering}, Template: infrav1.Identifier{Name: "kube"}}
}

func machineSpec(cluster, kind, name string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName:       cluster,
		Bootstrap:         clusterv1.Bootstrap{DataSecretName: new(cluster + "-bootstrap")},
		InfrastructureRef: infraRef(kind, name),
	}
}

// pool adds a MachineDeployment to a bare cluster.
func (e *env) pool(cluster, name string, replicas int32, settings infrav1.MachineSettings) {
	e.Helper()
	e.create(
		&infrav1.CloudStackMachineTemplate{
			ObjectMeta: e.meta(name),
			Spec:       infrav1.CloudStackMachineTemplateSpec{Template: infrav1.MachineTemplateResource{Spec: settings}},
		},
		&clusterv1.MachineDeployment{ObjectMeta: e.meta(name), Spec: clusterv1.MachineDeploymentSpec{
			ClusterName: cluster,
			Replicas:    &replicas,
			Selector:    metav1.LabelSelector{MatchLabels: map[string]string{"pool": name}},
			Template: clusterv1.MachineTemplateSpec{
				ObjectMeta: clusterv1.ObjectMeta{Labels: map[string]string{"pool": name}},
				Spec:       machineSpec(cluster, infrav1.MachineTemplateKind, name),
			},
		}})
}

// machine adds one Machine to a bare cluster.
func (e *env) machine(cluster, name string, controlPlane bool, settings infrav1.MachineSettings) {
	e.Helper()
	e.create(&infrav1.CloudStackMachine{ObjectMeta: e.meta(name), Spec: infrav1.CloudStackMachineSpec{MachineSettings: settings}},
		e.machineFor(cluster, name, controlPlane))
}

func (e *env) machineFor(cluster, name string, controlPlane bool) *clusterv1.Machine {
	machine := &clusterv1.Machine{ObjectMeta: e.meta(name), Spec: machineSpec(cluster, infrav1.MachineKind, name)}
	if controlPlane {
		machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	}
	return machine
}

func (e *env) scale(deployment string, replicas int32) {
	edit(e, deployment, func(d *clusterv1.MachineDeployment) { d.Spec.Replicas = &replicas })
}

func inCluster(name string) client.ListOption {
	return client.MatchingLabels{clusterv1.ClusterNameLabel: name}
}

func (e *env) machines(cluster string) []clusterv1.Machine {
	return list[clusterv1.MachineList](e, inCluster(cluster)).Items
}

func (e *env) infraMachines(cluster string) []infrav1.CloudStackMachine {
	return list[infrav1.CloudStackMachineList](e, inCluster(cluster)).Items
}

// awaitMachines waits until a cluster has exactly so many Machines, none going, all passing a check.
func (e *env) awaitMachines(cluster string, count int, state string, check func(clusterv1.Machine) bool) {
	e.Helper()
	e.eventually(fmt.Sprintf("%d Machines of %s to be %s", count, cluster, state), func() error {
		machines := e.machines(cluster)
		for _, machine := range machines {
			if machine.DeletionTimestamp != nil || !check(machine) {
				return fmt.Errorf("%s is %s", machine.Name, machine.Status.Phase)
			}
		}
		return equal("the number of Machines", len(machines), count)
	})
}

func (e *env) awaitProvisioned(cluster string, count int) {
	e.Helper()
	e.awaitMachines(cluster, count, "provisioned", func(m clusterv1.Machine) bool {
		provisioned := m.Status.Initialization.InfrastructureProvisioned
		return provisioned != nil && *provisioned && m.Spec.ProviderID != ""
	})
}

func running(m clusterv1.Machine) bool {
	return m.Status.Phase == string(clusterv1.MachinePhaseRunning)
}

func (e *env) awaitAvailable(cluster string, machines int) {
	e.Helper()
	e.awaitMachines(cluster, machines, "Running", running)
	e.eventually("Cluster "+cluster+" to be Available", func() error {
		conditions := get[clusterv1.Cluster](e, cluster).Status.Conditions
		if !apimeta.IsStatusConditionTrue(conditions, clusterv1.ClusterAvailableCondition) {
			return fmt.Errorf("%+v", apimeta.FindStatusCondition(conditions, clusterv1.ClusterAvailableCondition))
		}
		return nil
	})
}

// awaitReason waits for a condition with a reason, and a message with each of some words.
func awaitReason[T any, P interface {
	object[T]
	resource.Conditioned
}](e *env, name string, condition xpv2.ConditionType, reason xpv2.ConditionReason, words ...string) {
	e.Helper()
	e.eventually(fmt.Sprintf("%s of %s to be %s", condition, name, reason), func() error {
		got := get[T, P](e, name).GetCondition(condition)
		if got.Reason != reason || !containsAll(got.Message, words) {
			return fmt.Errorf("it is %s: %s; want the words %q", got.Reason, got.Message, words)
		}
		return nil
	})
}

func (e *env) awaitCluster(name string, reason xpv2.ConditionReason, words ...string) {
	e.Helper()
	awaitReason[infrav1.CloudStackCluster](e, name, infrav1.TypeResourcesReady, reason, words...)
}

func (e *env) awaitMachine(name string, reason xpv2.ConditionReason, words ...string) {
	e.Helper()
	awaitReason[infrav1.CloudStackMachine](e, name, infrav1.TypeResourcesReady, reason, words...)
}

// deleteClusters deletes Clusters and waits for them to go.
func (e *env) deleteClusters(names ...string) {
	e.Helper()
	for _, name := range names {
		remove[clusterv1.Cluster](e, name)
	}
	for _, name := range names {
		awaitGone[clusterv1.Cluster](e, name)
	}
}

// tearDown deletes the last Clusters. The moment they are gone, nothing of theirs may be left.
func (e *env) tearDown(names ...string) {
	e.Helper()
	e.deleteClusters(names...)
	e.expectBaseline()
	e.must(e.noneOf(managedKinds()...))
}

// managedKinds are the kinds that composites compose.
func managedKinds() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{configv1.GroupVersion.WithKind(configv1.ProviderConfigKind)}
	for _, kind := range cloudv1.Kinds() {
		kinds = append(kinds, cloudv1.GroupVersion.WithKind(kind.Name))
	}
	return kinds
}

func compositeKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{infrav1.GroupVersion.WithKind(infrav1.ClusterKind), infrav1.GroupVersion.WithKind(infrav1.MachineKind)}
}

func (e *env) metadataOf(kind schema.GroupVersionKind) []metav1.PartialObjectMetadata {
	e.Helper()
	all := &metav1.PartialObjectMetadataList{}
	all.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	e.must(e.kube.List(e.ctx, all, client.InNamespace(e.ns)))
	return all.Items
}

// noneOf names an object of these kinds, if one is left.
func (e *env) noneOf(kinds ...schema.GroupVersionKind) error {
	for _, kind := range kinds {
		if left := e.metadataOf(kind); len(left) > 0 {
			return fmt.Errorf("%s %s is left, with finalizers %v", kind.Kind, left[0].Name, left[0].Finalizers)
		}
	}
	return nil
}

func (e *env) awaitNoObjects() {
	e.Helper()
	owners := []schema.GroupVersionKind{clusterv1.GroupVersion.WithKind("Cluster"), clusterv1.GroupVersion.WithKind("Machine")}
	e.eventually("all objects to go", func() error { return e.noneOf(slices.Concat(owners, compositeKinds(), managedKinds())...) })
}

func vmID(m clusterv1.Machine) string {
	return strings.TrimPrefix(m.Spec.ProviderID, infrav1.ProviderIDPrefix)
}

func isControlPlane(m clusterv1.Machine) bool {
	_, labelled := m.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// awaitMembers waits until there are so many load balancer rules, and the members of each are
// exactly the live control-plane VMs.
func (e *env) awaitMembers(cluster string, rules int) {
	e.Helper()
	e.eventually("the load balancer's members", func() error {
		var want []string
		for _, machine := range e.machines(cluster) {
			if isControlPlane(machine) {
				want = append(want, vmID(machine))
			}
		}
		slices.Sort(want)
		found := e.made(simulator.KindLoadBalancerRule)
		for _, rule := range found {
			if !slices.Equal(rule.Members, want) {
				return fmt.Errorf("rule %s has %v, want %v", rule.Name, rule.Members, want)
			}
		}
		return equal("the number of rules", len(found), rules)
	})
}

// workload runs kubectl in a cluster, with the kubeconfig that clusterctl gives.
func (e *env) workload(cluster string, args ...string) (string, error) {
	kubeconfig := e.file(e.tool("clusterctl", "get", "kubeconfig", cluster, "-n", e.ns))
	out, err := e.Run(e.ctx, "kubectl", append([]string{"--kubeconfig", kubeconfig, "--request-timeout=20s"}, args...)...)
	return string(out), err
}

// expectNodes checks that each Machine, and nothing else, is a Node with its provider ID, and that
// a cloud controller would find the same VM by that ID and by the Node's name.
func (e *env) expectNodes(cluster string) {
	e.Helper()
	e.eventually("the Nodes to match the Machines", func() error {
		out, err := e.workload(cluster, "get", "nodes", "-o", `jsonpath={range .items[*]}{.metadata.name}={.spec.providerID} {end}`)
		var want []string
		for _, machine := range e.machines(cluster) {
			want = append(want, machine.Name+"="+machine.Spec.ProviderID)
		}
		return cmp.Or(err, equal("the Nodes", strings.TrimSpace(out), strings.Join(want, " ")))
	})
	for _, machine := range e.machines(cluster) {
		e.must(equal("the VM named "+machine.Name, e.idOf("listVirtualMachines", machine.Name, "name", machine.Name), vmID(machine)))
	}
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, want %v", what, got, want)
	}
	return nil
}
