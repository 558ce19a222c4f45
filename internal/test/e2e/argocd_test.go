package e2e

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/xpkg"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/argocd"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	// gitCluster is the name in the kit's example. It gets one control-plane machine and one worker.
	gitCluster         = "web"
	gitUpgradedVersion = "v1.34.3"
)

// TestArgoCD runs the kit in examples/argocd under real Argo CD, with self-heal and pruning on.
func TestArgoCD(t *testing.T) {
	needsSimulator(t, "slow and refused calls")
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	argo, err := argocd.Start(ctx, shared.ControlPlane)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(argo.Stop)
	t.Run("claim", func(t *testing.T) { testClaimInGit(newEnv(t).gitOps(argo)) })
	t.Run("empty host", func(t *testing.T) { testManifestInGit(newEnv(t).gitOps(argo)) })
}

func testClaimInGit(g *gitOps) {
	// The platform Application creates this namespace.
	g.ns = "team-" + g.ns
	a := g.watch(g.ns)
	profile := g.profile(nil)
	g.syncPlatform()
	a.await("generated", a.healthy)

	file := "teams/" + g.ns + "/web.yaml"
	edit(g.env, profile, func(p *platformv1.CloudProfile) {
		p.Spec.AddOns = get[platformv1.CloudProfile](g.env, "production").Spec.AddOns
	})
	manifest := g.kit("teams/team-a/web.yaml", "production", profile, "replicas: 3", "replicas: 1")
	a.rollOut(file, manifest, kubernetesVersion)
	g.awaitAddOn(gitCluster, "cni", gitCluster)
	a.breakAndMend(g.ns + "-platform")

	// The team's project hides cluster-scoped objects, and so could not prune the composite anyway.
	composite := &platformv1.XKubernetesCluster{}
	key := client.ObjectKey{Name: g.kubectl("get", "kubernetesclusterclaim", gitCluster, "-o", "jsonpath={.spec.resourceRef.name}")}
	g.must(g.kube.Get(g.ctx, key, composite))
	g.must(equal("the composite having the claim's tracking annotation", composite.Annotations["argocd.argoproj.io/tracking-id"] != "", true))
	g.argoKubectl("patch", "appproject", g.ns, "--type", "merge", "-p", `{"spec":{"clusterResourceWhitelist":[{"group":"*","kind":"*"}]}}`)
	a.rollOut(file, strings.ReplaceAll(manifest, kubernetesVersion, gitUpgradedVersion), gitUpgradedVersion)
	g.must(g.kube.Get(g.ctx, key, composite))
	prunes := slices.ContainsFunc(a.status.Resources, func(r argocd.Resource) bool { return r.RequiresPruning })
	if composite.DeletionTimestamp != nil || prunes {
		g.Fatalf("Argo CD wants to prune the composite: %+v", a.status)
	}
	g.expectUntracked("kubernetesclusters,clusters,cloudstackclusters,kubeadmcontrolplanes,machinedeployments,cloudstackmachinetemplates," +
		"kubeadmconfigtemplates,machinehealthchecks,clusterresourcesets,configmaps,machines,cloudstackmachines,cloudstack")

	a.deleteCluster(file)
	g.must(equal("the composite being gone", apierrors.IsNotFound(g.kube.Get(g.ctx, key, composite)), true))

	// The project keeps the team to claims, and to its own namespace.
	a.push(map[string]string{file: strings.Replace(manifest, "name: web", "name: web\n  namespace: "+g.ns+"-platform", 1) +
		"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"})
	a.await("refused", func(s argocd.Status) bool {
		results := fmt.Sprint(s.Operation.Result.Resources)
		return strings.Contains(results, "-platform is not permitted in project") &&
			strings.Contains(results, "ConfigMap is not permitted in project")
	})
}

// syncPlatform has the platform Application take over the sandbox's installation and add a team.
func (g *gitOps) syncPlatform() {
	release := xpkg.Release{Registry: g.Registry, Version: sandbox.Version}
	prerequisites, err := release.Prerequisites(g.Checkout.Path())
	g.must(err)
	files := map[string]string{
		"platform/prerequisites.yaml":  string(prerequisites),
		"platform/cni.yaml":            g.sourceOf("crossplane-system", largeAddOn("cni", "${{ cluster.name }}"), "configmap", "cni"),
		"teams/" + g.ns + "/README.md": g.kit("teams/team-a/README.md"),
	}
	for _, name := range []string{"packages", "profile", "team-a", "teams"} {
		name = "platform/" + name + ".yaml"
		files[name] = g.kit(name, "team-a", g.ns, xpkg.Source.Registry, release.Registry, ":v0.2.0", ":"+release.Version,
			"kube-v1.33.5", "kube", "kube-v1.34.3", "kube",
			"crossplane-system\n    name: "+credentialsName, g.ns+"-platform\n    name: "+credentialsName)
	}
	g.commit(files)

	platform := g.watch("cloudstack-platform")
	g.argoKubectl("apply", "-f", g.file(g.kit("platform.yaml")))
	g.Cleanup(func() { g.argoKubectl("delete", "applicationset", "teams", "--ignore-not-found") })
	// Other tests share these objects, so self-heal must not stay on them. Nothing goes with it.
	defer g.argoKubectl("delete", "application", platform.name)
	platform.awaitSettled()
}

var endpointHost = regexp.MustCompile(`(?m)^    host: .*$`)

func testManifestInGit(g *gitOps) {
	template := cmp.Or(capcTemplate("cluster-template.yaml"), g.example("cluster-template.yaml"))
	generated := endpointHost.ReplaceAllString(g.generate(template, gitCluster, 1, 1), `    host: ""`)
	objects, err := controlplane.Decode([]byte(generated))
	g.must(err)
	protection := map[string]string{
		"Cluster":             "Prune=confirm,Delete=confirm",
		infrav1.ClusterKind:   "Prune=false,Delete=false",
		"KubeadmControlPlane": "Prune=false,Delete=false",
	}
	var documents []string
	for _, object := range objects {
		if options, ok := protection[object.GetKind()]; ok {
			object.SetAnnotations(map[string]string{"argocd.argoproj.io/sync-options": options})
		}
		document, err := yaml.Marshal(object)
		g.must(err)
		documents = append(documents, string(document))
	}
	manifest := strings.Join(documents, "---\n")
	g.must(equal("the number of empty hosts", strings.Count(manifest, `host: ""`), 1))

	g.commit(map[string]string{"clusters/" + g.ns + "/README.md": "The folder outlasts the cluster.\n"})
	a := g.watch(g.ns)
	g.argoKubectl("apply", "-f", g.file(g.kit("cluster-api.yaml", "legacy", g.ns)))
	g.Cleanup(func() { g.argoKubectl("delete", "application", a.name) })

	file := "clusters/" + g.ns + "/web.yaml"
	a.rollOut(file, manifest, kubernetesVersion)
	host := get[infrav1.CloudStackCluster](g.env, gitCluster).Spec.ControlPlaneEndpoint.Host
	g.must(equal("the host", host, g.made(simulator.KindPublicIP)[0].Name))
	a.breakAndMend(g.ns)
	a.rollOut(file, strings.ReplaceAll(manifest, kubernetesVersion, gitUpgradedVersion), gitUpgradedVersion)
	g.must(equal("the host", get[infrav1.CloudStackCluster](g.env, gitCluster).Spec.ControlPlaneEndpoint.Host, host))
	// Cluster API itself copies a MachineDeployment's annotations to its MachineSets, but Argo CD
	// never prunes an object that has an owner.
	g.expectUntracked("machines,cloudstackmachines,kubeadmconfigs,cloudstack")
	a.deleteCluster(file)
}

// rollOut commits a cluster. The first time that it is Healthy, it must be all that was asked for.
func (a *app) rollOut(file, manifest, version string) {
	a.Helper()
	a.must(a.control.SetPace(a.ctx, simulator.Pace{JobSeconds: map[string]float64{"associateIpAddress": 3}}))
	a.mayDegrade = false
	a.push(map[string]string{file: manifest})
	progressed := false
	a.await("Healthy at "+version, func(s argocd.Status) bool {
		progressed = progressed || a.synced(s) && s.Health.Status == argocd.Progressing
		return a.healthy(s)
	})
	a.must(equal("having been Progressing", progressed, true))
	machines := a.machines(gitCluster)
	for _, m := range machines {
		if !running(m) || m.Status.NodeInfo == nil || m.Status.NodeInfo.KubeletVersion != version {
			a.Fatalf("Healthy came early: Machine %s is %s, at %s", m.Name, m.Status.Phase, m.Spec.Version)
		}
	}
	a.must(equal("the number of Machines", len(machines), 2))
	conditions := get[clusterv1.Cluster](a.env, gitCluster).Status.Conditions
	a.must(equal("Available", apimeta.IsStatusConditionTrue(conditions, clusterv1.ClusterAvailableCondition), true))
	a.awaitSettled()
	a.steady = true
}

// breakAndMend causes two faults in turn. Each must show with its cause, and then clear.
func (a *app) breakAndMend(secretNamespace string) {
	a.Helper()
	const refusal = "the router is being rebooted"
	// The first call is the test's own; the provider's attempts to undo it fail.
	a.must(a.control.AddFault(a.ctx, simulator.Fault{
		Command: "updateLoadBalancerRule", Effect: simulator.EffectError, Skip: 1, Text: refusal,
	}))
	a.change("updateLoadBalancerRule", "id", a.made(simulator.KindLoadBalancerRule)[0].ID, "algorithm", "source")
	a.awaitDegraded("LoadBalancerRule", refusal)
	a.must(a.control.ClearFaults(a.ctx))
	a.await("Healthy again", a.healthy)

	setKey := func(key string) {
		secret := &corev1.Secret{}
		a.must(a.kube.Get(a.ctx, client.ObjectKey{Namespace: secretNamespace, Name: credentialsName}, secret))
		before := secret.DeepCopy()
		secret.Data["secret-key"] = []byte(key)
		a.must(a.kube.Patch(a.ctx, secret, client.MergeFrom(before)))
	}
	setKey("mistyped")
	a.awaitDegraded("unable to verify user credentials")
	setKey(a.cs.User().SecretKey)
	a.await("Healthy again", a.healthy)
}

// deleteCluster removes a cluster's file. Once the Application is empty, nothing may be left.
func (a *app) deleteCluster(file string) {
	a.Helper()
	a.prune(file, func() {
		if get[clusterv1.Cluster](a.env, gitCluster).DeletionTimestamp != nil || len(a.made(simulator.KindVirtualMachine)) != 2 {
			a.Fatal("the deletion began before it was confirmed")
		}
	})
	a.expectBaseline()
	a.eventually("the cluster's objects to go", func() error {
		return equal("what is left", a.kubectl("get", "-o", "name",
			"kubernetesclusters,clusters,cloudstackclusters,kubeadmcontrolplanes,machinedeployments,"+
				"cloudstackmachinetemplates,kubeadmconfigtemplates,managed,providerconfigs.cloudstack.m.crossplane.io"), "")
	})
}

// expectUntracked checks that Argo CD's labels and annotations have not spread to some kinds.
func (e *env) expectUntracked(kinds string) {
	e.Helper()
	metadata := e.kubectl("get", kinds, "-o", `jsonpath={range .items[*]}{.kind} {.metadata.labels} {.metadata.annotations}{"\n"}{end}`)
	for line := range strings.Lines(metadata) {
		if strings.Contains(line, "argocd.argoproj.io") || strings.Contains(line, "app.kubernetes.io/instance") {
			e.Errorf("Argo CD's metadata reached a child: %s", line)
		}
	}
}
