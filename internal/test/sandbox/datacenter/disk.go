package datacenter

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const diskDir = stateDir + "/disks"

// A disk is a writable layer on the Debian system and the template.
type disk string

func (d *Datacenter) newDisk(ctx context.Context, name string) (disk, error) {
	made := disk(filepath.Join(diskDir, name))
	for _, folder := range []string{"root", "upper", "work"} {
		if err := os.MkdirAll(made.path(folder), 0o755); err != nil {
			return "", fmt.Errorf("cannot create a disk: %w", err)
		}
	}
	layers := fmt.Sprintf("lowerdir=%s/template:%s,upperdir=%s,workdir=%s",
		stateDir, d.checkout.Share("node-system"), made.path("upper"), made.path("work"))
	return made, run(ctx, "mount", "-t", "overlay", "-o", layers, name, made.root())
}

func (k disk) path(elements ...string) string {
	return filepath.Join(string(k), filepath.Join(elements...))
}

// root returns the path, outside, of a file on the disk.
func (k disk) root(elements ...string) string { return k.path("root", filepath.Join(elements...)) }

func (k disk) remove(ctx context.Context) error {
	if err := run(ctx, "umount", "--lazy", k.root()); err != nil {
		return err
	}
	return os.RemoveAll(string(k))
}
