package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// TypeBlocked is True while something keeps a managed resource from its desired state, and
// absent otherwise. Its reason is stable and its message is CloudStack's own where there is
// one. Waiting for a job, or for a referenced object to be ready, is not being blocked.
const TypeBlocked xpv2.ConditionType = "Blocked"
