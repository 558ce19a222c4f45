package support

import (
	"bufio"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// maxLines are kept of each log, from its end.
	maxLines    = 20_000
	maxLineSize = 4 << 20
)

// controllers select the Pods that act on a cluster: the provider's, functions', Crossplane's and Cluster API's.
var controllers = []string{
	"app.kubernetes.io/name=provider-cloudstack", "pkg.crossplane.io/function", "app=crossplane", "cluster.x-k8s.io/provider",
}

var (
	// The controllers name an object either as NAMESPACE/NAME, or in two fields.
	qualifiedName  = regexp.MustCompile(`([a-z0-9.-]+)/([a-z0-9.-]*[a-z0-9])`)
	namespaceField = regexp.MustCompile(`\bnamespace"?[:=] ?"?([a-z0-9-]+)`)
	nameField      = regexp.MustCompile(`\bname"?[:=] ?"?([a-z0-9.-]+)`)
	// difference is how Cluster API says why it replaces a machine: it quotes the files, commands and flags that have changed.
	difference = regexp.MustCompile(`(?i)\b(diff"?[:=]).*`)
)

func (b *bundle) collectLogs(ctx context.Context) {
	core, err := corev1client.NewForConfig(b.Store.Config)
	if b.gap("logs", err) {
		return
	}
	var pods []corev1.Pod
	for _, selector := range controllers {
		list, err := core.Pods(corev1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if b.gap("logs", err) {
			return
		}
		pods = append(pods, list.Items...)
	}
	if len(pods) == 0 {
		b.gap("logs", errors.New("no Pod of the provider, Crossplane or Cluster API was found"))
	}
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			name := path.Join("logs", pod.Namespace, pod.Name, container.Name)
			options := corev1.PodLogOptions{Container: container.Name, SinceSeconds: new(int64(b.Since.Seconds()))}
			b.gap(name, b.collectLog(ctx, core.Pods(pod.Namespace), pod.Name, options, name+".log"))
			if container.LastTerminationState.Terminated != nil {
				options.Previous = true
				b.gap(name, b.collectLog(ctx, core.Pods(pod.Namespace), pod.Name, options, name+".previous.log"))
			}
		}
	}
}

// collectLog keeps only the lines about this cluster, since the same controllers serve other teams.
func (b *bundle) collectLog(
	ctx context.Context, pods corev1client.PodInterface, pod string, options corev1.PodLogOptions, file string,
) error {
	stream, err := pods.GetLogs(pod, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	var lines []string
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, maxLineSize)
	for scanner.Scan() {
		if line := scanner.Text(); strings.Contains(line, b.Cluster.Namespace) && b.concernsCluster(line) {
			lines = append(lines[max(0, len(lines)-maxLines+1):], line)
		}
	}
	for i, line := range lines {
		lines[i] = b.scrubber.scrub(difference.ReplaceAllString(line, "${1} "+redacted)) + "\n"
	}
	b.files[file] = []byte(strings.Join(lines, ""))
	b.summary.LogLines += len(lines)
	return scanner.Err()
}

func (b *bundle) concernsCluster(line string) bool {
	has := func(pattern *regexp.Regexp, match func(groups []string) bool) bool {
		return slices.ContainsFunc(pattern.FindAllStringSubmatch(line, -1), match)
	}
	return has(qualifiedName, func(g []string) bool { return g[1] == b.Cluster.Namespace && b.isOwnName(g[2]) }) ||
		has(namespaceField, func(g []string) bool { return g[1] == b.Cluster.Namespace }) &&
			has(nameField, func(g []string) bool { return b.isOwnName(g[1]) })
}
