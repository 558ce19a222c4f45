package e2e

import (
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// inside returns an env whose client and tools reach a claim's cluster, through its endpoint.
func (e *env) inside(cluster, namespace string) *env {
	e.Helper()
	kubeconfig := e.file(e.tool("clusterctl", "get", "kubeconfig", cluster, "-n", e.ns))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	e.must(err)
	config.QPS = -1
	kube, err := newClient(config)
	e.must(err)

	plane := *e.ControlPlane
	plane.Kubeconfig, plane.Config = kubeconfig, rest.CopyConfig(config)
	plane.Client, err = client.New(config, client.Options{Scheme: plane.Client.Scheme()})
	e.must(err)
	in := *e
	in.ns = namespace
	in.management = &management{kube: kube, Sandbox: &sandbox.Sandbox{ControlPlane: &plane, Cloud: e.Cloud, Datacenter: e.Datacenter}}
	e.Cleanup(in.describePods)
	return &in
}

func (e *env) describePods() {
	if !e.Failed() {
		return
	}
	for _, args := range []string{"get nodes,pods -A -o wide", "get events -A --field-selector type=Warning"} {
		out, err := e.Run(e.ctx, "kubectl", append(strings.Fields(args), "--request-timeout=20s")...)
		e.Logf("kubectl %s: %v\n%s", args, err, out)
	}
}
