package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FleetRolloutSpec says in which order a profile's clusters take what it now offers.
// +kubebuilder:validation:XValidation:rule="self.profile == oldSelf.profile",message="profile cannot be changed; start another rollout"
type FleetRolloutSpec struct {
	// Profile is the name of the CloudProfile.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Profile string `json:"profile"`

	// Waves are taken in order. A cluster is in the first that selects it, and is left alone if none does. By default one wave has all.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	Waves []Wave `json:"waves,omitempty"`

	// Concurrency is how many clusters are updated at a time. It defaults to 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Concurrency int32 `json:"concurrency,omitempty"`

	// WaitBetweenWaves is how long a wave's clusters must have run with the change before the next wave begins. It defaults to 1h.
	// +optional
	WaitBetweenWaves Duration `json:"waitBetweenWaves,omitempty"`

	// Timeout is how long a cluster may take to be Ready again before the rollout stops. It defaults to 2h.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// Deadline is when the teams' postponements end. It defaults to 14 days after the rollout was created.
	// +optional
	Deadline Date `json:"deadline,omitempty"`

	// Paused lets no further cluster begin. Those that have begun are finished.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// Wave is a group of clusters. One without selectors has all that are in no earlier wave.
type Wave struct {
	// Name tells the waves apart.
	Name Name `json:"name"`

	// Selector goes by a claim's own labels and its clusterLabels, both of which its team sets.
	// +optional
	Selector Selector `json:"selector,omitzero"`

	// NamespaceSelector goes by the labels of a claim's namespace.
	// +optional
	NamespaceSelector Selector `json:"namespaceSelector,omitzero"`
}

// Selector is Kubernetes' label selector, with bounds.
type Selector struct {
	// MatchLabels must all be there.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// MatchExpressions must all hold.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	MatchExpressions []Requirement `json:"matchExpressions,omitempty"`
}

// Requirement relates a label to some values.
type Requirement struct {
	// Key is the label's key.
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// Operator is the relation.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator metav1.LabelSelectorOperator `json:"operator"`

	// Values are for In and NotIn.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitempty"`
}

// RolloutPhase sums up a rollout in a word.
type RolloutPhase string

// A rollout's phases.
const (
	// RolloutQueued lasts while an earlier rollout of the profile is under way.
	RolloutQueued RolloutPhase = "Queued"
	// RolloutProgressing means that clusters are being updated or waited for.
	RolloutProgressing RolloutPhase = "Progressing"
	// RolloutPaused lasts while spec.paused is true.
	RolloutPaused RolloutPhase = "Paused"
	// RolloutStopped means that a cluster, the profile or the spec needs attention. It goes on once that is mended.
	RolloutStopped RolloutPhase = "Stopped"
	// RolloutComplete is final.
	RolloutComplete RolloutPhase = "Complete"
)

// RolloutState is how far a rollout has come with one cluster.
type RolloutState string

// A cluster's states in a rollout.
const (
	// StateWaiting holds its wave up.
	StateWaiting RolloutState = "Waiting"
	// StatePostponed was put off by its team, and does not hold its wave up.
	StatePostponed RolloutState = "Postponed"
	// StateSkipped cannot take the change now, and does not hold its wave up.
	StateSkipped RolloutState = "Skipped"
	// StateUpdating has been given the change, and is not Ready.
	StateUpdating RolloutState = "Updating"
	// StateFailed has been given the change, and has a fault or is overdue. It stops the rollout.
	StateFailed RolloutState = "Failed"
	// StateUpdated has been given the change, and is Ready.
	StateUpdated RolloutState = "Updated"
	// StateCurrent had nothing to take.
	StateCurrent RolloutState = "Current"
)

// RolloutCluster is one cluster of a rollout.
type RolloutCluster struct {
	// Namespace is the cluster's namespace.
	Namespace string `json:"namespace"`

	// Name is the cluster's name.
	Name string `json:"name"`

	// Wave is the name of its wave.
	Wave string `json:"wave"`

	// State is Waiting, Postponed, Skipped, Updating, Failed, Updated or Current.
	State RolloutState `json:"state"`

	// Message says what is awaited, or gives the cause of a failure.
	// +optional
	Message string `json:"message,omitempty"`

	// Due is true while the cluster may take the change.
	// +optional
	Due bool `json:"due,omitempty"`

	// ProfileGeneration is that of the profile for which the cluster was last due.
	// +optional
	ProfileGeneration int64 `json:"profileGeneration,omitempty"`

	// UnreadySince is where the timeout counts from.
	// +optional
	UnreadySince *metav1.Time `json:"unreadySince,omitempty"`

	// UpdatedAt is when the cluster was first Ready with the change.
	// +optional
	UpdatedAt *metav1.Time `json:"updatedAt,omitempty"`
}

// FleetRolloutStatus is all that the provider remembers of a rollout.
type FleetRolloutStatus struct {
	// ObservedGeneration is that of the spec which this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Queued, Progressing, Paused, Stopped or Complete.
	// +optional
	Phase RolloutPhase `json:"phase,omitempty"`

	// Message says what is awaited, or names the cluster that has stopped the rollout, with the cause.
	// +optional
	Message string `json:"message,omitempty"`

	// Wave is the name of the wave that is under way.
	// +optional
	Wave string `json:"wave,omitempty"`

	// NextWaveAt is when the wait after that wave ends.
	// +optional
	NextWaveAt *metav1.Time `json:"nextWaveAt,omitempty"`

	// Progress has the clusters that are done and all of them as text, such as 4/6.
	// +optional
	Progress string `json:"progress,omitempty"`

	// Deadline is when the teams' postponements end.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`

	// ProfileGeneration is that of the profile which is being rolled out.
	// +optional
	ProfileGeneration int64 `json:"profileGeneration,omitempty"`

	// Clusters are in the order in which they are taken.
	// +optional
	Clusters []RolloutCluster `json:"clusters,omitempty"`
}

// A FleetRollout has the clusters of a CloudProfile take its edits, in waves and in their own maintenance windows. It edits no
// claim. Deleting it drops what has not begun.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="PROFILE",type="string",JSONPath=".spec.profile"
// +kubebuilder:printcolumn:name="PHASE",type="string",JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="WAVE",type="string",JSONPath=".status.wave"
// +kubebuilder:printcolumn:name="DONE",type="string",JSONPath=".status.progress"
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.message"
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type FleetRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the plan.
	Spec FleetRolloutSpec `json:"spec"`

	// Status is how far it has come.
	// +optional
	Status FleetRolloutStatus `json:"status,omitzero"`
}

// Assignment is what a cluster is told of a rollout.
type Assignment struct {
	// Name is the rollout's name.
	Name string `json:"name"`

	// Wave is the name of the cluster's wave.
	Wave string `json:"wave"`

	// Deadline is the end of any postponement.
	Deadline metav1.Time `json:"deadline"`

	// NotBefore is the end of the wait after an earlier wave, while that lasts.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`

	// ProfileGeneration is that of the profile which is being rolled out. The cluster takes no other.
	ProfileGeneration int64 `json:"profileGeneration"`

	// Due is true once it is the cluster's turn.
	// +optional
	Due bool `json:"due,omitempty"`
}

// ID is what a cluster that has taken the turn into account has as status.observedRollout.
func (t *Assignment) ID() string { return fmt.Sprintf("%s/%d", t.Name, t.ProfileGeneration) }
