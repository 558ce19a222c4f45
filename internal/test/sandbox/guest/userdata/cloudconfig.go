package userdata

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

var jinjaHeader = regexp.MustCompile(`(?i)\A##\s*template:\s*jinja[ \t]*\r?\n`)

type cloudConfig struct {
	WriteFiles []cloudConfigFile `json:"write_files"`
	RunCmd     []runCommand      `json:"runcmd"`
}

type cloudConfigFile struct {
	Path     string `json:"path"`
	Encoding string `json:"encoding"`
	Content  string `json:"content"`
	Append   bool   `json:"append"`
}

// runCommand is a shell line, which cloud-config also lets one write as a list of words.
type runCommand string

// UnmarshalJSON accepts both forms.
func (c *runCommand) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, &words) == nil {
		*c = runCommand(strings.Join(words, " "))
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

// kubeadmPart returns the part of a multipart message that runs kubeadm. Any other data is its own only part.
func kubeadmPart(data []byte) []byte {
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil || !bytes.HasPrefix(data, []byte("Content-Type:")) {
		return data
	}
	_, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type")) // Without a boundary there are no parts.
	for parts := multipart.NewReader(message.Body, params["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return nil
		}
		if content, _ := io.ReadAll(part); kubeadmCall.Match(content) {
			return content
		}
	}
}

func parseCloudConfig(data []byte, metadata Metadata) (*Bootstrap, error) {
	if !bytes.Contains(data, []byte("kubeadm")) {
		return nil, ErrNotKubeadm
	}
	if header := jinjaHeader.Find(data); header != nil {
		rendered, err := renderJinja(string(data[len(header):]), instanceData(metadata))
		if err != nil {
			return nil, fmt.Errorf("cloud-init cannot render the user data: %w", err)
		}
		data = []byte(rendered)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("#cloud-config")) {
		return nil, ErrNotKubeadm
	}
	var config cloudConfig
	if err := yaml.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("cloud-init cannot parse the user data: %w", err)
	}

	files := map[string][]byte{}
	for _, file := range config.WriteFiles {
		content, err := file.decode()
		if err != nil {
			return nil, fmt.Errorf("cloud-init cannot decode %s: %w", file.Path, err)
		}
		if file.Append {
			content = append(files[file.Path], content...)
		}
		files[file.Path] = content
	}
	var script []byte
	for _, command := range config.RunCmd {
		script = fmt.Appendln(script, command)
	}
	bootstrap, err := findKubeadm(script, files)
	if err == nil {
		bootstrap.CloudConfig = data
	}
	return bootstrap, err
}

func (f cloudConfigFile) decode() ([]byte, error) {
	switch strings.ToLower(f.Encoding) {
	case "b64", "base64":
		return base64.StdEncoding.DecodeString(f.Content)
	case "gz", "gzip":
		return gunzip([]byte(f.Content))
	case "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		compressed, err := base64.StdEncoding.DecodeString(f.Content)
		if err != nil {
			return nil, err
		}
		return gunzip(compressed)
	default:
		return []byte(f.Content), nil
	}
}

// instanceData returns the template variables of cloud-init's CloudStack
// datasource, by dotted path. It has no ds.meta_data.hostname.
func instanceData(m Metadata) map[string]string {
	variables := map[string]string{}
	add := func(prefix string, values map[string]string) {
		for key, value := range values {
			variables[prefix+key] = value
			variables[prefix+strings.ReplaceAll(key, "-", "_")] = value
		}
	}
	shortName, _, _ := strings.Cut(m.Hostname, ".")
	standard := map[string]string{
		"availability-zone": m.Zone,
		"cloud-id":          "cloudstack",
		"cloud-name":        "cloudstack",
		"instance-id":       m.ID,
		"local-hostname":    shortName,
		"platform":          "cloudstack",
		"region":            "None",
	}
	add("", standard)
	add("v1.", standard)
	add("ds.meta_data.", map[string]string{
		"availability-zone": m.Zone,
		"instance-id":       m.ID,
		"local-hostname":    m.Hostname,
		"local-ipv4":        m.Address,
		"vm-id":             m.ID,
	})
	return variables
}
