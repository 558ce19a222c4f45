// Package userdata reads a VM's user data as cloud-init or Ignition would, as
// far as is needed to learn which kubeadm command it runs, and on which files.
package userdata

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// ErrNotKubeadm means that the user data does not run kubeadm.
var ErrNotKubeadm = errors.New("the user data runs neither kubeadm init nor kubeadm join")

// Metadata is what CloudStack's metadata service tells a VM about itself.
type Metadata struct {
	ID       string
	Hostname string
	Zone     string
	Address  string
}

// Command is a kubeadm subcommand.
type Command string

// The subcommands that bootstrap a node.
const (
	Init Command = "init"
	Join Command = "join"
)

// Bootstrap is a kubeadm run, with every placeholder filled in.
type Bootstrap struct {
	Command Command
	// Config is the content of the file that --config names.
	Config []byte
	// Files holds the content of each file that the user data writes, by path.
	Files map[string][]byte
	// CloudConfig is the document that cloud-init acts on. An Ignition config has none.
	CloudConfig []byte
}

var kubeadmCall = regexp.MustCompile(`\bkubeadm (init|join) --config[ =]([^\s'"]+)`)

// Parse reads cloud-config, gzipped or not, or an Ignition config. Any error
// but ErrNotKubeadm is one that would keep a real VM from becoming a node.
func Parse(data []byte, metadata Metadata) (*Bootstrap, error) {
	compressed := bytes.HasPrefix(data, []byte{0x1f, 0x8b})
	if compressed {
		var err error
		if data, err = gunzip(data); err != nil {
			return nil, fmt.Errorf("cannot decompress the user data: %w", err)
		}
	}
	config, isIgnition := decodeIgnition(data)
	switch {
	case isIgnition && compressed:
		return nil, errors.New("the user data is gzipped, which Ignition cannot read")
	case isIgnition:
		return parseIgnition(config, metadata)
	default:
		return parseCloudConfig(kubeadmPart(data), metadata)
	}
}

// findKubeadm looks for the kubeadm call in a script, and for its configuration in files.
func findKubeadm(script []byte, files map[string][]byte) (*Bootstrap, error) {
	call := kubeadmCall.FindSubmatch(script)
	if call == nil {
		return nil, ErrNotKubeadm
	}
	config, ok := files[string(call[2])]
	if !ok {
		return nil, fmt.Errorf("kubeadm %s reads %s, which the user data does not write", call[1], call[2])
	}
	return &Bootstrap{Command: Command(call[1]), Config: config, Files: files}, nil
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
