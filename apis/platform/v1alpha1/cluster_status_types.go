package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
)

// Phase sums up a cluster in a word.
type Phase string

// Phases.
const (
	// PhaseProvisioning lasts until the cluster is ready for the first time.
	PhaseProvisioning Phase = "Provisioning"
	// PhaseReady means that the cluster is as it was asked for.
	PhaseReady Phase = "Ready"
	// PhaseUpdating means that machines are being added, replaced or removed.
	PhaseUpdating Phase = "Updating"
	// PhaseRefused means that the spec is not being carried out.
	PhaseRefused Phase = "Refused"
	// PhaseDegraded means that a fault needs attention.
	PhaseDegraded Phase = "Degraded"
	// PhasePaused means that nothing is changed or repaired, until whoever paused the cluster ends that.
	PhasePaused Phase = "Paused"
	// PhaseHibernated means that the cluster has no workers, and its control plane's VMs are stopped.
	PhaseHibernated Phase = "Hibernated"
	// PhaseDeleting lasts from the deletion until the last resource is gone.
	PhaseDeleting Phase = "Deleting"
)

// Awaiting is a short wait that the next rendering has to know of.
type Awaiting string

// What can be awaited.
const (
	// AwaitingRules lasts from an edit to the network's rules until the CloudStackCluster has taken it in.
	AwaitingRules Awaiting = "Rules"
	// AwaitingRendering lasts from an edit to a claim until its KubernetesCluster has been rendered.
	AwaitingRendering Awaiting = "Rendering"
)

// Replicas counts machines.
type Replicas struct {
	// Ready is how many run, with a Ready Node.
	// +optional
	Ready int32 `json:"ready"`

	// Desired is how many there should be.
	// +optional
	Desired int32 `json:"desired"`
}

// PoolStatus counts the machines of one pool.
type PoolStatus struct {
	// Name is the pool's name.
	Name Name `json:"name"`

	Replicas `json:",inline"`
}

// AddOnStatus is the state of one add-on.
type AddOnStatus struct {
	// Name is the add-on's name in the profile.
	Name Name `json:"name"`

	// Resource names the Secret in the cluster's own kube-system that records what was applied. It is empty until the
	// add-on has been applied in full once.
	Resource string `json:"resource"`

	// Request tells which revision of the add-on this state is about.
	// +optional
	Request string `json:"request,omitempty"`

	// Digest identifies the objects that the cluster has taken for that request.
	// +optional
	Digest string `json:"digest,omitempty"`

	// Applied is true once the cluster has accepted all of those objects.
	// +optional
	Applied bool `json:"applied,omitempty"`

	// Edited is true if the source now has other objects. They come with a rollout, a revision or an upgrade.
	// +optional
	Edited bool `json:"edited,omitempty"`

	// Removed is true for an add-on that the cluster no longer has, until its objects are deleted.
	// +optional
	Removed bool `json:"removed,omitempty"`

	// Reason is Ready once it is applied and its workloads are ready, Progressing until then, or the reason of its fault.
	Reason xpv2.ConditionReason `json:"reason"`

	// Message says what is awaited, or gives the cause of the fault.
	// +optional
	Message string `json:"message,omitempty"`
}

// AtFault reports whether the add-on needs somebody's attention, as opposed to time.
func (s AddOnStatus) AtFault() bool {
	return s.Reason != "" && s.Reason != ReasonReady && s.Reason != ReasonProgressing
}

// Supplies are what the provider makes for a cluster, beside its add-ons.
type Supplies struct {
	// VirtualIP is the address that was picked for it.
	// +optional
	VirtualIP string `json:"virtualIP,omitempty"`

	// EncryptionKey names the Secret in this namespace with the key of the cluster's own Secrets.
	// +optional
	EncryptionKey string `json:"encryptionKey,omitempty"`

	// SignIn names the ConfigMap in this namespace whose key "kubeconfig" signs in through OIDC. It holds no credential.
	// +optional
	SignIn string `json:"signIn,omitempty"`

	// Quota has the last answer to each kind of quotaRequests.
	// +optional
	// +kubebuilder:validation:MaxItems=2
	Quota []QuotaAnswer `json:"quota,omitempty"`

	// Reason is that of a fault, if there is one.
	// +optional
	Reason xpv2.ConditionReason `json:"reason,omitempty"`

	// Message gives the fault's cause.
	// +optional
	Message string `json:"message,omitempty"`
}

// Obstacles are told by the provider, since a function sees neither Machines nor events.
type Obstacles struct {
	// Drain names the Machine whose drain has waited longest, with its Pods and their disruption budgets.
	// +optional
	Drain string `json:"drain,omitempty"`

	// Write is the API server's answer to a part of the cluster that it has refused.
	// +optional
	Write string `json:"write,omitempty"`
}

// Summary has ready and desired machines as text, such as 2/3.
type Summary struct {
	// ControlPlane counts the control-plane machines.
	// +optional
	ControlPlane string `json:"controlPlane,omitempty"`

	// Workers counts the machines of all pools.
	// +optional
	Workers string `json:"workers,omitempty"`
}

// KubernetesClusterStatus is the observed state of a cluster.
type KubernetesClusterStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Phase is Provisioning, Ready, Updating, Refused, Degraded, Paused, Hibernated or Deleting.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Message says what is awaited, or gives the deepest cause of a refusal or a fault.
	// +optional
	Message string `json:"message,omitempty"`

	// Awaiting is Rules while an edit is on its way to the network, and Rendering while a claim's edit has not been looked at.
	// +optional
	Awaiting Awaiting `json:"awaiting,omitempty"`

	// Endpoint is the URL of the cluster's API.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Version is the oldest version that a machine of the cluster runs.
	// +optional
	Version string `json:"version,omitempty"`

	// TargetVersion is the version that the cluster is being taken to, or has. Patches may have made it newer than the spec's.
	// +optional
	TargetVersion string `json:"targetVersion,omitempty"`

	// Image is the template that the control plane's machines are made from.
	// +optional
	Image string `json:"image,omitempty"`

	MaintenanceStatus `json:",inline"`

	// ControlPlane counts the control-plane machines.
	// +optional
	ControlPlane *Replicas `json:"controlPlane,omitempty"`

	// Workers counts the machines of all pools.
	// +optional
	Workers *Replicas `json:"workers,omitempty"`

	// Pools counts the machines of each pool.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	Pools []PoolStatus `json:"pools,omitempty"`

	// AddOns has the state of each add-on.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	AddOns []AddOnStatus `json:"addOns,omitempty"`

	// Supplies has the virtual IP, the encryption key and the kubeconfig for signing in.
	// +optional
	Supplies Supplies `json:"supplies,omitzero"`

	// Obstacles are what holds a change up, in the words of Cluster API and the API server. The message repeats them.
	// +optional
	Obstacles Obstacles `json:"obstacles,omitzero"`

	// Summary repeats the counts, for kubectl's columns.
	// +optional
	Summary Summary `json:"summary,omitzero"`

	// KubeconfigSecret names the Secret in this namespace whose key "value" holds an
	// administrator's kubeconfig.
	// +optional
	KubeconfigSecret string `json:"kubeconfigSecret,omitempty"`

	// ProfileChanged is true if a new spec.revision would change the cluster, or be refused because
	// the profile no longer offers what the cluster has.
	// +optional
	ProfileChanged bool `json:"profileChanged,omitempty"`

	// DeletionProtection is true if there is a cluster, and neither the spec nor the profile has turned its protection off.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty"`

	// Interrupted is true from when the cluster sleeps, or loses its API or all its workers, until it is as it was asked for.
	// +optional
	Interrupted bool `json:"interrupted,omitempty"`

	// Provisioned is true once the cluster has been ready.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`

	// ObservedSpec is the spec that this status describes. A claim's generation does not reach
	// its composite, so this is how a health check tells that the status is behind.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	ObservedSpec *runtime.RawExtension `json:"observedSpec,omitempty"`
}
