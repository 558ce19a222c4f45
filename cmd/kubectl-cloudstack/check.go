package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/check"
)

func (a *app) checkCommand() *cobra.Command {
	var files resource.FilenameOptions
	cmd := &cobra.Command{
		Use:   "check -f FILENAME",
		Short: "Show what manifests would create or borrow in CloudStack, and all their problems",
		Example: `  kubectl cloudstack check -f claim.yaml -n team-a
  clusterctl generate cluster demo --from cluster-template.yaml | kubectl cloudstack check -f -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			documents, unreadable, err := readManifests(files, cmd.InOrStdin())
			if err != nil {
				return err
			}
			o := check.Options{Pool: a.pool, Progress: a.progress}
			if o.Namespace, o.Kube, err = a.connect(); err != nil {
				return err
			}
			report, err := check.Run(cmd.Context(), o, documents)
			report.Problems = slices.Insert(report.Problems, 0, unreadable...)
			return a.print(report, len(report.Problems), err)
		},
	}
	cmd.Flags().StringSliceVarP(&files.Filenames, "filename", "f", nil, "Files or folders with the manifests, or - for standard input.")
	cmd.Flags().BoolVarP(&files.Recursive, "recursive", "R", false, "Read the folders below those given with -f too.")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("filename"), cmd.MarkFlagFilename("filename", "yaml", "yml", "json")))
	return cmd
}

// maxManifestBytes is checked before anything is parsed.
const maxManifestBytes = 16 << 20

type manifestFile struct {
	name    string
	content []byte
}

// readFiles finds files as kubectl does.
func readFiles(files resource.FilenameOptions, stdin io.Reader) (read []manifestFile, err error) {
	room := int64(maxManifestBytes)
	take := func(name string, r io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(r, room+1))
		room -= int64(len(content))
		if room < 0 {
			return fmt.Errorf("with %s they are larger than %d MiB; take them in parts", name, maxManifestBytes>>20)
		}
		read = append(read, manifestFile{name, content})
		return err
	}
	for _, name := range files.Filenames {
		if name == "-" {
			if err := take("standard input", stdin); err != nil {
				return nil, err
			}
			continue
		}
		found, err := resource.ExpandPathsToFileVisitors(nil, name, files.Recursive, resource.FileExtensions, nil)
		if err != nil {
			return nil, err
		}
		for _, visitor := range found {
			file, err := os.Open(visitor.(*resource.FileVisitor).Path)
			if err != nil {
				return nil, err
			}
			if err := errors.Join(take(file.Name(), file), file.Close()); err != nil {
				return nil, err
			}
		}
	}
	return read, nil
}

// readManifests reads as kubectl does. A file that it cannot parse is a problem like any other.
func readManifests(files resource.FilenameOptions, stdin io.Reader) (documents []*check.Document, unreadable []check.Problem, err error) {
	read, err := readFiles(files, stdin)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the manifests: %w", err)
	}
	for _, file := range read {
		// Stream would not skip a byte-order mark.
		text := transform.NewReader(bytes.NewReader(file.content), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
		infos, err := resource.NewLocalBuilder().Unstructured().ContinueOnError().Flatten().Stream(text, file.name).Do().Infos()
		for _, info := range infos {
			documents = append(documents, &check.Document{File: info.Source, Object: info.Object.(*unstructured.Unstructured)})
		}
		if err != nil {
			for _, err := range utilerrors.Flatten(utilerrors.NewAggregate([]error{err})).Errors() {
				// The decoder quotes the document, which may be a Secret.
				message, _, _ := strings.Cut(err.Error(), " in '{")
				at := check.Location{File: file.name}
				unreadable = append(unreadable, check.Problem{Location: at, Reason: check.ReasonUnreadable, Message: message})
			}
		}
	}
	if len(documents)+len(unreadable) == 0 {
		// Otherwise a pipeline whose generator failed would pass.
		return nil, nil, errors.New("the manifests hold no objects")
	}
	return documents, unreadable, nil
}
