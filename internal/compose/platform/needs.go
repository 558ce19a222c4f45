package platform

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// The function sees no Secret and has no randomness. It only names what the provider is to make of those.

// These names are a stored format.
func nodeFilesSecret(cluster string) string  { return childName(cluster, "node-files", nil) }
func encryptionSecret(cluster string) string { return cluster + "-encryption" }

// Needs are what the provider must make for a cluster. A name is empty if there is no need.
type Needs struct {
	// NodeFilesSecret always has a name, so that it can be emptied.
	NodeFilesSecret string
	NodeFiles       []NodeFile

	EncryptionSecret string
	// EncryptionKeyMade forbids making another key.
	EncryptionKeyMade bool

	SignInConfigMap string
	OIDC            *platformv1.OIDC
	// IssuerCA is its CA in the usual form.
	IssuerCA string

	cluster   string
	blueprint *blueprint
}

// A NodeFile is a machine's file that Cluster API takes from one key of the NodeFilesSecret.
type NodeFile struct {
	Key string
	// Source is the platform team's Secret that it is made of, if any.
	Source *platformv1.SecretReference
	// SourceKey is the one key that it takes from there. It is empty for a login.
	SourceKey string
	// NeedsAddresses is true if it holds the cluster's endpoint and the ranges of its networks.
	NeedsAddresses bool
	// Zones are the failure domains whose ranges it must not lack.
	Zones []string
	// Render makes the content. Its error quotes nothing of the source.
	Render func(source map[string][]byte, addresses []string) ([]byte, error)
}

// NeedsOf returns those of a Cluster that was rendered here.
func NeedsOf(cluster *clusterv1.Cluster) (Needs, error) {
	b, err := storedBlueprint(cluster)
	if b == nil {
		return Needs{}, err
	}
	needs := Needs{
		NodeFilesSecret: nodeFilesSecret(cluster.Name), NodeFiles: b.nodeFiles(), EncryptionKeyMade: b.Encryption.KeyMade, OIDC: b.APIServer.OIDC,
		cluster: cluster.Name, blueprint: b,
	}
	if b.Encryption.Stage != "" {
		needs.EncryptionSecret = encryptionSecret(cluster.Name)
	}
	if needs.OIDC != nil {
		needs.SignInConfigMap, needs.IssuerCA = cluster.Name+"-sign-in", strings.Join(certificates(needs.OIDC.CA), "")
	}
	return needs, nil
}

// NodeFilesOf returns those that a profile would give a new cluster.
func NodeFilesOf(offer platformv1.CloudProfileSpec) []NodeFile {
	return sampleOf(offer).nodeFiles()
}

func (b *blueprint) nodeFiles() (files []NodeFile) {
	for _, mirror := range b.Nodes.RegistryMirrors {
		if mirror.SecretRef != nil {
			files = append(files, mirrorWithLogin(mirror))
		}
	}
	if b.Nodes.Proxy != nil {
		files = append(files, b.proxyEnvironment(platformv1.RoleWorkers))
	}
	if b.Nodes.Proxy != nil && len(b.ProxyZones) > 0 {
		files = append(files, b.proxyEnvironment(platformv1.RoleControlPlane))
	}
	for _, f := range b.Nodes.Files {
		if f.SecretRef != nil {
			files = append(files, secretFile(*f.SecretRef))
		}
	}
	return files
}

func valueOf(source map[string][]byte, key string) ([]byte, error) {
	if len(source[key]) == 0 {
		return nil, fmt.Errorf("it has nothing under the key %s", key)
	}
	return source[key], nil
}

// loginOf drops the line end that a value gets from a file or from echo.
func loginOf(source map[string][]byte) (username, password string, err error) {
	name, err := valueOf(source, corev1.BasicAuthUsernameKey)
	if err != nil {
		return "", "", err
	}
	word, err := valueOf(source, corev1.BasicAuthPasswordKey)
	return strings.TrimSpace(string(name)), strings.TrimRight(string(word), "\r\n"), err
}

func secretFile(ref platformv1.SecretKeyReference) NodeFile {
	return NodeFile{Key: "file-" + digest(ref), Source: &ref.SecretReference, SourceKey: ref.Key, Render: func(source map[string][]byte, _ []string) ([]byte, error) {
		content, err := valueOf(source, ref.Key)
		return base64.StdEncoding.AppendEncode(nil, content), err
	}}
}

func mirrorWithLogin(mirror platformv1.RegistryMirror) NodeFile {
	return NodeFile{Key: "mirror-" + digest(mirror), Source: mirror.SecretRef, Render: func(source map[string][]byte, _ []string) ([]byte, error) {
		username, password, err := loginOf(source)
		login := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
		return fmt.Appendf(nil, "%s[host.%q.header]\nAuthorization = \"Basic %s\"\n", mirrorHosts(mirror), mirrorURL(mirror), login), err
	}}
}

// proxyEnvironment is read by systemd and by the shell. Escaping a URL's login leaves it no quote.
func (b *blueprint) proxyEnvironment(role platformv1.Role) NodeFile {
	proxy := *b.Nodes.Proxy
	f := NodeFile{Key: "proxy-" + digest(proxy), Source: proxy.SecretRef, NeedsAddresses: true}
	if role == platformv1.RoleControlPlane && len(b.ProxyZones) > 0 {
		f.Key, f.Zones = f.Key+"-"+digest(b.ProxyZones), slices.DeleteFunc(zonesOf(b), func(zone string) bool { return !slices.Contains(b.ProxyZones, zone) })
	}
	f.Render = func(source map[string][]byte, addresses []string) ([]byte, error) {
		address, err := url.Parse(string(proxy.URL))
		if err != nil {
			return nil, err
		}
		if proxy.SecretRef != nil {
			username, password, err := loginOf(source)
			if err != nil {
				return nil, err
			}
			address.User = url.UserPassword(username, password)
		}
		// data-server is the router's name for its metadata service.
		own := []string{"localhost", "127.0.0.1", "data-server", ".svc", ".cluster.local", string(b.PodCIDR), string(b.ServiceCIDR)}
		direct := strings.Join(slices.Concat(own, addresses, proxy.NoProxy), ",")
		var content []byte
		for _, variable := range [][2]string{{"HTTP_PROXY", address.String()}, {"HTTPS_PROXY", address.String()}, {"NO_PROXY", direct}} {
			content = fmt.Appendf(content, "%[1]s='%[2]s'\n%[3]s='%[2]s'\n", variable[0], variable[1], strings.ToLower(variable[0]))
		}
		return content, nil
	}
	return f
}

// CheckSize reports whether the user data still fits once the NodeFilesSecret has some content.
func (n Needs) CheckSize(limits platformv1.Limits, files map[string][]byte) error {
	if refused := n.blueprint.checkUserData(n.cluster, limits, files); refused != nil {
		return fmt.Errorf("with the profile's Secrets, %s", refused.message)
	}
	return nil
}
