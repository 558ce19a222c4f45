package platform

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"

	"k8s.io/client-go/util/cert"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const (
	readable = "0644"
	private  = "0600"

	// maxFileContent is Cluster API's limit.
	maxFileContent = 10240
)

var (
	// yamlBlock matches the text that Cluster API's way of writing a file leaves as it is.
	yamlBlock = regexp.MustCompile(`\A[!-~][\n -~]*[!-~]\n\z`)
	// templateSyntax matches what cloud-init or the provider would replace.
	templateSyntax = regexp.MustCompile(`\{[{%#]|` + cloudv1.ZoneLabelPlaceholder)
)

// file writes exactly the given content. It is encoded only where it must be, because that compresses badly.
func file(path, permissions, content string) bootstrapv1.File {
	f := bootstrapv1.File{Path: path, Owner: "root:root", Permissions: permissions, Content: content}
	if !yamlBlock.MatchString(content) || templateSyntax.MatchString(content) {
		f.Encoding, f.Content = bootstrapv1.Base64, base64.StdEncoding.EncodeToString([]byte(content))
	}
	return f
}

func fileFromSecret(path, secret, key string) bootstrapv1.File {
	return bootstrapv1.File{
		Path: path, Owner: "root:root", Permissions: private,
		ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: secret, Key: key}},
	}
}

func profileFile(f platformv1.File, cluster string) bootstrapv1.File {
	if f.SecretRef == nil {
		return file(string(f.Path), cmp.Or(f.Permissions, readable), f.Content)
	}
	written := fileFromSecret(string(f.Path), nodeFilesSecret(cluster), secretFile(*f.SecretRef).Key)
	written.Encoding, written.Permissions = bootstrapv1.Base64, cmp.Or(f.Permissions, private)
	return written
}

// splitCertificates returns each certificate in its usual form, however the bundle was saved.
func splitCertificates(bundle platformv1.Certificates) (all []string, err error) {
	if bundle == "" {
		return nil, nil
	}
	if strings.Contains(string(bundle), "PRIVATE KEY") {
		return nil, errors.New("it holds a private key, which every team could read; give only certificates")
	}
	parsed, err := cert.ParseCertsPEM([]byte(strings.TrimSpace(strings.TrimPrefix(string(bundle), "\ufeff"))))
	if err != nil {
		return nil, err
	}
	if len(parsed) != max(strings.Count(string(bundle), "-BEGIN "), strings.Count(string(bundle), "-END ")) {
		return nil, errors.New("one of its parts is no plain certificate, or is cut short, or its lines are indented or joined")
	}
	for _, certificate := range parsed {
		all = append(all, string(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Raw})))
	}
	return all, nil
}

// certificates is for a bundle that has been checked.
func certificates(bundle platformv1.Certificates) []string {
	all, _ := splitCertificates(bundle)
	return all
}

func certificateFile(path string, bundle platformv1.Certificates) bootstrapv1.File {
	return file(path, readable, strings.Join(certificates(bundle), ""))
}
