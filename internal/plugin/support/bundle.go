// Package support writes what somebody else needs to look into one cluster's trouble, and none of its secrets. It only reads.
package support

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// Options say what to collect.
type Options struct {
	Store   *graph.Store
	Cluster types.NamespacedName
	// File has a default.
	File      string
	Overwrite bool
	// Since is how far back the logs go.
	Since    time.Duration
	Pool     *cloudstack.Pool
	Progress func(format string, args ...any)
}

// Summary says what a bundle has. It is also the bundle's first page.
type Summary struct {
	File      string    `json:"file,omitempty"`
	Cluster   string    `json:"cluster"`
	Created   time.Time `json:"created"`
	Objects   int       `json:"objects"`
	Events    int       `json:"events"`
	LogLines  int       `json:"logLines"`
	Resources int       `json:"cloudStackResources"`
	// Gaps say what could not be read. The rest is collected all the same.
	Gaps []string `json:"gaps,omitempty"`
}

// Print writes the summary for people.
func (s Summary) Print(w io.Writer) {
	for _, gap := range s.Gaps {
		fmt.Fprintln(w, "Not collected:", gap)
	}
	fmt.Fprintf(w, "Wrote %s. Objects: %d. Events: %d. Log lines: %d. CloudStack resources: %d.\n"+
		"It has names and addresses, so look through it before you pass it on.\n", s.File, s.Objects, s.Events, s.LogLines, s.Resources)
}

type bundle struct {
	Options
	// own are the cluster's objects, and neighbours the names of the namespace's other clusters.
	own        []graph.Object
	neighbours []string
	scrubber   scrubber

	summary Summary
	files   map[string][]byte
}

// Collect writes a bundle.
func Collect(ctx context.Context, o Options) (Summary, error) {
	b := &bundle{Options: o, files: map[string][]byte{}}
	b.summary = Summary{Cluster: o.Cluster.String(), Created: time.Now().UTC().Truncate(time.Second)}
	name := fmt.Sprintf("%s-%s-%s", o.Cluster.Namespace, o.Cluster.Name, b.summary.Created.Format("20060102-150405"))
	b.File = cmp.Or(b.File, name+".tar.gz")
	if err := graph.MayWrite(b.File, o.Overwrite); err != nil {
		return Summary{}, err
	}
	if o.Since < time.Second {
		return Summary{}, fmt.Errorf("--since must be at least 1s, not %s", o.Since)
	}
	o.Progress("Reading the management cluster")
	// This comes first, since it finds the secrets that must be kept out of all the rest.
	if err := b.collectObjects(ctx); err != nil {
		return Summary{}, err
	}
	b.collectEvents(ctx)
	o.Progress("Reading the controllers' logs")
	b.collectLogs(ctx)
	o.Progress("Reading CloudStack")
	b.collectCloud(ctx)
	b.addYAML("summary.yaml", b.summary)
	b.summary.File = b.File
	return b.summary, b.write(name)
}

// gap notes an error, and reports whether there was one.
func (b *bundle) gap(what string, err error) bool {
	if err == nil {
		return false
	}
	if gap := b.scrubber.scrub(what + ": " + err.Error()); !slices.Contains(b.summary.Gaps, gap) {
		b.summary.Gaps = append(b.summary.Gaps, gap)
	}
	return true
}

// addYAML scrubs each text before it is encoded, since folding and quoting would hide a secret from the search.
func (b *bundle) addYAML(name string, value any) {
	var tree any
	encoded, err := yaml.Marshal(value)
	if err = errors.Join(err, yaml.Unmarshal(encoded, &tree)); err == nil {
		b.files[name], err = yaml.Marshal(replaceTexts(tree, b.scrubber.scrubField))
	}
	b.gap(name, err)
}

func (b *bundle) write(folder string) (err error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		header := &tar.Header{Name: path.Join(folder, name), Mode: 0o600, Size: int64(len(b.files[name])), ModTime: b.summary.Created}
		headerErr := archive.WriteHeader(header)
		_, writeErr := archive.Write(b.files[name])
		err = errors.Join(err, headerErr, writeErr)
	}
	if err = errors.Join(err, archive.Close()); err == nil {
		err = graph.WriteCompressed(b.File, packed.Bytes())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", b.File, err)
	}
	return nil
}
