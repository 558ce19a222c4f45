package credentials

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
)

// Whatever the annotations hold, nothing is granted that they do not spell out.
func FuzzGrants(f *testing.F) {
	f.Add("a, team", "root/eng/ci", "web,db", "eng", "ci", "web")
	f.Add("team-2,", "ROOT/eng/ci", "", "", "eng/ci", "")
	f.Add("*", ",/", " * ", "ROOT//", "root", "web")
	f.Fuzz(func(t *testing.T, namespaces, accounts, projects, domain, account, project string) {
		secret := &metav1.ObjectMeta{Annotations: map[string]string{
			configv1.AnnotationAllowedNamespaces: namespaces, configv1.AnnotationAllowedAccounts: accounts,
			configv1.AnnotationAllowedProjects: projects,
		}}
		config := Config{Spec: configv1.ProviderConfigSpec{Domain: domain, Account: account, Project: project}}
		config.Namespace, config.Spec.SecretRef.Namespace = "team", "owner"
		if config.mayImport(secret, "team") {
			t.Error("import is granted without its annotation")
		}
		if config.checkGrants(secret) != nil {
			return
		}
		lists := func(annotation string, wanted func(entry string) bool) bool {
			for entry := range strings.SplitSeq(annotation, ",") {
				if entry = strings.TrimSpace(entry); entry == "*" || wanted(entry) {
					return true
				}
			}
			return false
		}
		if !lists(namespaces, func(entry string) bool { return entry == "team" }) {
			t.Errorf("%q grants the namespace team", namespaces)
		}
		if account != "" && !lists(accounts,
			func(entry string) bool { return strings.HasSuffix("/"+strings.TrimRight(entry, "/"), "/"+account) }) {
			t.Errorf("%q grants the account %q", accounts, account)
		}
		if project != "" && !lists(projects, func(entry string) bool { return entry == project }) {
			t.Errorf("%q grants the project %q", projects, project)
		}
	})
}
