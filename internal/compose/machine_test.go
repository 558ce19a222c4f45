package compose_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

func vmOf(result compose.Result) *cloudv1.VirtualMachine {
	return result.Children["vm"].(*cloudv1.VirtualMachine)
}

func TestVMIsPinned(t *testing.T) {
	for name, tc := range map[string]struct{ providerID, instanceID, want string }{
		"new":       {},
		"published": {providerID: "cloudstack:///ran", want: "ran"},
		"adopted":   {instanceID: "theirs", want: "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			xr := newWorker()
			xr.Spec.ProviderID, xr.Spec.InstanceID = tc.providerID, tc.instanceID
			vm := vmOf(compose.Machine(xr, nil))
			equal(t, "external name", tc.want, meta.GetExternalName(vm))
			equal(t, "may create", tc.want == "", allows(vm, xpv2.ManagementActionCreate))
			equal(t, "may delete", true, allows(vm, xpv2.ManagementActionDelete))
		})
	}
}

func TestVMThatHasRunIsPinnedWithoutAChangeToItsSpec(t *testing.T) {
	xr := newWorker()
	observed := compose.Machine(xr, nil).Children
	current := observed["vm"].(*cloudv1.VirtualMachine)
	xr.Spec.ProviderID, current.Status.HasRun = "cloudstack:///ran", true
	vm := vmOf(compose.Machine(xr, observed))
	equal(t, "spec", current.Spec, vm.Spec)
	equal(t, "annotations", map[string]string{cloudv1.AnnotationPinned: "true", meta.AnnotationKeyExternalName: "ran"}, vm.Annotations)

	// As an earlier release has pinned it.
	current.Spec.ManagementPolicies = compose.NeverCreate
	equal(t, "spec", current.Spec, vmOf(compose.Machine(xr, observed)).Spec)
}

func TestVanishedVMIsNotRebuilt(t *testing.T) {
	w := newWorld(t, newWorker()).settle()
	before := w.machine().Status
	clear(w.cloud.made)
	clear(w.observed)
	w.settle()
	equal(t, "created", nil, keys(w.cloud.made))
	equal(t, "ready", false, w.result.Ready)
	before.InstanceState = ""
	equal(t, "status", before, w.machine().Status)
}

func TestVMParametersAreFrozen(t *testing.T) {
	w := newWorld(t, newControlPlane()).settle()
	vm := w.observed["vm"].(*cloudv1.VirtualMachine)
	vm.Spec.ForProvider.DisplayName = "as an earlier release rendered it"
	want := *vm.Spec.ForProvider.DeepCopy()
	vm.Spec.ForProvider.AffinityGroupIDs = []string{"resolved by the provider"}
	w.step()
	equal(t, "parameters", want, vmOf(w.result).Spec.ForProvider)
}

func TestWhatAMachineWaitsFor(t *testing.T) {
	for kind, provisioned := range map[string]bool{
		"VirtualMachine": false, "LoadBalancerMember": false, "PortForwardRule": true, "CKSMember": true,
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, newControlPlane())
			w.cloud.faults[kind] = "CloudStack's own words"
			w.settle().wantCondition(cloudv1.ReasonNotFound, kind+" prod-x7k2p")
			equal(t, "provisioned", provisioned, w.machine().Status.Initialization.Provisioned)
			equal(t, "ready", provisioned, w.result.Ready)
			equal(t, "status.reason", condition(w.result, infrav1.TypeResourcesReady).Message, w.machine().Status.Reason)
		})
	}
}

func TestDetachingKeepsTheVM(t *testing.T) {
	w := newWorld(t, newControlPlane()).settle()
	w.machine().Spec.Binding.Attachments = infrav1.Attachments{}
	w.settle(func() { equal(t, "ready", true, w.result.Ready) })
	equal(t, "resources", []string{"prod-x7k2p"}, keys(w.cloud.made))
	equal(t, "status.ssh", nil, w.machine().Status.SSH)
}

func TestPausedMachine(t *testing.T) {
	w := newWorld(t, newControlPlane())
	w.machine().Spec.Paused = true
	w.settle().wantCondition(infrav1.ReasonPaused, "paused")
	equal(t, "children", nil, keys(w.observed))

	w.machine().Spec.Paused = false
	w.settle()
	w.machine().Spec.Paused = true
	w.settle()
	equal(t, "the VM is observe-only", true, compose.ObserveOnly(vmOf(w.result)))
	equal(t, "external name", "id-prod-x7k2p", meta.GetExternalName(vmOf(w.result)))
}

func TestDeletedChildGetsNoFinalizerBack(t *testing.T) {
	w := newWorld(t, newWorker()).settle()
	w.observed["vm"].SetDeletionTimestamp(new(metav1.Unix(1, 0)))
	w.observed["vm"].SetFinalizers([]string{"example.com/other"})
	w.step()
	equal(t, "finalizers", 0, len(vmOf(w.result).Finalizers))
}

func TestHostNames(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
	long := strings.Repeat("a", 61)
	for name, want := range map[string]string{
		"prod-x7k2p": `^prod-x7k2p$`,
		long + "bc":  `^a{61}bc$`,
		"prod.x7k2p": `^prod-x7k2p-[0-9a-f]{8}$`,
		"1st":        `^vm-1st-[0-9a-f]{8}$`,
		long + ".b":  `^a{54}-[0-9a-f]{8}$`,
		"1" + long:   `^vm-1a{50}-[0-9a-f]{8}$`,
	} {
		xr := newWorker()
		xr.Name = name
		vm := vmOf(compose.Machine(xr, nil))
		if host := vm.Spec.ForProvider.Name; !valid.MatchString(host) || !regexp.MustCompile(want).MatchString(host) {
			t.Errorf("machine %s has host name %s, want a valid one like %s", name, host, want)
		}
		equal(t, "object name", name, vm.Name)
	}
}

func TestAffinityGroupNamesKeepNamespacesApart(t *testing.T) {
	name := func(namespace string) string {
		return compose.AffinityGroupName(namespace, "MachineSet/"+strings.Repeat("a", 253), strings.Repeat("b", 253), infrav1.AffinitySoftAnti)
	}
	if one, other := name("one"), name("other"); one == other || len(one) > 255 {
		t.Errorf("got %s and %s, want two names of at most 255 characters", one, other)
	}
}

func TestAClaimsMachineTakesNoTextForAPlaceholder(t *testing.T) {
	xr := newWorker()
	xr.Spec.Binding.VM.LiteralUserData = true
	data := all[cloudv1.VirtualMachine](newWorld(t, xr).settle().observed)[0].Spec.ForProvider.UserData
	equal(t, "what is filled in", "", data.Hostname+data.FailureDomain)
}
