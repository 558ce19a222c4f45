package virtualmachine

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// followsPower is false while the VM's own deploy may still be at work. A restored object has never seen its VM run.
func (e *external) followsPower(vm cloudstack.VM) bool {
	return e.spec.PowerState != "" && (e.mg.Status.HasRun || !e.env.MayCreate || !e.deployed(vm))
}

// powerHealth compares a VM with its powerState, if that has anything to say.
func (e *external) powerHealth(ctx context.Context, vm cloudstack.VM) (health lifecycle.Health, decided bool) {
	switch stop := e.spec.PowerState == v1alpha1.PowerStopped; {
	case !e.followsPower(vm):
		return health, false
	case vm.State == cloudstack.VMStarting, vm.State == cloudstack.VMStopping:
		return lifecycle.Health{Waiting: true}, true
	case vm.State == cloudstack.VMStopped && stop:
		return health, true
	case vm.State == cloudstack.VMStopped:
		return lifecycle.Health{Unfinished: true, Problem: notRunning(vm)}, true
	case isRunning(vm) && stop:
		// A cluster that is deleted in its sleep is started once more, to name what it has made.
		return lifecycle.Health{Drifted: !e.env.Needed(ctx)}, true
	}
	return health, false
}
