# What Crossplane needs to compose a whole cluster. It has the composites' own kinds already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-cloudstack:compose
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [cloudprofiles]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinehealthchecks]
    verbs: &compose [get, list, watch, create, update, patch, delete]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: *compose
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigtemplates]
    verbs: *compose
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [cloudstackmachinetemplates]
    verbs: *compose
  # To remove that of an earlier release, once the provider has taken its add-ons over.
  - apiGroups: [addons.cluster.x-k8s.io]
    resources: [clusterresourcesets]
    verbs: *compose
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [machineindexes]
    verbs: *compose
  - apiGroups: [""]
    resources: [configmaps]
    verbs: *compose
---
# For app teams. Bind it with a RoleBinding, in the team's namespace only. It can write nothing that
# names credentials, so a team gets from a profile just what the profile offers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-cloudstack:tenant
rules:
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [kubernetesclusterclaims, kubernetesclusters]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [platform.cloudstack.crossplane.io]
    resources: [cloudoffers, machineindexes]
    verbs: [get, list, watch]
  # For the kubeconfig that signs in, and for `crossplane resource trace`, which reads the add-ons too.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  # For the kubeconfig. A role cannot match names by pattern, so keep no other keys in the namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
  - apiGroups:
      - cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
      - addons.cluster.x-k8s.io
      - cloudstack.m.crossplane.io
      - extras.cloudstack.m.crossplane.io
    resources: ["*"]
    verbs: [get, list, watch]
---
# For a cluster autoscaler. Bind it with a RoleBinding, in the cluster's namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-cloudstack:autoscaler
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets, machinepools, machines]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale]
    verbs: [get, update, patch]
  # It marks the Machine that is to go when it scales down.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [update, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [cloudstackmachinetemplates]
    verbs: [get, list, watch]
