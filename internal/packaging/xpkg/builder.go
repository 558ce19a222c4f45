package xpkg

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
)

// The manifests that Build writes beside the packages.
const (
	PrerequisitesFile = "prerequisites.yaml"
	InstallFile       = "install.yaml"
	UpgradeFile       = "upgrade.yaml"
	ExtrasFile        = "extras.yaml"
)

// A Builder builds and pushes one release of every package.
type Builder struct {
	Release
	// Checkout is the root of the project's source.
	Checkout string
	// CLI is the path of the crossplane command.
	CLI string
	// Output is the folder that Build fills and Push reads.
	Output string
	// Architectures are the Linux architectures to embed runtime images for.
	// With none, the packages hold manifests only and cannot run in a pod.
	Architectures []string
	// Progress receives a line for each step.
	Progress io.Writer
}

// An artifact is one package file, with a runtime if it has an architecture.
type artifact struct {
	path         string
	architecture string
}

func (b Builder) artifacts(p Package) (all []artifact) {
	stem := filepath.Join(b.Output, p.Name+"-"+b.Version)
	if p.Program == "" || len(b.Architectures) == 0 {
		return []artifact{{path: stem + ".xpkg"}}
	}
	for _, architecture := range b.Architectures {
		all = append(all, artifact{path: stem + "-linux-" + architecture + ".xpkg", architecture: architecture})
	}
	return all
}

// Build writes the package files and the manifests that install them.
func (b Builder) Build(ctx context.Context) error {
	if err := b.Validate(); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Output, 0o750); err != nil {
		return fmt.Errorf("cannot create the output folder: %w", err)
	}
	// Push takes this file as proof of a finished build, so it goes first and comes back last.
	install := filepath.Join(b.Output, InstallFile)
	if err := os.RemoveAll(install); err != nil {
		return fmt.Errorf("cannot remove the previous build's manifest: %w", err)
	}
	for _, p := range Packages {
		for _, a := range b.artifacts(p) {
			_, _ = fmt.Fprintln(b.Progress, "Building", filepath.Base(a.path))
			if err := b.build(ctx, p, a); err != nil {
				return fmt.Errorf("cannot build %s: %w", p.Name, err)
			}
		}
	}
	prerequisites, err := b.Prerequisites(b.Checkout)
	if err != nil {
		return err
	}
	upgrade, err := b.Upgrade(b.Checkout)
	if err != nil {
		return err
	}
	for name, manifest := range map[string][]byte{PrerequisitesFile: prerequisites, UpgradeFile: upgrade, ExtrasFile: b.Object(Extras)} {
		if err := os.WriteFile(filepath.Join(b.Output, name), manifest, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(install, b.Install(), 0o644)
}

// Push uploads what Build wrote. A package with several architectures becomes
// a multi-platform index. Credentials come from Docker's configuration file.
func (b Builder) Push(ctx context.Context) error {
	if err := b.Validate(); err != nil {
		return err
	}
	// The registry is baked into the dependencies and the Compositions.
	if built, err := os.ReadFile(filepath.Join(b.Output, InstallFile)); err != nil || !bytes.Equal(built, b.Install()) {
		return fmt.Errorf("%s holds no build of %s for %s: build it first", b.Output, b.Version, b.Registry)
	}
	for _, p := range Packages {
		_, _ = fmt.Fprintln(b.Progress, "Pushing", b.Reference(p))
		args := []string{"xpkg", "push", b.Reference(p)}
		for _, a := range b.artifacts(p) {
			args = append(args, "--package-files", a.path)
		}
		if err := run(exec.CommandContext(ctx, b.CLI, args...)); err != nil {
			return fmt.Errorf("cannot push %s: %w", p.Name, err)
		}
	}
	return nil
}

func (b Builder) build(ctx context.Context, p Package, a artifact) error {
	work, err := os.MkdirTemp("", "xpkg-")
	if err != nil {
		return fmt.Errorf("cannot create a working folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(work) }()

	root := filepath.Join(work, "root")
	if err := b.stage(p, root); err != nil {
		return fmt.Errorf("cannot copy %s: %w", p.Root, err)
	}
	args := []string{
		"xpkg", "build", "--package-root", root, "--package-file", a.path,
		// The default is the working directory's examples, which are not for one package.
		"--examples-root", filepath.Join(work, "examples"),
	}
	if a.architecture != "" {
		image, err := b.buildRuntime(ctx, p, a.architecture, work)
		if err != nil {
			return err
		}
		args = append(args, "--embed-runtime-image-tarball", image)
	}
	return run(exec.CommandContext(ctx, b.CLI, args...))
}

// stage copies a package's manifests to a folder, rewritten for the release.
func (b Builder) stage(p Package, to string) error {
	from := os.DirFS(filepath.Join(b.Checkout, p.Root))
	return fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(to, path), 0o750)
		}
		manifest, err := fs.ReadFile(from, path)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, path), b.Rewrite(manifest), 0o644)
	})
}

// buildRuntime compiles a package's program and returns the path of its image.
func (b Builder) buildRuntime(ctx context.Context, p Package, architecture, work string) (string, error) {
	program := filepath.Join(work, p.Program)
	compile := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", tools.BuildTags,
		"-ldflags=-s -w", "-o", program, "./cmd/"+p.Program)
	compile.Dir = b.Checkout
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	if err := run(compile); err != nil {
		return "", err
	}
	image, err := runtimeImage(program, v1.Platform{OS: "linux", Architecture: architecture})
	if err != nil {
		return "", err
	}
	path := filepath.Join(work, "runtime.tar")
	if err := tarball.WriteToFile(path, nil, image); err != nil {
		return "", fmt.Errorf("cannot write the runtime image: %w", err)
	}
	return path, nil
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
