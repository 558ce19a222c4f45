package render

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
)

// The function sees no Secret and has no randomness. It only names what the provider is to make of those.

// NodeFilesSecret names the Secret of the NodeFiles. The name is a stored format.
func (c Cluster) NodeFilesSecret() string { return ChildName(c.Name, "node-files", nil) }

// EncryptionSecret names the Secret of the encryption key. The name is a stored format.
func (c Cluster) EncryptionSecret() string { return c.Name + "-encryption" }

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

// NodeFiles returns the files of all machines that the provider makes.
func (c Cluster) NodeFiles() (files []NodeFile) {
	for _, mirror := range c.Nodes.RegistryMirrors {
		if mirror.SecretRef != nil {
			files = append(files, mirrorWithLogin(mirror))
		}
	}
	if c.Nodes.Proxy != nil {
		files = append(files, c.proxyEnvironment(platformv1.RoleWorkers))
	}
	if c.Nodes.Proxy != nil && len(c.ProxyZones) > 0 {
		files = append(files, c.proxyEnvironment(platformv1.RoleControlPlane))
	}
	for _, f := range c.Nodes.Files {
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
	render := func(source map[string][]byte, _ []string) ([]byte, error) {
		content, err := valueOf(source, ref.Key)
		return base64.StdEncoding.AppendEncode(nil, content), err
	}
	return NodeFile{Key: "file-" + blueprint.Digest(ref), Source: &ref.SecretReference, SourceKey: ref.Key, Render: render}
}

func mirrorWithLogin(mirror platformv1.RegistryMirror) NodeFile {
	render := func(source map[string][]byte, _ []string) ([]byte, error) {
		username, password, err := loginOf(source)
		login := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
		return fmt.Appendf(nil, "%s[host.%q.header]\nAuthorization = \"Basic %s\"\n", mirrorHosts(mirror), mirrorURL(mirror), login), err
	}
	return NodeFile{Key: "mirror-" + blueprint.Digest(mirror), Source: mirror.SecretRef, Render: render}
}

// proxyEnvironment is read by systemd and by the shell. Escaping a URL's login leaves it no quote.
func (c Cluster) proxyEnvironment(role platformv1.Role) NodeFile {
	proxy := *c.Nodes.Proxy
	f := NodeFile{Key: "proxy-" + blueprint.Digest(proxy), Source: proxy.SecretRef, NeedsAddresses: true}
	if role == platformv1.RoleControlPlane && len(c.ProxyZones) > 0 {
		f.Key += "-" + blueprint.Digest(c.ProxyZones)
		f.Zones = slices.DeleteFunc(c.Zones(), func(zone string) bool { return !slices.Contains(c.ProxyZones, zone) })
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
		own := []string{"localhost", "127.0.0.1", "data-server", ".svc", ".cluster.local", string(c.PodCIDR), string(c.ServiceCIDR)}
		direct := strings.Join(slices.Concat(own, addresses, proxy.NoProxy), ",")
		var content []byte
		for _, variable := range [][2]string{{"HTTP_PROXY", address.String()}, {"HTTPS_PROXY", address.String()}, {"NO_PROXY", direct}} {
			content = fmt.Appendf(content, "%[1]s='%[2]s'\n%[3]s='%[2]s'\n", variable[0], variable[1], strings.ToLower(variable[0]))
		}
		return content, nil
	}
	return f
}
