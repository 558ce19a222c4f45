// Package machinetemplate fills in status.capacity and status.nodeInfo of machine templates, from which the cluster
// autoscaler learns what a pool with no machines would bring.
package machinetemplate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	retryAfter    = 30 * time.Second
	nodeInfoRetry = 5 * time.Minute
	// An offering cannot be resized, but an administrator can give its name to another.
	refreshAfter = time.Hour
)

// Setup adds the controller.
func Setup(mgr ctrl.Manager, connector *credentials.Connector, workers int) error {
	r := &reconciler{kube: mgr.GetClient(), connector: connector}
	placementsChanged := kubeapi.Changed(func(before, after *infrav1.CloudStackCluster) bool {
		return !slices.Equal(before.Status.Placements, after.Status.Placements)
	})
	templateChanged := kubeapi.Changed(func(before, after *machineTemplate) bool {
		return before.Generation != after.Generation || !equality.Semantic.DeepEqual(before.OwnerReferences, after.OwnerReferences)
	})
	return ctrl.NewControllerManagedBy(mgr).WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&infrav1.CloudStackMachineTemplate{}, builder.WithPredicates(templateChanged)).
		Watches(&infrav1.CloudStackCluster{}, kubeapi.Enqueue(r.templatesOf), builder.WithPredicates(placementsChanged)).
		Complete(reconcile.AsReconciler(r.kube, r))
}

type machineTemplate = infrav1.CloudStackMachineTemplate

type reconciler struct {
	kube      client.Client
	connector *credentials.Connector
}

// serves reports whether a template belongs to a cluster. Cluster API makes the Cluster an owner
// of each template that it uses.
func serves(template *machineTemplate, cluster *infrav1.CloudStackCluster) bool {
	return cluster.Spec.Binding != nil && slices.ContainsFunc(template.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Cluster" && owner.Name == cluster.Spec.Binding.Cluster
	})
}

func (r *reconciler) templatesOf(ctx context.Context, cluster client.Object) ([]*machineTemplate, error) {
	serving := func(template *machineTemplate) bool { return serves(template, cluster.(*infrav1.CloudStackCluster)) }
	return kubeapi.ListWhere(ctx, r.kube, serving, client.InNamespace(cluster.GetNamespace()), client.UnsafeDisableDeepCopy)
}

func (r *reconciler) Reconcile(ctx context.Context, template *machineTemplate) (reconcile.Result, error) {
	placements, err := r.placementsOf(ctx, template)
	if len(placements) == 0 {
		return reconcile.Result{}, err
	}

	before := template.DeepCopy()
	result := reconcile.Result{RequeueAfter: refreshAfter}
	if capacity, err := r.agreedCapacity(ctx, template, placements); err == nil {
		template.Status.Capacity = capacity
		template.SetConditions(xpv2.Available())
		// A template that cannot be found is reported by its machines.
		if info, err := r.nodeInfo(ctx, template, placements[0]); err == nil {
			template.Status.NodeInfo = info
		} else {
			result.RequeueAfter = nodeInfoRetry
		}
	} else {
		// A capacity that was once known stays, so that an outage does not stop the autoscaler.
		result.RequeueAfter = retryAfter
		unavailable := xpv2.Unavailable().WithMessage(err.Error())
		unavailable.Reason = reasonOf(err)
		template.SetConditions(unavailable)
	}
	return result, client.IgnoreNotFound(kubeapi.SaveStatus(ctx, r.kube, before, template, false))
}

func reasonOf(err error) xpv2.ConditionReason {
	if p := problem.In(err); p != nil {
		return p.Reason
	}
	return cmp.Or(xpv2.ConditionReason(cloudstack.KindOf(err)), xpv2.ReasonUnavailable)
}

// placementsOf returns the failure domains that the template's machines may be put in.
func (r *reconciler) placementsOf(ctx context.Context, template *machineTemplate) ([]infrav1.Placement, error) {
	inNamespace := client.InNamespace(template.Namespace)
	clusters, err := kubeapi.List[infrav1.CloudStackCluster](ctx, r.kube, inNamespace, client.UnsafeDisableDeepCopy)
	var placements []infrav1.Placement
	for _, cluster := range clusters {
		for _, placement := range cluster.Status.Placements {
			if serves(template, cluster) && template.Spec.Template.Spec.MayBeIn(placement.FailureDomain) {
				placements = append(placements, placement)
			}
		}
	}
	slices.SortFunc(placements, func(a, b infrav1.Placement) int { return cmp.Compare(a.FailureDomain, b.FailureDomain) })
	return placements, err
}

// agreedCapacity returns the size of the offering in the domains that have it. Zones can give one
// name to different offerings, and then no single answer is right.
func (r *reconciler) agreedCapacity(
	ctx context.Context, template *machineTemplate, placements []infrav1.Placement,
) (agreed corev1.ResourceList, failure error) {
	for _, placement := range placements {
		capacity, err := r.capacity(ctx, template, placement)
		switch {
		case err != nil:
			failure = cmp.Or(failure, err)
		case agreed == nil:
			agreed = capacity
		case !equality.Semantic.DeepEqual(agreed, capacity):
			return nil, &cloudstack.Error{
				Kind: cloudstack.Ambiguous, Text: "the offering has different sizes in different failure domains; set failureDomainName",
			}
		}
	}
	if agreed == nil {
		return nil, failure
	}
	return agreed, nil
}

func (r *reconciler) capacity(ctx context.Context, template *machineTemplate, placement infrav1.Placement) (corev1.ResourceList, error) {
	connection, err := r.connector.ConnectToRead(ctx, template.Namespace, compose.ConfigRef(placement.ProviderConfig))
	if err != nil {
		return nil, err
	}
	spec := template.Spec.Template.Spec
	offering, err := connection.Client.LookupServiceOffering(ctx, placement.ZoneID,
		cloudstack.Ref{ID: spec.Offering.ID, Name: spec.Offering.Name})
	if err != nil {
		return nil, err
	}
	details := cloudstack.Details(spec.Details)
	cpus, memoryMiB := offering.Size(details)
	if cpus == 0 || memoryMiB == 0 {
		return nil, cmp.Or(offering.CheckSize(details), fmt.Errorf("service offering %q has no size", offering.Name))
	}
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(cpus), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(memoryMiB)<<20, resource.BinarySI),
	}, nil
}

// architectures are Kubernetes' names for CloudStack's. Before 4.20 a template has none.
var architectures = map[string]string{"": "amd64", "x86_64": "amd64", "aarch64": "arm64", "s390x": "s390x"}

func (r *reconciler) nodeInfo(ctx context.Context, template *machineTemplate, placement infrav1.Placement) (infrav1.NodeInfo, error) {
	connection, err := r.connector.ConnectToRead(ctx, template.Namespace, compose.ConfigRef(placement.ProviderConfig))
	if err != nil {
		return infrav1.NodeInfo{}, err
	}
	ref := template.Spec.Template.Spec.Template
	image, err := connection.Client.LookupTemplate(ctx, placement.ZoneID, cloudstack.Ref{ID: ref.ID, Name: ref.Name})
	return infrav1.NodeInfo{Architecture: architectures[image.Arch], OperatingSystem: string(corev1.Linux)}, err
}
