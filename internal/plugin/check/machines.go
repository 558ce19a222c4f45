package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// machineFields gives a machine's names for the parameters of its VM, where they differ.
var machineFields = map[string]string{"dataDisk": "diskOffering", "sshKeyPair": "sshKey"}

// checkPool previews one machine of a pool in each failure domain that it can be in.
func (k *clusterCheck) checkPool(ctx context.Context, p pool) error {
	sample, at, err := k.sampleOf(ctx, p)
	if sample == nil {
		return err
	}
	domains := []string{cmp.Or(sample.Spec.FailureDomainName, p.FailureDomain)}
	if domains[0] == "" {
		domains = nil
		for _, domain := range k.xr.Spec.FailureDomains {
			if sample.Spec.MayBeIn(domain.Name) {
				domains = append(domains, domain.Name)
			}
		}
	}

	if len(domains) == 0 {
		add(&k.Problems, at("failureDomainNames"), infrav1.ReasonFailureDomainUnknown, "the cluster has none of these failure domains")
	}

	// Cluster API makes the real one later.
	bootstrap := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: k.xr.Namespace, Name: "bootstrap data"},
		Data:       map[string][]byte{"value": []byte("#cloud-config")},
	}
	k.engine.Kube.Add(bootstrap)
	machine := &clusterv1.Machine{Spec: clusterv1.MachineSpec{ClusterName: k.Name}}
	machine.Spec.Bootstrap.DataSecretName = &bootstrap.Name
	machine.Name = p.Object.GetName()
	if p.controlPlane {
		machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	}

	var size string
	infrastructure := k.withEveryPlacement()
	for i, domain := range domains {
		xr := sample.DeepCopy()
		machine.Spec.FailureDomain = domain
		if refusal := cloudstackmachine.Bind(xr, machine, k.cluster, infrastructure); refusal != nil {
			switch {
			case refusal.Reason == infrav1.ReasonEndpointInvalid:
				add(&k.Problems, k.infrastructure.at(endpointField), refusal.Reason, "%s", refusal.Message)
			case refusal.Reason == infrav1.ReasonNetworkMismatch:
				add(&k.Problems, at("networks"), refusal.Reason, "%s", refusal.Message)
			case refusal.Reason == infrav1.ReasonFailureDomainUnknown && sample.Spec.FailureDomainName != "":
				add(&k.Problems, at("failureDomainName"), refusal.Reason, "%s", refusal.Message)
			case refusal.Reason == infrav1.ReasonFailureDomainUnknown:
				add(&k.Problems, p.at("spec.template.spec.failureDomain"), refusal.Reason, "%s", refusal.Message)
			}
			continue
		}
		// The machines take turns through the domains.
		share := func(n int) int { return (n + len(domains) - 1 - i) / len(domains) }
		size = cmp.Or(k.checkMachine(ctx, xr, at, share(p.replicas), share(p.surge), p.rolls), size)
	}
	if size != "" {
		k.Resources = append(k.Resources, preview.Resource{
			Action: map[bool]string{false: "create", true: "keep"}[p.exists()], Kind: "VirtualMachine",
			Summary: fmt.Sprintf("%d of %s for %s, and %d more in a rollout", p.replicas, size, p.Object.GetName(), p.surge),
		})
	}
	return nil
}

// sampleOf returns a machine such as the pool makes, and where its fields are written.
func (k *clusterCheck) sampleOf(ctx context.Context, p pool) (*infrav1.CloudStackMachine, func(field string) Location, error) {
	xr, template := &infrav1.CloudStackMachine{}, &infrav1.CloudStackMachineTemplate{}
	kind, target, prefix := kindMachineTemplate, any(template), "spec.template.spec."
	switch p.InfrastructureRef.Kind {
	case infrav1.MachineKind:
		kind, target, prefix = kindMachine, xr, "spec."
	case infrav1.MachineTemplateKind:
	default:
		return nil, nil, nil
	}
	d, err := k.follow(ctx, p.Document, "infrastructureRef", kind, p.InfrastructureRef.Name)
	if d == nil || d.into(target) != nil {
		return nil, nil, err
	}
	if kind == kindMachineTemplate {
		xr.Namespace, xr.Name = template.Namespace, "new-"+template.Name
		xr.Spec.MachineSettings = template.Spec.Template.Spec
	}
	return xr, func(field string) Location { return d.at(prefix + field) }, nil
}

// withEveryPlacement adds the domains whose network has a problem, since their machines may have others.
func (k *clusterCheck) withEveryPlacement() *infrav1.CloudStackCluster {
	xr := k.xr.DeepCopy()
	for _, domain := range xr.Spec.FailureDomains {
		network := k.networks[domain.Name]
		if network.Connection == nil || slices.ContainsFunc(network.Problems, aboutAccess) ||
			slices.ContainsFunc(xr.Status.Placements, func(p infrav1.Placement) bool { return p.FailureDomain == domain.Name }) {
			continue
		}
		found := network.Object.(*cloudv1.Network).Status.AtProvider
		xr.Status.Placements = append(xr.Status.Placements, infrav1.Placement{
			FailureDomain: domain.Name, ProviderConfig: network.Object.GetProviderConfigReference().Name,
			ZoneID: found.ZoneID, NetworkID: cmp.Or(found.ID, preview.Planned), NetworkName: domain.Zone.Network.Name,
		})
	}
	return xr
}

// checkMachine previews one bound machine, counts it for all its replicas, and returns its size.
func (k *clusterCheck) checkMachine(
	ctx context.Context, xr *infrav1.CloudStackMachine, at func(string) Location, replicas, surge int, rolls bool,
) (size string) {
	network := k.networks[xr.Spec.Binding.VM.FailureDomain]
	need := k.needOf(network.Connection.Client, k.clusterAt)
	if xr.Spec.Binding.VM.AffinityGroup != nil {
		need.manage("AffinityGroup")
		if err := network.Connection.Client.CheckAffinityAccess(ctx); err != nil {
			k.addProblem(at("affinity"), err)
		}
	}
	if slices.Contains(k.hibernating, client.ObjectKey{Namespace: xr.Namespace, Name: xr.Spec.Binding.VM.Cluster}) {
		need.commands.Insert("startVirtualMachine", "stopVirtualMachine")
	}
	outcome := k.engine.Machine(ctx, xr)
	for _, warning := range outcome.Warnings {
		if !xr.Spec.Binding.VM.ControlPlane {
			add(&k.Warnings, at("offering"), warning.Reason, "%s", warning.Message)
		}
	}
	for _, f := range outcome.Findings {
		need.manage(f.Kind())
		vm, isVM := f.Object.(*cloudv1.VirtualMachine)
		for _, err := range f.Problems {
			// The zone is the cluster's field, and has been reported there.
			if field := fieldOf(err); isVM && field != "zone" {
				k.addProblem(at(cmp.Or(machineFields[field], field, "instanceID")), err)
			}
		}
		if isVM && vm.Status.AtProvider.CPUs > 0 {
			need.addVMs(ctx, vm, network, replicas, surge, rolls)
			size = fmt.Sprintf("%d cores and %d MiB", vm.Status.AtProvider.CPUs, vm.Status.AtProvider.MemoryMiB)
		}
	}
	return size
}

// countRunning takes off the VMs that the cluster has, since they count against the quota already.
func (k *clusterCheck) countRunning(ctx context.Context) error {
	vms, err := kubeapi.List[cloudv1.VirtualMachine](ctx, k.Kube, kubeapi.OfCluster(k.xr.Namespace, k.Name))
	if err != nil {
		return err
	}
	for _, vm := range vms {
		for _, domain := range k.xr.Spec.FailureDomains {
			network := k.networks[domain.Name]
			if network.Connection != nil && vm.Status.AtProvider.ID != "" &&
				vm.Spec.ForProvider.Networks[0].NetworkID == network.Object.Observed().ID {
				k.needOf(network.Connection.Client, k.clusterAt).addVMs(ctx, vm, network, -1, 0, false)
				break
			}
		}
	}
	return nil
}
