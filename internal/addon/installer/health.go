package installer

import (
	"context"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

var workloadKinds = sets.New("Deployment.apps", "DaemonSet.apps", "StatefulSet.apps", "Job.batch")

// checkWorkloads names the first that is not ready. It gives no counts, since each new message costs a rendering.
func (p *pass) checkWorkloads(ctx context.Context, objects []addon.Object) error {
	for _, object := range objects {
		if !workloadKinds.Has(kindOf(object)) {
			continue
		}
		current := nameOf(object.Manifest)
		err := p.cluster.Get(ctx, client.ObjectKeyFromObject(current), current)
		if apierrors.IsNotFound(err) && kindOf(object) == "Job.batch" {
			continue
		} else if err != nil {
			return failed(object, err)
		}
		switch state, err := status.Compute(current); {
		case err != nil:
			return failed(object, err)
		case state.Status == status.FailedStatus:
			return &Failure{Kind: Unready, Message: object.Label + " has failed"}
		case state.Status != status.CurrentStatus:
			return &Failure{Kind: Unready, Message: object.Label + " is not ready"}
		}
	}
	return nil
}
