package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// backupPath returns a path that is free, or holds an earlier backup of the same cluster, which begins with the heading.
// An encrypted file does not show its heading, so a run after an interruption writes beside it.
func (m *migration) backupPath(heading []byte) (string, error) {
	for path, n := m.Backup, 2; ; path, n = fmt.Sprintf("%s.%d", m.Backup, n), n+1 {
		switch old, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist), bytes.HasPrefix(old, heading):
			return path, nil
		case err != nil:
			return "", err
		case !bytes.HasPrefix(old, []byte("age-encryption.org/")):
			return "", errors.New("the file exists, and is no backup of this cluster; choose another with --backup")
		}
	}
}

func (m *migration) writeBackup(ctx context.Context) error {
	content := fmt.Appendf(nil, "# Cluster %s, as CAPC had it. This file holds its keys and certificates.\n", m.Cluster)
	path, err := m.backupPath(content)
	if err != nil {
		return err
	}
	view, err := m.inspectSettled(ctx)
	if err != nil {
		return err
	}
	for _, o := range slices.Concat(view.secrets, m.from.Shared, m.from.Own) {
		document, err := yaml.Marshal(o.Object)
		if err != nil {
			return err
		}
		content = fmt.Appendf(content, "---\n%s", document)
	}
	return graph.WritePrivately(path, content, m.Recipients...)
}

// copyObjects copies the objects to the target. The Cluster comes first, so any other object that exists by then is from an earlier run.
func (m *migration) copyObjects(ctx context.Context) error {
	view, err := m.inspectSettled(ctx)
	if err != nil {
		return err
	}
	for _, o := range graph.OwnersFirst(slices.Concat(m.from.Own, m.from.Shared, view.secrets)) {
		if isOnlyCAPCs(o) {
			continue
		}
		c := graph.Portable(o)
		if o == m.from.Cluster {
			graph.SetPaused(c, true)
			graph.Annotate(c, annotationTarget, "")
			graph.Annotate(c, annotationSource, o.GetUID())
			graph.Annotate(c, annotationStage, arriving)
		}
		if name := view.groupOf[o.GetUID()]; name != "" {
			if err := unstructured.SetNestedStringMap(c.Object, map[string]string{"name": name}, "spec", "cloudstackAffinityRef"); err != nil {
				return err
			}
		}
		if err := m.ensure(ctx, c, o); err != nil {
			return fmt.Errorf("%s: %w", graph.Describe(o), err)
		}
	}
	return nil
}

// ensure creates an object in the target unless it is there.
func (m *migration) ensure(ctx context.Context, c, original object) error {
	if err := m.ensureNamespace(ctx, c.GetNamespace()); err != nil {
		return err
	}
	stored, err := m.Target.Copy(ctx, c, original)
	if err != nil {
		return err
	}
	// A template that another cluster brought must outlive that cluster.
	missing := slices.DeleteFunc(c.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return graph.OwnedBy(stored, ref.UID) })
	if !graph.IsTemplate(c) || len(missing) == 0 {
		return nil
	}
	return m.Target.Change(ctx, stored, func(stored object) { stored.SetOwnerReferences(append(stored.GetOwnerReferences(), missing...)) })
}

func (m *migration) ensureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := m.Target.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return m.Target.Create(ctx, namespace)
}
