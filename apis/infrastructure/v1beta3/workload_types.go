package v1beta3

// The limits on a cluster's Services, unless it has others.
const (
	DefaultMaxLoadBalancers = 10
	DefaultMaxPorts         = 10
)

// Services says whether the provider serves a cluster's Services, and how far.
type Services struct {
	// LoadBalancers needs a network behind NAT. Turning it off releases the Services' addresses.
	// +optional
	LoadBalancers bool `json:"loadBalancers,omitempty"`

	// MaxLoadBalancers is the most Services that get an address. It defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	MaxLoadBalancers *int32 `json:"maxLoadBalancers,omitempty"`

	// MaxPorts is the most ports of one such Service. It defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxPorts int32 `json:"maxPorts,omitempty"`
}

// VolumePolicy is Keep or Delete. Even Delete keeps a volume whose PersistentVolume has the reclaim policy Retain.
// +kubebuilder:validation:Enum=Keep;Delete
type VolumePolicy string

// The policies for volumes.
const (
	VolumesKeep   VolumePolicy = "Keep"
	VolumesDelete VolumePolicy = "Delete"
)
