package e2e

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/support"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/clusterapi"
)

// planted begins each secret that the test makes up. The rest says where it was put.
const planted = "planted-"

func TestSupportBundle(t *testing.T) {
	e := newEnv(t)
	source := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.ns + "-platform", Name: "shipper"},
		StringData: map[string]string{"login": planted + "in-a-secret\n"},
	}
	wanted := e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.Nodes.Files = []platformv1.File{
			{Path: "/etc/inline", Content: planted + "in-a-file"},
			{Path: "/etc/shipper", SecretRef: &platformv1.SecretKeyReference{
				SecretReference: platformv1.SecretReference{Namespace: source.Namespace, Name: source.Name}, Key: "login",
			}},
		}
		p.Spec.Nodes.PostKubeadmCommands = []string{"register " + planted + "in-a-command"}
		p.Spec.APIServer.ExtraArgs = map[string]platformv1.Scalar{"event-ttl": planted + "in-a-flag"}
		p.Spec.Sizes[1].Details = map[string]cloudv1.DetailValue{"vnc.password": planted + "in-a-detail"}
		p.Spec.AddOns = append(p.Spec.AddOns, platformv1.AddOn{
			Name:     "login",
			Manifest: "{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: login}, stringData: {a: " + planted + "in-an-add-on}}",
		})
	}))
	wanted.Spec.Workers[0].Replicas, wanted.Annotations = new(int32(1)), map[string]string{"example.com/token": planted + "in-an-annotation"}
	e.create(source)
	team := e.tenant()
	team.applyClaim(wanted)
	e.awaitClaim("demo", 2)

	watch, keys := &secretWatch{}, e.cs.User()
	watch.collect(e)
	secrets := append([]string{keys.APIKey, keys.SecretKey, planted + "in-a-secret"}, watch.secrets...)
	machine := e.machines("demo")[0]
	bootstrap := get[corev1.Secret](e, *machine.Spec.Bootstrap.DataSecretName).Data["value"]
	leaks := append(slices.Clone(secrets), base64.StdEncoding.EncodeToString(bootstrap), "Authorization: Bearer "+planted+"in-a-header",
		"https://robot:"+planted+"in-a-url@example.com", `{"password":"`+planted+`in-json"}`, "joined with abcdef.0123456789abcdef")
	for i, leak := range leaks {
		e.create(&corev1.Event{
			ObjectMeta: e.meta(fmt.Sprint("leak-", i)), InvolvedObject: corev1.ObjectReference{Namespace: e.ns, Kind: "Machine", Name: machine.Name},
			Reason: "Careless", Message: fmt.Sprintf("it said %.900s", leak),
		})
	}
	e.serveLog(leaks)

	file := filepath.Join(t.TempDir(), "bundle.tar.gz")
	summary := report[support.Summary](e, 0, "", "support-bundle", "demo", "--file", file)
	files := e.unpack(file)
	all := strings.Join(slices.Collect(maps.Values(files)), "\n")
	for name, content := range files {
		for _, secret := range append(secrets, planted, "0123456789abcdef", "PRIVATE KEY", base64.StdEncoding.EncodeToString(bootstrap)[:64]) {
			if at := strings.Index(content, secret); at >= 0 {
				t.Errorf("%s has a secret: %s", name, content[max(0, at-200):at+len(secret)])
			}
		}
	}
	e.expectWords("the bundle's files", strings.Join(slices.Collect(maps.Keys(files)), " "),
		"summary.yaml", "objects/KubernetesClusterClaim/demo.yaml",
		"objects/CloudProfile/", "objects/Provider/", "objects/KubeadmControlPlane/demo.yaml", "objects/Secret/demo-kubeconfig.yaml",
		"objects/VirtualMachine/"+machine.Name, "cloudstack/VirtualMachine/"+machine.Name, "cloudstack/Network/", "cloudstack/LoadBalancerRule/")
	e.expectWords("the events", files["events.yaml"], "Careless", "it said [redacted]", "the cluster is as it was asked for")
	e.expectWords("the log", files["logs/"+e.ns+"/controller/manager.log"], "careless", "is outdated", machine.Name)
	e.expectWords("the VM's state", files["cloudstack/VirtualMachine/"+machine.Name+".yaml"], "state: Running", vmID(machine))
	e.must(equal("whether another cluster's lines are there", strings.Contains(all, "somebody else's"), false))
	e.must(equal("the number of resources being known", summary.Resources > 4, true))

	// A team gets what it may read, and is told of the rest.
	own := report[support.Summary](e, 1, "", "support-bundle", "demo", "--file", file, "--overwrite", "--kubeconfig", team.kubeconfig)
	e.expectWords("the team's gaps", strings.Join(own.Gaps, "\n"), "logs", "the profile", "CloudStack's state")
	e.expectWords("the team's bundle", e.unpack(file)["objects/KubernetesClusterClaim/demo.yaml"], "phase: Ready")
	_, complaint, code := e.plugin("", "support-bundle", "dmeo", "-q")
	e.must(equal("the answer to a wrong name", fmt.Sprint(code, " ", complaint), "2 error: found no cluster dmeo in namespace "+e.ns+"\n"))
	team.deleteClaim("demo")
}

// serveLog gives the sandbox, which has no kubelet, one Pod. Its log is Cluster API's real one, and some careless lines.
func (e *env) serveLog(leaks []string) {
	core, err := e.Processes.Get(clusterapi.Core)
	e.must(err)
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		log, _ := os.ReadFile(core.LogFile)
		fmt.Fprintf(w, "%s\nCluster=\"other/demo\" somebody else's\nCluster=\"%s/shop\" somebody else's\n", log, e.ns)
		fmt.Fprintf(w, "Cluster=\"demo/%s\" somebody else's\n", e.ns)
		fmt.Fprintf(w, `{"msg":"KubeadmConfig is outdated: diff: + register %sin-a-diff","namespace":%q,"name":"demo"}`+"\n", planted, e.ns)
		for _, leak := range leaks {
			fmt.Fprintf(w, "Cluster=\"%s/demo\" careless %q\n", e.ns, leak)
		}
	}))
	e.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: e.ns}, Status: corev1.NodeStatus{
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{
			KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)},
		},
	}}
	pod := &corev1.Pod{ObjectMeta: e.meta("controller"), Spec: corev1.PodSpec{
		NodeName: node.Name, ServiceAccountName: "team", Containers: []corev1.Container{{Name: "manager", Image: "manager"}},
	}}
	pod.Labels = map[string]string{"cluster.x-k8s.io/provider": "cluster-api"}
	e.create(node, pod)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "manager"}}
	e.must(e.kube.Status().Update(e.ctx, pod))
}

// unpack returns a bundle's files by their paths below its folder.
func (e *env) unpack(bundle string) map[string]string {
	file, err := os.Open(bundle)
	e.must(err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	e.must(err)
	files, archive := map[string]string{}, tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		e.must(err)
		content, err := io.ReadAll(archive)
		e.must(err)
		_, name, _ := strings.Cut(header.Name, "/")
		files[name] = string(content)
	}
}
