package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	auditvalidation "k8s.io/apiserver/pkg/apis/audit/validation"
	"mvdan.cc/sh/v3/syntax"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

// profileCheck collects the mistakes in a profile's settings, as its status lists them.
type profileCheck []platformv1.ProfileProblem

func (p *profileCheck) add(field, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	*p = append(*p, platformv1.ProfileProblem{Field: "spec." + field, Reason: platformv1.ReasonProfileInvalid, Message: message})
}

func (p *profileCheck) addError(field string, err error) {
	if err != nil {
		p.add(field, "%v", err)
	}
}

// CheckSettings finds what would otherwise fail only on a machine, long after that was made. It needs no CloudStack.
func CheckSettings(offer platformv1.CloudProfileSpec) []platformv1.ProfileProblem {
	var p profileCheck
	checkCA := func(field string, bundle platformv1.Certificates) {
		_, err := render.SplitCertificates(bundle)
		p.addError(field, err)
	}
	checkCA("nodes.trustedCAs", offer.Nodes.TrustedCAs)
	for i, mirror := range offer.Nodes.RegistryMirrors {
		checkCA(fmt.Sprintf("nodes.registryMirrors[%d].ca", i), mirror.CA)
	}
	if oidc := offer.APIServer.OIDC; oidc != nil {
		checkCA("apiServer.oidc.ca", oidc.CA)
		for i, binding := range oidc.Bindings {
			p.addError(fmt.Sprintf("apiServer.oidc.bindings[%d].group", i), addon.CheckVariables(binding.Group))
		}
		// Two add-ons of one name would prune each other's objects.
		if i := slices.IndexFunc(offer.AddOns, func(a platformv1.AddOn) bool { return a.Name == blueprint.BindingsAddOn }); i >= 0 {
			p.add(fmt.Sprintf("addOns[%d].name", i), "the bindings of apiServer.oidc are delivered under this name; choose another")
		}
	}
	if audit := offer.APIServer.Audit; audit != nil && audit.Policy != "" {
		p.addError("apiServer.audit.policy", checkAuditPolicy(audit.Policy))
	}
	if offer.Nodes.Kubelet != nil {
		p.checkKubelet(*offer.Nodes.Kubelet)
	}
	if outside := outsideOf(offer.AllowedCIDRs.Within, offer.AllowedCIDRs.Default); outside != "" {
		p.add("allowedCIDRs.default", "%s is not within allowedCIDRs.within", outside)
	}
	least, most := offer.Limits.MinControlPlaneReplicas, offer.Limits.ControlPlaneReplicas
	if least != nil && most != nil && *least|1 > *most {
		p.add("limits.minControlPlaneReplicas", "no odd number lies between it and limits.controlPlaneReplicas, which is %d", *most)
	}
	p.addError("nodes.preKubeadmCommands", checkScript(offer.Nodes.PreKubeadmCommands))
	p.addError("nodes.postKubeadmCommands", checkScript(offer.Nodes.PostKubeadmCommands))
	if offer.VirtualIP != nil {
		_, err := name.ParseReference(offer.VirtualIP.KubeVIPImage)
		p.addError("virtualIP.kubeVIPImage", err)
	}
	p.checkRanges(offer)
	sample := sampleOf(offer)
	p.checkFlags(sample)
	p.checkFiles(sample)
	return p
}

// sampleOf returns a cluster with all of a profile's settings.
func sampleOf(offer platformv1.CloudProfileSpec) render.Cluster {
	b := &blueprint.Blueprint{}
	b.ControlPlane.Setup = blueprint.LatestSetup
	if offer.VirtualIP != nil {
		b.Infrastructure.ControlPlaneEndpoint.Host = "192.0.2.1"
	}
	take(b, offer, AtCreation)
	if b.APIServer.EncryptSecrets {
		b.Encryption.Stage = blueprint.EncryptionWriting
	}
	return render.Cluster{Name: "sample", Blueprint: b}
}

// NodeFilesOf returns those that a profile would give a new cluster.
func NodeFilesOf(offer platformv1.CloudProfileSpec) []render.NodeFile {
	return sampleOf(offer).NodeFiles()
}

// CheckUserData finds the formats in which even a cluster with nothing of its own would be too large.
func CheckUserData(offer platformv1.CloudProfileSpec, files map[string][]byte) (found []platformv1.ProfileProblem) {
	for i, image := range offer.Versions {
		if slices.ContainsFunc(offer.Versions[:i], func(checked platformv1.Image) bool { return checked.Format == image.Format }) {
			continue
		}
		sample := sampleOf(offer)
		sample.ControlPlane.Image = image
		sample.Workers = []blueprint.Pool{{Name: "any", Image: image, PoolProgress: blueprint.PoolProgress{Setup: blueprint.LatestSetup}}}
		if refused := sample.CheckUserData(offer.Limits, files); refused != nil {
			found = append(found, platformv1.ProfileProblem{Field: versionField(i), Reason: refused.Reason, Message: refused.Message})
		}
	}
	return found
}

// These are Cluster API's limits.
const (
	maxFlagValue   = 1024
	maxFileContent = 10240
)

var flagName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,99}$`)

func (p *profileCheck) checkFlags(sample render.Cluster) {
	own, _ := sample.APIServerSetup()
	for _, name := range slices.Sorted(maps.Keys(sample.APIServer.ExtraArgs)) {
		field := "apiServer.extraArgs." + name
		switch value := string(sample.APIServer.ExtraArgs[name]); {
		case !flagName.MatchString(name):
			p.add(field, "a flag is given by its name alone, without dashes before it, such as event-ttl")
		case own[name] != "", name == "authentication-config" && sample.APIServer.OIDC != nil:
			p.add(field, "the profile's oidc, audit or encryptSecrets decides this already")
		case len(value) > maxFlagValue || strings.HasPrefix(value, `["`) || strings.HasPrefix(value, `{"`):
			p.add(field, "a value must be text of at most %d bytes; join a list's items with commas", maxFlagValue)
		case render.TemplateSyntax.MatchString(value) || strings.ContainsAny(value, "\r\n"):
			p.add(field, "a value must be one line without {{, {%% or {#, which cloud-init would read as a template")
		}
	}
}

func (p *profileCheck) checkFiles(sample render.Cluster) {
	reported := sets.New[string]()
	for _, config := range []bootstrapv1.KubeadmConfigSpec{sample.ControlPlaneConfig(), sample.MachineConfig(blueprint.Pool{Name: "any"})} {
		written := sets.New[string]()
		for _, f := range config.Files {
			switch {
			case reported.Has(f.Path):
			case written.Has(f.Path):
				p.add("nodes.files", "another of the profile's settings writes %s", f.Path)
				reported.Insert(f.Path)
			case len(f.Content) > maxFileContent:
				p.add("nodes", "%s would have %d bytes once encoded, and Cluster API takes %d; split it, or give it by secretRef",
					f.Path, len(f.Content), maxFileContent)
				reported.Insert(f.Path)
			}
			written.Insert(f.Path)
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
func (p *profileCheck) checkRanges(offer platformv1.CloudProfileSpec) {
	pods, services := rangesOf(offer)
	if bits := compose.Prefix(pods).Bits(); bits < 8 || bits > 23 {
		p.add("podCIDR", "it must be from /8 to /23, since each Node takes a /24 of it")
	}
	if bits := compose.Prefix(services).Bits(); bits < 12 || bits > 28 {
		p.add("serviceCIDR", "it must be from /12 to /28, or kubeadm refuses it")
	}
}

func checkScript(commands []string) error {
	_, err := syntax.NewParser().Parse(strings.NewReader(strings.Join(commands, "\n")), "")
	if err != nil {
		return fmt.Errorf("as the lines of one Bash script, they have a mistake at %w", err)
	}
	return nil
}

var (
	percentage = regexp.MustCompile(`^(100|[0-9]{1,2}(\.[0-9]{1,8})?)%$`)
	gateName   = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// maxAmount bounds what the schema cannot.
const maxAmount = 16

func quantityOf(amount string) (resource.Quantity, error) {
	if len(amount) > maxAmount {
		return resource.Quantity{}, resource.ErrFormatWrong
	}
	return resource.ParseQuantity(amount)
}

func (p *profileCheck) checkKubelet(kubelet platformv1.Kubelet) {
	checkAmount := func(field string, amount platformv1.Scalar) {
		if quantity, err := quantityOf(string(amount)); err != nil || quantity.Sign() < 0 {
			p.add("nodes.kubelet."+field, "%.32q is not a quantity, such as 500m or 512Mi", amount)
		}
	}
	checkAmounts := func(field string, amounts map[string]platformv1.Scalar, keys ...string) {
		for _, key := range slices.Sorted(maps.Keys(amounts)) {
			if !slices.Contains(keys, key) {
				p.add("nodes.kubelet."+field, "the kubelet does not know %q; it knows %s", key, strings.Join(keys, ", "))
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
	for _, gate := range slices.Sorted(maps.Keys(kubelet.FeatureGates)) {
		if !gateName.MatchString(gate) {
			p.add("nodes.kubelet.featureGates", "%q is not the name of a feature gate, such as GracefulNodeShutdown", gate)
		}
	}
	// These are the kubelet's defaults.
	if low, high := cmp.Or(kubelet.ImageGCLowThresholdPercent, 80), cmp.Or(kubelet.ImageGCHighThresholdPercent, 85); low >= high {
		p.add("nodes.kubelet.imageGCLowThresholdPercent", "it is %d, and must be below imageGCHighThresholdPercent, which is %d", low, high)
	}
}

// CheckRoom reports a size of which the kubelet's reservations would leave nothing, so that the kubelet would not start.
// What CloudStack has not told of the size passes.
func CheckRoom(kubelet *platformv1.Kubelet, size platformv1.OfferedSize) error {
	if kubelet == nil {
		return nil
	}
	thresholds := kubelet.EvictionHard
	if len(thresholds) == 0 {
		thresholds = map[string]platformv1.Scalar{"memory.available": "100Mi", "nodefs.available": "10%"}
	}
	for _, has := range []struct {
		resource, signal, unit string
		amount, scale          float64
	}{
		{"cpu", "", "cores", float64(size.CPUs), 1},
		{"memory", "memory.available", "MiB", float64(size.MemoryMiB), 1 << 20},
		{"ephemeral-storage", "nodefs.available", "GB", float64(size.RootDiskSizeInGB), 1 << 30},
	} {
		var reserved float64
		amounts := []platformv1.Scalar{kubelet.SystemReserved[has.resource], kubelet.KubeReserved[has.resource], thresholds[has.signal]}
		for _, amount := range amounts {
			// What cannot be read is a problem of its own.
			number, isShare := strings.CutSuffix(string(amount), "%")
			if quantity, _ := quantityOf(number); isShare {
				reserved += quantity.AsApproximateFloat64() / 100 * has.amount
			} else {
				reserved += quantity.AsApproximateFloat64() / has.scale
			}
		}
		if has.amount > 0 && reserved >= has.amount {
			return fmt.Errorf("nodes.kubelet keeps %.6g %s of %s from Pods, and size %s has %g",
				reserved, has.unit, has.resource, size.Name, has.amount)
		}
	}
	return nil
}
