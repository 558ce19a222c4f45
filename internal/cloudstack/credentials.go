package cloudstack

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The keys of a credentials Secret.
const (
	KeyAPIURL    = "api-url"
	KeyAPIKey    = "api-key"
	KeySecretKey = "secret-key"
	KeyVerifySSL = "verify-ssl"
	KeyAllowHTTP = "allow-http"
	KeyCACert    = "ca.crt"
)

const apiPath = "/client/api"

var iniFile = regexp.MustCompile(`(?im)^\s*secret[-_]?key\s*=`)

// Credentials say where a CloudStack API is and how to sign calls to it.
// Printing or marshalling them shows the URL alone.
type Credentials struct {
	// URL is the full address of the API, normally ending in /client/api.
	URL       string
	APIKey    string
	SecretKey string
	// InsecureSkipVerify accepts any server certificate.
	InsecureSkipVerify bool
	// CACert holds PEM certificates to trust in place of the system's.
	CACert []byte
}

// String describes the credentials without their keys.
func (c Credentials) String() string { return "CloudStack credentials for " + c.URL }

// Format keeps the keys out of every fmt verb, %#v included.
func (c Credentials) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(c.String())) }

// MarshalJSON keeps the keys out of structured logs.
func (c Credentials) MarshalJSON() ([]byte, error) { return json.Marshal(c.String()) }

// ParseCredentials reads the data of a Secret and ignores keys that it does not
// know. An error names the key at fault, and never quotes a value, since a
// secret may have been pasted under the wrong key.
func ParseCredentials(data map[string][]byte) (Credentials, error) {
	value := func(key string) string { return strings.TrimSpace(string(data[key])) }
	for _, key := range []string{KeyAPIURL, KeyAPIKey, KeySecretKey} {
		if value(key) == "" && slices.ContainsFunc(slices.Collect(maps.Values(data)), iniFile.Match) {
			return Credentials{}, errorf(InvalidCredentials,
				"the Secret holds a configuration file, as CloudMonkey or the cloud controller reads it; "+
					"put its URL, API key and secret key under the separate keys %q, %q and %q", KeyAPIURL, KeyAPIKey, KeySecretKey)
		}
		if value(key) == "" {
			return Credentials{}, badKey(key, "is missing or empty")
		}
		if strings.ContainsFunc(value(key), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return Credentials{}, badKey(key, "must not contain spaces or line breaks")
		}
	}
	apiURL, err := normalizeURL(value(KeyAPIURL))
	if err != nil {
		return Credentials{}, err
	}
	if inTheClear(apiURL) && !strings.EqualFold(value(KeyAllowHTTP), "true") {
		return Credentials{}, badKey(KeyAPIURL, "is plain HTTP, which shows the clusters' keys to the network; "+
			`use https, or add the key "`+KeyAllowHTTP+`" with the value "true"`)
	}
	c := Credentials{URL: apiURL, APIKey: value(KeyAPIKey), SecretKey: value(KeySecretKey)}

	switch strings.ToLower(value(KeyVerifySSL)) {
	case "", "true":
	case "false":
		c.InsecureSkipVerify = true
	default:
		return Credentials{}, badKey(KeyVerifySSL, `must be "true" or "false"`)
	}
	if pem := value(KeyCACert); pem != "" {
		c.CACert = []byte(pem)
		if _, err := certPool(c.CACert); err != nil {
			return Credentials{}, err
		}
	}
	return c, nil
}

// normalizeURL completes the address of a server or its UI to that of the API.
// A path that already ends in /api is kept, for servers behind a proxy.
func normalizeURL(raw string) (string, error) {
	u, err := url.Parse(raw)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", badKey(KeyAPIURL, "must be a URL such as https://cloud.example.com"+apiPath)
	}
	if u.User != nil || u.RawQuery != "" {
		return "", badKey(KeyAPIURL, "must not contain a user name, password or query")
	}
	path := strings.TrimRight(u.Path, "/")
	if !strings.HasSuffix(path, "/api") {
		path = strings.TrimSuffix(path, "/client") + apiPath
	}
	return (&url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: path}).String(), nil
}

// inTheClear reports whether calls to a normalized URL leave the host unencrypted.
func inTheClear(apiURL string) bool {
	u, _ := url.Parse(apiURL)
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "http" && !address.IsLoopback() && u.Hostname() != "localhost"
}

// certPool returns nil, meaning the system's roots, when there is no PEM.
func certPool(pem []byte) (*x509.CertPool, error) {
	if len(pem) == 0 {
		return nil, nil
	}
	// A pool skips in silence what it cannot read, so it gets one certificate at a time.
	const begin = "-----BEGIN CERTIFICATE"
	pool, parts := x509.NewCertPool(), strings.Split(string(pem), begin)[1:]
	if len(parts) == 0 || slices.ContainsFunc(parts, func(part string) bool { return !pool.AppendCertsFromPEM([]byte(begin + part)) }) {
		return nil, badKey(KeyCACert, "holds no PEM certificate, or one that is damaged")
	}
	return pool, nil
}

func badKey(key, problem string) error {
	return errorf(InvalidCredentials, "credentials key %q %s", key, problem)
}
