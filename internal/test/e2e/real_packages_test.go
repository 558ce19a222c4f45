//go:build real

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/xpkg"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/clusterapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/crossplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// expectPackagesToWork makes a cluster of real nodes a management cluster, and claims another from it.
func (e *env) expectPackagesToWork(release xpkg.Builder) {
	e.ns = crossplane.Namespace
	e.installCrossplane()
	for _, name := range []string{clusterapi.Core, clusterapi.Bootstrap, clusterapi.ControlPlane} {
		e.installManager(name)
	}
	e.awaitDeployments()
	e.installPackages(release)
	system := *e

	e.markBaseline()
	e.using(e.cloud).withExtras()
	e.awaitExtras(e.applyKeyPair())
	e.deleteExtras(extra{"SSHKeyPair", "nodes"})

	// The Pod goes while CloudStack has made a VM of which the provider has not heard.
	before := e.calls()
	e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectDropReply, Times: 1}))
	e.must(e.control.SetPace(e.ctx, simulator.Pace{JobSeconds: map[string]float64{"deployVirtualMachine": 10}}))
	team := e.tenant()
	team.applyClaim(e.smallClaim(e.profile(nil)))
	e.eventually("the first VM", func() error { return equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 1) })
	killed := system.kubectl("delete", "pods", "--selector=app.kubernetes.io/name=provider-cloudstack", "--grace-period=1", "--output=name")
	e.must(equal("the number of deleted Pods", len(strings.Fields(killed)), 1))

	e.awaitClaim("demo", 2)
	e.expectNodes("demo")
	for command, want := range map[string]int{"deployVirtualMachine": 2, "createNetwork": 1, "createLoadBalancerRule": 1} {
		e.must(equal("the calls of "+command, e.calls()[command]-before[command], want))
	}
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 2))
	team.deleteClaim("demo")
	system.awaitPackages()
}

// publish does what `make publish` does, for this machine's architecture alone.
func (e *env) publish() xpkg.Builder {
	builder := xpkg.Builder{
		Release:  xpkg.Release{Registry: datacenter.RegistryHost + "/team", Version: sandbox.Version},
		Checkout: e.Checkout.Path(), CLI: e.Checkout.Program("crossplane"), Output: e.TempDir(),
		Architectures: []string{runtime.GOARCH}, Progress: e.Output(),
	}
	e.must(builder.Build(e.ctx))
	e.must(builder.Push(e.ctx))
	return builder
}

// installPackages runs the commands of docs/install.md and docs/extras.md.
func (e *env) installPackages(release xpkg.Builder) {
	e.tool("kubectl", "apply", "-f", filepath.Join(release.Output, xpkg.PrerequisitesFile))
	e.tool("crossplane", "xpkg", "install", "configuration", release.Reference(xpkg.Configuration))
	e.tool("crossplane", "xpkg", "install", "provider", release.Reference(xpkg.Extras))
	e.awaitPackages()
	e.awaitKubectl("the claim's kind", "", "get", "kubernetesclusterclaims,sshkeypairs")
}

// awaitPackages waits until all four are healthy, and checks that each program runs in a Pod that has not crashed.
func (e *env) awaitPackages() {
	e.Helper()
	e.awaitKubectl("the packages to be healthy", strings.Repeat("True ", len(xpkg.Packages)),
		"get", "configurations,providers.pkg.crossplane.io,functions",
		"-o", `jsonpath={range .items[*]}{.status.conditions[?(@.type=="Healthy")].status} {end}`)
	var programs []string
	for _, pod := range list[corev1.PodList](e, client.HasLabels{"pkg.crossplane.io/revision"}).Items {
		programs = append(programs, pod.Labels["app.kubernetes.io/name"])
		e.must(equal("the restarts of "+pod.Name, pod.Status.ContainerStatuses[0].RestartCount, 0))
		if pod.Status.QOSClass == corev1.PodQOSBestEffort {
			e.Errorf("Pod %s requests no resources", pod.Name)
		}
	}
	slices.Sort(programs)
	e.must(equal("the Pods", fmt.Sprint(programs), fmt.Sprint([]string{xpkg.Function.Name, xpkg.Provider.Name, xpkg.Extras.Name})))
}

// installCrossplane installs its own chart, in a namespace that admits only restricted Pods.
func (e *env) installCrossplane() {
	image := datacenter.Image{
		Files:      map[string]string{"/usr/local/bin/crossplane": e.Checkout.Program(crossplane.Program)},
		Entrypoint: []string{"crossplane"}, User: "65532",
	}
	for _, folder := range []string{"crds", "webhookconfigurations"} {
		files, err := filepath.Glob(e.Checkout.Share("crossplane", folder, "*.yaml"))
		e.must(err)
		for _, file := range files {
			image.Files[filepath.Join("/", folder, filepath.Base(file))] = file
		}
	}
	e.must(e.Datacenter.Registry.Push(e.ctx, "example.com/crossplane:v2", image))
	restricted := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns, Labels: restricted}})
	e.tool("helm", "install", "crossplane", e.Checkout.Share("crossplane", "charts", "crossplane"), "--namespace", e.ns,
		"--values", e.Checkout.Path("examples", "operations", "crossplane-values.yaml"),
		"--set", "image.repository=example.com/crossplane,image.tag=v2")
}

// installManager does for one of Cluster API's managers what `clusterctl init` and cert-manager would.
func (e *env) installManager(name string) {
	components, err := clusterapi.Components(e.ctx, e.Checkout, name)
	e.must(err)
	objects, err := controlplane.Decode([]byte(e.tool("clusterctl", "generate", "yaml", "--from", e.file(string(components)))))
	e.must(err)
	ofKind := func(kind string) *unstructured.Unstructured {
		return objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind })]
	}
	deployment, service := &appsv1.Deployment{}, ofKind("Service")
	e.must(kruntime.DefaultUnstructuredConverter.FromUnstructured(ofKind("Deployment").Object, deployment))
	pod := deployment.Spec.Template.Spec
	image := datacenter.Image{Files: map[string]string{"/manager": e.Checkout.Program(name)}}
	e.must(e.Datacenter.Registry.Push(e.ctx, pod.Containers[0].Image, image))

	chain, key, err := cert.GenerateSelfSignedCertKey(service.GetName()+"."+service.GetNamespace()+".svc", nil, nil)
	e.must(err)
	objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == "cert-manager.io" })
	for _, object := range objects {
		controlplane.TrustWebhooks(object, chain)
	}
	ctx, cancel := context.WithTimeout(e.ctx, patience)
	defer cancel()
	e.must(e.ApplyObjects(ctx, objects...))
	e.create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: service.GetNamespace(), Name: pod.Volumes[0].Secret.SecretName},
		Data:       map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key},
	})
}

func (e *env) awaitDeployments() {
	e.Helper()
	e.eventually("Crossplane and Cluster API to run", func() error {
		_, err := e.Run(e.ctx, "kubectl", "wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available", "--timeout=10s")
		return err
	})
}
