package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeSettings say how a profile's machines are set up.
type NodeSettings struct {
	// ImageRepository is where kubeadm finds the images of the control plane, etcd, CoreDNS and kube-proxy.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9][a-z0-9._-]*(:[0-9]+)?(/[a-z0-9._-]+)*$')",message="must be a registry's host and a path, without https://, such as registry.example.com/kubernetes"
	ImageRepository string `json:"imageRepository,omitempty"`

	// RegistryMirrors are asked for images before the registries that they stand for.
	// +optional
	// +listType=map
	// +listMapKey=registry
	// +kubebuilder:validation:MaxItems=16
	RegistryMirrors []RegistryMirror `json:"registryMirrors,omitempty"`

	// Proxy is used by containerd, the kubelet and the control plane.
	// +optional
	Proxy *Proxy `json:"proxy,omitempty"`

	// TrustedCAs are added to each machine's own certificate authorities.
	// +optional
	TrustedCAs Certificates `json:"trustedCAs,omitempty"`

	// NTPServers replace the image's time servers.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	NTPServers []Host `json:"ntpServers,omitempty"`

	// Kubelet changes the configuration that kubeadm gives each kubelet.
	// +optional
	Kubelet *Kubelet `json:"kubelet,omitempty"`

	// Files are written before any command runs.
	// +optional
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=32
	Files []File `json:"files,omitempty"`

	// PreKubeadmCommands are the lines of a Bash script that runs before kubeadm. If one fails, the machine does not join.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=4096
	PreKubeadmCommands []string `json:"preKubeadmCommands,omitempty"`

	// PostKubeadmCommands are the lines of a Bash script that runs after kubeadm.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=4096
	PostKubeadmCommands []string `json:"postKubeadmCommands,omitempty"`
}

// Certificates are one or more certificates in PEM form.
// +kubebuilder:validation:MaxLength=32768
type Certificates string

// Host is a host name or an IPv4 address.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9.-]*$')",message="must be a host name or an IPv4 address"
type Host string

// URL is the address of a web server.
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[A-Za-z0-9.-]+(:[0-9]+)?(/[A-Za-z0-9._~/-]*)?$')",message="must be a URL that begins with https:// or http://, and has no user, password or query"
type URL string

// Path is the absolute path of a file on a machine.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self.matches('^(/[A-Za-z0-9_.@+-]+)+$') && !self.contains('/../')",message="must be an absolute path without spaces, such as /etc/example.conf"
type Path string

// SecretReference names a Secret of the platform team's.
type SecretReference struct {
	// Namespace is its namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Name is its name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// SecretKeyReference names one key of a Secret of the platform team's.
type SecretKeyReference struct {
	SecretReference `json:",inline"`

	// Key is the key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// RegistryMirror stands in for one registry.
type RegistryMirror struct {
	// Registry is the host in the names of images, with its port if they have one, or "*" for all that have no mirror of their own.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == '*' || self.matches('^[a-z0-9][a-z0-9.-]*(:[0-9]+)?$')",message="must be a registry's host, without https:// or a path, or *"
	Registry string `json:"registry"`

	// URL is the mirror. A path in it takes the place of /v2.
	URL URL `json:"url"`

	// CA is what the mirror's certificate is checked against, if the machines do not trust it anyway.
	// +optional
	CA Certificates `json:"ca,omitempty"`

	// SecretRef names a Secret with the keys username and password. Every team on the profile can read them.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// Proxy is an HTTP proxy.
type Proxy struct {
	// URL is the proxy, for both HTTP and HTTPS.
	URL URL `json:"url"`

	// NoProxy lists further hosts, domains and ranges that are reached directly. The cluster's own are always.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[A-Za-z0-9.*:/_-]+$')",message="must be one host, domain or range, such as .example.com or 10.0.0.0/8"
	NoProxy []string `json:"noProxy,omitempty"`

	// SecretRef names a Secret with the keys username and password. Every team on the profile can read them.
	// +optional
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// Role is a part of a cluster.
// +kubebuilder:validation:Enum=ControlPlane;Workers
type Role string

// The roles.
const (
	RoleControlPlane Role = "ControlPlane"
	RoleWorkers      Role = "Workers"
)

// File is a file on each machine, which belongs to root.
// +kubebuilder:validation:XValidation:rule="has(self.content) != has(self.secretRef)",message="set either content or secretRef"
type File struct {
	// Path is where it is written.
	Path Path `json:"path"`

	// Content is written exactly as it is.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=10240
	Content string `json:"content,omitempty"`

	// SecretRef names a key that holds the content. Every team on the profile can read it.
	// +optional
	SecretRef *SecretKeyReference `json:"secretRef,omitempty"`

	// Permissions default to "0644", and for the content of a Secret to "0600".
	// +optional
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="self.matches('^0[0-7]{3}$')",message="must be four octal digits in quotes, such as '0644'"
	Permissions string `json:"permissions,omitempty"`

	// Only limits the file to the machines of one role.
	// +optional
	Only Role `json:"only,omitempty"`
}

// Kubelet has fields of the kubelet's configuration, under their own names.
type Kubelet struct {
	// MaxPods is the most Pods on a Node.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxPods int32 `json:"maxPods,omitempty"`

	// PodPidsLimit is the most processes in a Pod.
	// +optional
	// +kubebuilder:validation:Minimum=1
	PodPidsLimit int64 `json:"podPidsLimit,omitempty"`

	// SystemReserved is kept from Pods for the operating system, by resource.
	// +optional
	// +kubebuilder:validation:MaxProperties=4
	SystemReserved map[string]Scalar `json:"systemReserved,omitempty"`

	// KubeReserved is kept from Pods for the kubelet and containerd, by resource.
	// +optional
	// +kubebuilder:validation:MaxProperties=4
	KubeReserved map[string]Scalar `json:"kubeReserved,omitempty"`

	// EvictionHard has the thresholds below which Pods are evicted at once, by signal. It replaces all the kubelet's own.
	// +optional
	// +kubebuilder:validation:MaxProperties=8
	EvictionHard map[string]Scalar `json:"evictionHard,omitempty"`

	// ImageGCHighThresholdPercent is the use of the disk at which unused images are removed.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	ImageGCHighThresholdPercent int32 `json:"imageGCHighThresholdPercent,omitempty"`

	// ImageGCLowThresholdPercent is the use of the disk at which that ends.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	ImageGCLowThresholdPercent int32 `json:"imageGCLowThresholdPercent,omitempty"`

	// SerializeImagePulls set to false pulls several images at once.
	// +optional
	SerializeImagePulls *bool `json:"serializeImagePulls,omitempty"`

	// ContainerLogMaxSize is the size at which a container's log is rotated, such as 50Mi.
	// +optional
	ContainerLogMaxSize Scalar `json:"containerLogMaxSize,omitempty"`

	// ContainerLogMaxFiles is how many logs are kept of a container.
	// +optional
	// +kubebuilder:validation:Minimum=2
	ContainerLogMaxFiles int32 `json:"containerLogMaxFiles,omitempty"`

	// ShutdownGracePeriod is how long Pods get when their machine shuts down, such as 60s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}[hms])+$')",message="must be a duration with a unit, such as 60s"
	ShutdownGracePeriod *metav1.Duration `json:"shutdownGracePeriod,omitempty"`

	// SeccompDefault gives every container the runtime's seccomp profile.
	// +optional
	SeccompDefault bool `json:"seccompDefault,omitempty"`

	// ServerTLSBootstrap has each kubelet ask the cluster for its serving certificate. An add-on must approve the requests.
	// +optional
	ServerTLSBootstrap bool `json:"serverTLSBootstrap,omitempty"`

	// FeatureGates are the kubelet's. One that its version lacks keeps it from starting.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
}

// DataDisk is a second disk, which is formatted, mounted, and destroyed with its machine.
type DataDisk struct {
	// Offering is the name of the disk offering.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Offering string `json:"offering"`

	// SizeInGB is needed by a custom offering, and refused by any other.
	// +optional
	// +kubebuilder:validation:Minimum=1
	SizeInGB int64 `json:"sizeInGB,omitempty"`

	// MountPath is where it is mounted. What the image has there is copied onto the disk.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^(/[A-Za-z0-9_]+)+$')",message="must be an absolute path of letters, digits and _, such as /var/lib/containerd"
	MountPath string `json:"mountPath"`

	// Device is what the machine calls the disk. It defaults to /dev/vdb, as on KVM; VMware has /dev/sdb, and XenServer /dev/xvdb.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^/dev/[a-z]+[b-z]$')",message="must be a whole disk other than the first, such as /dev/vdb"
	Device string `json:"device,omitempty"`

	// Filesystem defaults to ext4.
	// +optional
	// +kubebuilder:validation:Enum=ext4;xfs
	Filesystem string `json:"filesystem,omitempty"`
}
