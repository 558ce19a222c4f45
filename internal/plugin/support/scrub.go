package support

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

const (
	redacted = "[redacted]"
	// Replacing anything shorter would mangle ordinary words.
	minSecretLength = 6

	secretName = `(?:passw(?:or)?d|token|signature|authorization|user-?data|` +
		`(?:api|secret|private|certificate|access)[-_]?key|client[-_]?secret|key-data)`
)

var (
	// harmlessKeys of a Secret hold settings, which the bundle must be able to name.
	harmlessKeys = []string{"api-url", "verify-ssl", "installation", "format", "username", "namespace"}

	secretField = regexp.MustCompile(`(?i)` + secretName + `$`)
	// assignment finds a value by its name, in YAML, JSON, a URL or a command line.
	assignment     = regexp.MustCompile(`(?i)(` + secretName + `\\?["']?(?:=|: ?)(?:\\?["'])?(?:Bearer |Basic )?)([^\s"'&,\\]{6,})`)
	randomWord     = regexp.MustCompile(`[\w+/=-]{20,}`)
	bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.([a-z0-9]{16})\b`)
	// shapes find the secrets that are in no Secret that could be read.
	shapes = regexp.MustCompile(strings.Join([]string{
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))`,
		bootstrapToken.String(),
		`\beyJ[\w-]{8,}\.[\w-]+\.[\w-]+`,
		`\bBearer [\w.~+/=-]{8,}`,
		`[A-Za-z0-9+/%]{65,}={0,2}`,
	}, "|"))
	urlLogin = regexp.MustCompile(`(://[^\s/:@]+:)[^\s/@]+@`)
)

// scrubber takes secrets out of text that may quote anything: the values that it has learnt, and what looks like one.
type scrubber struct {
	values   []string
	replacer *strings.Replacer
}

// learn remembers a Secret's values. A document such as a kubeconfig is mostly ordinary words, so only its secrets count.
func (s *scrubber) learn(o graph.Object) {
	if o.GroupVersionKind() != graph.SecretKind {
		return
	}
	data, _ := o.Object["data"].(map[string]any)
	for key := range data {
		decoded, _ := base64.StdEncoding.DecodeString(graph.Text(o, "data", key)) // The API server has checked it.
		value := strings.TrimSpace(string(decoded))
		if slices.Contains(harmlessKeys, key) {
			continue
		}
		s.add(value, graph.Text(o, "data", key))
		for _, match := range slices.Concat(assignment.FindAllStringSubmatch(value, -1), bootstrapToken.FindAllStringSubmatch(value, -1)) {
			s.add(match[len(match)-1])
		}
		for _, word := range randomWord.FindAllString(value, -1) {
			if strings.ContainsFunc(word, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsDigit) {
				s.add(word)
			}
		}
	}
}

func (s *scrubber) add(values ...string) {
	for _, value := range values {
		if len(value) >= minSecretLength {
			s.values = append(s.values, value, url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)))
			s.replacer = nil
		}
	}
}

func (s *scrubber) scrub(text string) string {
	if s.replacer == nil {
		// The longest comes first, so that a part of it is not taken for the whole.
		slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
		var pairs []string
		for _, value := range s.values {
			pairs = append(pairs, value, redacted)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	text = shapes.ReplaceAllString(s.replacer.Replace(text), redacted)
	return urlLogin.ReplaceAllString(assignment.ReplaceAllString(text, "${1}"+redacted), "${1}"+redacted+"@")
}

// replaceTexts replaces each text in decoded JSON. It tells replace the names of the fields above the text, outermost first.
func replaceTexts(value any, replace func(text string, fields []string) string, fields ...string) any {
	switch value := value.(type) {
	case string:
		return replace(value, fields)
	case []any:
		for i := range value {
			value[i] = replaceTexts(value[i], replace, fields...)
		}
	case map[string]any:
		for field := range value {
			value[field] = replaceTexts(value[field], replace, append(fields, field)...)
		}
	}
	return value
}

// scrubField also takes out a text whose field is named like a secret.
func (s *scrubber) scrubField(text string, fields []string) string {
	if len(fields) > 0 && secretField.MatchString(fields[len(fields)-1]) {
		return redacted
	}
	return s.scrub(text)
}

// maxAnnotation is longer than any that is a mere setting. Longer ones are copies of manifests or of kubeadm's configuration.
const maxAnnotation = 256

var (
	// freeText are the fields, in any kind, in which people write files, commands, flags or other teams' names.
	freeText = []string{
		"data", "binaryData", "stringData", "manifest", "nodes", "extraArgs", "variables", "overrides", "values", "valuesTemplate",
		"allowedNamespaces",
	}
	// A provider that we do not know may keep its bootstrap data under any name, so only these are kept of its spec.
	controlPlaneFields = []string{"replicas", "version", "machineTemplate", "rollout", "remediation"}
)

// withoutContent returns an object with its shape, names and status, and without the text that is meant for its machines.
func withoutContent(o graph.Object) graph.Object {
	o = o.DeepCopy()
	o.SetManagedFields(nil)
	// Cluster API's older conditions quote the manifest that it could not apply.
	unstructured.RemoveNestedField(o.Object, "status", "deprecated")
	annotations := o.GetAnnotations()
	for key, value := range annotations {
		var blueprint any
		if key == platformv1.AnnotationBlueprint && json.Unmarshal([]byte(value), &blueprint) == nil {
			encoded, _ := json.Marshal(replaceTexts(blueprint, blankFreeText)) // It has just been decoded.
			annotations[key] = string(encoded)
		} else if len(value) > maxAnnotation || strings.HasPrefix(value, "{") {
			annotations[key] = redacted
		}
	}
	o.SetAnnotations(annotations)
	spec, _ := o.Object["spec"].(map[string]any)
	group := o.GroupVersionKind().Group
	for field := range spec {
		if strings.HasPrefix(group, "bootstrap.") || strings.HasPrefix(group, "controlplane.") && !slices.Contains(controlPlaneFields, field) {
			spec[field] = replaceTexts(spec[field], func(string, []string) string { return redacted })
		}
	}
	replaceTexts(o.Object, blankFreeText)
	return o
}

func blankFreeText(text string, fields []string) string {
	if slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(freeText, field) }) {
		return redacted
	}
	return text
}
