package managed_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func userData(compression v1alpha1.Compression) *v1alpha1.UserData {
	data := &v1alpha1.UserData{Compression: compression, Hostname: "node-1", FailureDomain: "east"}
	data.SecretRef.Name, data.SecretRef.Key = "bootstrap", "value"
	return data
}

// bootRecorder hands over the user data of each VM that boots.
type bootRecorder chan []byte

func (b bootRecorder) Boot(vm simulator.Instance) { b <- vm.UserData }
func (bootRecorder) Halt(string)                  {}
func (bootRecorder) Dial(context.Context, string, int) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

func TestVMUserData(t *testing.T) {
	t.Parallel()
	const ignition = `{"ignition":{"version":"3.4.0"}}`
	const jinja, talos = "## template: jinja\n#cloud-config\n", "version: v1alpha1\nmachine: {type: worker}\n"
	long := jinja + strings.Repeat("# a line of compressible text\n", 1400)
	for name, tc := range map[string]struct {
		compression v1alpha1.Compression
		data, want  string
		gzipped     bool
	}{
		"substituted": {
			"", jinja + "{{ds.meta_data.hostname  }} ds.meta_data.failuredomain {{ ds.meta_data.instance_id }}",
			jinja + "node-1 east {{ ds.meta_data.instance_id }}", true,
		},
		"long":                   {"", long, long, true},
		"ignition":               {"", ignition, ignition, false},
		"talos":                  {"", talos, talos, false},
		"talos, with its header": {"", "#!talos\n" + talos, "#!talos\n" + talos, false},
		"asked for":              {v1alpha1.CompressionGzip, talos, talos, true},
		"none":                   {v1alpha1.CompressionNone, "#cloud-config", "#cloud-config", false},
	} {
		t.Run(name, func(t *testing.T) {
			boots := make(bootRecorder, 1)
			w := newWorldOn(t, simulator.Options{Guests: boots, Settings: simulator.Generous}, plain)
			w.must(kube.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("bootstrap"), StringData: map[string]string{"value": tc.data}}))
			mg := newVM()
			mg.Spec.ForProvider.UserData = userData(tc.compression)
			w.owned(subject, mg)

			got := <-boots
			if tc.gzipped {
				reader, err := gzip.NewReader(bytes.NewReader(got))
				w.must(err)
				got, err = io.ReadAll(reader)
				w.must(err)
			}
			w.equal("user data", tc.want, string(got))
		})
	}
}

func TestVMUserDataThatIsTooLarge(t *testing.T) {
	w := newWorld(t)
	secret := rand.Text()
	w.must(kube.Create(w.ctx, &corev1.Secret{
		ObjectMeta: w.named("bootstrap"), StringData: map[string]string{"value": strings.Repeat(secret[:20], 1500)},
	}))
	mg := newVM()
	mg.Spec.ForProvider.UserData = userData(v1alpha1.CompressionNone)
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonUserDataTooLarge, "40000 bytes", "32768")
	w.equal("the status quotes the data", false, strings.Contains(fmt.Sprint(mg.Status), secret[:20]))
}

// onTemplateWithUserData creates a VM with Cluster API's kind of user data, from a template that has its own.
func (w *world) onTemplateWithUserData(policy string) *v1alpha1.VirtualMachine {
	_, err := w.control.AddTemplate(w.ctx, simulator.Template{
		Name: "linked", UserData: "#cloud-config\nntp: {enabled: true}\n", UserDataPolicy: policy,
	})
	w.must(err)
	w.must(kube.Create(w.ctx, &corev1.Secret{
		ObjectMeta: w.named("bootstrap"), StringData: map[string]string{"value": "## template: jinja\n#cloud-config\nruncmd: [kubeadm]\n"},
	}))
	mg := newVM()
	mg.Spec.ForProvider.Template.Name, mg.Spec.ForProvider.UserData = "linked", userData("")
	w.create(subject, mg)
	return mg
}

func TestVMUserDataIsAppendedToTheTemplatesOwn(t *testing.T) {
	boots := make(bootRecorder, 1)
	w := newWorldOn(t, simulator.Options{Guests: boots, Settings: simulator.Generous}, plain)
	w.ready(w.onTemplateWithUserData("APPEND"), v1alpha1.Owned)
	got := string(<-boots)
	if !strings.Contains(got, "ntp: {enabled: true}") ||
		!strings.Contains(got, "text/jinja2\r\n\r\n## template: jinja\n#cloud-config\nruncmd: [kubeadm]") {
		t.Errorf("the guest reads:\n%s", got)
	}
}

func TestVMUserDataThatCannotReachTheGuestIsRefused(t *testing.T) {
	t.Parallel()
	for policy, tc := range map[string]struct {
		reason xpv2.ConditionReason
		words  string
	}{"DENYOVERRIDE": {v1alpha1.ReasonInvalidParameter, "DENYOVERRIDE"}, "APPEND": {v1alpha1.ReasonUnsupported, "4.19"}} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t)
			w.onRelease(simulator.Release418)
			w.blocked(w.onTemplateWithUserData(policy), tc.reason, `template "linked"`, tc.words)
			w.equal("mutating calls", map[string]int{}, w.changes())
		})
	}
}
