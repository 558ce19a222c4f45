package graph

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"filippo.io/age"
)

// WritePrivately writes a file that only its owner can read, and never leaves half of it. It is encrypted if there are recipients.
func WritePrivately(path string, content []byte, recipients ...age.Recipient) error {
	if len(recipients) > 0 {
		var sealed bytes.Buffer
		encrypted, err := age.Encrypt(&sealed, recipients...)
		if err == nil {
			_, err = encrypted.Write(content)
			err = errors.Join(err, encrypted.Close())
		}
		if err != nil {
			return fmt.Errorf("cannot encrypt %s: %w", path, err)
		}
		content = sealed.Bytes()
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// WriteCompressed does as WritePrivately, after gzip.
func WriteCompressed(path string, content []byte, recipients ...age.Recipient) error {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write(content)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	return WritePrivately(path, packed.Bytes(), recipients...)
}

// MayWrite refuses a path that is taken, unless the user has asked to overwrite it.
func MayWrite(path string, overwrite bool) error {
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return fmt.Errorf("%s exists; choose another name, or add --overwrite", path)
	}
	return nil
}
