package workload

import (
	"strings"
	"testing"
)

func TestAKubeconfigGivesOnlyItsAddressAndKeys(t *testing.T) {
	config, err := Config([]byte(`
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "https://cluster.invalid", certificate-authority: ca.crt, insecure-skip-tls-verify: true}}]
users: [{name: a, user: {token: word, tokenFile: token, exec: {command: helper}}}]`))
	if err != nil {
		t.Fatal(err)
	}
	if config.Host != "https://cluster.invalid" || config.BearerToken != "word" {
		t.Errorf("the address or the token is lost: %v", config)
	}
	if config.ExecProvider != nil || config.BearerTokenFile != "" || config.CAFile != "" || config.Insecure {
		t.Errorf("it takes more than that: %v", config)
	}
}

func TestAnIncompleteKubeconfigIsRefused(t *testing.T) {
	for _, text := range []string{"", "{", "{current-context: a, contexts: [{name: a, context: {cluster: a}}]}"} {
		if _, err := Config([]byte(text)); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

// The API server would replace half a character, and the stored message would never equal the next one.
func TestAMessageIsCutBetweenCharacters(t *testing.T) {
	if got := Shorten(strings.Repeat("€", 2000)); got != strings.Repeat("€", 1024) {
		t.Errorf("got %q", got)
	}
}
