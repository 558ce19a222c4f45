package provider

import (
	"context"
	"errors"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/adapter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/addondelivery"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/departure"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/facts"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/kubernetescluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/machinetemplate"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/profile"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/services"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/supplies"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// clusterRole is needed only where both the configuration and Cluster API are installed. CAPC
// defines CloudStackCluster too, so that kind would be no sign of the configuration.
var clusterRole = manager.Role{
	NeededWith: []schema.GroupVersionKind{platformv1.GroupVersion.WithKind(platformv1.ClusterKind), clusterv1.GroupVersion.WithKind("Cluster")},
	Rights:     adapter.Rights,
}

// clusterAPI starts the controllers that serve Cluster API, once they can run. The managed
// resources work without them.
type clusterAPI struct {
	mgr       ctrl.Manager
	crds      xpcontroller.Gate
	connector *credentials.Connector
	workers   int
	serving   prometheus.Gauge
}

// Start implements manager.Runnable.
func (c *clusterAPI) Start(ctx context.Context) error {
	if !c.awaitCRDs(ctx, adapter.Kinds(), "Clusters need Cluster API and configuration-cloudstack") || !c.awaitAccess(ctx, adapter.Rights, "Clusters are not being served") {
		return nil
	}
	if err := adapter.Setup(ctx, c.mgr, c.workers, lifecycle.NumerousFactor*c.workers); err != nil {
		return err
	}
	c.serving.Set(1)
	c.mgr.GetLogger().Info("Serving clusters")
	index, guard := platformv1.GroupVersion.WithKind(platformv1.MachineIndexKind), platformv1.GroupVersion.WithKind(platformv1.UninstallGuardKind)
	if !c.awaitCRDs(ctx, append(machinetemplate.Kinds(), index, guard), "Apply prerequisites.yaml") {
		return nil
	}
	if err := errors.Join(machinetemplate.Setup(c.mgr, c.connector, c.workers), adapter.SetupIndex(c.mgr), adapter.SetupUninstallGuard(c.mgr)); err != nil {
		return err
	}
	if !c.awaitCRDs(ctx, kubernetescluster.ClaimKinds(), "Claims need configuration-cloudstack") {
		return nil
	}
	if err := errors.Join(kubernetescluster.SetupClaims(c.mgr), departure.Setup(c.mgr, c.connector), facts.Setup(c.mgr),
		metrics.Registry.Register(fleet.ClusterMetrics(c.mgr.GetCache(), c.mgr.GetLogger()))); err != nil {
		return err
	}
	if !c.awaitCRDs(ctx, addondelivery.Kinds(), "Add-ons need Cluster API's ClusterResourceSet, and prerequisites.yaml") ||
		!c.awaitAccess(ctx, addondelivery.Rights, "Add-ons are not being delivered") {
		return nil
	}
	if err := errors.Join(addondelivery.Setup(ctx, c.mgr, c.workers), supplies.Setup(ctx, c.mgr, c.connector, c.workers)); err != nil {
		return err
	}
	if !c.awaitCRDs(ctx, profile.Kinds(), "Apply prerequisites.yaml") || !c.awaitAccess(ctx, profile.Rights, "Profiles are not being checked") {
		return nil
	}
	if err := profile.Setup(c.mgr, c.connector, c.workers); err != nil {
		return err
	}
	if !c.awaitAccess(ctx, services.Rights, "Services get no load balancers") {
		return nil
	}
	if err := services.Setup(ctx, c.mgr); err != nil {
		return err
	}
	if !c.awaitCRDs(ctx, rollout.Kinds(), "Apply prerequisites.yaml") || !c.awaitAccess(ctx, rollout.Rights, "Rollouts are not being carried out") {
		return nil
	}
	return errors.Join(rollout.Setup(c.mgr), metrics.Registry.Register(fleet.RolloutMetrics(c.mgr.GetCache(), c.mgr.GetLogger())))
}

func (c *clusterAPI) awaitCRDs(ctx context.Context, kinds []schema.GroupVersionKind, hint string) bool {
	established := make(chan struct{})
	c.crds.Register(func() { close(established) }, kinds...)
	for reminder := time.After(time.Minute); ; {
		select {
		case <-ctx.Done():
			return false
		case <-established:
			return true
		case <-reminder:
			c.mgr.GetLogger().Info("Still waiting for CRDs. " + hint)
		}
	}
}

func (c *clusterAPI) awaitAccess(ctx context.Context, rights manager.Rights, complaint string) bool {
	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: 30 * time.Second}
	return backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := rights.Check(ctx, c.mgr.GetClient())
		if err != nil {
			c.mgr.GetLogger().Info(complaint, "cause", err.Error())
		}
		return err == nil, nil
	}) == nil
}
