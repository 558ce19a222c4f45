package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Conditions of KubernetesCluster and its claim, beside Crossplane's Ready and Synced.
const (
	// TypeAccepted is False while the spec is refused. The cluster then runs on as it was last accepted.
	TypeAccepted xpv2.ConditionType = "Accepted"

	// TypeClusterReady is True when the Cluster is Available and has exactly the accepted machines,
	// all running. Otherwise it says what is awaited, or repeats the deepest cause of a fault.
	TypeClusterReady xpv2.ConditionType = "ClusterReady"
)

// Reasons that need nothing from the user.
const (
	// ReasonAccepted means that the spec is being carried out.
	ReasonAccepted xpv2.ConditionReason = "Accepted"

	// ReasonReady means that the cluster is as it was asked for.
	ReasonReady xpv2.ConditionReason = "Ready"

	// ReasonProgressing means that machines are being made, replaced or removed.
	ReasonProgressing xpv2.ConditionReason = "Progressing"

	// ReasonApplyingAddOns means that only add-ons are changing. The cluster stays Ready meanwhile.
	ReasonApplyingAddOns xpv2.ConditionReason = "ApplyingAddOns"

	// ReasonHibernated means that the cluster sleeps, as its spec asks.
	ReasonHibernated xpv2.ConditionReason = "Hibernated"

	// ReasonPaused means that the platform team has paused the cluster, so nothing is changed or repaired.
	ReasonPaused xpv2.ConditionReason = "Paused"
)

// Reasons that name a fault. Those of CloudStackCluster and the managed resources are passed on as they are.
const (
	// ReasonPrerequisitesMissing means that the installation is incomplete. Apply prerequisites.yaml.
	ReasonPrerequisitesMissing xpv2.ConditionReason = "PrerequisitesMissing"

	// ReasonProfileNotFound means that no CloudProfile has that name. Ask the platform team for one.
	ReasonProfileNotFound xpv2.ConditionReason = "ProfileNotFound"

	// ReasonNamespaceNotAllowed means that the profile is not open to this namespace. Ask the
	// platform team to add it to allowedNamespaces.
	ReasonNamespaceNotAllowed xpv2.ConditionReason = "NamespaceNotAllowed"

	// ReasonNameTaken means that the namespace holds another cluster of this name, or what is left of
	// one. Choose another name, or wait until that one has gone.
	ReasonNameTaken xpv2.ConditionReason = "NameTaken"

	// ReasonVersionNotOffered means that the profile has no image for the version. Choose one of
	// those in the message.
	ReasonVersionNotOffered xpv2.ConditionReason = "VersionNotOffered"

	// ReasonVersionExpired means that the version's life has ended. It is a refusal for a cluster that would newly get the version,
	// and a warning for one that has it. Choose a version that is supported.
	ReasonVersionExpired xpv2.ConditionReason = "VersionExpired"

	// ReasonDowngrade means that the version is older than the cluster's. Put the version back.
	ReasonDowngrade xpv2.ConditionReason = "Downgrade"

	// ReasonMinorVersionSkipped means that some machine would fall two minor versions behind.
	// Upgrade one minor version at a time, and let each finish.
	ReasonMinorVersionSkipped xpv2.ConditionReason = "MinorVersionSkipped"

	// ReasonSizeUnknown means that the profile has no such size. Choose one of those in the message.
	ReasonSizeUnknown xpv2.ConditionReason = "SizeUnknown"

	// ReasonLimitExceeded means that the spec asks for more than the profile allows. Ask for less,
	// or ask the platform team to raise the limit.
	ReasonLimitExceeded xpv2.ConditionReason = "LimitExceeded"

	// ReasonSpecInvalid means that a setting cannot work, by itself or with this profile. Correct
	// the field that the message names.
	ReasonSpecInvalid xpv2.ConditionReason = "SpecInvalid"

	// ReasonWorkersDropped means that the spec leaves out every pool that has machines. Put the pools back. To do without
	// workers, first scale them to zero.
	ReasonWorkersDropped xpv2.ConditionReason = "WorkersDropped"

	// ReasonClusterAPIUnsupported means that Cluster API is missing, or older than 1.14. Ask the platform team to install that.
	ReasonClusterAPIUnsupported xpv2.ConditionReason = "ClusterAPIUnsupported"

	// ReasonControlPlaneDown means that the cluster's API does not answer, or that its etcd has lost quorum. Have the
	// control plane's VMs started if they are stopped, and delete none of its Machines.
	ReasonControlPlaneDown xpv2.ConditionReason = "ControlPlaneDown"

	// ReasonProfileInvalid means that a setting of the profile cannot work. Ask the platform team to
	// correct the field that the message names.
	ReasonProfileInvalid xpv2.ConditionReason = "ProfileInvalid"

	// ReasonUserDataTooLarge means that a machine's settings would not fit CloudStack's limit on user
	// data. Give fewer SSH keys, or ask the platform team to shorten its files or raise the limit.
	ReasonUserDataTooLarge xpv2.ConditionReason = "UserDataTooLarge"

	// ReasonNoVirtualIP means that every address in the profile's range is taken. Ask the platform team for more.
	ReasonNoVirtualIP xpv2.ConditionReason = "NoVirtualIP"

	// ReasonSecretUnusable means that a Secret which the profile names for its machines is missing, or lacks
	// what it should hold. New machines use the last copy, if there is one. Ask the platform team to correct it.
	ReasonSecretUnusable xpv2.ConditionReason = "SecretUnusable"

	// ReasonEncryptionKeyLost means that the Secret with the cluster's encryption key is gone. No control-plane
	// machine can be made until it is put back from a backup.
	ReasonEncryptionKeyLost xpv2.ConditionReason = "EncryptionKeyLost"

	// ReasonAddOnNotFound means that an add-on's ConfigMap, Secret or key is missing. What was
	// applied before runs on. Ask the platform team to put it back, or to correct the profile.
	ReasonAddOnNotFound xpv2.ConditionReason = "AddOnNotFound"

	// ReasonAddOnInvalid means that an add-on's Secret has the wrong type, or its text is no
	// manifest or uses an unknown variable. Ask the platform team to correct it.
	ReasonAddOnInvalid xpv2.ConditionReason = "AddOnInvalid"

	// ReasonAddOnRefused means that one of an add-on's objects is not accepted, as when the cluster
	// does not know its kind. Ask the platform team to correct what the message names.
	ReasonAddOnRefused xpv2.ConditionReason = "AddOnRefused"

	// ReasonAddOnUnhealthy means that an add-on was applied, but one of its workloads has stayed unready, or an object
	// cannot be put back as it was. Look at what the message names in the cluster.
	ReasonAddOnUnhealthy xpv2.ConditionReason = "AddOnUnhealthy"

	// ReasonNotApplied means that Crossplane could not write one of the cluster's objects. Undo the
	// edit that the message's answer from the API server is about, or ask the platform team.
	ReasonNotApplied xpv2.ConditionReason = "NotApplied"
)

// Reasons that only warn, in status.warnings and as events.
const (
	// ReasonVersionDeprecated means that the cluster's version expires on the date in the message. Upgrade before then.
	ReasonVersionDeprecated xpv2.ConditionReason = "VersionDeprecated"

	// ReasonCertificatesExpiring means that the control plane's certificates should have been renewed by now. Wake the
	// cluster, or mend what keeps its control plane from being replaced.
	ReasonCertificatesExpiring xpv2.ConditionReason = "CertificatesExpiring"

	// ReasonCertificatesExpired means that Cluster API can no longer reach the cluster. Run kubeadm certs renew all on each
	// control-plane machine, and restart it.
	ReasonCertificatesExpired xpv2.ConditionReason = "CertificatesExpired"

	// ReasonWindowAsleep means that the cluster sleeps whenever its maintenance window is open, so nothing can come in that
	// window. Move the window, or the hibernation schedule.
	ReasonWindowAsleep xpv2.ConditionReason = "WindowAsleep"

	// ReasonKeyDamaged means that nobody can log in with one of the SSH keys that the machines have. Paste it again, or remove it.
	ReasonKeyDamaged xpv2.ConditionReason = "KeyDamaged"

	// ReasonPartPaused means that one part of the cluster is neither changed nor repaired. Ask the platform team to remove
	// the annotation that the message names.
	ReasonPartPaused xpv2.ConditionReason = "PartPaused"

	// ReasonCoreDNSUnknown means that CoreDNS does not follow the cluster's version. Ask the platform team to give that
	// version its coreDNS.
	ReasonCoreDNSUnknown xpv2.ConditionReason = "CoreDNSUnknown"

	// ReasonScheduleOverridden means that hibernationSchedule has no effect. Remove the field hibernated.
	ReasonScheduleOverridden xpv2.ConditionReason = "ScheduleOverridden"
)
