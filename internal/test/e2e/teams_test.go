package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// shell runs a script as the team, in a folder that has its claim where the docs look for it.
func (t tenant) shell(dir, script string) (string, error) {
	cmd := exec.CommandContext(t.ctx, "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), t.Env(), sandbox.PrivateHome(t.Dir), []string{"KUBECONFIG=" + t.kubeconfig})
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// TestTeamsPage runs every command of docs/teams.md with the tenant role, in the page's order.
func TestTeamsPage(t *testing.T) {
	e := newEnv(t)
	profile := e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.DeletionProtection = nil
		p.Spec.APIServer.OIDC = &platformv1.OIDC{IssuerURL: "https://login.example.com", ClientID: "kubernetes"}
	})
	team, wanted, dir := e.tenant(), e.exampleClaim(profile), t.TempDir()
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	e.must(os.MkdirAll(filepath.Join(dir, "examples", "claim"), 0o700))
	e.must(os.Rename(e.manifestOf(wanted), filepath.Join(dir, "examples", "claim", "claim.yaml")))
	e.eventually("the offer", func() error {
		out, _ := team.try("get", "cloudoffer", profile, "-o", "jsonpath={.spec.ready}")
		return equal("whether it is ready", out, "true")
	})

	page, err := os.ReadFile(e.Checkout.Path("docs", "teams.md"))
	e.must(err)
	var shown string
	for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], "kubectl delete") {
			e.expectWhatPeopleSee(team, dir)
		}
		out, err := team.shell(dir, block[1])
		if shown += out; err != nil || strings.Contains(strings.ToLower(out), "forbidden") {
			t.Fatalf("%s%v\n%s", block[1], err, out)
		}
	}
	e.expectWords("what the team saw", shown,
		"small, medium, large", "memoryMiB: 4096", "1/1", "VirtualMachine/demo-general", "the cluster is as it was asked for")
	if strings.Contains(team.do("get", "cloudoffer", profile, "-o", "yaml"), credentialsName) {
		t.Error("the offer names the profile's Secret")
	}
	e.expectBaseline()

	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.AllowedNamespaces = nil })
	awaitGone[platformv1.CloudOffer](e, profile)
}

// expectWhatPeopleSee takes the running claim through a refusal, a pause and a check.
func (e *env) expectWhatPeopleSee(team tenant, dir string) {
	e.Helper()
	out, err := team.shell(dir, "sed 's/size: medium/size: huge/' examples/claim/claim.yaml | kubectl cloudstack check -f -")
	e.must(equal("whether check fails", err != nil, true))
	e.expectWords("its report", out, "spec.controlPlane.size", "small, medium, large")
	plan := actionsOf(e.check(0, e.kubectl("get", "kubernetesclusterclaim", "demo", "-o", "yaml")).Clusters[0])
	e.must(equal("whether the plan ("+plan+") creates anything", strings.Contains(plan, "create"), false))

	edit(e, "demo", func(c *claim) { c.Spec.Version = "v1.32.9" })
	e.awaitEvent("demo", "Warning Downgrade")
	edit(e, "demo", func(c *claim) { c.Spec.Version = "v1.33.5" })
	e.awaitClaim("demo", 2)
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = new(true) })
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonPaused, "paused")
	e.awaitEvent("demo", "Normal Paused")
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	e.awaitClaim("demo", 2)
}

// awaitEvent waits for an event on a claim, given by its type and reason.
func (e *env) awaitEvent(name, want string) {
	e.Helper()
	e.eventually("the event "+want, func() error {
		var all []string
		for _, event := range list[corev1.EventList](e).Items {
			if event.InvolvedObject.Kind == platformv1.ClaimKind && event.InvolvedObject.Name == name {
				all = append(all, event.Type+" "+event.Reason)
			}
		}
		if !slices.Contains(all, want) {
			return fmt.Errorf("there are %q", all)
		}
		return nil
	})
}

// TestMistakesInAProfile wants the same findings on the profile and from check.
func TestMistakesInAProfile(t *testing.T) {
	e := newEnv(t)
	name := e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.AllowedNamespaces = append(p.Spec.AllowedNamespaces, "not-granted")
		p.Spec.Versions[1].Template, p.Spec.Sizes[0].Offering, p.Spec.Sizes[1].Networks = "kub", "custom", []string{"storage"}
		p.Spec.Sizes[2].DataDisk = &platformv1.DataDisk{Offering: "disk-custom", MountPath: "/data"}
		p.Spec.Nodes.TrustedCAs = "ca.crt"
	})
	want := map[string]reason{
		"spec.nodes.trustedCAs": platformv1.ReasonProfileInvalid, "spec.allowedNamespaces": cloudv1.ReasonNotGranted,
		"spec.versions[1].template": cloudv1.ReasonNotFound, "spec.sizes[0].details": cloudv1.ReasonInvalidParameter,
		"spec.sizes[1].networks": cloudv1.ReasonNotFound, "spec.sizes[2].dataDisk": cloudv1.ReasonInvalidParameter,
	}
	awaitReason[platformv1.CloudProfile](e, name, xpv2.TypeReady, platformv1.ReasonProfileInvalid, "spec.nodes.trustedCAs", "5 more")
	shown, checked := map[string]reason{}, map[string]reason{}
	for _, problem := range get[platformv1.CloudProfile](e, name).Status.Problems {
		shown[problem.Field] = problem.Reason
	}
	e.kubectl("patch", "cloudprofile", name, "--type=merge", "-p", `{"spec":{"apiServer":{"extraArgs":{"v":2,"profiling":false}}}}`)
	for _, problem := range e.check(1, e.kubectl("get", "cloudprofile", name, "-o", "yaml")).Problems {
		checked[problem.Field] = reason(problem.Reason)
	}
	e.expectSame("the problems in the status", want, shown)
	e.expectSame("the problems that check finds", want, checked)
	e.must(equal("the number of mutating calls", e.mutations(), 0))
}
