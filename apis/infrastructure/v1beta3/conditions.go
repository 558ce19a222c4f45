package v1beta3

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Conditions of CloudStackCluster and CloudStackMachine, beside Crossplane's Ready and Synced.
const (
	// TypeResourcesReady is True when CloudStack holds all that the object asks for. Otherwise it
	// says what is awaited, or gives the reason and message of the resource that is blocked.
	TypeResourcesReady xpv2.ConditionType = "ResourcesReady"

	// TypeMachinesHealthy is False while one of a CloudStackCluster's machines has a fault, and
	// repeats that fault.
	TypeMachinesHealthy xpv2.ConditionType = "MachinesHealthy"

	// TypeMetadataService is False while one of a CloudStackCluster's networks hands out user
	// data by ConfigDrive. It blocks nothing, and is absent if that has never been so.
	TypeMetadataService xpv2.ConditionType = "MetadataService"

	// TypeRulesAsAsked is False while other people's rules on a CloudStackCluster's address or networks
	// let more or less through than its spec asks for, and names the rule. It blocks nothing, and is
	// absent if there has never been anything to say.
	TypeRulesAsAsked xpv2.ConditionType = "RulesAsAsked"

	// TypeServicesWatched is True while the provider follows a CloudStackCluster's Services. It is absent if it has never done so.
	TypeServicesWatched xpv2.ConditionType = "ServicesWatched"

	// TypeControlPlaneStopped is True once controlPlanePower has stopped all the control plane's VMs, False once it has them all
	// running, and Unknown in between. It is absent if controlPlanePower has never been set.
	TypeControlPlaneStopped xpv2.ConditionType = "ControlPlaneStopped"

	// TypeSwept is False while a deleted cluster waits for the removal of what its own software has made in CloudStack.
	TypeSwept xpv2.ConditionType = "Swept"

	// TypePaused is True while Cluster API has the object paused.
	TypePaused xpv2.ConditionType = "Paused"
)

// Reasons that need nothing from the user.
const (
	// ReasonReady means that everything is in place.
	ReasonReady xpv2.ConditionReason = "Ready"

	// ReasonWaitingForOwner means that no Cluster or Machine references the object yet. If it
	// lasts, check the owner's infrastructureRef.
	ReasonWaitingForOwner xpv2.ConditionReason = "WaitingForOwner"

	// ReasonWaitingForCluster means that the machine's CloudStackCluster, or its failure domain
	// there, is not ready yet. That object says why.
	ReasonWaitingForCluster xpv2.ConditionReason = "WaitingForCluster"

	// ReasonWaitingForBootstrapData means that the bootstrap provider has not written the
	// machine's user data yet. Workers wait here until the control plane is up.
	ReasonWaitingForBootstrapData xpv2.ConditionReason = "WaitingForBootstrapData"

	// ReasonProvisioning means that CloudStack is at work on the resources in the message.
	ReasonProvisioning xpv2.ConditionReason = "Provisioning"

	// ReasonDeleting means that the deletion waits for the objects in the message.
	ReasonDeleting xpv2.ConditionReason = "Deleting"

	// ReasonPaused means that nothing is created, changed or deleted until the Cluster is
	// unpaused and the object has no cluster.x-k8s.io/paused annotation.
	ReasonPaused xpv2.ConditionReason = "Paused"

	// ReasonTurnedOff means that the cluster's Services get no load balancers any more, and have none left.
	ReasonTurnedOff xpv2.ConditionReason = "TurnedOff"

	// ReasonStopped means that the control plane's VMs are stopped, as controlPlanePower asks.
	ReasonStopped xpv2.ConditionReason = "Stopped"

	// ReasonNotPaused means that the object is being reconciled.
	ReasonNotPaused xpv2.ConditionReason = "NotPaused"
)

// Reasons that name a fault. Those of managed resources are passed on as they are.
const (
	// ReasonEndpointInUse means that another cluster has this host and port, or the address
	// serves another network. Delete the other user, or create the cluster with another endpoint.
	ReasonEndpointInUse xpv2.ConditionReason = "EndpointInUse"

	// ReasonUntrackedVMs means that a new cluster has found VMs of an earlier one with its name, as
	// after the loss of a management cluster. It changes nothing, even when it is deleted. Run
	// kubectl cloudstack restore, or destroy the VMs.
	ReasonUntrackedVMs xpv2.ConditionReason = "UntrackedVMs"

	// ReasonEndpointInvalid means that the endpoint does not suit the network. A shared or routed
	// network needs a host; a network behind NAT needs a public IPv4 address, or no host.
	ReasonEndpointInvalid xpv2.ConditionReason = "EndpointInvalid"

	// ReasonNetworksIncompatible means that the failure domains' networks cannot serve one
	// endpoint. Remove a domain, or span zones with shared or routed networks.
	ReasonNetworksIncompatible xpv2.ConditionReason = "NetworksIncompatible"

	// ReasonRangesOverlap means that the range for Pods or Services overlaps the other, the nodes'
	// network or the endpoint. Change the Cluster's clusterNetwork, or the profile's podCIDR or serviceCIDR.
	ReasonRangesOverlap xpv2.ConditionReason = "RangesOverlap"

	// ReasonUnsupportedOnNetwork means that a setting cannot take effect on this type of network, or
	// that the network or its zone lacks what a cluster needs. Remove the setting, or use another network.
	ReasonUnsupportedOnNetwork xpv2.ConditionReason = "UnsupportedOnNetwork"

	// ReasonMoreOpenThanAsked means that somebody else's rule admits sources that allowedCIDRs leaves
	// out. Remove or narrow the rule that the message names.
	ReasonMoreOpenThanAsked xpv2.ConditionReason = "MoreOpenThanAsked"

	// ReasonMoreClosedThanAsked means that somebody else's rule or ACL list stops traffic that the
	// cluster needs. Remove the rule that the message names, or give the tier a list of its own.
	ReasonMoreClosedThanAsked xpv2.ConditionReason = "MoreClosedThanAsked"

	// ReasonNetworkMissing means that an externally managed cluster names a network that does not
	// exist. Create it.
	ReasonNetworkMissing xpv2.ConditionReason = "NetworkMissing"

	// ReasonFailureDomainUnknown means that the machine names a failure domain that its cluster
	// lacks. Add the domain, or correct the machine's template.
	ReasonFailureDomainUnknown xpv2.ConditionReason = "FailureDomainUnknown"

	// ReasonNetworkMismatch means that the machine's first network is not its failure domain's.
	// Correct the machine's template.
	ReasonNetworkMismatch xpv2.ConditionReason = "NetworkMismatch"

	// ReasonSSHPortsExhausted means that every port from ssh.firstPort to ssh.lastPort is taken.
	// Widen the range.
	ReasonSSHPortsExhausted xpv2.ConditionReason = "SSHPortsExhausted"

	// ReasonUnreachable means that the provider gets no answer from the cluster's API. Its load balancers stay as
	// they are. Check the control plane, and that the allow-list admits the management cluster.
	ReasonUnreachable xpv2.ConditionReason = "Unreachable"

	// ReasonManagedByCAPC means that the object carries CAPC's finalizer, so its resources are
	// CAPC's and are left alone. The two providers cannot share a management cluster.
	ReasonManagedByCAPC xpv2.ConditionReason = "ManagedByCAPC"
)

// Reasons that only warn.
const (
	// ReasonConfigDrive means that nodes join only if their image reads a config drive, which
	// image-builder's CloudStack images do not. Use another network offering, or another image.
	ReasonConfigDrive xpv2.ConditionReason = "ConfigDrive"
)

// IsFault reports whether a reason needs somebody's attention, as opposed to time.
func IsFault(reason xpv2.ConditionReason) bool {
	switch reason {
	case "", ReasonReady, ReasonWaitingForOwner, ReasonWaitingForCluster, ReasonWaitingForBootstrapData,
		ReasonProvisioning, ReasonDeleting, ReasonPaused, ReasonNotPaused, ReasonTurnedOff, ReasonStopped, ReasonConfigDrive:
		return false
	}
	return true
}
