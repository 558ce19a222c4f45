# These refuse the deletion of a control-plane Machine that etcd cannot spare, whether or not its cluster is protected.
# KubeadmControlPlane would let even the last one go, and never starts a cluster twice.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorum.provider-cloudstack
spec:
  # The kind may not be installed.
  failurePolicy: Ignore
  paramKind:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlane
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: cluster.x-k8s.io/control-plane, operator: Exists}
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        operations: [DELETE]
        resources: [machines]
  matchConditions:
    - name: ours
      expression: oldObject.spec.infrastructureRef.kind == 'CloudStackMachine'
    - name: not-going-moving-or-forced
      expression: >-
        !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({})) &&
        oldObject.metadata.?annotations[?'cloudstack.crossplane.io/allow-deletion'].orValue('') != 'even-without-quorum'
    - name: not-by-a-controller-that-knows-better
      expression: >-
        !request.userInfo.username.matches('^system:(kube-controller-manager|serviceaccount:(kube-system:(generic-garbage-collector|namespace-controller)|.+:capi-kubeadm-control-plane-manager))$')
    - name: of-a-living-control-plane-with-its-own-etcd
      expression: >-
        oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.uid == params.metadata.uid) && !has(params.metadata.deletionTimestamp) &&
        params.?status.?initialization.?controlPlaneInitialized.orValue(false) &&
        !params.spec.?kubeadmConfigSpec.?clusterConfiguration.?etcd.?external.hasValue()
  variables:
    - name: members
      expression: params.status.?replicas.orValue(0)
    - name: healthy
      expression: params.status.?readyReplicas.orValue(0)
    - name: healthyOthers
      expression: "variables.healthy - (oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') ? 1 : 0)"
    - name: joined
      expression: oldObject.?status.?nodeRef.hasValue()
    - name: namespaceGoing
      expression: namespaceObject.status.phase == 'Terminating'
  validations:
    - expression: variables.members > 1 || variables.namespaceGoing
      reason: Forbidden
      messageExpression: >-
        'Machine ' + oldObject.metadata.name + ' holds the only copy of etcd; start its VM if that is stopped, and add control-plane machines before you remove it'
    # etcd needs a majority to remove a member, and one among those that are left.
    - expression: >-
        variables.members <= 1 || variables.namespaceGoing || !variables.joined ||
        variables.healthy > variables.members / 2 && variables.healthyOthers > (variables.members - 1) / 2
      reason: Forbidden
      messageExpression: >-
        'without Machine ' + oldObject.metadata.name + ' etcd would have no quorum, as only ' + string(variables.healthy) + ' of ' +
        string(variables.members) + ' control-plane machines are ready; bring the others back first'
    # Those counts are the last that could be made, so they stay high once quorum is lost.
    - expression: >-
        variables.members <= 1 || variables.namespaceGoing || !variables.joined ||
        params.status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True')
      reason: Forbidden
      message: the control plane is not available, so etcd may have no quorum; start its stopped VMs, and delete none of its Machines
    # A request for a whole collection has no name, and each of its Machines would be judged as if the others stayed.
    - expression: request.?name.orValue('') != '' || variables.namespaceGoing
      reason: Forbidden
      message: control-plane Machines hold etcd, so they can be deleted only one at a time
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorum.provider-cloudstack
spec:
  policyName: quorum.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
---
# The counts above lag behind a deletion, so this one looks at the other control-plane Machines themselves.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorum-in-turn.provider-cloudstack
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: cluster.x-k8s.io/control-plane, operator: Exists}
    resourceRules:
      - apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        operations: [DELETE]
        resources: [machines]
  matchConditions:
    - name: ours
      expression: oldObject.spec.infrastructureRef.kind == 'CloudStackMachine'
    - name: not-going-moving-or-forced
      expression: >-
        !has(oldObject.metadata.deletionTimestamp) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({})) &&
        oldObject.metadata.?annotations[?'cloudstack.crossplane.io/allow-deletion'].orValue('') != 'even-without-quorum'
    - name: not-by-a-controller-that-knows-better
      expression: >-
        !request.userInfo.username.matches('^system:(kube-controller-manager|serviceaccount:(kube-system:(generic-garbage-collector|namespace-controller)|.+:capi-kubeadm-control-plane-manager))$')
    - name: beside-a-member-that-is-going
      expression: >-
        params.spec.clusterName == oldObject.spec.clusterName && has(params.metadata.deletionTimestamp) &&
        params.?status.?nodeRef.hasValue() && oldObject.?status.?nodeRef.hasValue() &&
        oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'KubeadmControlPlane')
  validations:
    - expression: namespaceObject.status.phase == 'Terminating'
      reason: Forbidden
      messageExpression: >-
        'control-plane Machines hold etcd, so they can be deleted only one at a time; wait until Machine ' + params.metadata.name + ' has been replaced'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorum-in-turn.provider-cloudstack
spec:
  policyName: quorum-in-turn.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector:
      matchExpressions:
        - {key: cluster.x-k8s.io/control-plane, operator: Exists}
    parameterNotFoundAction: Allow
