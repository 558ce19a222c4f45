# What the provider needs beyond the rules that Crossplane gives every provider.
# The ServiceAccount's name is fixed by the runtime config, so this outlasts upgrades.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-cloudstack:cluster-api
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines]
    verbs: [get, list, watch]
  # To have a Machine leave its Services' load balancers before it is drained, and to skip the drain of a dead one.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [patch]
  # To learn on which port a new cluster's API servers listen.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: [get]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [cloudstackclusters, cloudstackmachines, cloudstackmachinetemplates]
    verbs: [get, list, watch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      - cloudstackclusters
      - cloudstackclusters/status
      - cloudstackmachines
      - cloudstackmachines/status
      - cloudstackmachinetemplates/status
    verbs: [patch]
  # For a child's owner reference, where the API server enforces that.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [cloudstackmachines/finalizers]
    verbs: [update]
  # To tell whether a new machine has the package's own Composition, which the provider can render itself.
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositeresourcedefinitions]
    resourceNames: [cloudstackmachines.infrastructure.cluster.x-k8s.io]
    verbs: [get]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositionrevisions]
    verbs: [list]
  # And whether it has been tested with this release of Crossplane.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [crossplane]
    verbs: [get]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [machineindexes]
    verbs: [get, list, watch, patch]
  # Crossplane stops at a deleted composite, so the provider reports on it, and deletes its children.
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [kubernetesclusterclaims, kubernetesclusters]
    verbs: [get, list, watch]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [kubernetesclusterclaims, kubernetesclusterclaims/status, kubernetesclusters/status]
    verbs: [patch]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [uninstallguards]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [cloudstack.m.crossplane.io]
    resources: ["*"]
    verbs: [delete]
  # To learn what each profile offers to which namespace.
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [cloudprofiles]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # To report on each profile, and to show its offer in the namespaces that it admits.
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [cloudprofiles/status]
    verbs: [patch]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [cloudoffers]
    verbs: [get, list, watch, create, update, delete]
  # To carry out rollouts.
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [fleetrollouts]
    verbs: [get, list, watch]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [fleetrollouts/status]
    verbs: [update]
  # To keep a provider config while the extras use it. A provider family would not do: Crossplane
  # does not revisit one member's role when another arrives.
  - apiGroups: [extras.cloudstack.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-cloudstack:cluster-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-cloudstack:cluster-api
subjects:
  - kind: ServiceAccount
    name: provider-cloudstack
    namespace: crossplane-system
---
# The extras read provider configs, and the resources that they refer to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-cloudstack:extras
rules:
  - apiGroups: [cloudstack.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch]
  # For the finalizer that keeps a config while it is in use.
  - apiGroups: [cloudstack.m.crossplane.io]
    resources: [providerconfigs, clusterproviderconfigs]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-cloudstack:extras
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-cloudstack:extras
subjects:
  - kind: ServiceAccount
    name: provider-cloudstack-extras
    namespace: crossplane-system
