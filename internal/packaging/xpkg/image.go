package xpkg

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// imageUser is numeric because the kubelet cannot otherwise verify runAsNonRoot.
const imageUser = "65532:65532"

// runtimeImage returns an image that runs one static program. It has no base
// and no timestamps, so the same program always gives the same digest.
func runtimeImage(program string, platform v1.Platform) (v1.Image, error) {
	archive, err := rootFilesystem(program)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive)), nil
	}, tarball.WithCompressedCaching)
	if err != nil {
		return nil, fmt.Errorf("cannot make the layer: %w", err)
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{User: imageUser, Entrypoint: []string{"/" + filepath.Base(program)}},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot configure the image: %w", err)
	}
	return mutate.AppendLayers(base, layer)
}

// rootFilesystem archives the program with the public root certificates,
// without which it could verify no CloudStack endpoint.
func rootFilesystem(program string) ([]byte, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, fmt.Errorf("cannot read the program: %w", err)
	}
	files := []struct {
		name    string
		kind    byte
		mode    int64
		content []byte
	}{
		{"etc/", tar.TypeDir, 0o755, nil},
		{"etc/ssl/", tar.TypeDir, 0o755, nil},
		{"etc/ssl/certs/", tar.TypeDir, 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", tar.TypeReg, 0o444, publicRoots()},
		{filepath.Base(program), tar.TypeReg, 0o555, binary},
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		headerErr := w.WriteHeader(&tar.Header{Name: f.name, Typeflag: f.kind, Mode: f.mode, Size: int64(len(f.content))})
		_, writeErr := w.Write(f.content)
		err = errors.Join(err, headerErr, writeErr)
	}
	err = errors.Join(err, w.Close())
	return archive.Bytes(), err
}

// publicRoots returns Mozilla's trust store at the version that go.mod pins.
// PEM cannot express a partly distrusted root, so those are left out.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
