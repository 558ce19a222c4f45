package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// TestSafeDefaults takes one claim through mistakes that would cost it data or uptime.
func TestSafeDefaults(t *testing.T) {
	e := newEnv(t)
	x := e.exposedCluster("net", 1, nil)
	e.step("quorum", (*env).expectQuorumToBeKept)
	e.step("edits", (*env).expectEditsToBeAnswered)
	e.step("waves", func(e *env) { e.expectWavesToSeeNamespaceLabels(x.profile) })
	e.step("drain", func(e *env) { e.expectDrainToWait(e.inside("demo", metav1.NamespaceDefault)) })
	x.delete()
	e.expectBaseline()
}

func (e *env) controlPlaneMachines() []clusterv1.Machine {
	return slices.DeleteFunc(e.machines("demo"), func(m clusterv1.Machine) bool { return !isControlPlane(m) })
}

func (e *env) expectQuorumToBeKept() {
	only := e.controlPlaneMachines()[0].Name
	e.awaitRefusal("the only copy of etcd", "machine", only)
	e.kubectl("annotate", "machine", only, infrav1.AnnotationAllowDeletion+"=")
	e.awaitRefusal("the only copy of etcd", "machine", only)
	e.kubectl("annotate", "machine", only, infrav1.AnnotationAllowDeletion+"-")

	edit(e, "demo", func(c *claim) { c.Spec.ControlPlane.Replicas = 3 })
	e.awaitClaim("demo", 4)
	all := e.controlPlaneMachines()
	e.awaitRefusal("", "machine", all[0].Name)
	err := e.kube.DeleteAllOf(e.ctx, &clusterv1.Machine{}, client.InNamespace(e.ns),
		client.HasLabels{clusterv1.MachineControlPlaneLabel}, client.DryRunAll)
	e.expectWords("the answer to deleting all at once", fmt.Sprint(err), "one at a time")

	const hook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/test"
	e.kubectl("annotate", "machine", all[0].Name, hook+"=")
	remove[clusterv1.Machine](e, all[0].Name)
	e.awaitRefusal("is forbidden", "machine", all[1].Name)
	e.kubectl("annotate", "machine", all[0].Name, hook+"-")
	edit(e, "demo", func(c *claim) { c.Spec.ControlPlane.Replicas = 1 })
	e.awaitMachines("demo", 2, "Running", running)
	e.awaitClaim("demo", 2)
}

func (e *env) expectEditsToBeAnswered() {
	patch := func(spec string) {
		e.kubectl("patch", "kubernetesclusterclaim", "demo", "--type=merge", "-p", `{"spec":`+spec+`}`)
	}
	pools, vms := get[claim](e, "demo").Spec.Workers, e.vmIDs()
	patch(`{"workers":null}`)
	awaitReason[claim](e, "demo", platformv1.TypeAccepted, platformv1.ReasonWorkersDropped, "general")
	edit(e, "demo", func(c *claim) { c.Spec.Workers = pools })
	for _, list := range []string{`["192.0.2.0/24"]`, `[]`} {
		patch(`{"api":{"allowedCIDRs":` + list + `}}`)
		e.awaitClaim("demo", 2)
		allowed := get[infrav1.CloudStackCluster](e, "demo").Spec.LoadBalancer.AllowedCIDRs
		e.must(equal("whether there is an allow-list", len(allowed) > 0, list != `[]`))
	}

	e.kubectl("annotate", "cluster", "demo", clusterv1.PausedAnnotation+"=")
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonPaused)
	e.must(equal("whether the whole cluster is paused", *get[clusterv1.Cluster](e, "demo").Spec.Paused, true))
	e.kubectl("annotate", "cluster", "demo", clusterv1.PausedAnnotation+"-")
	e.awaitClaim("demo", 2)

	// Cluster API's webhook refuses to take CoreDNS back from here.
	e.kubectl("patch", "kubeadmcontrolplane", "demo", "--type=merge", "-p",
		`{"spec":{"kubeadmConfigSpec":{"clusterConfiguration":{"dns":{"imageTag":"v1.12.1"}}}}}`)
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonNotApplied, "denied the request", "imageTag")
	edit(e, get[claim](e, "demo").Spec.Profile, func(p *platformv1.CloudProfile) { p.Spec.Versions[1].CoreDNS = "v1.12.1" })
	e.awaitPending("demo", platformv1.CauseProfile, platformv1.WaitRevision)
	patch(`{"revision":"2"}`)
	e.awaitClaim("demo", 2)
	e.awaitWorkload("demo", "CoreDNS's image", "registry.example.com/coredns:v1.12.1",
		"get", "deployment", "coredns", "-n", "kube-system", "-o", "jsonpath={..image}")
	e.must(equal("the VMs", e.vmIDs(), vms))
}

func (e *env) expectWavesToSeeNamespaceLabels(profile string) {
	e.kubectl("label", "namespace", e.ns, "environment=production")
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.Sizes[1].RootDiskSizeInGB = 30 })
	e.awaitPending("demo", platformv1.CauseProfile, platformv1.WaitRevision)
	e.apply(fmt.Sprintf(`{apiVersion: %s, kind: FleetRollout, metadata: {name: %s}, spec: {profile: %[2]s, paused: true, waves: [`+
		`{name: canary, namespaceSelector: {matchExpressions: [{key: environment, operator: NotIn, values: [production]}]}}, {name: rest}]}}`,
		platformv1.GroupVersion, profile))
	e.eventually("the cluster's wave", func() error {
		turn := cmp.Or(get[claim](e, "demo").Status.Rollout, &platformv1.Assignment{})
		return equal("it", turn.Wave, "rest")
	})
	remove[platformv1.FleetRollout](e, profile)
}

func (e *env) expectDrainToWait(in *env) {
	worker := slices.DeleteFunc(e.machines("demo"), isControlPlane)[0]
	pod := &corev1.Pod{ObjectMeta: in.meta("database"), Spec: corev1.PodSpec{
		NodeName: worker.Status.NodeRef.Name, Containers: []corev1.Container{{Name: "database", Image: "database"}},
	}}
	pod.Labels = map[string]string{"app": "database"}
	e.must(client.IgnoreAlreadyExists(in.kube.Create(e.ctx, &corev1.ServiceAccount{ObjectMeta: in.meta("default")})))
	in.create(pod)
	in.kubectl("patch", "pod", "database", "--subresource=status", "-p",
		`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
	in.kubectl("create", "poddisruptionbudget", "never", "--selector=app=database", "--min-available=1")
	in.kubectl("patch", "poddisruptionbudget", "never", "--subresource=status", "-p",
		`{"status":{"observedGeneration":1,"currentHealthy":1,"desiredHealthy":1,"expectedPods":1,"disruptionsAllowed":0}}`)

	edit(e, "demo", func(c *claim) { c.Spec.Workers[0].Replicas = new(int32(0)) })
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonProgressing, worker.Name, "default/database", "never")
	e.must(equal("the drain's timeout", get[clusterv1.Machine](e, worker.Name).Spec.Deletion.NodeDrainTimeoutSeconds, nil))

	// A machine that has been dead for as long as a health check waits has no Pod to protect.
	e.must(e.cs.SetVMState(e.ctx, vmID(worker), "Stopped"))
	e.eventually("the dead Machine to go", func() error {
		_, _ = in.Run(e.ctx, "kubectl", "patch", "node", worker.Status.NodeRef.Name, "--subresource=status", "-p",
			`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
		machine := &clusterv1.Machine{}
		if err := e.kube.Get(e.ctx, client.ObjectKeyFromObject(&worker), machine); err != nil {
			return client.IgnoreNotFound(err)
		}
		ready := apimeta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
		if ready.Status == metav1.ConditionUnknown {
			ready.LastTransitionTime = metav1.Unix(1, 0)
			_ = e.kube.Status().Update(e.ctx, machine) // The next look tries again.
		}
		return errors.New("it is still there")
	})
	e.awaitClaim("demo", 1)
}
