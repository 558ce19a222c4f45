package xrd_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const (
	claimSpec   = "profile: default, version: v1.33.5, controlPlane: {size: medium}"
	profileSpec = "credentials: {namespace: platform, name: keys}, zones: [{name: a}], sizes: [{name: medium}], " +
		"versions: [{version: v1.33.5, template: kube}]"

	wholeVersion = "must be a whole Kubernetes version with a leading v, such as v1.34.3"
	plainName    = "may have only lower-case letters, digits and -, and must begin and end with a letter or a digit, such as gpu-large"
	aDate        = "must be a date, such as 2027-03-01, or a time, such as 2027-03-01T06:00:00Z"
	aDuration    = "must be in hours, minutes or seconds, such as 48h or 1h30m"
	ipv4Range    = "must be an IPv4 range, such as 192.0.2.0/24; write a single address as 192.0.2.7/32"
)

func pool(rest string) string { return "workers: [{name: a, size: medium, " + rest + "}]" }

var claimCases = cases{
	spec: claimSpec,
	shapes: []shape{
		{`version: v1.100.0`, ""},
		{`version: 1.33.5`, wholeVersion},
		{`version: v1.33`, wholeVersion},
		{`version: v1.33.05`, wholeVersion},
		{`version: v1.33.5-rc.1`, wholeVersion},
		{`profile: ""`, "at least 1 chars"},
		{`controlPlane: {size: medium, replicas: 9}`, ""},
		{
			`controlPlane: {size: medium, replicas: 2}`,
			"must be odd: with an even count etcd survives no more failures, and loses its quorum sooner",
		},
		{`controlPlane: {size: medium, replicas: -1}`, "greater than or equal to 1"},
		{`controlPlane: {size: Medium}`, "only lower-case letters"},
		{`workers: [{name: GPU_pool, size: s, replicas: 1}]`, plainName},
		{pool(`replicas: 1, zones: [a], antiAffinity: Strict, rollout: {maxSurge: 25%, maxUnavailable: 1}`), ""},
		{pool(`replicas: 1, rollout: {maxSurge: 3000000000}`), "must be from 0 to 10000"},
		{pool(`replicas: 1, rollout: {maxUnavailable: -1}`), "must be from 0 to 10000"},
		{pool(`replicas: 1, antiAffinity: hard`), `"Soft", "Strict"`},
		{pool(`replicas: 0`), ""},
		{pool(`autoscaling: {min: 0, max: 1}`), ""},
		{pool(`autoscaling: {min: 2, max: 2}`), ""},
		{pool(`autoscaling: {min: 3, max: 2}`), "min must not be above max"},
		{pool(`labels: {a: b}`), "set either replicas or autoscaling"},
		{pool(`replicas: 1, autoscaling: {min: 1, max: 2}`), "set either replicas or autoscaling"},
		{pool(`replicas: 1, taints: [{key: a, effect: Never}]`), "Unsupported value"},
		{`workers: [{name: a, size: s, replicas: 1}, {name: a, size: s, replicas: 2}]`, "Duplicate value"},
		{`api: {allowedCIDRs: [192.0.2.7]}`, ipv4Range},
		{`api: {virtualIP: api.example.com}`, "ipv4"},
		{`maintenance: {window: {schedule: "0 2 * * SAT", duration: 1h30m}, postponeUntil: 2027-03-01}`, ""},
		{`maintenance: {postponeUntil: "2027-03-01T06:00:00+01:00"}`, ""},
		{`maintenance: {postponeUntil: 1.3.2027}`, aDate},
		{`maintenance: {postponeUntil: "2027-02-30"}`, aDate},
		{`maintenance: {window: {schedule: "0 2 * * SAT", duration: 1d}}`, aDuration},
		{`hibernationSchedule: {sleep: "0 20 * * *"}`, "Required value"},
		{`ssh: {authorizedKeys: []}`, "at least 1 items"},
		{`ssh: {authorizedKeys: [key], allowedCIDRs: ["2001:db8::/32"]}`, ipv4Range},
	},
	changes: []change{
		{"", `version: v1.34.3, revision: "2", controlPlane: {size: large, replicas: 5}, ` + pool(`replicas: 1`), ""},
		{"", `profile: other`, "profile cannot be changed; ask for a new cluster"},
	},
}

var profileShapes = []shape{
	{`zones: [{name: a}, {name: b}]`, "a network behind NAT lies in one zone; to span zones, use shared or routed networks and set virtualIP"},
	{`zones: [{name: a}, {name: b}], virtualIP: {cidrs: [192.0.2.0/28], kubeVIPImage: kube-vip}`, ""},
	{`zones: []`, "at least 1 items"},
	{`zones: [{name: a, network: {vpc: {name: v, cidr: 10.1.0.0/16}}}]`, ""},
	{`zones: [{name: a, network: {vpc: {cidr: 10.1.0.0/16}}}]`, "set the VPC's name or id"},
	{`zones: [{name: a, network: {vpc: {name: v, cidr: 10.1.0.0}}}]`, "must be an address range, such as 10.1.0.0/16"},
	{`account: ci, domain: ROOT/eng`, ""},
	{`domain: ROOT/eng`, "domain is used only with account; set account or remove domain"},
	{`credentials: {name: keys}`, "set the Secret's namespace"},
	{`credentials: {name: keys, namespace: ""}`, "set the Secret's namespace"},
	{`managementCIDRs: [192.0.2.7]`, ipv4Range},
	{`podCIDR: pods`, ipv4Range},
	{`sizes: [{name: a}, {name: a}]`, "Duplicate value"},
	{`versions: [{version: latest, template: kube}]`, wholeVersion},
	{`versions: [{version: v1.33.5, template: kube, stage: Deprecated, expires: 2027-03-01}]`, ""},
	{`versions: [{version: v1.33.5, template: kube, stage: Deprecated}]`, "the stage Deprecated and the date expires go together"},
	{`versions: [{version: v1.33.5, template: kube, expires: 2027-03-01}]`, "go together"},
	{`versions: [{version: v1.33.5, template: kube, stage: Deprecated, expires: soon}]`, aDate},
	{`addOns: [{name: a, manifest: m}, {name: b, secretName: s}]`, ""},
	{`addOns: [{name: a}]`, "set manifest or secretName"},
	{`addOns: [{name: a, manifest: m, secretName: s}]`, "set manifest or secretName"},
	{`addOns: [{name: a, configMapRef: {namespace: p, name: c}}, {name: b, secretRef: {namespace: p, name: s, key: k}}]`, ""},
	{
		`addOns: [{name: a, configMapRef: {namespace: p, name: c}, secretRef: {namespace: p, name: s}}]`,
		"set manifest or secretName or configMapRef or secretRef, and only one of them",
	},
	{`addOns: [{name: a, configMapRef: {name: c}}]`, "Required value"},
	{`limits: {workers: 0, pools: 0}`, ""},
	{`allowedCIDRs: {within: [10.0.0.0/8]}`, "allowedCIDRs would lock the management cluster out; set managementCIDRs too"},
	{`apiServer: {oidc: {issuerURL: "http://login", clientID: a}}`, "must begin with https://"},
	{
		`nodes: {proxy: {url: "http://user:word@proxy:3128"}}`,
		"must be a URL that begins with https:// or http://, and has no user, password or query",
	},
	{`nodes: {proxy: {url: "http://proxy:3128", noProxy: ["a, b"]}}`, "must be one host, domain or range, such as .example.com or 10.0.0.0/8"},
	{
		`nodes: {registryMirrors: [{registry: "https://example.com", url: "https://mirror"}]}`,
		"must be a registry's host, without https:// or a path, or *",
	},
	{`nodes: {files: [{path: etc/a, content: a}]}`, "must be an absolute path without spaces, such as /etc/example.conf"},
	{`nodes: {files: [{path: /etc/a}]}`, "set either content or secretRef"},
	{`nodes: {kubelet: {shutdownGracePeriod: 9999999999h}}`, "must be a duration with a unit, such as 60s"},
	{`nodes: {kubelet: {shutdownGracePeriod: "60"}}`, "must be a duration with a unit, such as 60s"},
	{
		`sizes: [{name: a, dataDisk: {offering: d, mountPath: /data, device: /dev/vda}}]`,
		"must be a whole disk other than the first, such as /dev/vdb",
	},
	{
		`sizes: [{name: a, dataDisk: {offering: d, mountPath: "/data; reboot"}}]`,
		"must be an absolute path of letters, digits and _, such as /var/lib/containerd",
	},
	{`sizes: [{name: Large}]`, plainName},
	{`apiServer: {oidc: {issuerURL: "https://login", clientID: "a b"}}`, "may have only letters, digits and _ . : / @ -"},
	{
		`apiServer: {oidc: {issuerURL: "https://login", clientID: a, bindings: [{group: g, clusterRole: "read only"}]}}`,
		"must be the name of a ClusterRole",
	},
	{`nodes: {ntpServers: ["ntp://time"]}`, "must be a host name or an IPv4 address"},
	{`nodes: {files: [{path: /etc/a, content: a, permissions: "644"}]}`, "must be four octal digits in quotes, such as '0644'"},
	{
		`nodes: {imageRepository: "https://example.com/k8s"}`,
		"must be a registry's host and a path, without https://, such as registry.example.com/kubernetes",
	},
}

var offerShapes = []shape{
	{"", ""}, {`podCIDR: pods`, ipv4Range}, {`zones: [A]`, plainName}, {`versions: [latest]`, wholeVersion},
	{`stages: [{version: v1.33.5, expires: soon}]`, aDate},
}

var rolloutCases = cases{
	spec: "profile: default",
	shapes: []shape{
		{
			`waves: [{name: a, selector: {matchExpressions: [{key: k, operator: Exists}]}}, {name: b}], waitBetweenWaves: "0", deadline: 2027-03-01`,
			"",
		},
		{`waves: [{name: a}, {name: a}]`, "Duplicate value"},
		{`waves: [{name: Canary}]`, plainName},
		{`timeout: 2 hours`, aDuration},
		{`deadline: tomorrow`, aDate},
	},
	changes: []change{{"", `paused: true, concurrency: 3`, ""}, {"", `profile: other`, "profile cannot be changed; start another rollout"}},
}

var platformKinds = map[string]cases{
	platformv1.ClaimKind:          claimCases,
	platformv1.ClaimCompositeKind: claimCases,
	platformv1.ClusterKind:        claimCases,
	platformv1.ProfileKind:        {spec: profileSpec, shapes: profileShapes},
	platformv1.OfferKind:          {spec: "podCIDR: 10.0.0.0/16, serviceCIDR: 10.1.0.0/16, ready: true", shapes: offerShapes},
	platformv1.RolloutKind:        rolloutCases,
	platformv1.MachineIndexKind:   {shapes: []shape{{"", ""}}},
}

func TestClaimExamples(t *testing.T) {
	for _, object := range manifests("../../../examples/claim/*") {
		var options []client.CreateOption
		switch {
		case object.GetKind() == "Namespace": // The objects after it need it.
		case object.GetNamespace() == "":
			object.SetNamespace("default")
			fallthrough
		default:
			options = append(options, client.DryRunAll)
		}
		if err := kube.Create(t.Context(), object, options...); client.IgnoreAlreadyExists(err) != nil {
			t.Errorf("%s %s: %v", object.GetKind(), object.GetName(), err)
		}
	}
}

// The name becomes the value of a label on every child.
func TestClusterNameFitsALabel(t *testing.T) {
	for _, kind := range []string{platformv1.ClaimKind, platformv1.ClusterKind} {
		for length, refusal := range map[int]string{63: "", 64: "63"} {
			object := newObject(kind, claimSpec)
			object.SetName(strings.Repeat("x", length))
			if err := verdict(kube.Create(t.Context(), object, client.DryRunAll), refusal); err != nil {
				t.Errorf("%s with a name of %d characters: %v", kind, length, err)
			}
		}
	}
}
