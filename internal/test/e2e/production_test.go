package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// awkwardText is what cloud-init's templates, YAML or a shell would each change.
const awkwardText = "  {{ ds.meta_data.instance_id }} {% raw %} ${#list} ds.meta_data.failuredomain\r\n\tü\n\n"

// productionProfile is the example for this test's cloud, with the settings that an example cannot have.
func (e *env) productionProfile(change func(*platformv1.CloudProfileSpec)) (name string) {
	e.Helper()
	return e.profile(func(p *platformv1.CloudProfile) {
		example, own := &platformv1.CloudProfile{}, p.Spec
		e.readExample(example, "claim", "production-profile.yaml")
		p.Spec = example.Spec
		p.Spec.AllowedNamespaces, p.Spec.Credentials, p.Spec.AddOns = own.AllowedNamespaces, own.Credentials, own.AddOns

		nodes, ca := &p.Spec.Nodes, platformv1.Certificates(e.Certificates.CA)
		nodes.RegistryMirrors[0].SecretRef.Namespace, nodes.Files[1].SecretRef.Namespace = own.Credentials.Namespace, own.Credentials.Namespace
		nodes.RegistryMirrors[0].CA, nodes.TrustedCAs, p.Spec.APIServer.OIDC.CA = ca, ca, ca
		nodes.Proxy.SecretRef = nodes.RegistryMirrors[0].SecretRef
		nodes.Files = append(nodes.Files, platformv1.File{Path: "/etc/awkward", Content: awkwardText, Only: platformv1.RoleWorkers})
		nodes.PostKubeadmCommands = []string{`echo "${#HOSTNAME} {{ x }}"`}
		change(&p.Spec)
	})
}

func (e *env) createProductionSecrets() {
	e.Helper()
	for name, data := range map[string]map[string]string{
		"registry-login": {"username": "robot\n", "password": "p@ss'word\n"},
		"log-shipper":    {"token": awkwardText},
	} {
		secret := &corev1.Secret{ObjectMeta: e.meta(name), StringData: data}
		secret.Namespace += "-platform"
		e.create(secret)
	}
}

func (e *env) productionClaim(profile string) *claim {
	example := &claim{}
	e.readExample(example, "claim", "production-claim.yaml")
	example.Namespace, example.Spec.Profile = e.ns, profile
	return example
}

func (e *env) awaitWorkload(cluster, what, want string, args ...string) {
	e.Helper()
	e.eventually(what, func() error {
		got, err := e.workload(cluster, args...)
		if err != nil {
			return err
		}
		return equal("it", strings.Join(slices.Sorted(slices.Values(strings.Fields(got))), " "), want)
	})
}

const zoneAndSize = `jsonpath={range .items[*]}{.metadata.labels.topology\.kubernetes\.io/zone}/` +
	`{.metadata.labels.node\.kubernetes\.io/instance-type} {end}`

func TestProductionExample(t *testing.T) {
	e := newEnv(t)
	e.liftLimits()
	profile := e.productionProfile(func(p *platformv1.CloudProfileSpec) { p.Sizes[1].Networks = []string{"shared1"} })
	team, wanted := e.tenant(), e.productionClaim(profile)
	team.applyClaim(wanted)

	awaitReason[claim](e, "shop", platformv1.TypeClusterReady, platformv1.ReasonSecretUnusable, "registry-login", "not found")
	awaitReason[platformv1.CloudProfile](e, profile, xpv2.TypeReady, platformv1.ReasonSecretUnusable, "registry-login")
	e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], 0))
	e.createProductionSecrets()
	awaitReason[platformv1.CloudProfile](e, profile, xpv2.TypeReady, xpv2.ReasonAvailable)
	status := e.awaitClaim("shop", 4).Status
	e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], 4))

	e.awaitWorkload("shop", "the Nodes' labels", "zone1/large zone1/medium zone1/medium zone1/medium", "get", "nodes", "-o", zoneAndSize)
	e.must(equal("the Cluster's label", get[clusterv1.Cluster](e, "shop").Labels["environment"], "production"))
	allowed := get[infrav1.CloudStackCluster](e, "shop").Spec.LoadBalancer.AllowedCIDRs
	e.must(equal("the allow-list", fmt.Sprint(allowed), "[198.51.100.0/24 127.0.0.1/32]"))
	e.must(equal("the number of disks", len(e.made(simulator.KindVolume)), 5))
	var affinities []string
	for _, group := range list[cloudv1.AffinityGroupList](e).Items {
		affinities = append(affinities, string(group.Spec.ForProvider.Type))
	}
	e.expectSame("the affinity groups", []string{"host anti-affinity", "non-strict host anti-affinity"},
		slices.Sorted(slices.Values(affinities)))

	machines := e.expectValidUserData("shop")
	first, worker := machines[0], machines[len(machines)-1]
	e.must(equal("the worker's NICs", len(worker.Addresses), 2))
	endpoint := get[clusterv1.Cluster](e, "shop").Spec.ControlPlaneEndpoint.Host
	e.expectFiles(worker, map[string]string{
		"/etc/containerd/certs.d/_default/hosts.toml": "Basic " + base64.StdEncoding.EncodeToString([]byte("robot:p@ss'word")),
		"/etc/kubernetes/node/proxy.env": "https_proxy='http://robot:p%40ss%27word@proxy.example.com:3128'\n" +
			"NO_PROXY='localhost,127.0.0.1,data-server,.svc,.cluster.local,192.168.0.0/16,10.96.0.0/12," +
			endpoint + "," + list[cloudv1.NetworkList](e).Items[0].Status.AtProvider.CIDR + ",.example.com'",
		"/etc/kubernetes/node/post-kubeadm.sh":                    `echo "${#HOSTNAME} {{ x }}"`,
		"/etc/kubernetes/node/trusted-cas/cloud-profile-0.crt":    string(e.Certificates.CA),
		"/etc/kubernetes/patches/kubeletconfiguration+merge.json": `"seccompDefault":true`,
	})
	e.expectSame("the files of the profile", []string{awkwardText, awkwardText, ""},
		[]string{string(worker.Files["/etc/awkward"]), string(worker.Files["/etc/log-shipper/token"]), string(first.Files["/etc/awkward"])})
	e.must(equal("whether a worker has the encryption key", worker.Files["/etc/kubernetes/apiserver/encryption.yaml"] != nil, false))
	e.expectWords("the worker's cloud-config", string(worker.CloudConfig), "time.example.com", "device: /dev/vdb1", "- /var/lib/containerd")
	e.expectWords("kubeadm's configuration", string(first.Config),
		"imageRepository: mirror.example.com/kubernetes", "name: profiling", "name: audit-log-maxage")
	key := get[corev1.Secret](e, status.Supplies.EncryptionKey).Data
	for _, machine := range machines[:3] {
		e.expectFiles(machine, map[string]string{"/etc/kubernetes/apiserver/encryption.yaml": string(key["writing"])})
	}
	if blueprint := get[clusterv1.Cluster](e, "shop").Annotations; strings.Contains(fmt.Sprint(blueprint), "robot") {
		t.Errorf("the Cluster shows a Secret: %v", blueprint)
	}

	kubeconfig, err := clientcmd.Load([]byte(team.do("get", "configmap", status.Supplies.SignIn, "-o", "jsonpath={.data.kubeconfig}")))
	e.must(err)
	user := kubeconfig.AuthInfos[kubeconfig.CurrentContext]
	e.expectWords("the sign-in", fmt.Sprint(user.Exec.Args), "--oidc-issuer-url=https://login.example.com", "--oidc-extra-scope=groups")
	e.must(equal("whether it has a credential", len(user.ClientKeyData) > 0 || user.Token != "", false))

	// A right is withdrawn at once, and replaces nothing.
	groups := []string{"get", "clusterrolebindings", "oidc:cluster-admin", "oidc:edit", "-o", "jsonpath={.items[*].subjects[*].name}"}
	e.awaitWorkload("shop", "the bound groups", "oidc:platform oidc:"+e.ns, groups...)
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.APIServer.OIDC.Bindings = p.Spec.APIServer.OIDC.Bindings[:1] })
	e.awaitWorkload("shop", "the group that is left", "oidc:platform", groups...)

	// The key is guarded, and never made again.
	_, err = e.Run(e.ctx, "kubectl", "-n", e.ns, "delete", "secret", "shop-encryption")
	if err == nil || !strings.Contains(err.Error(), "holds keys") {
		t.Errorf("deleting the encryption key gave %v", err)
	}
	force[corev1.Secret](e, "shop-encryption")
	awaitReason[claim](e, "shop", platformv1.TypeClusterReady, platformv1.ReasonEncryptionKeyLost, "shop-encryption")
	e.create(&corev1.Secret{ObjectMeta: e.meta("shop-encryption"), Data: key})
	e.awaitClaim("shop", 4)
	e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], 4))

	e.expectAutoscalersRights("shop")
	wanted.Spec.DeletionProtection = new(false)
	team.applyClaim(wanted)
	e.eventually("the protection to end", func() error {
		return equal("it", get[infrav1.CloudStackCluster](e, "shop").Spec.DeletionProtection, false)
	})
	team.deleteClaim("shop")
	awaitGone[corev1.Secret](e, "shop-encryption")
}

// expectAutoscalersRights applies the example, and does with its ServiceAccount what the autoscaler does.
func (e *env) expectAutoscalersRights(cluster string) {
	e.Helper()
	e.kubectl("apply", "-f", e.Checkout.Path("examples", "operations", "autoscaler.yaml"))
	as := "--as=system:serviceaccount:" + e.ns + ":demo-autoscaler"
	pool := list[clusterv1.MachineDeploymentList](e).Items[0]
	e.eventually("the autoscaler to read the template", func() error {
		out, err := e.Run(e.ctx, "kubectl", as, "-n", e.ns, "get", "cloudstackmachinetemplate", pool.Spec.Template.Spec.InfrastructureRef.Name,
			"-o", "jsonpath={.status.capacity.cpu} {.status.nodeInfo.architecture} {.status.nodeInfo.operatingSystem}")
		if err != nil {
			return err
		}
		return equal("its status", string(out), "4 amd64 linux")
	})
	e.kubectl(as, "scale", "machinedeployment", pool.Name, "--replicas=2")
	e.awaitMachines(cluster, 5, "Running", running)
	worker := slices.DeleteFunc(e.machines(cluster), isControlPlane)[0]
	e.kubectl(as, "annotate", "machine", worker.Name, clusterv1.DeleteMachineAnnotation+"=now")
	e.kubectl(as, "scale", "machinedeployment", pool.Name, "--replicas=1")
	awaitGone[clusterv1.Machine](e, worker.Name)
	if _, err := e.Run(e.ctx, "kubectl", as, "-n", e.ns, "get", "secret", cluster+"-ca"); err == nil {
		e.Error("the autoscaler can read the cluster's CA")
	}
}

// TestIgnitionAcrossZones has the settings of a cluster without NAT, whose virtual IP is picked.
func TestIgnitionAcrossZones(t *testing.T) {
	needsSimulator(t, "a global setting for larger user data")
	e := newEnv(t)
	e.liftLimits()
	only, other := e.virtualIPIn("127.251.14"), e.virtualIPIn("127.251.13")
	profile := e.productionProfile(func(p *platformv1.CloudProfileSpec) {
		p.Zones = []platformv1.Zone{
			{Name: "a", Zone: "zone1", Network: platformv1.Network{Name: "shared1"}},
			{Name: "b", Zone: "zone2", Network: platformv1.Network{Name: "shared2"}},
		}
		p.VirtualIP = &platformv1.VirtualIP{CIDRs: []infrav1.CIDR{infrav1.CIDR(only + "/32")}, KubeVIPImage: "kube-vip"}
		p.Limits, p.DeletionProtection, p.WithoutKubeProxy = platformv1.Limits{}, new(false), true
	})
	e.createProductionSecrets()
	awaitReason[platformv1.CloudProfile](e, profile, xpv2.TypeReady, infrav1.ReasonUnsupportedOnNetwork, "spec.allowedCIDRs", "shared1")
	edit(e, profile, func(p *platformv1.CloudProfile) {
		p.Spec.AllowedCIDRs, p.Spec.Versions[1].Format = platformv1.AllowListPolicy{}, platformv1.FormatIgnition
	})
	team, wanted := e.tenant(), e.productionClaim(profile)
	wanted.Spec.ControlPlane.Replicas, wanted.Spec.Workers[0].Zones = 1, []platformv1.Name{"b"}
	wanted.Spec.Workers[0].Autoscaling.Min = 2
	team.applyClaim(wanted)

	// Ignition's user data cannot be compressed.
	awaitReason[claim](e, "shop", platformv1.TypeAccepted, platformv1.ReasonUserDataTooLarge, "the control plane", "32768")
	awaitReason[platformv1.CloudProfile](e, profile, xpv2.TypeReady, platformv1.ReasonUserDataTooLarge, "spec.versions[1]")
	e.must(equal("the number of mutating calls", e.mutations(), 0))
	e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{UserDataMaxLength: new(65536)}))
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.Limits.UserDataBytes = new(int32(65536)) })

	e.must(equal("the endpoint", e.awaitClaim("shop", 3).Status.Endpoint, "https://"+only+":6443"))
	e.awaitWorkload("shop", "the Nodes' labels", "a/medium b/large b/large", "get", "nodes", "-o", zoneAndSize)
	e.awaitWorkload("shop", "the DaemonSets", "flannel", "get", "daemonsets", "-A", "-o", "jsonpath={.items[*].metadata.name}")
	machines := e.expectValidUserData("shop")
	e.must(equal("whether it is a cloud-config", machines[0].CloudConfig != nil, false))
	e.must(equal("a file of the profile", string(machines[1].Files["/etc/awkward"]), awkwardText))
	e.expectFiles(machines[1], map[string]string{"/etc/kubeadm.sh": "envsubst"})

	second := e.productionClaim(profile)
	second.Name, second.Spec.ControlPlane.Replicas, second.Spec.Workers = "second", 1, nil
	team.applyClaim(second)
	awaitReason[claim](e, "second", platformv1.TypeClusterReady, platformv1.ReasonNoVirtualIP, only)
	edit(e, profile, func(p *platformv1.CloudProfile) {
		p.Spec.VirtualIP.CIDRs = append(p.Spec.VirtualIP.CIDRs, infrav1.CIDR(other+"/32"))
	})
	e.eventually("the next address", func() error {
		return equal("the endpoint", get[claim](e, "second").Status.Endpoint, "https://"+other+":6443")
	})
	remove[claim](e, "second")
	awaitGone[claim](e, "second")
	team.deleteClaim("shop")
}
