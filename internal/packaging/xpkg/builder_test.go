package xpkg

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBuilder builds the project's manifests with programs that do nothing,
// which compile in seconds, and pushes to a registry of its own.
func newBuilder(t *testing.T) Builder {
	t.Helper()
	project, err := tools.Find()
	check(t, err)
	check(t, project.Require("crossplane"))
	checkout := t.TempDir()
	for _, dir := range []string{"package", "cluster/prerequisites"} {
		check(t, os.CopyFS(filepath.Join(checkout, dir), os.DirFS(project.Path(dir))))
	}
	check(t, os.WriteFile(filepath.Join(checkout, "go.mod"), []byte("module example.com/tiny\n"), 0o644))
	for _, p := range Packages {
		if p.Program != "" {
			dir := filepath.Join(checkout, "cmd", p.Program)
			check(t, os.MkdirAll(dir, 0o750))
			check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o644))
		}
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return Builder{
		Release:       Release{Registry: server.Listener.Addr().String() + "/acme", Version: "v1.2.3"},
		Checkout:      checkout,
		CLI:           project.Program("crossplane"),
		Output:        t.TempDir(),
		Architectures: []string{"amd64", "arm64"},
		Progress:      io.Discard,
	}
}

func pull(t *testing.T, reference, architecture string) (v1.Config, map[string][]byte) {
	t.Helper()
	tag, err := name.NewTag(reference)
	check(t, err)
	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
	check(t, err)
	config, err := image.ConfigFile()
	check(t, err)
	files := map[string][]byte{}
	archive := tar.NewReader(mutate.Extract(image))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return config.Config, files
		}
		check(t, err)
		files[header.Name], err = io.ReadAll(archive)
		check(t, err)
	}
}

func TestBuildAndPush(t *testing.T) {
	b := newBuilder(t)
	check(t, b.Build(t.Context()))
	check(t, b.Push(t.Context()))

	for _, p := range []Package{Provider, Function} {
		for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			t.Run(p.Name+" runs on "+architecture, func(t *testing.T) {
				expectRuntime(t, b, p, architecture, machine)
			})
		}
	}

	t.Run("manifests name the release", func(t *testing.T) {
		_, files := pull(t, b.Reference(Configuration), "amd64")
		prerequisites, err := os.ReadFile(filepath.Join(b.Output, PrerequisitesFile))
		check(t, err)
		all := string(files["package.yaml"]) + string(prerequisites)
		for _, want := range []string{b.Registry + "/function-cloudstack\n", b.Registry + "/provider-cloudstack:", "version: v1.2.3\n"} {
			if !strings.Contains(all, want) {
				t.Errorf("%q is missing", want)
			}
		}
		for _, placeholder := range []string{Source.Registry, Source.Version, Source.ObjectName(Function)} {
			if strings.Contains(all, placeholder) {
				t.Errorf("%q remains", placeholder)
			}
		}
	})

	t.Run("building again gives the same bytes", func(t *testing.T) {
		again := b
		again.Output, again.Architectures = t.TempDir(), []string{"amd64"}
		check(t, again.Build(t.Context()))
		for _, p := range Packages {
			first, err := os.ReadFile(b.artifacts(p)[0].path)
			check(t, err)
			second, err := os.ReadFile(again.artifacts(p)[0].path)
			check(t, err)
			if !bytes.Equal(first, second) {
				t.Errorf("%s differs", p.Name)
			}
		}
	})

	t.Run("a build for another registry is not pushed", func(t *testing.T) {
		elsewhere := b
		elsewhere.Registry += "/other"
		if err := elsewhere.Push(t.Context()); err == nil || !strings.Contains(err.Error(), "build it first") {
			t.Errorf("got %v", err)
		}
	})
}

func expectRuntime(t *testing.T, b Builder, p Package, architecture string, machine elf.Machine) {
	config, files := pull(t, b.Reference(p), architecture)
	if diff := cmp.Diff([]string{"65532:65532", "/" + p.Program}, append([]string{config.User}, config.Entrypoint...)); diff != "" {
		t.Errorf("user and entrypoint, -want +got:\n%s", diff)
	}
	program, err := elf.NewFile(bytes.NewReader(files[p.Program]))
	check(t, err)
	if program.Machine != machine || program.Section(".interp") != nil {
		t.Errorf("the program is for %s or is not static", program.Machine)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"]) {
		t.Error("the image has no root certificates")
	}
	if !bytes.Contains(files["package.yaml"], []byte("kind: "+p.Kind+"\n")) {
		t.Errorf("the image is not a %s package", p.Kind)
	}
}
