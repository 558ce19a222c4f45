package platform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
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
	sample := sampleOf(offer)
	p.checkFlags(sample)
	p.checkFiles(sample)
	return p
}

// sampleOf returns a cluster with all of a profile's settings.
func sampleOf(offer platformv1.CloudProfileSpec) *blueprint {
	b := &blueprint{Nodes: offer.Nodes, APIServer: offer.APIServer, NodeIP: true}
	if offer.APIServer.EncryptSecrets {
		b.Encryption = EncryptionWriting
	}
	if offer.VirtualIP != nil {
		b.Infrastructure.ControlPlaneEndpoint.Host, b.KubeVIPImage = "192.0.2.1", offer.VirtualIP.KubeVIPImage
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
		sample.ControlPlane.Image, sample.Workers = image, []pool{{Name: "any", Image: image}}
		if refused := sample.checkUserData("sample", offer.Limits, files); refused != nil {
			found = append(found, platformv1.ProfileProblem{Field: versionField(i), Reason: refused.reason, Message: refused.message})
		}
	}
	return found
}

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

func checkAuditPolicy(text string) error {
	var policy struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Rules      []struct {
			Level string `json:"level"`
		} `json:"rules"`
	}
	if err := yaml.Unmarshal([]byte(text), &policy); err != nil {
		return err
	}
	if policy.APIVersion != "audit.k8s.io/v1" || policy.Kind != "Policy" || len(policy.Rules) == 0 {
		return errors.New("it must be a Policy of audit.k8s.io/v1, with at least one rule")
	}
	levels := []string{"None", "Metadata", "Request", "RequestResponse"}
	for i, rule := range policy.Rules {
		if !slices.Contains(levels, rule.Level) {
			return fmt.Errorf("rules[%d] has the level %q; the levels are %s", i, rule.Level, strings.Join(levels, ", "))
		}
	}
	return nil
}

var percentage = regexp.MustCompile(`^(100|[0-9]{1,2}(\.[0-9]+)?)%$`)

func (p *problems) checkKubelet(kubelet platformv1.Kubelet) {
	checkAmount := func(field string, amount platformv1.Amount) {
		if quantity, err := resource.ParseQuantity(string(amount)); err != nil || quantity.Sign() < 0 {
			p.add("nodes.kubelet."+field, fmt.Errorf("%q is not a quantity, such as 500m or 512Mi", amount))
		}
	}
	checkAmounts := func(field string, amounts map[string]platformv1.Amount, keys ...string) {
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			if !slices.Contains(keys, key) {
				p.add("nodes.kubelet."+field, fmt.Errorf("the kubelet does not know %q; it knows %s", key, strings.Join(keys, ", ")))
			} else if field != "evictionHard" || !percentage.MatchString(string(amounts[key])) {
				checkAmount(field+"."+key, amounts[key])
			}
		}
	}
	resources := []string{"cpu", "memory", "ephemeral-storage", "pid"}
	checkAmounts("systemReserved", kubelet.SystemReserved, resources...)
	checkAmounts("kubeReserved", kubelet.KubeReserved, resources...)
	checkAmounts("evictionHard", kubelet.EvictionHard,
		"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "pid.available")
	if kubelet.ContainerLogMaxSize != "" {
		checkAmount("containerLogMaxSize", kubelet.ContainerLogMaxSize)
	}
	// These are the kubelet's defaults.
	if low, high := cmp.Or(kubelet.ImageGCLowThresholdPercent, 80), cmp.Or(kubelet.ImageGCHighThresholdPercent, 85); low >= high {
		p.add("nodes.kubelet.imageGCLowThresholdPercent", fmt.Errorf("it is %d, and must be below imageGCHighThresholdPercent, which is %d", low, high))
	}
}
