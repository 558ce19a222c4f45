// Package release gives tests the source of earlier releases. Its own tests fail when the checkout
// drops a schema field that a release had.
package release

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
)

// Commits are the releases that users may be running, oldest first. What they stored, and what was
// written against them, must work with the checkout.
var Commits = []string{
	"020fb8acbb11be81dcfaccb6ec6f894907b746ae",
	"263b07e74e88f96e7d9f9dc57a99932a85816abc",
}

// Source returns the source of a commit. It is kept beside the outside programs, so that what is
// compiled from it stays in Go's cache.
func Source(ctx context.Context, c tools.Checkout, commit string) (tools.Checkout, error) {
	userCache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot find the cache: %w", err)
	}
	cache := cmp.Or(os.Getenv("TOOLS_CACHE"), filepath.Join(userCache, "provider-cloudstack"))
	source := filepath.Join(cache, "release-"+commit)
	if _, err := os.Stat(source); err == nil {
		return tools.Checkout(source), nil
	}
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return "", fmt.Errorf("cannot create the cache: %w", err)
	}
	partial, err := os.MkdirTemp(cache, "partial.")
	if err != nil {
		return "", fmt.Errorf("cannot write to the cache: %w", err)
	}
	defer func() { _ = os.RemoveAll(partial) }()
	extract := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", `git -C "$0" archive "$1" | tar -x -C "$2"`, c.Path(), commit, partial)
	if output, err := extract.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot take release %s from the history, which a shallow clone lacks: %w\n%s", commit, err, output)
	}
	// Another test may have been quicker.
	if err := os.Rename(partial, source); err != nil && !os.IsExist(err) {
		return "", fmt.Errorf("cannot keep release %s: %w", commit, err)
	}
	return tools.Checkout(source), nil
}
