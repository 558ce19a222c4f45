package platform_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 62)
	pools := []platformv1.Name{
		"c",
		"b-c",
		"control-plane",
		"cni",
		platformv1.Name(long + "1"),
		platformv1.Name(long + "2"),
		platformv1.Name(long[:22] + "-y"),
	}
	owners := map[string]string{}
	for _, cluster := range []string{"a", "a-b", "a.b", "1", long + "1", long + "2", long[:29] + ".y"} {
		w := newWorld(t)
		w.xr.Name, w.offer.Limits, w.spec.Workers = cluster, platformv1.Limits{}, nil
		for _, name := range pools {
			w.spec.Workers = append(w.spec.Workers, workers(name, 0))
		}
		for key, child := range w.render().observed {
			id := fmt.Sprintf("%T %s", child, child.GetName())
			if other, taken := owners[id]; taken {
				t.Errorf("%s is both %s and %s of %s", id, other, key, cluster)
			}
			owners[id] = key + " of " + cluster
			problems := append(validation.IsDNS1123Subdomain(child.GetName()), validation.IsValidLabelValue(child.GetName())...)
			for _, value := range child.GetLabels() {
				problems = append(problems, validation.IsValidLabelValue(value)...)
			}
			equal(t, "problems of "+id, nil, problems)
		}
		equal(t, "pools", len(pools), len(w.keys("pool.")))
	}
}

func TestTeamsGetNetworksOfTheirOwn(t *testing.T) {
	network := func(namespace, name string) string {
		w := newWorld(t)
		w.xr.Namespace, w.xr.Name, w.offer.AllowedNamespaces = namespace, name, []string{"*"}
		return w.render().infrastructure().Spec.FailureDomains[0].Zone.Network.Name
	}
	equal(t, "networks", []string{"a-b.c", "a.b-c"}, []string{network("a-b", "c"), network("a", "b-c")})
}

func TestChildrenTakeNoMetadata(t *testing.T) {
	w := newWorld(t)
	w.xr.Labels, w.xr.Annotations = map[string]string{
		"app.kubernetes.io/instance": "app",
	}, map[string]string{
		"argocd.argoproj.io/tracking-id": "app",
	}
	equal(t, "children", applied(newWorld(t).render().observed), applied(w.render().observed))
}

func (w *world) joinConfig(key string) bootstrapv1.KubeadmConfigSpec {
	name := w.deployment(key).Spec.Template.Spec.Bootstrap.ConfigRef.Name
	return w.observed["bootstrap."+name].(*bootstrapv1.KubeadmConfigTemplate).Spec.Template.Spec
}

func TestLabelsAndTaints(t *testing.T) {
	w := newWorld(t).acrossZones()
	pool := &w.spec.Workers[1]
	pool.Labels = map[string]platformv1.LabelValue{
		"plain": "1", "node.kubernetes.io/a": "2", "notk8s.io/a": "3",
		"node-role.kubernetes.io/gpu": "", "team.node-restriction.kubernetes.io/a": "4", "node.cluster.x-k8s.io/a": "5",
	}
	pool.Taints = append(pool.Taints, platformv1.Taint{Key: "spot", Effect: corev1.TaintEffectNoExecute})
	registration := w.render().joinConfig("pool.gpu").JoinConfiguration.NodeRegistration
	deployment := w.deployment("pool.gpu")

	args := map[string]string{}
	for _, arg := range registration.KubeletExtraArgs {
		args[arg.Name] = *arg.Value
	}
	equal(t, "the kubelet's labels", "node.kubernetes.io/a=2,notk8s.io/a=3,plain=1", args["node-labels"])
	// A kubelet that is given one of these does not start.
	equal(t, "Cluster API's labels", map[string]string{
		"node-role.kubernetes.io/gpu": "", "team.node-restriction.kubernetes.io/a": "4", "node.cluster.x-k8s.io/a": "5",
		clusterv1.ClusterNameLabel: "prod", clusterv1.MachineDeploymentNameLabel: deployment.Name,
	}, deployment.Spec.Template.Labels)
	equal(
		t,
		"taints",
		&[]corev1.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}, {Key: "spot", Effect: "NoExecute"}},
		registration.Taints,
	)
	// The autoscaler splits at commas, and trims nothing.
	equal(
		t,
		"the autoscaler's taints",
		"gpu=yes:NoSchedule,spot:NoExecute",
		deployment.Annotations["capacity.cluster-autoscaler.kubernetes.io/taints"],
	)
	// An empty list would take kubeadm's own taint off the control plane.
	equal(t, "the control plane's taints", nil, w.controlPlane().Spec.KubeadmConfigSpec.InitConfiguration.NodeRegistration.Taints)
}

func TestSSH(t *testing.T) {
	w := newWorld(t)
	equal(t, "users without SSH", nil, w.render().joinConfig(generalKey).Users)

	office := []infrav1.CIDR{"198.51.100.0/24"}
	w.spec.SSH = &platformv1.SSH{
		AuthorizedKeys: []string{
			otherKey + " {{ a: comment }}",
			"\ufeff " + publicKey + "\r\n",
			publicKey,
			`from="192.0.2.0/24",no-pty ` + otherKey,
		},
		AllowedCIDRs: office,
	}
	users := w.render().joinConfig(generalKey).Users
	equal(t, "keys", []string{`from="192.0.2.0/24",no-pty ` + otherKey, publicKey, otherKey}, users[0].SSHAuthorizedKeys)
	equal(t, "the control plane's users", users, w.controlPlane().Spec.KubeadmConfigSpec.Users)
	equal(t, "forwarding", infrav1.SSH{Enabled: true, AllowedCIDRs: office}, w.infrastructure().Spec.SSH)
}

func TestADamagedKeyThatMachinesHaveBlocksNoEdit(t *testing.T) {
	w := released(t)
	machines := w.machines()
	w.ready().wantWarnings("KeyDamaged")
	equal(t, "the machines", machines, w.machines())
	w.spec.SSH.AuthorizedKeys = []string{publicKey}
	w.ready().wantWarnings()
}

func TestHealthCheckWaitsForASlowStart(t *testing.T) {
	minutes := func(w *world, key string) map[corev1.ConditionStatus]int32 {
		found := map[corev1.ConditionStatus]int32{}
		for _, c := range w.observed["health."+key].(*clusterv1.MachineHealthCheck).Spec.Checks.UnhealthyNodeConditions {
			found[c.Status] = *c.TimeoutSeconds / 60
		}
		return found
	}
	want := map[corev1.ConditionStatus]int32{corev1.ConditionFalse: 20, corev1.ConditionUnknown: 5}
	old := released(t)
	machines := maps.Clone(old.capi)
	for _, w := range []*world{newWorld(t).render(), old.ready()} {
		equal(t, "the workers' timeouts", want, minutes(w, generalKey))
		equal(t, "the control plane's timeouts", want, minutes(w, controlPlaneKey))
	}
	equal(t, "the released cluster's machines", machines, old.capi)
}
