package platform_test

import (
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

const invalid = platformv1.ReasonSpecInvalid

func withKey(key string) func(*world) {
	return func(w *world) { w.spec.SSH = &platformv1.SSH{AuthorizedKeys: []string{publicKey, key}} }
}

func withLabel(key string, value platformv1.LabelValue) func(*world) {
	return func(w *world) { w.spec.Workers[0].Labels = map[string]platformv1.LabelValue{key: value} }
}

func withTaint(key, value string) func(*world) {
	return func(w *world) {
		w.spec.Workers[0].Taints = []platformv1.Taint{{Key: key, Value: value, Effect: "NoExecute"}}
	}
}

var refusals = map[string]struct {
	change func(*world)
	reason xpv2.ConditionReason
	words  string

	onlyNew, onlyLive, acrossZones bool
}{
	"no prerequisites": {
		change: func(w *world) { w.Inputs = platform.Inputs{PrerequisitesMissing: true} },
		reason: platformv1.ReasonPrerequisitesMissing,
		words:  "prerequisites.yaml",
	},
	"old Cluster API": {
		change:  func(w *world) { w.OldClusterAPI = true },
		reason:  platformv1.ReasonClusterAPIUnsupported,
		words:   "1.14",
		onlyNew: true,
	},
	"no profile": {change: func(w *world) { w.Profile = nil }, reason: platformv1.ReasonProfileNotFound, words: "standard"},
	"another namespace": {
		change: func(w *world) { w.offer.AllowedNamespaces = []string{"team-b", "t*"} },
		reason: platformv1.ReasonNamespaceNotAllowed,
		words:  "namespace team",
	},
	"no namespace": {
		change: func(w *world) { w.offer.AllowedNamespaces = nil },
		reason: platformv1.ReasonNamespaceNotAllowed,
		words:  "namespace team",
	},
	"version": {
		change: func(w *world) { w.spec.Version = "v1.33.10" },
		reason: platformv1.ReasonVersionNotOffered,
		words:  "v1.32.9, v1.33.5",
	},
	"minor downgrade": {
		change:   func(w *world) { w.spec.Version = older },
		reason:   platformv1.ReasonDowngrade,
		words:    current,
		onlyLive: true,
	},
	"patch downgrade": {
		change:   func(w *world) { w.spec.Version = "v1.33.4" },
		reason:   platformv1.ReasonDowngrade,
		words:    current,
		onlyLive: true,
	},
	"skipped minor": {
		change:   func(w *world) { w.spec.Version = "v1.35.0" },
		reason:   platformv1.ReasonMinorVersionSkipped,
		words:    "v1.34 first",
		onlyLive: true,
	},
	"control-plane size": {
		change: func(w *world) { w.spec.ControlPlane.Size = "huge" },
		reason: platformv1.ReasonSizeUnknown,
		words:  `"huge" for the control plane; it has medium, large`,
	},
	"pool size": {
		change: func(w *world) { w.spec.Workers[0].Size = "huge" },
		reason: platformv1.ReasonSizeUnknown,
		words:  "pool general",
	},

	"control-plane limit": {
		change: func(w *world) { w.spec.ControlPlane.Replicas = 5 },
		reason: platformv1.ReasonLimitExceeded,
		words:  "5 control-plane machines",
	},
	"worker limit": {
		change: func(w *world) { w.spec.Workers = append(w.spec.Workers, workers("more", 9)) },
		reason: platformv1.ReasonLimitExceeded,
		words:  "11 workers",
	},
	"autoscaler's limit": {
		change:      func(w *world) { w.spec.Workers[1].Autoscaling.Max = 9 },
		reason:      platformv1.ReasonLimitExceeded,
		words:       "11 workers",
		acrossZones: true,
	},
	"pool limit": {
		change: func(w *world) {
			w.spec.Workers = append(w.spec.Workers, workers("a", 0), workers("b", 0), workers("c", 0))
		},
		reason: platformv1.ReasonLimitExceeded, words: "4 pools",
	},

	"allow-list without management": {
		change: func(w *world) {
			w.offer.ManagementCIDRs, w.spec.API.AllowedCIDRs = nil, []infrav1.CIDR{"198.51.100.0/24"}
		},
		reason: invalid, words: "managementCIDRs",
	},
	"SSH sources without NAT": {
		change:      func(w *world) { w.spec.SSH.AllowedCIDRs = []infrav1.CIDR{"198.51.100.0/24"} },
		reason:      invalid,
		words:       "ssh.allowedCIDRs",
		acrossZones: true,
	},
	"virtual IP behind NAT": {change: func(w *world) { w.spec.API.VirtualIP = "203.0.113.5" }, reason: invalid, words: "api.virtualIP"},
	"virtual IP out of range": {
		change:      func(w *world) { w.spec.API.VirtualIP = "203.0.113.16" },
		reason:      invalid,
		words:       "203.0.113.0/28",
		acrossZones: true,
		onlyNew:     true,
	},
	"another virtual IP": {
		change:      func(w *world) { w.spec.API.VirtualIP = "203.0.113.6" },
		reason:      invalid,
		words:       "cannot be changed",
		acrossZones: true,
		onlyLive:    true,
	},

	"Pods among the Services": {
		change:  func(w *world) { w.offer.PodCIDR = "10.0.0.0/8" },
		reason:  infrav1.ReasonRangesOverlap,
		words:   "the Pod range 10.0.0.0/8 overlaps the Service range 10.96.0.0/12",
		onlyNew: true,
	},
	"virtual IP among the Services": {
		change:      func(w *world) { w.offer.ServiceCIDR = "203.0.113.0/24" },
		reason:      infrav1.ReasonRangesOverlap,
		words:       "holds the endpoint's address 203.0.113.5",
		acrossZones: true,
		onlyNew:     true,
	},

	"too few control-plane machines": {
		change: func(w *world) {
			w.offer.Limits.MinControlPlaneReplicas, w.spec.ControlPlane.Replicas = new(int32(3)), 1
		},
		reason: platformv1.ReasonLimitExceeded, words: "at least 3",
	},
	"Secrets too large": {
		change: func(w *world) {
			w.offer.Nodes.Files = []platformv1.File{{Path: "/etc/large", SecretRef: &platformv1.SecretKeyReference{Key: "large"}}}
			w.Profile.Status.Problems = []platformv1.ProfileProblem{
				{Field: "spec.versions[0]", Reason: platformv1.ReasonUserDataTooLarge, Message: "it is 40000 bytes"},
			}
		},
		reason: platformv1.ReasonUserDataTooLarge, words: "40000",
	},
	"a size that the kubelet keeps for itself": {
		change: func(w *world) {
			w.offer.Nodes.Kubelet = &platformv1.Kubelet{
				SystemReserved: map[string]platformv1.Scalar{"memory": "2Gi"},
				KubeReserved:   map[string]platformv1.Scalar{"memory": "2000Mi"},
			}
			w.Profile.Status.Sizes = []platformv1.OfferedSize{{Name: "medium", CPUs: 2, MemoryMiB: 4096}}
		},
		reason: platformv1.ReasonProfileInvalid, words: "4148 MiB of memory",
	},
	"SSH from too far": {
		change: func(w *world) {
			w.offer.AllowedCIDRs.Within, w.spec.SSH = []infrav1.CIDR{
				"10.0.0.0/8",
			}, &platformv1.SSH{
				AuthorizedKeys: []string{publicKey},
				AllowedCIDRs:   []infrav1.CIDR{"10.0.0.0/7"},
			}
		},
		reason: platformv1.ReasonLimitExceeded, words: "ssh.allowedCIDRs has 10.0.0.0/7",
	},
	"too much user data": {
		change: func(w *world) {
			w.offer.Nodes.Files = []platformv1.File{
				{Path: "/a", Content: noise(10000)},
				{Path: "/b", Content: noise(21000)[11000:]},
				{Path: "/c", Content: noise(32000)[22000:]},
			}
		},
		reason: platformv1.ReasonUserDataTooLarge, words: "the control plane",
	},
	"unknown zone": {
		change:      func(w *world) { w.spec.Workers[0].Zones = []platformv1.Name{"c"} },
		reason:      invalid,
		words:       `"c", and the cluster has a, b`,
		acrossZones: true,
	},
	"no surge": {
		change: func(w *world) { w.spec.Workers[0].Rollout.MaxSurge = new(intstr.FromString("0%")) },
		reason: invalid,
		words:  "both 0",
	},
	"quoted surge": {
		change: func(w *world) { w.spec.Workers[0].Rollout.MaxSurge = new(intstr.FromString("2")) },
		reason: invalid,
		words:  "without quotes",
	},
	"another cluster's label": {
		change: func(w *world) {
			w.spec.ClusterLabels = map[string]platformv1.LabelValue{"cluster.x-k8s.io/cluster-name": "other"}
		},
		reason: invalid, words: "reserved",
	},

	"empty key": {change: withKey(""), reason: invalid, words: "authorizedKeys[1]"},
	"a wrapped key": {
		change: withKey(otherKey[:50] + " " + otherKey[50:]),
		reason: invalid,
		words:  "authorizedKeys[1] is no whole public key",
	},
	"a key cut short":    {change: withKey(otherKey[:60]), reason: invalid, words: "authorizedKeys[1] is no whole public key"},
	"two keys on a line": {change: withKey(publicKey + " " + otherKey), reason: invalid, words: "holds two keys"},
	"an option as YAML":  {change: withKey(`command="a: b" ` + otherKey), reason: invalid, words: "user data cannot carry"},
	"a taint twice": {change: func(w *world) {
		withTaint("a", "b")(w)
		w.spec.Workers[0].Taints = slices.Repeat(w.spec.Workers[0].Taints, 2)
	}, reason: invalid, words: "twice"},
	"two keys in one": {change: withKey(publicKey + "\n" + publicKey), reason: invalid, words: "authorizedKeys[1]"},
	"template as key": {change: withKey("ssh-rsa {{key}}"), reason: invalid, words: "authorizedKeys[1]"},
	"label key":       {change: withLabel("a b", "c"), reason: invalid, words: `label "a b" of pool general`},
	"label value":     {change: withLabel("a", "b,c=d"), reason: invalid, words: `label "a"`},
	"reserved label":  {change: withLabel("example.k8s.io/a", "b"), reason: invalid, words: "reserved"},
	"taint key":       {change: withTaint("", "a"), reason: invalid, words: `taint "" of pool general`},
	"taint value":     {change: withTaint("a", "b c"), reason: invalid, words: `taint "a"`},
}

func TestRefusedClusterComposesNothing(t *testing.T) {
	for name, tc := range refusals {
		if tc.onlyLive {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tc.acrossZones {
				w.acrossZones()
			}
			tc.change(w)
			w.settle().wantRefusal(tc.reason, tc.words)
			equal(t, "children", 0, len(w.observed))
			equal(t, "ready or provisioned", false, w.result.Ready || w.xr.Status.Provisioned)
		})
	}
}

func TestARefusalNamesItsField(t *testing.T) {
	for name, field := range map[string]string{
		"no profile": "spec.profile", "another namespace": "spec.profile", "Pods among the Services": "spec.profile",
		"version": "spec.version", "control-plane size": "spec.controlPlane.size", "pool size": "spec.workers[0].size",
		"worker limit": "spec.workers", "control-plane limit": "spec.controlPlane.replicas", "virtual IP behind NAT": "spec.api.virtualIP",
		"SSH from too far": "spec.ssh.allowedCIDRs", "a wrapped key": "spec.ssh.authorizedKeys[1]", "label key": "spec.workers[0].labels",
		"quoted surge": "spec.workers[0].rollout.maxSurge", "too much user data": "spec",
	} {
		w := newWorld(t)
		refusals[name].change(w)
		equal(t, name, field, w.render().result.Refusal.Field)
	}
}

func TestRefusalLeavesALiveClusterAlone(t *testing.T) {
	for name, tc := range refusals {
		if tc.onlyNew {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tc.acrossZones {
				w.acrossZones()
			}
			before, profile, spec := applied(w.ready().result.Children), w.Profile.DeepCopy(), w.spec.DeepCopy()
			tc.change(w)
			// What is fine in a refused spec is not carried out either.
			w.spec.Revision, w.offer.Versions[1].Template = "new", "rebuilt"
			w.settle().wantRefusal(tc.reason, tc.words)
			equal(t, "children", before, applied(w.result.Children))
			equal(t, "ready", true, w.result.Ready)

			w.Inputs, *w.spec = platform.Inputs{Profile: profile}, *spec
			equal(t, "children once it is mended", before, applied(w.ready().result.Children))
		})
	}
}

func TestANameThatIsTaken(t *testing.T) {
	live := newWorld(t).ready()
	for _, key := range []string{"cluster", "infrastructure", controlPlaneKey} {
		for name, change := range map[string]func(compose.Object){
			"made by hand":  func(o compose.Object) { o.SetLabels(nil) },
			"being deleted": func(o compose.Object) { o.SetDeletionTimestamp(new(metav1.Now())) },
			"another's": func(o compose.Object) {
				o.SetOwnerReferences([]metav1.OwnerReference{{UID: "other", Controller: new(true)}})
			},
		} {
			t.Run(key+" "+name, func(t *testing.T) {
				w, existing := newWorld(t), live.observed[key].DeepCopyObject().(compose.Object)
				change(existing)
				w.Existing = []compose.Object{existing}
				w.render().wantRefusal(platformv1.ReasonNameTaken, compose.Describe(existing))
				equal(t, "children", 0, len(w.observed))
			})
		}
	}
}

// A restored composite has no references to its children.
func TestBlueprintOutlivesTheReferences(t *testing.T) {
	live := newWorld(t).ready()
	w := newWorld(t)
	w.Existing = []compose.Object{live.observed["cluster"]}
	w.offer.Versions[1].Template, w.spec.Version = "rebuilt", older
	w.render().wantRefusal(platformv1.ReasonDowngrade, current)
	equal(t, "children", applied(live.result.Children), applied(w.result.Children))
}

func TestUnreadableBlueprint(t *testing.T) {
	w := newWorld(t).ready()
	w.observed["cluster"].GetAnnotations()["platform.cloudstack.crossplane.io/blueprint"] = "{"
	if _, err := platform.Cluster(w.xr, w.observed, w.Inputs); err == nil || !strings.Contains(err.Error(), "blueprint of Cluster prod") {
		t.Errorf("got %v, want an error that names the annotation", err)
	}
}
