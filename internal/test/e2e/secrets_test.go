package e2e

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// secretWatch gathers what must never be shown, and looks for it wherever a reader without the
// right to Secrets could.
type secretWatch struct{ secrets []string }

var (
	// What every signed URL, and all gzipped and encoded user data, has.
	telltales = regexp.MustCompile(`(?i:signature|apikey|userdata)=[\w%]|H4sIAAAA|PRIVATE KEY-----`)
	// The secret half of a join token, and the first line of a private key.
	inBootstrapData = regexp.MustCompile(`token: \w{6}\.(\w{16})|PRIVATE KEY-----\s+(\S{64})|(confidential-bootstrap-data)`)
)

// collect remembers the secrets in the bootstrap data that exists now.
func (w *secretWatch) collect(e *env) {
	e.Helper()
	for _, machine := range list[clusterv1.MachineList](e).Items {
		data := get[corev1.Secret](e, *machine.Spec.Bootstrap.DataSecretName).Data["value"]
		matches := inBootstrapData.FindAllStringSubmatch(string(data), -1)
		if len(matches) == 0 {
			e.Fatalf("found nothing to look for in the bootstrap data of %s", machine.Name)
		}
		for _, match := range matches {
			w.secrets = append(w.secrets, strings.Join(match[1:], ""))
		}
	}
}

func (w *secretWatch) expectNoneShown(e *env) {
	e.Helper()
	shown := map[string]string{
		"events": e.tool("kubectl", "get", "events", "-A", "-o", "yaml"),
		"objects": e.tool("kubectl", "get", "-A", "-o", "yaml",
			"cloudstack,composite,claim,cloudstackmachinetemplates,clusters,machines,machinedeployments,kubeadmcontrolplanes"),
	}
	for _, process := range e.Processes.List() {
		log, err := os.ReadFile(process.LogFile)
		e.must(err)
		shown["log of "+process.Name] = string(log)
		if process.MetricsURL != "" {
			e.eventually("the metrics of "+process.Name, func() (err error) {
				shown["metrics of "+process.Name], err = fetch(process.MetricsURL)
				return err
			})
		}
	}
	if !strings.Contains(shown["metrics of provider"], "cloudstack") || shown["log of provider"] == "" {
		e.Fatal("the provider's log or metrics were not searched")
	}
	keys := e.cs.User()
	for where, text := range shown {
		if found := telltales.FindStringIndex(text); found != nil {
			e.Errorf("the %s shows a secret: %s", where, text[max(found[0]-200, 0):found[1]])
		}
		for _, secret := range append([]string{keys.APIKey, keys.SecretKey}, w.secrets...) {
			if at := strings.Index(text, secret); at >= 0 {
				e.Errorf("the %s shows a secret after: %s", where, text[max(at-200, 0):at])
			}
		}
	}
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
