package cleanup

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// wakeTimeout is for a control plane that has to boot before it can answer.
const wakeTimeout = 5 * time.Minute

// wake starts the control plane of a cluster that was deleted during hibernation, since only the cluster can name its volumes.
// Its VMs' objects may be deleted already, and would start nothing. A VM that cannot start holds the deletion up no longer
// than a cluster that does not answer.
func (s *scope) wake(ctx context.Context) {
	for _, machine := range s.machines {
		id := machine.Spec.PinnedVM()
		if machine.Spec.Binding.Power == "" || slices.Contains(s.progress.woken, id) {
			continue
		}
		if started, err := s.start(ctx, machine.Spec.Binding.VM, id); err != nil {
			log.FromContext(ctx).Info("Cannot start a VM for the inventory", "machine", machine.Name, "cause", err.Error())
		} else if started {
			s.progress.woken = append(s.progress.woken, id)
		}
	}
}

func (s *scope) start(ctx context.Context, bound infrav1.VMBinding, id string) (started bool, err error) {
	connection, err := s.connector.ConnectToRead(ctx, s.key.Namespace, compose.ConfigRef(bound.ProviderConfig))
	if err != nil {
		return false, err
	}
	vm, _, err := connection.Client.VMs().Get(ctx, cloudstack.Cached(faultRetry), id)
	if err != nil || vm.State != cloudstack.VMStopped {
		return false, err
	}
	_, err = connection.Client.StartVM(ctx, id)
	return err == nil, err
}
