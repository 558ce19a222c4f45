package v1alpha1

// QuotaPurpose is the kind of change that a QuotaRequest is for.
type QuotaPurpose string

// The purposes.
const (
	PurposeRoll        QuotaPurpose = "Roll"
	PurposeHibernation QuotaPurpose = "Hibernation"
)

// QuotaRequest asks whether CloudStack's quota has room for a change.
type QuotaRequest struct {
	// Purpose is Roll or Hibernation.
	Purpose QuotaPurpose `json:"purpose"`

	// ID tells one change from the next.
	ID string `json:"id"`

	// Pools are those that the change makes machines for.
	// +kubebuilder:validation:MaxItems=1025
	Pools []PoolTurnover `json:"pools"`
}

// PoolTurnover counts the machines that one pool gains and loses in a change.
type PoolTurnover struct {
	// Made are the new machines.
	Made Machines `json:"made"`

	// Destroyed are the old ones.
	// +optional
	Destroyed Machines `json:"destroyed,omitzero"`

	// Surges is true if a new machine comes before an old one goes.
	// +optional
	Surges bool `json:"surges,omitempty"`
}

// Machines are a number of equal machines.
type Machines struct {
	// Count is their number.
	Count int32 `json:"count"`

	// Offering is their service offering.
	Offering string `json:"offering"`

	// Details size a custom offering.
	// +optional
	Details map[string]string `json:"details,omitempty"`

	// RootDiskSizeInGB overrides the image's disk size.
	// +optional
	RootDiskSizeInGB int64 `json:"rootDiskSizeInGB,omitempty"`

	// DiskOffering is that of their data disk, if they have one.
	// +optional
	DiskOffering string `json:"diskOffering,omitempty"`

	// DiskSizeInGB sizes a custom data disk.
	// +optional
	DiskSizeInGB int64 `json:"diskSizeInGB,omitempty"`

	// Template is their image.
	Template string `json:"template"`
}

// QuotaAnswer answers a QuotaRequest.
type QuotaAnswer struct {
	// Purpose is the request's.
	Purpose QuotaPurpose `json:"purpose"`

	// ID is the request's.
	ID string `json:"id"`

	// Shortage says which limits are short, and what to do. It is empty if there is room, or if the quota cannot be read.
	// +optional
	Shortage string `json:"shortage,omitempty"`
}

// AnswerTo returns the answer to a request, if there is one yet.
func (s Supplies) AnswerTo(request QuotaRequest) (answer QuotaAnswer, answered bool) {
	for _, answer := range s.Quota {
		if answer.Purpose == request.Purpose && answer.ID == request.ID {
			return answer, true
		}
	}
	return QuotaAnswer{}, false
}
