package platform

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	auditvalidation "k8s.io/apiserver/pkg/apis/audit/validation"
	"mvdan.cc/sh/v3/syntax"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// problems collects the mistakes in a profile's settings.
type problems []platformv1.ProfileProblem

func (p *problems) add(field string, err error) {
	if err != nil {
		*p = append(*p, platformv1.ProfileProblem{Field: "spec." + field, Reason: platformv1.ReasonProfileInvalid, Message: err.Error()})
	}
}

// CheckSettings finds what would otherwise fail only on a machine, long after that was made. It needs no CloudStack.
func CheckSettings(offer platformv1.CloudProfileSpec) []platformv1.ProfileProblem {
	var p problems
	checkCA := func(field string, bundle platformv1.Certificates) {
		_, err := splitCertificates(bundle)
		p.add(field, err)
	}
	checkCA("nodes.trustedCAs", offer.Nodes.TrustedCAs)
	for i, mirror := range offer.Nodes.RegistryMirrors {
		checkCA(fmt.Sprintf("nodes.registryMirrors[%d].ca", i), mirror.CA)
	}
	if oidc := offer.APIServer.OIDC; oidc != nil {
		checkCA("apiServer.oidc.ca", oidc.CA)
		for i, binding := range oidc.Bindings {
			p.add(fmt.Sprintf("apiServer.oidc.bindings[%d].group", i), addon.CheckVariables(binding.Group))
		}
	}
	if audit := offer.APIServer.Audit; audit != nil && audit.Policy != "" {
		p.add("apiServer.audit.policy", checkAuditPolicy(audit.Policy))
	}
	if offer.Nodes.Kubelet != nil {
		p.checkKubelet(*offer.Nodes.Kubelet)
	}
	if outside := outsideOf(offer.AllowedCIDRs.Within, offer.AllowedCIDRs.Default); outside != "" {
		p.add("allowedCIDRs.default", fmt.Errorf("%s is not within allowedCIDRs.within", outside))
	}
	if least, most := offer.Limits.MinControlPlaneReplicas, offer.Limits.ControlPlaneReplicas; least != nil && most != nil && *least|1 > *most {
		p.add("limits.minControlPlaneReplicas", fmt.Errorf("no odd number lies between it and limits.controlPlaneReplicas, which is %d", *most))
	}
	p.add("nodes.preKubeadmCommands", checkScript(offer.Nodes.PreKubeadmCommands))
	p.add("nodes.postKubeadmCommands", checkScript(offer.Nodes.PostKubeadmCommands))
	if offer.VirtualIP != nil {
		_, err := name.ParseReference(offer.VirtualIP.KubeVIPImage)
		p.add("virtualIP.kubeVIPImage", err)
	}
	p.checkRanges(offer)
	sample := sampleOf(offer)
	p.checkFlags(sample)
	p.checkFiles(sample)
	return p
}

// sampleOf returns a cluster with all of a profile's settings.
func sampleOf(offer platformv1.CloudProfileSpec) *blueprint {
	b := &blueprint{}
	b.ControlPlane.Setup = latestSetup
	if offer.VirtualIP != nil {
		b.Infrastructure.ControlPlaneEndpoint.Host = "192.0.2.1"
	}
	b.take(offer, atCreation)
	if b.APIServer.EncryptSecrets {
		b.Encryption.Stage = EncryptionWriting
	}
	return b
}

// CheckUserData finds the formats in which even a cluster with nothing of its own would be too large.
func CheckUserData(offer platformv1.CloudProfileSpec, files map[string][]byte) (found []platformv1.ProfileProblem) {
	checked := map[platformv1.Format]bool{}
	for i, image := range offer.Versions {
		if checked[image.Format] {
			continue
		}
		checked[image.Format] = true
		sample := sampleOf(offer)
		sample.ControlPlane.Image, sample.Workers = image, []pool{{Name: "any", Image: image, poolProgress: poolProgress{Setup: latestSetup}}}
		if refused := sample.checkUserData("sample", offer.Limits, files); refused != nil {
			found = append(found, platformv1.ProfileProblem{Field: versionField(i), Reason: refused.reason, Message: refused.message})
		}
	}
	return found
}

const maxFlagValue = 1024

var flagName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,99}$`)

func (p *problems) checkFlags(sample *blueprint) {
	own, _ := sample.apiServerSetup("sample")
	for _, name := range slices.Sorted(maps.Keys(sample.APIServer.ExtraArgs)) {
		field := "apiServer.extraArgs." + name
		switch value := string(sample.APIServer.ExtraArgs[name]); {
		case !flagName.MatchString(name):
			p.add(field, errors.New("a flag is given by its name alone, without dashes before it, such as event-ttl"))
		case own[name] != "", name == "authentication-config" && sample.APIServer.OIDC != nil:
			p.add(field, errors.New("the profile's oidc, audit or encryptSecrets decides this already"))
		case len(value) > maxFlagValue || strings.HasPrefix(value, `["`) || strings.HasPrefix(value, `{"`):
			p.add(field, fmt.Errorf("a value must be text of at most %d bytes; join a list's items with commas", maxFlagValue))
		case templateSyntax.MatchString(value) || strings.ContainsAny(value, "\r\n"):
			p.add(field, errors.New("a value must be one line without {{, {% or {#, which cloud-init would read as a template"))
		}
	}
}

func (p *problems) checkFiles(sample *blueprint) {
	reported := map[string]bool{}
	for _, config := range []bootstrapv1.KubeadmConfigSpec{sample.controlPlaneConfig("sample"), sample.machineConfig("sample", pool{Name: "any"})} {
		written := map[string]bool{}
		for _, f := range config.Files {
			before := len(*p)
			switch {
			case reported[f.Path]:
			case written[f.Path]:
				p.add("nodes.files", fmt.Errorf("another of the profile's settings writes %s", f.Path))
			case len(f.Content) > maxFileContent:
				p.add("nodes", fmt.Errorf("%s would have %d bytes once encoded, and Cluster API takes %d; split it, or give it by secretRef", f.Path, len(f.Content), maxFileContent))
			}
			written[f.Path], reported[f.Path] = true, reported[f.Path] || len(*p) > before
		}
	}
}

// laterDocument matches YAML that has more than comments on both sides of a separator.
var laterDocument = regexp.MustCompile(`(?ms)^[a-z{].*^---.*^[a-z{]`)

// checkAuditPolicy also refuses an unknown field. The API server would skip it, and a rule would match more than was meant.
func checkAuditPolicy(text string) error {
	written, policy := &auditv1.Policy{}, &audit.Policy{}
	asJSON, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return err
	}
	if unknown, err := kjson.UnmarshalStrict(asJSON, written); err != nil || len(unknown) > 0 {
		return errors.Join(append(unknown, err)...)
	}
	if written.GroupVersionKind() != auditv1.SchemeGroupVersion.WithKind("Policy") || len(written.Rules) == 0 {
		return errors.New("it must be a Policy of audit.k8s.io/v1, with at least one rule")
	}
	if laterDocument.MatchString(text) {
		return errors.New("it has several YAML documents, and the API server reads only the first")
	}
	if err := auditv1.Convert_v1_Policy_To_audit_Policy(written, policy, nil); err != nil {
		return err
	}
	return auditvalidation.ValidatePolicy(policy).ToAggregate()
}

// checkRanges has kubeadm's limits. Each Node gets a /24 of the range for Pods.
func (p *problems) checkRanges(offer platformv1.CloudProfileSpec) {
	pods, services := rangesOf(offer)
	if bits := prefixOf(pods).Bits(); bits < 8 || bits > 23 {
		p.add("podCIDR", errors.New("it must be from /8 to /23, since each Node takes a /24 of it"))
	}
	if bits := prefixOf(services).Bits(); bits < 12 || bits > 28 {
		p.add("serviceCIDR", errors.New("it must be from /12 to /28, or kubeadm refuses it"))
	}
}

func checkScript(commands []string) error {
	_, err := syntax.NewParser().Parse(strings.NewReader(strings.Join(commands, "\n")), "")
	if err != nil {
		return fmt.Errorf("as the lines of one Bash script, they have a mistake at %w", err)
	}
	return nil
}
