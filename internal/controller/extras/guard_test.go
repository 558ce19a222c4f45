package extras

import (
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	extrasv1 "github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	mayObserve, mayCreate, mayDelete = xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionDelete

	groupExists = "Conflict: CloudStack already has such a SecurityGroup; to import it, set the annotation " +
		"crossplane.io/external-name to THEIRS"
)

var (
	groupMade    = state{Ready: true, Owns: "nodes", Changes: "createSecurityGroup"}
	groupDeleted = state{Gone: true, Changes: "deleteSecurityGroup"}
)

func allowImport(config *configv1.ProviderConfig, _ *corev1.Secret) { config.Spec.AllowImport = true }

// sharedKeys puts the Secret in another namespace, with the given grants.
func sharedKeys(grants ...string) access {
	return func(_ *configv1.ProviderConfig, secret *corev1.Secret) {
		secret.Namespace = "vault"
		for _, grant := range grants {
			meta.AddAnnotations(secret, map[string]string{grant: "team"})
		}
	}
}

func TestOwnership(t *testing.T) {
	const mayUse, mayImport = configv1.AnnotationAllowedNamespaces, configv1.AnnotationAllowImport
	left := state{Gone: true}
	needsGrant := state{Blocked: "NotGranted: a SecurityGroup has no marker in CloudStack, so with keys from another namespace " +
		"it needs the right to import: " +
		"allowImport on a ClusterProviderConfig, or the Secret's annotation " + mayImport}

	for name, tc := range map[string]struct {
		policies xpv2.ManagementPolicies
		access   access
		// existing names a group that somebody else has made. THEIRS in the external name stands for its ID.
		existing, externalName string
		want, onceDeleted      state
	}{
		"what is absent is made, and goes with the object": {want: groupMade, onceDeleted: groupDeleted},
		"names match exactly":                              {existing: "nodes-old", want: groupMade, onceDeleted: groupDeleted},
		"what exists already is a conflict, and stays":     {existing: "nodes", want: state{Blocked: groupExists}, onceDeleted: left},
		"the right to import takes nothing unasked": {
			access: allowImport, existing: "nodes", want: state{Blocked: groupExists}, onceDeleted: left,
		},

		"an import is owned": {
			access: allowImport, existing: "nodes", externalName: "THEIRS", want: state{Ready: true, Owns: "THEIRS"}, onceDeleted: groupDeleted,
		},
		"but needs the grant": {
			existing: "nodes", externalName: "THEIRS", onceDeleted: left,
			want: state{Blocked: "NotGranted: THEIRS was not made by this object; importing it needs allowImport on the provider " +
				"config, or managementPolicies: [Observe]"},
		},
		"and nothing is made in place of a missing one": {
			access: allowImport, externalName: "00000000-0000-4000-8000-000000000000", onceDeleted: left,
			want: state{Blocked: "NotFound: SecurityGroup ID does not exist in CloudStack"},
		},

		"an observer needs no grant, and owns nothing": {
			policies: xpv2.ManagementPolicies{mayObserve}, existing: "nodes", externalName: "THEIRS", want: state{Ready: true}, onceDeleted: left,
		},
		"without the policy Create, nothing is made": {policies: xpv2.ManagementPolicies{mayObserve, mayDelete}, onceDeleted: left},
		"without Delete, what was made stays": {
			policies: xpv2.ManagementPolicies{mayObserve, mayCreate}, want: groupMade, onceDeleted: left,
		},

		"another namespace's keys do nothing without the import grant": {access: sharedKeys(mayUse), want: needsGrant, onceDeleted: needsGrant},
		"and work with it": {access: sharedKeys(mayUse, mayImport), want: groupMade, onceDeleted: groupDeleted},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newGroup("nodes", tc.policies...), tc.access)
			if tc.existing != "" {
				w.makeTheirGroup(tc.existing)
			}
			if tc.externalName != "" {
				w.edit(func() { meta.SetExternalName(w.mg, strings.ReplaceAll(tc.externalName, "THEIRS", w.theirs)) })
			}
			w.settle()
			w.expect(tc.want)
			w.delete()
			w.settle()
			w.expect(tc.onceDeleted)
		})
	}
}

func TestOwnershipLasts(t *testing.T) {
	lostReply := simulator.Fault{Command: "createSecurityGroup", Effect: simulator.EffectDropReply, Times: 1}
	made := func(w *world) {
		w.settle()
		w.expect(groupMade)
	}
	vanish := func(w *world) {
		p := w.somebody.SDK.SecurityGroup.NewDeleteSecurityGroupParams()
		p.SetId(w.foundID())
		_, err := w.somebody.SDK.SecurityGroup.DeleteSecurityGroup(p)
		w.must(err)
	}

	for name, tc := range map[string]struct {
		history func(*world)
		want    state
	}{
		"a lost reply makes no duplicate":            {func(w *world) { w.fault(lostReply) }, groupMade},
		"nor does a restart before the ID was saved": {func(w *world) { w.reconcile(1); w.restart(time.Hour) }, groupMade},
		"what a lost reply hid goes with the object": {
			func(w *world) { w.fault(lostReply); w.reconcile(1); w.delete() },
			state{Gone: true, Changes: "createSecurityGroup deleteSecurityGroup"},
		},
		"a refused create gives no claim to what appears later": {
			func(w *world) {
				w.fault(refusal("createSecurityGroup"))
				w.reconcile(2)
				w.restart(time.Hour)
				w.makeTheirGroup("nodes")
			},
			state{Blocked: groupExists, Changes: "createSecurityGroup"},
		},

		"what vanishes is made again": {func(w *world) { made(w); vanish(w) }, groupMade},
		"a group of the same name in its place is not ours": {
			func(w *world) { made(w); vanish(w); w.makeTheirGroup("nodes") }, state{Blocked: groupExists},
		},
		"a removed external name is restored": {
			func(w *world) {
				made(w)
				w.edit(func() { meta.RemoveAnnotations(w.mg, meta.AnnotationKeyExternalName) })
				w.restart(time.Hour)
			},
			state{Ready: true, Owns: "nodes"},
		},
		"what was only observed does not become ours": {
			func(w *world) {
				w.makeTheirGroup("nodes")
				w.edit(func() {
					meta.SetExternalName(w.mg, w.theirs)
					w.mg.SetManagementPolicies(xpv2.ManagementPolicies{mayObserve})
				})
				w.settle()
				w.edit(func() {
					meta.RemoveAnnotations(w.mg, meta.AnnotationKeyExternalName)
					w.mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
				})
			},
			state{Blocked: groupExists},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newGroup("nodes"), nil)
			tc.history(w)
			w.settle()
			w.expect(tc.want)
		})
	}
}

func TestDeletionSparesAPendingImport(t *testing.T) {
	w := newWorld(t, newGroup("nodes"), allowImport)
	w.settle()
	w.expect(groupMade)
	own := w.foundID()
	w.makeTheirGroup("other")
	w.edit(func() { meta.SetExternalName(w.mg, w.theirs) })
	w.delete()
	w.restart(time.Hour)
	w.settle()
	w.expect(groupDeleted)
	if left := w.nameOf(own) + w.nameOf(w.theirs); left != "other" {
		t.Errorf("CloudStack has %q, want only the other group", left)
	}
}

func TestAnUnclearCreateIsRepeatedOnlyAfterTheSettlePeriod(t *testing.T) {
	w := newWorld(t, newGroup("nodes"), nil)
	w.fault(simulator.Fault{Command: "createSecurityGroup", Effect: simulator.EffectError, Text: "internal fault", Times: 1})
	w.settle()
	w.expect(state{Blocked: "CloudStackError: createSecurityGroup: internal fault (error 530)", Changes: "createSecurityGroup"})
	w.restart(0)
	w.settle()
	w.expect(groupMade)
}

func TestAVanishedDiskIsOnlyReported(t *testing.T) {
	disk := &extrasv1.Disk{}
	disk.Spec.ForProvider = extrasv1.DiskParameters{Name: new("data"), Zone: new("zone1"), DiskOffering: new("disk-10g")}
	w := newWorld(t, disk, nil)
	w.settle()
	w.expect(state{Ready: true, Owns: "data", Changes: "createVolume"})
	_, err := w.somebody.SDK.Volume.DeleteVolume(w.somebody.SDK.Volume.NewDeleteVolumeParams(w.foundID()))
	w.must(err)
	w.settle()
	w.expect(state{
		Blocked: "NotFound: Disk ID no longer exists in CloudStack; to get an empty one, remove the annotation crossplane.io/external-name",
	})
}

func TestAKeyPairWhosePrivateKeyWasLostIsMadeAgain(t *testing.T) {
	pair := &extrasv1.SSHKeyPair{}
	pair.Spec.ForProvider.Name, pair.Spec.WriteConnectionSecretToReference = new("nodes"), &xpv2.LocalSecretReference{Name: "ssh"}
	w := newWorld(t, pair, nil)
	w.fault(simulator.Fault{Command: "createSSHKeyPair", Effect: simulator.EffectDropReply, Times: 1})
	w.settle()
	// The changes of one pass are sorted, so the delete stands after the create that it made room for.
	w.expect(state{Ready: true, Owns: "nodes", Changes: "createSSHKeyPair createSSHKeyPair deleteSSHKeyPair"})
	secret := &corev1.Secret{}
	w.must(w.kube.Get(t.Context(), client.ObjectKey{Namespace: pair.Namespace, Name: "ssh"}, secret))
	if !strings.Contains(string(secret.Data["privateKey"]), "PRIVATE KEY") {
		t.Error("the connection Secret has no private key")
	}
}
