// Package backup writes all that some clusters need to a file, and brings it back in another management
// cluster. It changes nothing in CloudStack. docs/backup.md describes it.
package backup

import (
	"context"
	"errors"
	"time"

	"filippo.io/age"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// Options say what to back up or restore.
type Options struct {
	Store *graph.Store
	File  string
	// Namespace is empty for all.
	Namespace string
	Progress  func(format string, args ...any)

	// Recipients can decrypt the backup. Without any it is not encrypted.
	Recipients []age.Recipient
	Overwrite  bool

	// Identities decrypt the backup.
	Identities []age.Identity
	DryRun     bool
	// AllowOutdated restores a cluster whose control-plane machines have changed since the backup.
	AllowOutdated bool
	Pool          *cloudstack.Pool
}

// maxReads bounds the wait for a moment in which no object comes or goes.
const maxReads = 10

// Take writes a backup.
func Take(ctx context.Context, o Options) (Summary, error) {
	if err := graph.MayWrite(o.File, o.Overwrite); err != nil {
		return Summary{}, err
	}
	summary := Summary{File: o.File, Created: time.Now().UTC().Truncate(time.Second), Encrypted: len(o.Recipients) > 0}
	o.Progress("Reading the management cluster")
	c, steady, err := gatherUntilStable(ctx, o.Store, o.Namespace)
	if err != nil {
		return summary, err
	}
	objects := c.all()
	if len(objects) == 0 {
		return summary, errors.New("there is no cluster to back up; check the context and the namespace, or add --all-namespaces")
	}
	summary.Objects = len(objects)
	for _, cluster := range c.clusters {
		summary.Clusters = append(summary.Clusters, client.ObjectKeyFromObject(cluster.Cluster).String())
	}
	summary.Warnings = c.unread
	for _, missing := range c.missing {
		summary.Warnings = append(summary.Warnings, missing+", does not exist")
	}
	if !steady {
		summary.Warnings = append(summary.Warnings, "objects kept coming and going, so a new machine may lack a part; take another backup later")
	}
	return summary, archive{Format: format, Version: version, Created: summary.Created, Objects: objects}.write(o.File, o.Recipients)
}

// gatherUntilStable reads until it finds the same objects twice. The kinds are listed one after the other,
// so a single reading could have a Machine without its CloudStackMachine.
func gatherUntilStable(ctx context.Context, from source, namespace string) (c *contents, steady bool, err error) {
	var last sets.Set[graph.Reference]
	for range maxReads {
		if c, err = gather(ctx, from, namespace); err != nil || c.seen.Equal(last) {
			return c, true, err
		}
		last = c.seen
	}
	return c, false, nil
}
