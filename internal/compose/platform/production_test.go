package platform_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
)

// someCertificates are two, and someKey the private key of one.
var someCertificates, someKey = func() (string, string) {
	chain, key, err := cert.GenerateSelfSignedCertKey("example.com", nil, nil)
	check(err)
	return string(chain), string(key)
}()

// noise does not compress.
func noise(length int) string {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)[:length] + "\n"
}

func withOIDC(o *offer, groups ...string) {
	o.APIServer.OIDC = &platformv1.OIDC{IssuerURL: "https://login.example.com", ClientID: "kubernetes"}
	for _, group := range groups {
		o.APIServer.OIDC.Bindings = append(o.APIServer.OIDC.Bindings, platformv1.GroupBinding{Group: group, ClusterRole: "role-of-" + group})
	}
}

func filesOf(config bootstrapv1.KubeadmConfigSpec) map[string]bootstrapv1.File {
	files := map[string]bootstrapv1.File{}
	for _, f := range config.Files {
		files[f.Path] = f
	}
	return files
}

func TestAReleasedClusterTakesSettingsOnlyWhenItAsks(t *testing.T) {
	w := released(t)
	before := applied(w.ready().observed)
	withOIDC(w.offer, "admins")
	w.offer.APIServer.EncryptSecrets, w.offer.WithoutKubeProxy, w.offer.Nodes.Kubelet = true, true, &platformv1.Kubelet{MaxPods: 50}
	w.offer.Limits.MinControlPlaneReplicas, w.offer.AllowedCIDRs.Within = new(int32(5)), []infrav1.CIDR{"198.51.100.0/24"}
	w.offer.Limits.ControlPlaneReplicas = nil
	equal(t, "children", before, applied(w.ready().observed))
	equal(t, "profileChanged", true, w.xr.Status.ProfileChanged)

	w.spec.Version = newer
	equal(t, "flags after an upgrade", nil, w.ready().controlPlane().Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs)
	w.spec.Revision = "2"
	w.settle().wantRefusal(platformv1.ReasonLimitExceeded, "wants at least 5")
	w.offer.Limits.MinControlPlaneReplicas = nil
	config := w.ready().controlPlane().Spec.KubeadmConfigSpec
	equal(t, "profileChanged after a revision", false, w.xr.Status.ProfileChanged)
	equal(t, "the patches", "/etc/kubernetes/patches", config.InitConfiguration.Patches.Directory)
	equal(t, "kube-proxy, which only a new cluster leaves out", nil, config.InitConfiguration.SkipPhases)
	equal(t, "whether Nodes get a zone unasked", false, strings.Contains(fmt.Sprint(convert[any](config)), "topology.kubernetes.io/zone"))
	w.spec.TopologyLabels = new(true)
	equal(
		t,
		"whether they do when asked",
		true,
		strings.Contains(fmt.Sprint(convert[any](w.ready().joinConfig(generalKey))), "topology.kubernetes.io/zone"),
	)
}

func TestARunningControlPlaneGetsItsKeyBeforeItUsesIt(t *testing.T) {
	w := newWorld(t).ready()
	stageOf := func(m machine) string {
		for _, stage := range []string{"reading", "writing"} {
			if strings.Contains(m.Model.InlineConfig, "key:"+stage) {
				return stage
			}
		}
		return "none"
	}
	var history []string
	record := func() {
		stages := sets.New[string]()
		for _, m := range w.capi[controlPlaneKey] {
			stages.Insert(stageOf(m))
		}
		history = slices.Compact(append(history, strings.Join(sets.List(stages), "+")))
	}
	w.offer.APIServer.EncryptSecrets, w.spec.Revision = true, "on"
	w.ready(record)
	w.offer.APIServer.EncryptSecrets, w.spec.Revision = false, "off"
	w.ready(record)
	equal(t, "stages", []string{"none", "none+reading", "reading", "reading+writing", "writing", "reading+writing", "reading"}, history)

	fresh := newWorld(t)
	fresh.offer.APIServer.EncryptSecrets = true
	equal(
		t,
		"a new cluster's",
		"writing",
		filesOf(fresh.render().controlPlane().Spec.KubeadmConfigSpec)["/etc/kubernetes/apiserver/encryption.yaml"].ContentFrom.Secret.Key,
	)
}

func TestBindingsFollowAtOnce(t *testing.T) {
	w := newWorld(t)
	withOIDC(w.offer, "a", "b")
	machines := maps.Clone(w.ready().capi)
	bound := func() map[string]string {
		deliveries := w.ready().deliveries()
		manifest := deliveries[len(deliveries)-1].Manifest
		var list struct{ Items []rbacv1.ClusterRoleBinding }
		check(json.Unmarshal([]byte(manifest), &list))
		groups := map[string]string{}
		for _, binding := range list.Items {
			groups[binding.RoleRef.Name] = ""
			for _, subject := range binding.Subjects {
				groups[binding.RoleRef.Name] += subject.Name
			}
		}
		return groups
	}
	withOIDC(w.offer, "b", "c")
	equal(t, "after an edit", map[string]string{"role-of-a": "", "role-of-b": "oidc:b", "role-of-c": "oidc:c"}, bound())
	equal(t, "profileChanged", false, w.xr.Status.ProfileChanged)
	withOIDC(w.offer, "a", "b")
	w.offer.APIServer.OIDC.IssuerURL = "https://other.example.com"
	equal(t, "with another issuer", map[string]string{"role-of-a": "", "role-of-b": "oidc:b", "role-of-c": ""}, bound())
	w.offer.APIServer.OIDC = nil
	equal(t, "without OIDC", map[string]string{"role-of-a": "", "role-of-b": "", "role-of-c": ""}, bound())
	equal(t, "whether machines were replaced", false, !reflect.DeepEqual(machines, w.capi))
}

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	render := func(bundle string) []bootstrapv1.File {
		w := newWorld(t)
		w.offer.Nodes.TrustedCAs = platformv1.Certificates(bundle)
		return w.render().joinConfig(generalKey).Files
	}
	clean := render(someCertificates)
	equal(t, "files", 2, len(clean))
	for name, bundle := range map[string]string{
		"on Windows":          "\ufeff" + strings.ReplaceAll(someCertificates, "\n", "\r\n"),
		"with OpenSSL's text": "\nsubject=CN = example\n" + strings.TrimSpace(someCertificates),
	} {
		equal(t, name, clean, render(bundle))
	}
}

func TestMistakesInSettings(t *testing.T) {
	for field, tc := range map[string]struct {
		edit  func(*offer)
		words string
	}{
		"addOns[0].name":   {func(o *offer) { withOIDC(o); o.AddOns[0].Name = "oidc-bindings" }, "choose another"},
		"nodes.trustedCAs": {func(o *offer) { o.Nodes.TrustedCAs = platformv1.Certificates(someCertificates + someKey) }, "private key"},
		"apiServer.oidc.ca": {func(o *offer) {
			withOIDC(o)
			o.APIServer.OIDC.CA = platformv1.Certificates(someCertificates[:len(someCertificates)-100])
		}, "cut short"},
		"apiServer.audit.policy": {func(o *offer) {
			o.APIServer.Audit = &platformv1.Audit{Policy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: metadata}]}"}
		}, `"metadata"`},
		"apiServer.oidc.bindings[0].group": {func(o *offer) { withOIDC(o, "${{ cluster.namspace }}") }, "cluster.namespace"},
		"apiServer.extraArgs.--v": {
			func(o *offer) { o.APIServer.ExtraArgs = map[string]platformv1.Scalar{"--v": "2"} }, "without dashes",
		},
		"apiServer.extraArgs.v": {func(o *offer) { o.APIServer.ExtraArgs = map[string]platformv1.Scalar{"v": "{{ x }}"} }, "template"},
		"apiServer.extraArgs.oidc-groups-prefix": {func(o *offer) {
			withOIDC(o)
			o.APIServer.ExtraArgs = map[string]platformv1.Scalar{"oidc-groups-prefix": ""}
		}, "already"},
		"nodes.kubelet.systemReserved.memory": {func(o *offer) {
			o.Nodes.Kubelet = &platformv1.Kubelet{SystemReserved: map[string]platformv1.Scalar{"memory": "1GB"}}
		}, "quantity"},
		"nodes.kubelet.evictionHard": {func(o *offer) {
			o.Nodes.Kubelet = &platformv1.Kubelet{EvictionHard: map[string]platformv1.Scalar{"memory": "5%"}}
		}, "memory.available"},
		"nodes.kubelet.imageGCLowThresholdPercent": {
			func(o *offer) { o.Nodes.Kubelet = &platformv1.Kubelet{ImageGCHighThresholdPercent: 70} }, "70",
		},
		"nodes.files": {func(o *offer) {
			o.Nodes.PreKubeadmCommands = []string{"true"}
			o.Nodes.Files = []platformv1.File{{Path: "/etc/kubernetes/node/pre-kubeadm.sh", Content: "x"}}
		}, "pre-kubeadm.sh"},
		"nodes": {func(o *offer) {
			o.Nodes.Files = []platformv1.File{{Path: "/etc/a", Content: strings.Repeat("\t", 9000)}}
		}, "/etc/a"},
		"allowedCIDRs.default": {func(o *offer) {
			o.AllowedCIDRs = platformv1.AllowListPolicy{Default: []infrav1.CIDR{"10.0.0.0/8"}, Within: []infrav1.CIDR{"10.0.0.0/9"}}
		}, "10.0.0.0/8"},
		"nodes.postKubeadmCommands": {func(o *offer) { o.Nodes.PostKubeadmCommands = []string{"if true; then", "reboot"} }, "Bash"},
		"nodes.kubelet.featureGates": {
			func(o *offer) { o.Nodes.Kubelet = &platformv1.Kubelet{FeatureGates: map[string]bool{"a=b": true}} }, "a=b",
		},
		"apiServer.extraArgs.tls-cipher-suites": {
			func(o *offer) { o.APIServer.ExtraArgs = map[string]platformv1.Scalar{"tls-cipher-suites": `["a","b"]`} }, "commas",
		},
		"nodes.kubelet.containerLogMaxSize": {func(o *offer) {
			o.Nodes.Kubelet = &platformv1.Kubelet{ContainerLogMaxSize: platformv1.Scalar(strings.Repeat("9", 100))}
		}, "quantity"},
		"podCIDR":                        {func(o *offer) { o.PodCIDR = "192.168.0.0/25" }, "each Node takes a /24"},
		"serviceCIDR":                    {func(o *offer) { o.ServiceCIDR = "10.0.0.0/8" }, "/12"},
		"limits.minControlPlaneReplicas": {func(o *offer) { o.Limits.MinControlPlaneReplicas = new(int32(4)) }, "odd"},
	} {
		t.Run(field, func(t *testing.T) {
			w := newWorld(t)
			tc.edit(w.offer)
			found := resolve.CheckSettings(*w.offer)
			if len(found) != 1 || found[0].Field != "spec."+field {
				t.Fatalf("found %v", found)
			}
			w.render().wantRefusal(platformv1.ReasonProfileInvalid, tc.words)
		})
	}
}

func TestAmountsNeedNoQuotes(t *testing.T) {
	render := func(settings string) any {
		w := newWorld(t)
		check(yaml.UnmarshalStrict([]byte(settings), w.offer))
		return applied(w.ready().observed)
	}
	equal(
		t,
		"children",
		render(`{nodes: {kubelet: {systemReserved: {cpu: "1"}, kubeReserved: {cpu: "0.5"}}}, apiServer: {extraArgs: {profiling: "false"}}}`),
		render(`{nodes: {kubelet: {systemReserved: {cpu: 1}, kubeReserved: {cpu: 0.5}}}, apiServer: {extraArgs: {profiling: false}}}`),
	)
}

func TestCoreDNSFollowsTheVersion(t *testing.T) {
	w := newWorld(t)
	tag := func() string {
		return w.ready().controlPlane().Spec.KubeadmConfigSpec.ClusterConfiguration.DNS.ImageTag
	}
	equal(t, "at first", "v1.12.0", tag())
	w.spec.Version = newer
	equal(t, "after an upgrade", "v1.12.1", tag())
	machines := w.machines()
	w.image(newer).CoreDNS, w.spec.Revision = "v1.13.0", "2"
	equal(t, "as the profile says", "v1.13.0", tag())
	w.image(newer).CoreDNS, w.spec.Revision = "", "3"
	equal(t, "once that is removed", "v1.13.0", tag())
	equal(t, "the machines", machines, w.machines())

	w = newWorld(t)
	w.offer.Versions[0].Version, w.spec.Version = "v1.99.0", "v1.99.0"
	w.ready().wantWarnings("CoreDNSUnknown")
}

func TestANewZoneReachesTheAPIServersProxySettings(t *testing.T) {
	w := newWorld(t).acrossZones()
	w.offer.Nodes.Proxy = &platformv1.Proxy{URL: "http://proxy.example.com"}
	before := maps.Clone(w.ready().capi)
	w.offer.Zones, w.spec.Revision = append(w.offer.Zones, platformv1.Zone{Name: "c"}), "2"
	w.ready()
	equal(t, "whether the control plane and the workers were replaced", []bool{true, false},
		[]bool{w.capi[controlPlaneKey][0] != before[controlPlaneKey][0], w.capi[generalKey][0] != before[generalKey][0]})
}

func TestIgnitionReadsMetadataAsText(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	w.image(current).Format = platformv1.FormatIgnition
	commands := w.render().joinConfig(generalKey).PreKubeadmCommands
	read := commands[slices.IndexFunc(commands, func(c string) bool { return strings.Contains(c, "AFTERBURN") })+1]
	const metadata = "COREOS_CLOUDSTACK_SERVICE_OFFERING=Medium (2 cores) $(touch run)\n" +
		"COREOS_CLOUDSTACK_LOCAL_HOSTNAME=node\nCOREOS_CLOUDSTACK_IPV4_LOCAL=10.1.1.5\n"
	check(os.WriteFile(filepath.Join(dir, "metadata"), []byte(metadata), 0o600))
	script := exec.CommandContext(t.Context(), "bash", "-ec", strings.ReplaceAll(read, "/run/metadata/cloudstack", "metadata")+
		"\nprintenv COREOS_CLOUDSTACK_LOCAL_HOSTNAME COREOS_CLOUDSTACK_IPV4_LOCAL; ls")
	script.Dir = dir
	equal(t, "the values, and the files", "node\n10.1.1.5\nmetadata\n", string(must(script.CombinedOutput())))
}

func TestADataDiskHidesNothingOfTheImage(t *testing.T) {
	w := newWorld(t)
	w.offer.Sizes[0].DataDisk = &platformv1.DataDisk{Offering: "disk", MountPath: "/var/lib/containerd"}
	commands := strings.Join(w.render().joinConfig(generalKey).PreKubeadmCommands, "\n")
	order := regexp.MustCompile(`(?s)mountpoint.*stop containerd.*--bind /var/lib /run/image.*` +
		`cp -a /run/image/containerd/\. /var/lib/containerd/.*restart containerd`)
	equal(t, "whether the image's files are copied while containerd is stopped, in\n"+commands, true, order.MatchString(commands))
}

func TestAllowListPolicy(t *testing.T) {
	w := newWorld(t)
	allowed := func() string { return fmt.Sprint(w.ready().infrastructure().Spec.LoadBalancer.AllowedCIDRs) }
	w.offer.AllowedCIDRs.Within = []infrav1.CIDR{"10.0.0.0/8"}
	equal(t, "by default", "[10.0.0.0/8 192.0.2.1/32]", allowed())
	w.offer.AllowedCIDRs.Default = []infrav1.CIDR{"10.1.0.0/16"}
	equal(t, "until a revision", "[10.0.0.0/8 192.0.2.1/32]", allowed())
	w.spec.API.AllowedCIDRs = []infrav1.CIDR{"10.2.0.0/16"}
	equal(t, "as asked", "[10.2.0.0/16 192.0.2.1/32]", allowed())
	w.offer.AllowedCIDRs.Within = []infrav1.CIDR{"10.1.0.0/16"}
	equal(t, "outside a bound that came later", "[10.2.0.0/16 192.0.2.1/32]", allowed())
	w.spec.Revision = "2"
	w.settle().wantRefusal(platformv1.ReasonLimitExceeded, "api.allowedCIDRs has 10.2.0.0/16")
	w.spec.Revision, w.spec.API.AllowedCIDRs = "", nil
	equal(t, "once the team's list is removed", "[10.1.0.0/16 192.0.2.1/32]", allowed())
}

func TestVirtualIPIsAwaitedAndKept(t *testing.T) {
	w := newWorld(t).acrossZones()
	w.spec.API.VirtualIP = ""
	w.settle()
	equal(
		t,
		"state",
		[]any{platformv1.PhaseProvisioning, "waiting for a virtual IP", 0},
		[]any{w.xr.Status.Phase, w.xr.Status.Message, len(w.observed)},
	)
	w.xr.Status.Supplies.VirtualIP = platform.PickVirtualIP(w.Profile, sets.New("203.0.113.1"))
	equal(t, "endpoint", "https://203.0.113.2:6443", w.ready().xr.Status.Endpoint)
	before := applied(w.observed)
	w.xr.Status.Supplies = platformv1.Supplies{}
	equal(t, "children once the status is lost", before, applied(w.ready().observed))
}

func TestRolloutSettings(t *testing.T) {
	w := newWorld(t)
	w.spec.Workers[0].Rollout = platformv1.Rollout{
		MaxSurge:            new(intstr.FromInt32(0)),
		MaxUnavailable:      new(intstr.FromString("50%")),
		DrainTimeoutSeconds: 60,
	}
	spec := w.render().deployment(generalKey).Spec
	update, deletion := spec.Rollout.Strategy.RollingUpdate, spec.Template.Spec.Deletion
	equal(
		t,
		"settings",
		"0 50% 60 420",
		fmt.Sprint(update.MaxSurge, update.MaxUnavailable, *deletion.NodeDrainTimeoutSeconds, *deletion.NodeDeletionTimeoutSeconds),
	)
}
