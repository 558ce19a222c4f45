package v1alpha1

import (
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Date is a day, such as 2027-03-01, which begins at midnight UTC. It may also be a moment, such as 2027-03-01T06:00:00+01:00.
// +kubebuilder:validation:MaxLength=35
// +kubebuilder:validation:XValidation:rule="timestamp(size(self) == 10 ? self + 'T00:00:00Z' : self) > timestamp('2000-01-01T00:00:00Z')",message="must be a date, such as 2027-03-01, or a time, such as 2027-03-01T06:00:00Z"
type Date string

// Time is zero for a date that is not set.
func (d Date) Time() time.Time {
	layout := time.RFC3339
	if len(d) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	parsed, _ := time.Parse(layout, string(d)) // The schema has checked it.
	return parsed
}

// Duration is a length of time, such as 90m or 48h.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]{1,5}[hms]){1,3})$')",message="must be in hours, minutes or seconds, such as 48h or 1h30m"
type Duration string

// Or returns the duration, or a default if it is not set.
func (d Duration) Or(standard time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return standard
}

// Cron is a schedule in the five fields of a crontab: minute, hour, day of the month, month and day of the week. It may also be
// @hourly, @daily, @weekly or @monthly.
// +kubebuilder:validation:MaxLength=128
type Cron string

// TimeZone is a name from the IANA database, such as Europe/Berlin. It defaults to UTC.
// +kubebuilder:validation:MaxLength=64
type TimeZone string

// Maintenance says when machines may be replaced without an edit to the spec.
type Maintenance struct {
	// Window is when rollouts, patches and the renewal of certificates may replace machines. Without one they may at any
	// time. Repairs and your own edits do not wait for it.
	// +optional
	Window *Window `json:"window,omitempty"`

	// FollowPatches takes the cluster to the newest patch of its minor version that the profile offers.
	// +optional
	FollowPatches bool `json:"followPatches,omitempty"`

	// PostponeUntil puts rollouts and patches off, but no rollout beyond its deadline.
	// +optional
	PostponeUntil Date `json:"postponeUntil,omitempty"`
}

// Window is a time that comes again and again.
type Window struct {
	// Schedule is when it opens, such as "0 2 * * SAT". That must be at least every five weeks.
	Schedule Cron `json:"schedule"`

	// Duration is how long it stays open. It defaults to 4h, and must be at least 30m.
	// +optional
	Duration Duration `json:"duration,omitempty"`

	// TimeZone is that of the schedule, such as Europe/Berlin. It defaults to UTC.
	// +optional
	TimeZone TimeZone `json:"timeZone,omitempty"`
}

// HibernationSchedule has a cluster sleep from each time of one schedule to the next of the other.
type HibernationSchedule struct {
	// Sleep is when the cluster goes to sleep, such as "0 20 * * MON-FRI".
	Sleep Cron `json:"sleep"`

	// Wake is when it begins to wake, such as "30 6 * * MON-FRI".
	Wake Cron `json:"wake"`

	// TimeZone is that of both, such as Europe/Berlin. It defaults to UTC.
	// +optional
	TimeZone TimeZone `json:"timeZone,omitempty"`
}

// Cause is what brings a change to a cluster.
type Cause string

// The causes.
const (
	// CauseRollout is a FleetRollout of the platform team's.
	CauseRollout Cause = "Rollout"
	// CausePatch is a new patch version, for a cluster that follows them.
	CausePatch Cause = "Patch"
	// CauseCertificates is the renewal of the control plane's certificates.
	CauseCertificates Cause = "Certificates"
	// CauseUnfinished is the rest of a rollout or a patch that its window was too short for.
	CauseUnfinished Cause = "Unfinished"
	// CauseProfile is an edit to the profile that no rollout brings.
	CauseProfile Cause = "Profile"
	// CauseSpec is an edit to the spec of a sleeping cluster.
	CauseSpec Cause = "Spec"
)

// Wait is what holds a change back.
type Wait string

// The waits.
const (
	// WaitWindow ends when the maintenance window opens.
	WaitWindow Wait = "Window"
	// WaitDate ends at notBefore.
	WaitDate Wait = "Date"
	// WaitPostponement ends at maintenance.postponeUntil, or at the rollout's deadline.
	WaitPostponement Wait = "Postponement"
	// WaitWaking ends when the cluster is awake.
	WaitWaking Wait = "Waking"
	// WaitTurn ends when the rollout comes to this cluster.
	WaitTurn Wait = "Turn"
	// WaitReady ends when the cluster is Ready.
	WaitReady Wait = "Ready"
	// WaitRevision ends with a new spec.revision.
	WaitRevision Wait = "Revision"
	// WaitCorrection ends when the spec and the profile fit together, and the profile has passed its check.
	WaitCorrection Wait = "Correction"
	// WaitQuota ends when CloudStack's quota has room for the whole change.
	WaitQuota Wait = "Quota"
)

// PendingChange is something that is to come to a cluster.
type PendingChange struct {
	// Cause is Rollout, Patch, Certificates, Unfinished, Profile or Spec.
	Cause Cause `json:"cause"`

	// Message says what changes, or why that is refused.
	Message string `json:"message"`

	// Replaces counts the machines that it will replace.
	// +optional
	Replaces Replacement `json:"replaces,omitzero"`

	// WaitsFor is Window, Date, Postponement, Waking, Turn, Ready, Revision, Correction or Quota.
	WaitsFor Wait `json:"waitsFor"`

	// NotBefore is the earliest time at which it will begin, if that can be told and is still to come.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`
}

// Replacement counts the machines that a change replaces.
type Replacement struct {
	// ControlPlane is the number of control-plane machines.
	// +optional
	ControlPlane int32 `json:"controlPlane,omitempty"`

	// Pools are those whose machines are replaced.
	// +optional
	// +kubebuilder:validation:MaxItems=1024
	Pools []PoolReplacement `json:"pools,omitempty"`
}

// Machines is the number of all of them.
func (r Replacement) Machines() int32 {
	total := r.ControlPlane
	for _, pool := range r.Pools {
		total += pool.Machines
	}
	return total
}

// PoolReplacement counts the machines of one pool.
type PoolReplacement struct {
	// Name is the pool's name.
	Name Name `json:"name"`

	// Machines is how many are replaced.
	Machines int32 `json:"machines"`
}

// Warning is something that does no harm yet.
type Warning struct {
	// Reason is stable.
	Reason xpv2.ConditionReason `json:"reason"`

	// Message says what to do, and by when.
	Message string `json:"message"`
}

// MaintenanceStatus is what is ahead of a cluster.
type MaintenanceStatus struct {
	// Pending are the changes that have yet to come.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	Pending []PendingChange `json:"pending,omitempty"`

	// Warnings tell of a version or certificates that are ending, of settings that have no effect, and of what is held or paused.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Warnings []Warning `json:"warnings,omitempty"`

	// CertificatesExpire is when the first control-plane machine's certificates end.
	// +optional
	CertificatesExpire *metav1.Time `json:"certificatesExpire,omitempty"`

	// VersionExpires is when the profile ends the cluster's version.
	// +optional
	VersionExpires *metav1.Time `json:"versionExpires,omitempty"`

	// SleepsAt is when the hibernation schedule next puts the cluster to sleep.
	// +optional
	SleepsAt *metav1.Time `json:"sleepsAt,omitempty"`

	// WakesAt is when the hibernation schedule next wakes the cluster.
	// +optional
	WakesAt *metav1.Time `json:"wakesAt,omitempty"`

	// Rollout is the cluster's place in the FleetRollout that is under way.
	// +optional
	Rollout *Assignment `json:"rollout,omitempty"`

	// QuotaRequests are the changes that begin only if CloudStack's quota can see them through. The provider answers in supplies.
	// +optional
	// +kubebuilder:validation:MaxItems=2
	QuotaRequests []QuotaRequest `json:"quotaRequests,omitempty"`

	// ObservedRollout names the rollout and the generation of the profile that this status takes into account.
	// +optional
	ObservedRollout string `json:"observedRollout,omitempty"`
}

// PendingFor returns the change that has a cause, or nil.
func (o *MaintenanceStatus) PendingFor(cause Cause) *PendingChange {
	for i := range o.Pending {
		if o.Pending[i].Cause == cause {
			return &o.Pending[i]
		}
	}
	return nil
}
