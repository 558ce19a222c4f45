package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// candidate is a cluster of the profile, with what a wave can select it by.
type candidate struct {
	*platformv1.KubernetesCluster
	labels, namespaceLabels labels.Set
}

// member is a cluster of the rollout.
type member struct {
	platformv1.RolloutCluster
	cluster *platformv1.KubernetesCluster
	wave    int
}

func (m *member) String() string { return m.Namespace + "/" + m.Name }

func wavesOf(spec platformv1.FleetRolloutSpec) []platformv1.Wave {
	if len(spec.Waves) == 0 {
		return []platformv1.Wave{{Name: "all"}}
	}
	return spec.Waves
}

func waveIndex(waves []platformv1.Wave, name string) int {
	return slices.IndexFunc(waves, func(w platformv1.Wave) bool { return string(w.Name) == name })
}

// membersOf puts each cluster into the first wave that selects it, and returns them in the order of their turns.
func membersOf(rollout *platformv1.FleetRollout, left []candidate) (members []*member, err error) {
	left = slices.SortedFunc(slices.Values(left), func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	for i, wave := range wavesOf(rollout.Spec) {
		own, err := compile(wave.Selector)
		if err != nil {
			return nil, fmt.Errorf("selector of wave %s: %w", wave.Name, err)
		}
		namespace, err := compile(wave.NamespaceSelector)
		if err != nil {
			return nil, fmt.Errorf("namespaceSelector of wave %s: %w", wave.Name, err)
		}
		left = slices.DeleteFunc(left, func(c candidate) bool {
			selected := own.Matches(c.labels) && namespace.Matches(c.namespaceLabels)
			if selected {
				m := &member{cluster: c.KubernetesCluster, wave: i}
				m.RolloutCluster, _ = entryOf(rollout.Status, c.KubernetesCluster)
				m.Wave = string(wave.Name)
				members = append(members, m)
			}
			return selected
		})
	}
	return members, nil
}

func compile(s platformv1.Selector) (labels.Selector, error) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for key, value := range s.MatchLabels {
		selector.MatchLabels[key] = string(value)
	}
	for _, r := range s.MatchExpressions {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement(r))
	}
	return metav1.LabelSelectorAsSelector(selector)
}
