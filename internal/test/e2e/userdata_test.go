package e2e

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest/userdata"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// booted is a VM, and what it has made of its user data.
type booted struct {
	simulator.Instance
	*userdata.Bootstrap
}

// expectValidUserData has the real programs judge what each of a claim's VMs was given, and holds the estimate of
// its size against it. It returns the VMs oldest first, with the control plane before the workers.
func (e *env) expectValidUserData(cluster string) (all []booted) {
	e.Helper()
	files := map[string][]byte{}
	for _, secret := range list[corev1.SecretList](e, inCluster(cluster)).Items {
		if strings.Contains(secret.Name, "node-files") {
			files = secret.Data
		}
	}
	machines, vms := e.machines(cluster), e.cs.Topology().Machines
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, role := range []platformv1.Role{platformv1.RoleControlPlane, platformv1.RoleWorkers} {
		for _, machine := range machines {
			if isControlPlane(machine) != (role == platformv1.RoleControlPlane) {
				continue
			}
			vm := vms[slices.IndexFunc(vms, func(vm simulator.Machine) bool { return vm.ID == vmID(machine) })].Instance
			bootstrap, err := userdata.Parse(vm.UserData, userdata.Metadata{ID: vm.ID, Hostname: vm.Name, Zone: vm.Zone, Address: vm.Addresses[0]})
			e.must(err)
			all = append(all, booted{vm, bootstrap})

			config := get[bootstrapv1.KubeadmConfig](e, machine.Spec.Bootstrap.ConfigRef.Name).Spec
			config.JoinConfiguration.Discovery = bootstrapv1.Discovery{}
			size, estimate := base64.StdEncoding.EncodedLen(len(vm.UserData)), render.UserDataSize(config, role, files)
			if e.Logf("the user data of %s has %d bytes, and is estimated at %d", vm.Name, size, estimate); estimate < size || estimate > size+4096 {
				e.Error("the estimate must be enough, and at most 4 KiB more")
			}
		}
	}
	e.T.Run("by the real programs", func(t *testing.T) { e.validate(t, all) })
	return all
}

// validate runs the programs that real nodes have. CI has them.
func (e *env) validate(t *testing.T, all []booted) {
	system := e.Checkout.Share("node-system")
	kubeadms, _ := filepath.Glob(e.Checkout.Share("kubernetes-v*", "kubeadm")) // The pattern is sound.
	if _, err := os.Stat(system); err != nil || len(kubeadms) == 0 || os.Geteuid() != 0 {
		t.Skip("this needs root, and make real-tools")
	}
	for _, vm := range all {
		dir := t.TempDir()
		commands := [][]string{{kubeadms[len(kubeadms)-1], "config", "validate", "--config", filepath.Join(dir, "kubeadm.yaml")}}
		if vm.CloudConfig != nil {
			const inSystem = `mount --bind "$0" "$1/mnt" && PYTHONDONTWRITEBYTECODE=1 chroot "$1" cloud-init schema --config-file /mnt/cloud-config`
			commands = append(commands, []string{"unshare", "--mount", "--net", "sh", "-c", inSystem, dir, system})
		}
		for name, content := range map[string][]byte{"kubeadm.yaml": vm.Config, "cloud-config": vm.CloudConfig} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, command := range commands {
			out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
			if err != nil || strings.Contains(string(out), "unknown field") {
				t.Errorf("%s on the user data of %s: %v\n%s", filepath.Base(command[0]), vm.Name, err, out)
			}
		}
	}
}

// expectFiles wants each file to hold some text.
func (e *env) expectFiles(vm booted, want map[string]string) {
	e.Helper()
	for path, text := range want {
		e.expectWords(path+" of "+vm.Name, string(vm.Files[path]), text)
	}
}

func (e *env) expectWords(what, text string, words ...string) {
	e.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			e.Errorf("%s lacks %q:\n%s", what, word, text)
		}
	}
}
