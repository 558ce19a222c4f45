# These refuse the deletions that would remove a VM, or cut off a cluster, although nobody has deleted or
# scaled the cluster. Each lets through what is going already, what a move deletes, and a namespace's
# deletion once that has been admitted. docs/deletion.md describes them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion.provider-cloudstack
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [cloudstack.m.crossplane.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: ["*"]
      - apiGroups: [platform.cloudstack.crossplane.io, infrastructure.cluster.x-k8s.io, cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources:
          [kubernetesclusterclaims, xkubernetesclusters, kubernetesclusters, cloudstackclusters, cloudstackmachines, machinedeployments, machinesets]
  matchConditions:
    - name: not-going-or-moving
      expression: >-
        !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  variables:
    - name: kind
      expression: request.kind.kind
    - name: it
      expression: request.kind.kind + ' ' + oldObject.metadata.name
    - name: owners
      expression: oldObject.metadata.?ownerReferences.orValue([])
    - name: composites
      expression: variables.owners.filter(o, o.kind in ['CloudStackCluster', 'CloudStackMachine'] && o.?controller.orValue(false))
    - name: namespaceGoing
      expression: namespaceObject != null && namespaceObject.status.phase == 'Terminating'
    - name: allowed
      expression: variables.namespaceGoing || 'cloudstack.crossplane.io/allow-deletion' in oldObject.metadata.?annotations.orValue({})
    - name: byAnyController
      expression: request.userInfo.username.matches('^system:(serviceaccount:|kube-controller-manager$)')
    - name: byOurControllers
      expression: >-
        request.userInfo.username.matches('^system:(kube-controller-manager|serviceaccount:(kube-system:generic-garbage-collector|crossplane-system:.+|.+:crossplane|.+:provider-cloudstack))$')
    - name: generatedPool
      expression: >-
        variables.kind == 'MachineSet' && variables.owners.exists(o, o.kind == 'MachineDeployment') ||
        variables.kind == 'MachineDeployment' && 'topology.cluster.x-k8s.io/owned' in oldObject.metadata.?labels.orValue({})
    # A part follows its owner, whose protection may have been turned off a moment ago. A cluster that has run is
    # protected until its status says otherwise.
    - name: protected
      expression: >-
        variables.kind in ['KubernetesClusterClaim', 'KubernetesCluster', 'CloudStackCluster'] &&
        !variables.owners.exists(o, o.kind == 'XKubernetesCluster') &&
        !('platform.cloudstack.crossplane.io/part' in oldObject.metadata.?labels.orValue({})) &&
        oldObject.spec.?deletionProtection.orValue(oldObject.?status.?deletionProtection.orValue(oldObject.?status.?provisioned.orValue(false)))
  validations:
    - expression: "!variables.protected || variables.namespaceGoing"
      reason: Forbidden
      messageExpression: variables.it + ' is protected; to delete the cluster, first set its spec.deletionProtection to false'
    - expression: size(variables.composites) == 0 || variables.byOurControllers || variables.allowed
      reason: Forbidden
      messageExpression: >-
        variables.it + ' is a part of ' + variables.composites[0].kind + ' ' + variables.composites[0].name +
        '; change or delete its cluster or its Machine instead'
    - expression: variables.kind != 'CloudStackMachine' || !has(oldObject.spec.binding) || variables.byAnyController || variables.allowed
      reason: Forbidden
      messageExpression: variables.it + ' runs a node; to remove it, delete Machine ' + oldObject.spec.binding.vm.machine
    - expression: >-
        !variables.generatedPool || variables.byAnyController || variables.allowed || oldObject.spec.?replicas.orValue(0) == 0 ||
        oldObject.spec.template.spec.infrastructureRef.kind != 'CloudStackMachineTemplate'
      reason: Forbidden
      messageExpression: variables.it + ' has the machines of a pool; scale the pool, or delete single Machines'
    - expression: variables.kind != 'XKubernetesCluster' || !has(oldObject.spec.claimRef) || variables.byOurControllers
      reason: Forbidden
      messageExpression: >-
        variables.it + ' is a part of the claim ' + oldObject.spec.claimRef.name + '; to delete the cluster, delete the claim'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion.provider-cloudstack
spec:
  policyName: deletion.provider-cloudstack
  validationActions: [Deny]
---
# The remaining policies are evaluated once for each object of their paramKind in the request's namespace,
# which for a Namespace is itself. They ignore failures, since their kinds may not be installed.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-under-claims.provider-cloudstack
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: platform.cloudstack.crossplane.io/v1alpha1
    kind: KubernetesClusterClaim
  matchConstraints:
    resourceRules:
      - apiGroups: ["", platform.cloudstack.crossplane.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [namespaces, kubernetesclusters]
  matchConditions:
    - name: not-going-or-moving
      expression: >-
        !has(params.metadata.deletionTimestamp) && !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  validations:
    - expression: >-
        request.kind.kind != 'Namespace' ||
        !params.spec.?deletionProtection.orValue(params.?status.?deletionProtection.orValue(params.?status.?provisioned.orValue(false)))
      reason: Forbidden
      messageExpression: >-
        'the namespace holds the claim ' + params.metadata.name + ', which is protected; first set its spec.deletionProtection to false'
    - expression: >-
        request.kind.kind == 'Namespace' || namespaceObject.status.phase == 'Terminating' ||
        !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'XKubernetesCluster' && o.name == params.spec.?resourceRef.?name.orValue(''))
      reason: Forbidden
      messageExpression: >-
        'KubernetesCluster ' + oldObject.metadata.name + ' is a part of the claim ' + params.metadata.name + '; to delete the cluster, delete the claim'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-under-claims.provider-cloudstack
spec:
  policyName: deletion-under-claims.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-under-kubernetesclusters.provider-cloudstack
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: platform.cloudstack.crossplane.io/v1alpha1
    kind: KubernetesCluster
  matchConstraints:
    resourceRules:
      - apiGroups: ["", cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [namespaces, clusters, cloudstackclusters, machinedeployments]
  matchConditions:
    - name: not-going-or-moving
      expression: >-
        !has(params.metadata.deletionTimestamp) && !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  validations:
    - expression: >-
        request.kind.kind != 'Namespace' || params.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'XKubernetesCluster') ||
        !params.spec.?deletionProtection.orValue(params.?status.?deletionProtection.orValue(params.?status.?provisioned.orValue(false)))
      reason: Forbidden
      messageExpression: >-
        'the namespace holds KubernetesCluster ' + params.metadata.name + ', which is protected; first set its spec.deletionProtection to false'
    # Crossplane deletes a removed pool once it is empty.
    - expression: >-
        request.kind.kind == 'Namespace' || namespaceObject.status.phase == 'Terminating' ||
        !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.uid == params.metadata.uid) ||
        request.kind.kind == 'MachineDeployment' && oldObject.spec.?replicas.orValue(0) == 0
      reason: Forbidden
      messageExpression: >-
        request.kind.kind + ' ' + oldObject.metadata.name + ' is a part of the cluster ' + params.metadata.name +
        '; change or delete its claim or KubernetesCluster instead'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-under-kubernetesclusters.provider-cloudstack
spec:
  policyName: deletion-under-kubernetesclusters.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-under-clusters.provider-cloudstack
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: cluster.x-k8s.io/cluster-name, operator: Exists}
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [secrets]
      - apiGroups: [controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: ["*"]
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [cloudstackclusters]
  matchConditions:
    - name: ours
      expression: params.spec.?infrastructureRef.?kind.orValue('') == 'CloudStackCluster'
    - name: not-going-or-moving
      expression: >-
        !has(params.metadata.deletionTimestamp) && !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  variables:
    - name: allowed
      expression: >-
        namespaceObject.status.phase == 'Terminating' || 'cloudstack.crossplane.io/allow-deletion' in oldObject.metadata.?annotations.orValue({})
  validations:
    - expression: >-
        variables.allowed || request.kind.kind != params.spec.?controlPlaneRef.?kind.orValue('') ||
        oldObject.metadata.name != params.spec.controlPlaneRef.name
      reason: Forbidden
      messageExpression: >-
        request.kind.kind + ' ' + oldObject.metadata.name + ' is the control plane of Cluster ' + params.metadata.name + '; delete the cluster instead'
    - expression: >-
        variables.allowed || request.kind.kind != 'CloudStackCluster' || oldObject.metadata.name != params.spec.infrastructureRef.name ||
        size(oldObject.spec.?binding.?occupiedParts.orValue([])) == 0
      reason: Forbidden
      messageExpression: >-
        'CloudStackCluster ' + oldObject.metadata.name + ' has the network of Cluster ' + params.metadata.name + '; delete the cluster instead'
    # A Machine without its bootstrap config is never Ready again.
    - expression: >-
        variables.allowed || request.kind.group != 'bootstrap.cluster.x-k8s.io' ||
        oldObject.metadata.labels['cluster.x-k8s.io/cluster-name'] != params.metadata.name ||
        !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'Machine') ||
        request.userInfo.username.matches('^system:(serviceaccount:|kube-controller-manager$)')
      reason: Forbidden
      messageExpression: request.kind.kind + ' ' + oldObject.metadata.name + ' is a part of a Machine; delete the Machine instead'
    - expression: >-
        variables.allowed || request.kind.kind != 'Secret' ||
        !['ca', 'etcd', 'sa', 'proxy', 'encryption'].exists(use, oldObject.metadata.name == params.metadata.name + '-' + use)
      reason: Forbidden
      messageExpression: >-
        'Secret ' + oldObject.metadata.name + ' holds keys without which Cluster ' + params.metadata.name + ' cannot be managed; it goes with the cluster'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-under-clusters.provider-cloudstack
spec:
  policyName: deletion-under-clusters.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-beside-cloudstackclusters.provider-cloudstack
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackCluster
  matchConstraints:
    resourceRules:
      - apiGroups: ["", cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [namespaces, clusters, machinedeployments, machinesets, machines]
  matchConditions:
    - name: protected-or-paused
      expression: params.spec.?deletionProtection.orValue(false) || params.spec.?paused.orValue(false)
    - name: not-going-or-moving
      expression: >-
        !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  variables:
    - name: kind
      expression: request.kind.kind
    - name: cluster
      expression: params.spec.?binding.?cluster.orValue(params.metadata.name)
    - name: protected
      expression: params.spec.?deletionProtection.orValue(false)
    # The policies above judge what a KubernetesCluster is made of.
    - name: composed
      expression: "'platform.cloudstack.crossplane.io/part' in params.metadata.?labels.orValue({})"
    - name: guarded
      expression: >-
        variables.protected && variables.kind != 'Namespace' && namespaceObject.status.phase != 'Terminating' &&
        (variables.kind == 'Cluster' ? oldObject.metadata.name : oldObject.spec.clusterName) == variables.cluster
    - name: pooled
      expression: oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind != 'Cluster')
  validations:
    - expression: variables.kind != 'Namespace' || !params.spec.?paused.orValue(false)
      reason: Forbidden
      messageExpression: >-
        'the namespace holds Cluster ' + variables.cluster + ', which is paused, and would leave its VMs behind; unpause it first'
    - expression: variables.kind != 'Namespace' || !variables.protected || variables.composed
      reason: Forbidden
      messageExpression: >-
        'the namespace holds CloudStackCluster ' + params.metadata.name + ', which is protected; first set its spec.deletionProtection to false'
    - expression: "!variables.guarded || variables.kind != 'Cluster' || variables.composed"
      reason: Forbidden
      messageExpression: >-
        'Cluster ' + variables.cluster + ' is protected; first set spec.deletionProtection of CloudStackCluster ' + params.metadata.name + ' to false'
    - expression: >-
        !variables.guarded || !(variables.kind in ['MachineDeployment', 'MachineSet']) || variables.composed || variables.pooled ||
        oldObject.spec.?replicas.orValue(0) == 0
      reason: Forbidden
      messageExpression: >-
        variables.kind + ' ' + oldObject.metadata.name + ' belongs to the protected Cluster ' + variables.cluster + '; scale it to zero first'
    # Controllers go on scaling, repairing and rolling.
    - expression: >-
        !variables.guarded || variables.kind != 'Machine' || 'cloudstack.crossplane.io/allow-deletion' in oldObject.metadata.?annotations.orValue({}) ||
        (variables.pooled || variables.composed) && request.userInfo.username.matches('^system:(serviceaccount:|kube-controller-manager$)')
      reason: Forbidden
      messageExpression: >-
        'Machine ' + oldObject.metadata.name + ' belongs to the protected Cluster ' + variables.cluster +
        '; to delete it all the same, first give it the annotation cloudstack.crossplane.io/allow-deletion'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-beside-cloudstackclusters.provider-cloudstack
spec:
  policyName: deletion-beside-cloudstackclusters.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
