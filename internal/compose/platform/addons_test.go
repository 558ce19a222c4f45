package platform_test

import (
	"cmp"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

const resourceSetKey = "add-ons"

// reportAddOns plays the provider, which reads a source only for a new request.
func (w *world) reportAddOns() {
	last := map[platformv1.Name]platformv1.AddOnStatus{}
	for _, state := range w.xr.Status.AddOns {
		if state.Request != "" {
			last[state.Name] = state
		}
	}
	w.xr.Status.AddOns = nil
	for _, d := range w.deliveries() {
		state := last[d.Name]
		if state.Request != d.Request {
			state.Digest = w.sources[d.Name]
		}
		state = platformv1.AddOnStatus{
			Name: d.Name, Request: d.Request, Resource: state.Resource, Reason: platformv1.ReasonReady,
			Digest: state.Digest, Edited: state.Digest != w.sources[d.Name],
		}
		if d.Removed && w.slowRemoval {
			state.Reason, state.Message = platformv1.ReasonProgressing, "deleting a Deployment"
		} else if !d.Removed && w.addOns != nil && w.addOns(d) != "" {
			state.Reason, state.Message = w.addOns(d), "the cause"
		}
		if state.Reason == platformv1.ReasonReady || state.Reason == platformv1.ReasonAddOnUnhealthy {
			state.Applied = true
			// Any name will do.
			state.Resource = cmp.Or(d.FormerCopy.Name, string(d.Name))
		}
		w.xr.Status.AddOns = append(w.xr.Status.AddOns, state)
	}
}

func (w *world) editStorage(content string) {
	w.sources = map[platformv1.Name]string{"storage": content}
}

// storage returns the content that the cluster has of that add-on.
func (w *world) storage() string { return w.xr.Status.AddOns[1].Digest }

func (w *world) addOnNames() (names []platformv1.Name) {
	for _, d := range w.deliveries() {
		if !d.Removed {
			names = append(names, d.Name)
		}
	}
	return names
}

// fromSource gives a reason to the add-on whose source has a name.
func fromSource(name string, reason xpv2.ConditionReason) func(platform.Delivery) xpv2.ConditionReason {
	return func(d platform.Delivery) xpv2.ConditionReason {
		if d.Source.Name == name {
			return reason
		}
		return ""
	}
}

func TestClusterWaitsForItsAddOns(t *testing.T) {
	w := newWorld(t)
	w.addOns = fromSource("storage-driver", platformv1.ReasonProgressing)
	equal(t, "message", "waiting for add-on storage: the cause", w.settle().xr.Status.Message)
	equal(t, "ready", false, w.result.Ready)

	w.addOns = nil
	w.ready()
	w.offer.AddOns[0].Manifest, w.spec.Revision = "changed", "2"
	equal(t, "message while the report is of the old manifest", "waiting for add-on cni", w.render().xr.Status.Message)
}

func TestAddOnAtFault(t *testing.T) {
	for name, wasReady := range map[string]bool{"new": false, "running": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if wasReady {
				w.ready()
			}
			w.addOns = func(platform.Delivery) xpv2.ConditionReason { return platformv1.ReasonAddOnInvalid }
			equal(t, "phase", platformv1.PhaseDegraded, w.settle().xr.Status.Phase)
			equal(t, "message", "add-on cni: the cause; add-on storage: the cause", w.xr.Status.Message)
			equal(t, "reason", platformv1.ReasonAddOnInvalid, condition(w.result, platformv1.TypeClusterReady).Reason)
			equal(t, "ready", wasReady, w.result.Ready)
			w.addOns = nil
			w.ready()
		})
	}
}

func TestClosedProfileRepairsNothing(t *testing.T) {
	w := newWorld(t).ready()
	w.addOns = fromSource("storage-driver", platformv1.ReasonAddOnNotFound)
	w.offer.AllowedNamespaces, w.offer.AddOns[1].SecretName = nil, "another"
	equal(t, "source", "storage-driver", w.settle().deliveries()[1].Source.Name)
}

func TestDeliveriesNameTheirSources(t *testing.T) {
	w := newWorld(t)
	shared := &platformv1.AddOnSource{Namespace: "platform", Name: "shared"}
	w.offer.AddOns = append(w.offer.AddOns,
		platformv1.AddOn{Name: "open", ConfigMapRef: shared}, platformv1.AddOn{Name: "closed", SecretRef: shared})
	var sources []string
	for i, d := range w.ready().deliveries() {
		sources = append(sources, d.Source.String())
		equal(t, "whether "+string(d.Name)+" is inline", i == 0, d.Inline)
	}
	want := []string{"ConfigMap team/prod-cni-e566d8d3", "Secret team/storage-driver", "ConfigMap platform/shared", "Secret platform/shared"}
	equal(t, "sources", want, sources)
	equal(t, "the children for add-ons", []string{"add-on.prod-cni-e566d8d3"}, w.keys("add-on"))
}

// A release that changed them would bring every edited source to every cluster at once.
func TestRequestsAreAStoredFormat(t *testing.T) {
	deliveries := newWorld(t).render().deliveries()
	equal(t, "the requests", []string{"6ae7f6ca", "84eb680a"}, []string{deliveries[0].Request, deliveries[1].Request})
}

func TestAnEditedSourceIsPendingAndIsTakenOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*world)
		taken  bool
	}{
		"nothing":    {func(*world) {}, false},
		"scaling":    {func(w *world) { w.spec.Workers[0] = workers("general", 3) }, false},
		"a size":     {func(w *world) { w.spec.ControlPlane.Size = "large" }, false},
		"no turn":    {func(w *world) { w.startRollout() }, false},
		"a revision": {func(w *world) { w.spec.Revision = "2" }, true},
		"an upgrade": {func(w *world) { w.spec.Version = newer }, true},
		"a rollout":  {func(w *world) { w.startRollout().Due = true }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).ready()
			requests := sets.New(w.deliveries()[1].Request)
			record := func() { requests.Insert(w.deliveries()[1].Request) }
			w.editStorage("first")
			w.ready(record).wantPending("Profile Revision")
			equal(t, "the pending change", "add-on storage", w.xr.Status.Pending[0].Message)
			equal(t, "profileChanged", true, w.xr.Status.ProfileChanged)

			tc.change(w)
			equal(t, "whether it is taken", tc.taken, w.ready(record).storage() == "first")
			equal(t, "profileChanged afterwards", !tc.taken, w.xr.Status.ProfileChanged)
			equal(t, "the number of requests", map[bool]int{false: 1, true: 2}[tc.taken], requests.Len())

			w.xr.Status.Rollout = nil
			w.editStorage("second")
			w.ready().wantPending("Profile Revision")
			equal(t, "whether a later edit is taken", false, w.storage() == "second")
		})
	}
}

func TestARevisionBringsAnEditThatIsNotKnownYet(t *testing.T) {
	w := newWorld(t).ready()
	w.editStorage("edited")
	w.spec.Revision = "2"
	equal(t, "the content", "edited", w.ready().storage())
}

func TestOnlyAnAddOnAtFaultFollowsTheProfile(t *testing.T) {
	w := newWorld(t).ready()
	cni := w.deliveries()[0]
	w.addOns = fromSource("storage-driver", platformv1.ReasonAddOnNotFound)
	w.offer.AddOns[0].Manifest, w.offer.AddOns[1].SecretName = "changed", "corrected"
	equal(t, "the corrected source", "corrected", w.ready().deliveries()[1].Source.Name)
	equal(t, "the other add-on", cni, w.deliveries()[0])
}

func TestWhichFaultsTakeACorrectionAtOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		reason               xpv2.ConditionReason
		provisioned, follows bool
	}{
		"refused":           {platformv1.ReasonAddOnRefused, true, true},
		"invalid":           {platformv1.ReasonAddOnInvalid, true, true},
		"unhealthy":         {platformv1.ReasonAddOnUnhealthy, true, false},
		"unhealthy and new": {platformv1.ReasonAddOnUnhealthy, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tc.provisioned {
				w.ready()
			}
			w.addOns = fromSource("storage-driver", tc.reason)
			w.settle().editStorage("corrected")
			equal(t, "whether it takes its source's edit", tc.follows, w.settle().storage() == "corrected")
			w.offer.AddOns[1].SecretName = "another"
			equal(t, "whether it follows the profile", tc.follows, w.settle().deliveries()[1].Source.Name == "another")
		})
	}
}

func TestOnlyAnAddOnThatWasNeverAppliedIsDroppedAtOnce(t *testing.T) {
	withdraw := func(w *world, reason xpv2.ConditionReason) []platformv1.Name {
		w.addOns = fromSource("storage-driver", reason)
		w.settle().offer.AddOns = w.offer.AddOns[:1]
		return w.settle().addOnNames()
	}
	one, both := []platformv1.Name{"cni"}, []platformv1.Name{"cni", "storage"}
	equal(t, "never applied", one, withdraw(newWorld(t), platformv1.ReasonAddOnNotFound))
	equal(t, "applied to a new cluster", both, withdraw(newWorld(t), platformv1.ReasonAddOnUnhealthy))
	equal(t, "applied by an earlier release", both, withdraw(released(t), platformv1.ReasonAddOnNotFound))
	w := newWorld(t).ready()
	equal(t, "applied", both, withdraw(w, platformv1.ReasonAddOnNotFound))
	w.spec.Revision = "2"
	equal(t, "after a revision", one, w.ready().addOnNames())
}

func TestARevertedReplacementDeletesNothingAtOnce(t *testing.T) {
	w := newWorld(t).ready()
	before := w.offer.AddOns
	w.offer.AddOns = []platformv1.AddOn{before[0], {Name: "successor", SecretName: "mistyped"}}
	w.addOns = fromSource("mistyped", platformv1.ReasonAddOnNotFound)
	w.slowRemoval = true
	w.spec.Revision = "2"
	w.settle().offer.AddOns = before
	equal(t, "the add-ons", []platformv1.Name{"cni", "successor"}, w.settle().addOnNames())
}

func TestARolloutReachesTheClusterWhoseAddOnItCorrects(t *testing.T) {
	w := newWorld(t).ready()
	w.addOns = fromSource("storage-driver", platformv1.ReasonAddOnUnhealthy)
	w.offer.AddOns[0].Manifest = "changed"
	w.settle().startRollout()
	w.settle().wantPending("Rollout Ready")
	w.editStorage("corrected")
	w.settle().wantPending("Rollout Turn")
}

func TestARemovedAddOnIsAwaited(t *testing.T) {
	w := newWorld(t).ready()
	w.offer.AddOns, w.slowRemoval = w.offer.AddOns[:1], true
	w.startRollout().Due = true
	equal(t, "before the provider knows", "waiting for add-on storage: removing its objects", w.render().xr.Status.Message)
	equal(t, "meanwhile", "waiting for add-on storage: deleting a Deployment", w.settle().xr.Status.Message)
	equal(t, "the phase, and Ready", []any{platformv1.PhaseUpdating, true}, []any{w.xr.Status.Phase, w.result.Ready})
	w.slowRemoval = false
	equal(t, "the deliveries afterwards", 1, len(w.ready().deliveries()))
}

func TestARemovalOutlastsTheStatus(t *testing.T) {
	w := newWorld(t).ready()
	former := w.deliveries()[1].FormerCopy
	w.offer.AddOns, w.slowRemoval, w.spec.Revision = w.offer.AddOns[:1], true, "2"
	w.settle().xr.Status = platformv1.KubernetesClusterStatus{}
	removal := w.settle().deliveries()[1]
	equal(t, "the delivery", platform.Delivery{Name: "storage", Request: removal.Request, Removed: true, FormerCopy: former}, removal)
	equal(t, "the message", "waiting for add-on storage: deleting a Deployment", w.xr.Status.Message)
}

func TestAnAddOnThatComesBackIsNotRemoved(t *testing.T) {
	w := newWorld(t).ready()
	both := w.offer.AddOns
	w.offer.AddOns, w.slowRemoval, w.spec.Revision = both[:1], true, "2"
	w.settle()
	w.offer.AddOns, w.spec.Revision = both, "3"
	equal(t, "the add-ons", []platformv1.Name{"cni", "storage"}, w.ready().addOnNames())
	equal(t, "the deliveries", 2, len(w.deliveries()))
}

func TestAReleasedClusterIsTakenOver(t *testing.T) {
	for _, file := range []string{"v0.1.0-nat", "v0.1.0-virtual-ip", "263b07e-nat", "263b07e-virtual-ip"} {
		t.Run(file, func(t *testing.T) {
			w := restore(t, "testdata/"+file+".yaml")
			machines := w.machines()
			set := func() *addonsv1.ClusterResourceSet { return w.observed[resourceSetKey].(*addonsv1.ClusterResourceSet) }
			emptied := func() { equal(t, "the set's resources", render.NoResources, set().Spec.Resources) }
			w.addOns = fromSource("storage-driver", platformv1.ReasonProgressing)
			equal(t, "Ready meanwhile", true, w.render().settle(emptied).result.Ready)

			// It stays until Cluster API has seen that.
			w.addOns = nil
			w.ready(emptied)
			set().Status.ObservedGeneration = set().Generation
			equal(t, "whether the set is left", false, w.ready().observed[resourceSetKey] != nil)
			equal(t, "the machines", machines, w.machines())
			equal(t, "profileChanged", false, w.xr.Status.ProfileChanged)
		})
	}
}

func TestARestoredResourceSetIsTakenOverAndAnothersIsNot(t *testing.T) {
	released := restore(t, "testdata/263b07e-nat.yaml")
	for part, taken := range map[string]bool{render.PartAddOns: true, "": false} {
		set := released.observed[resourceSetKey].DeepCopyObject().(compose.Object)
		set.SetOwnerReferences(nil)
		set.SetLabels(map[string]string{render.LabelPart: part})
		inputs := platform.Inputs{Profile: released.Profile, Existing: []compose.Object{released.observed["cluster"]}, ResourceSet: set}
		result := must(platform.Cluster(released.xr, nil, inputs))
		equal(t, "whether it is rendered", taken, result.Children[resourceSetKey] != nil)
	}
}

func TestFormerCopiesAreThoseOfRelease263b07e(t *testing.T) {
	for _, file := range []string{"263b07e-nat", "263b07e-virtual-ip"} {
		w := restore(t, "testdata/"+file+".yaml")
		want := w.observed[resourceSetKey].(*addonsv1.ClusterResourceSet).Spec.Resources
		copies := func() (all []addonsv1.ResourceRef) {
			for _, d := range w.deliveries() {
				equal(t, "the copy's namespace", "team", d.FormerCopy.Namespace)
				all = append(all, addonsv1.ResourceRef{Kind: d.FormerCopy.Kind, Name: d.FormerCopy.Name})
			}
			return all
		}
		equal(t, "as it was stored", want, copies())
		w.addOns = fromSource("storage-driver", platformv1.ReasonAddOnRefused)
		w.settle().editStorage("corrected")
		w.settle()
		equal(t, "after an edit was taken", want, copies())
	}
}

func TestAChangeOfBindingsIsANewRequest(t *testing.T) {
	w := newWorld(t)
	withOIDC(w.offer, "a")
	before := w.ready().deliveries()
	withOIDC(w.offer, "b")
	after := w.ready().deliveries()
	equal(t, "the profile's add-ons", before[:2], after[:2])
	equal(t, "the last add-on, and whether it is asked for anew", []any{platformv1.Name("oidc-bindings"), true},
		[]any{after[2].Name, after[2].Request != before[2].Request})
}
