package backup

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"filippo.io/age"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// The format is a stored one: JSON, compressed with gzip, whose checksum shows any damage, and perhaps
// encrypted with age.
const (
	format  = "provider-cloudstack-backup"
	version = 1

	// maxSize bounds a backup before compression. A machine takes about 50 kB.
	maxSize = 1 << 30
)

type archive struct {
	Format  string         `json:"format"`
	Version int            `json:"version"`
	Created time.Time      `json:"created"`
	Objects []graph.Object `json:"objects"`
}

var errTooLarge = fmt.Errorf("a backup holds at most %d MiB of objects; back up one namespace at a time", maxSize>>20)

func (a archive) write(path string, recipients []age.Recipient) error {
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if len(text) > maxSize {
		return errTooLarge
	}
	return graph.WriteCompressed(path, text, recipients...)
}

// read returns a backup only if all of it is there, and is ours.
func read(path string, identities []age.Identity) (a archive, err error) {
	file, err := os.Open(path)
	if err != nil {
		return a, err
	}
	defer file.Close()
	text, err := unpack(file, identities)
	if err == nil {
		a, err = parse(text)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func unpack(content io.Reader, identities []age.Identity) (text []byte, err error) {
	if len(identities) > 0 {
		if content, err = age.Decrypt(content, identities...); err != nil {
			return nil, fmt.Errorf("cannot decrypt it; leave out --identity if it is not encrypted: %w", err)
		}
	}
	plain, err := gzip.NewReader(content)
	if errors.Is(err, gzip.ErrHeader) {
		return nil, errors.New("it is not a file of kubectl cloudstack backup, or it is encrypted and needs --identity")
	}
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(plain, maxSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("it is truncated or damaged: %w", err)
	}
	if len(text) > maxSize {
		return nil, errTooLarge
	}
	return text, nil
}

func parse(text []byte) (a archive, err error) {
	// Another version's objects may not be readable, so the head is read alone.
	var head struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil || head.Format != format:
		return a, errors.New("it is not a file of kubectl cloudstack backup")
	case head.Version != version:
		return a, fmt.Errorf("its format has version %d, and this plugin reads version %d; use the plugin that wrote it", head.Version, version)
	}
	if err := json.Unmarshal(text, &a); err != nil {
		return a, fmt.Errorf("it is damaged: %w", err)
	}
	for _, o := range a.Objects {
		if o == nil || o.GetUID() == "" {
			return a, errors.New("it is damaged: an object has no UID")
		}
		if kind := o.GroupVersionKind().GroupKind(); !mayHold(kind) && kind != namespaceKind.GroupKind() {
			return a, fmt.Errorf("it holds %s, which is no part of any backup", graph.Describe(o))
		}
	}
	return a, nil
}
