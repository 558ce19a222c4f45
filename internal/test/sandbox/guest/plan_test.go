package guest

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// cloudConfig returns user data that writes files and runs kubeadm on a configuration.
func cloudConfig(command, config string, files map[string][]byte) []byte {
	text := "## template: jinja\n#cloud-config\nwrite_files:\n- path: /run/kubeadm.yaml\n  content: |\n    " +
		strings.ReplaceAll(config, "\n", "\n    ") + "\n"
	for name, content := range files {
		quoted, _ := json.Marshal(string(content))
		text += fmt.Sprintf("- {path: %s, content: %s}\n", name, quoted)
	}
	return fmt.Appendf(nil, "%sruncmd:\n- kubeadm %s --config /run/kubeadm.yaml\n", text, command)
}

func kubeVIP(address string) map[string][]byte {
	return map[string][]byte{manifestsDir + "/vip.yaml": fmt.Appendf(nil, `
kind: Pod
spec:
  containers:
  - image: registry.example.com/kube-vip:v1
    env:
    - name: cp_enable
      value: "true"
    - name: address
      value: %s
`, address)}
}

func TestNewPlan(t *testing.T) {
	const (
		initV4 = `---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.1
controlPlaneEndpoint: 127.250.0.1
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
`
		joinV3 = `apiVersion: kubeadm.k8s.io/v1beta3
kind: JoinConfiguration
discovery:
  bootstrapToken: {token: a.b, apiServerEndpoint: "127.9.0.1:443", caCertHashes: ["sha256:00"]}
`
	)
	type summary struct {
		Name, ProviderID, Endpoint, VIP string
		APIPort                         int
		// Labels leaves out the three that every Node has.
		Labels map[string]string
		Taints []corev1.Taint
	}
	roleLabels := map[string]string{controlPlaneRole: "", corev1.LabelNodeExcludeBalancers: ""}
	flag := func(name, value string) string {
		return joinV3 + fmt.Sprintf("nodeRegistration: {kubeletExtraArgs: {%s: %q}}", name, value)
	}

	cases := map[string]struct {
		command, config string
		files           map[string][]byte
		want            summary
		wantErr         string
	}{
		"InitWithDefaults": {
			command: "init", config: initV4, files: kubeVIP("127.250.0.1"),
			want: summary{
				Name: "web-1", Endpoint: "127.250.0.1:6443", VIP: "127.250.0.1", APIPort: 6443, Labels: roleLabels,
				Taints: []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}},
			},
		},
		"InitWithListedFlagsAndNoTaint": {
			command: "init", config: initV4 + `localAPIEndpoint: {bindPort: 7443}
nodeRegistration:
  name: '{{ local_hostname }}.example'
  taints: []
  kubeletExtraArgs:
  - name: provider-id
    value: cloudstack:///'{{ ds.meta_data.instance_id }}'`,
			want: summary{
				Name: "web-1.example", ProviderID: "cloudstack:///6f1c", Endpoint: "127.250.0.1:7443", APIPort: 7443,
				Labels: roleLabels, Taints: []corev1.Taint{},
			},
		},
		"WorkerWithMappedFlags": {
			command: "join", files: kubeVIP("127.250.0.1"), config: joinV3 + `nodeRegistration:
  taints: [{key: a, effect: NoExecute}]
  kubeletExtraArgs:
    register-with-taints: b=c:NoSchedule
    node-labels: pool=gpu,node.kubernetes.io/size=l,topology.kubernetes.io/zone={{ v1.availability_zone }}`,
			want: summary{
				Name: "web-1", Endpoint: "127.9.0.1:443",
				Labels: map[string]string{"pool": "gpu", "node.kubernetes.io/size": "l", corev1.LabelTopologyZone: "zone1"},
				Taints: []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectNoExecute}, {Key: "b", Value: "c", Effect: corev1.TaintEffectNoSchedule}},
			},
		},
		"ExternalCloudProvider": {
			command: "join", config: flag("cloud-provider", "external"),
			want: summary{
				Name: "web-1", Endpoint: "127.9.0.1:443", Labels: map[string]string{},
				Taints: []corev1.Taint{{Key: uninitializedTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}},
			},
		},
		"UnsubstitutedHostname": {
			command: "join",
			config:  joinV3 + "nodeRegistration: {name: '{{ ds.meta_data.hostname }}'}",
			wantErr: "CI_MISSING_JINJA_VAR/hostname",
		},
		"RoleLabel":          {command: "join", config: flag("node-labels", "node-role.kubernetes.io/worker="), wantErr: "reserved label"},
		"InvalidLabel":       {command: "join", config: flag("node-labels", "pool=a b"), wantErr: "invalid label"},
		"TaintWithoutEffect": {command: "join", config: flag("register-with-taints", "a=b"), wantErr: "no effect"},
		"OldConfigVersion":   {command: "join", config: strings.ReplaceAll(joinV3, "v1beta3", "v1beta2"), wantErr: "unsupported version"},
		"WrongKind":          {command: "init", config: joinV3, wantErr: "no InitConfiguration"},
		"NoEndpointHost": {
			command: "init",
			config:  strings.ReplaceAll(initV4, "127.250.0.1", `":6443"`),
			wantErr: "invalid control-plane endpoint",
		},
		"UnpinnedCA": {command: "join", config: strings.ReplaceAll(joinV3, `"sha256:00"`, ""), wantErr: "needs caCertHashes"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p, err := newPlan(simulator.Instance{ID: "6f1c", Name: "Web-1", Zone: "zone1", UserData: cloudConfig(tc.command, tc.config, tc.files)})
			if (err == nil) != (tc.wantErr == "") || (err != nil && !strings.Contains(err.Error(), tc.wantErr)) {
				t.Fatalf("got error %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			maps.DeleteFunc(p.node.labels, func(key, _ string) bool { return strings.HasPrefix(key, "kubernetes.io/") })
			got := summary{p.node.name, p.node.providerID, p.endpoint.String(), p.vip, p.apiPort, p.node.labels, p.node.taints}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("newPlan() -want +got:\n%s", diff)
			}
		})
	}
}

func TestLoopbackAddress(t *testing.T) {
	for host, want := range map[string]string{
		"127.250.0.1":     "127.250.0.1:6443",
		"api.localhost":   "127.0.0.1:6443",
		"192.0.2.1":       "",
		"::1":             "",
		"api.example.com": "",
	} {
		got, err := loopbackAddress(endpoint{host, 6443})
		if got != want || (err == nil) != (want != "") {
			t.Errorf("loopbackAddress(%s) = %q, %v; want %q", host, got, err, want)
		}
	}
}
