package provider

import (
	"context"
	"errors"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/kubernetescluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/machinetemplate"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/profile"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/services"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// The kinds that the prerequisites let the provider watch.
var (
	clusters           = watched{clusterv1.GroupVersion.WithKind("Cluster"), "clusters"}
	machines           = watched{clusterv1.GroupVersion.WithKind("Machine"), "machines"}
	cloudStackClusters = watched{infrav1.GroupVersion.WithKind(infrav1.ClusterKind), "cloudstackclusters"}
	cloudStackMachines = watched{infrav1.GroupVersion.WithKind(infrav1.MachineKind), "cloudstackmachines"}
	machineTemplates   = watched{infrav1.GroupVersion.WithKind(infrav1.MachineTemplateKind), "cloudstackmachinetemplates"}
	claims             = watched{platformv1.GroupVersion.WithKind(platformv1.ClaimKind), "kubernetesclusterclaims"}
	kubernetesClusters = watched{platformv1.GroupVersion.WithKind(platformv1.ClusterKind), "kubernetesclusters"}
	machineIndexes     = watched{platformv1.GroupVersion.WithKind(platformv1.MachineIndexKind), "machineindexes"}
	uninstallGuards    = watched{platformv1.GroupVersion.WithKind(platformv1.UninstallGuardKind), "uninstallguards"}
	profiles           = watched{platformv1.GroupVersion.WithKind(platformv1.ProfileKind), "cloudprofiles"}
	offers             = watched{platformv1.GroupVersion.WithKind(platformv1.OfferKind), "cloudoffers"}
	rollouts           = watched{platformv1.GroupVersion.WithKind(platformv1.RolloutKind), "fleetrollouts"}
)

// The other rights that only the prerequisites grant.
var (
	watchNamespaces  = right{Verb: "watch", Resource: "namespaces"}
	patchMachines    = right{Verb: "patch", Group: clusterv1.GroupVersion.Group, Resource: "machines"}
	getControlPlanes = right{Verb: "get", Group: controlplanev1.GroupVersion.Group, Resource: "kubeadmcontrolplanes"}
	deleteChildren   = right{Verb: "delete", Group: cloudv1.GroupVersion.Group, Resource: "virtualmachines"}
)

// controllers are all but those of the managed resources, which work without Cluster API and without the prerequisites.
var controllers = []controller{{
	name:   "Clusters",
	kinds:  withManagedKinds(clusters, cloudStackClusters, cloudStackMachines),
	rights: manager.Rights{watchNamespaces, getControlPlanes, deleteChildren},
	setup: func(ctx context.Context, p *provider) error {
		defer p.startedContract()
		return cloudstackcluster.Setup(ctx, p, p.lister, p.Connector, p.workers)
	},
}, {
	name:   "Machines",
	kinds:  withManagedKinds(clusters, machines, cloudStackClusters, cloudStackMachines),
	rights: manager.Rights{watchNamespaces, deleteChildren},
	setup: func(ctx context.Context, p *provider) error {
		defer p.startedContract()
		return cloudstackmachine.Setup(ctx, p, p.lister, p.namespace, lifecycle.NumerousFactor*p.workers)
	},
}, {
	name:  "Machine indexes",
	kinds: []watched{machineIndexes, cloudStackMachines},
	setup: func(ctx context.Context, p *provider) error { return cloudstackmachine.SetupIndex(ctx, p, p.lister) },
}, {
	name:  "Machine templates",
	kinds: []watched{machineTemplates, cloudStackClusters},
	setup: func(_ context.Context, p *provider) error { return machinetemplate.Setup(p, p.Connector, p.workers) },
}, {
	name:  "Uninstall guards",
	kinds: []watched{uninstallGuards, cloudStackClusters},
	setup: func(_ context.Context, p *provider) error { return cloudstackcluster.SetupUninstallGuard(p) },
}, {
	name:   "Services",
	kinds:  withManagedKinds(clusters, machines, cloudStackClusters, kubernetesClusters),
	rights: manager.Rights{patchMachines, deleteChildren},
	setup:  func(ctx context.Context, p *provider) error { return services.Setup(ctx, p) },
}, {
	name:  "Claims",
	kinds: []watched{claims, kubernetesClusters, cloudStackClusters},
	setup: func(_ context.Context, p *provider) error { return kubernetescluster.SetupClaims(p) },
}, {
	name:   "KubernetesClusters",
	kinds:  withManagedKinds(kubernetesClusters, clusters, machines, cloudStackClusters, profiles),
	rights: manager.Rights{watchNamespaces, patchMachines, getControlPlanes},
	setup: func(ctx context.Context, p *provider) error {
		return kubernetescluster.Setup(ctx, p, p.Connector, p.rollouts)
	},
}, {
	name:   "Profiles",
	kinds:  []watched{profiles, offers},
	rights: manager.Rights{watchNamespaces},
	setup:  func(_ context.Context, p *provider) error { return profile.Setup(p, p.Connector, p.workers) },
}, {
	name:   "Rollouts",
	kinds:  []watched{rollouts, profiles, kubernetesClusters, claims},
	rights: manager.Rights{watchNamespaces},
	setup: func(_ context.Context, p *provider) error {
		return errors.Join(rollout.Setup(p, p.rollouts), metrics.Registry.Register(fleet.RolloutMetrics(p.GetCache(), p.GetLogger())))
	},
}, {
	name:  "The fleet's metrics",
	kinds: withManagedKinds(kubernetesClusters),
	setup: func(_ context.Context, p *provider) error {
		return metrics.Registry.Register(fleet.ClusterMetrics(p.GetCache(), p.GetLogger()))
	},
}}
