# Crossplane keeps its references to a cluster's parts in the spec, where a team may write. A part
# that lost its reference would run on, counted by no limit and deleted by nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubernetesclusterclaims.provider-cloudstack
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.cloudstack.crossplane.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [kubernetesclusterclaims]
  validations:
    - expression: "!has(oldObject.spec.resourceRef) || object.spec.?resourceRef.?name.orValue('') == oldObject.spec.resourceRef.name"
      message: spec.resourceRef is Crossplane's and cannot be changed; apply or patch the claim instead of replacing it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubernetesclusterclaims.provider-cloudstack
spec:
  policyName: kubernetesclusterclaims.provider-cloudstack
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubernetesclusters.provider-cloudstack
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.cloudstack.crossplane.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [kubernetesclusters]
  variables:
    - name: new
      expression: object.spec.?crossplane.?resourceRefs.orValue([])
    - name: old
      expression: "oldObject == null ? [] : oldObject.spec.?crossplane.?resourceRefs.orValue([])"
  validations:
    # Whoever may write the parts themselves gains nothing here: Crossplane, an administrator, a restore.
    - expression: >-
        variables.new == variables.old || size(variables.new) > 0 &&
        authorizer.group('cluster.x-k8s.io').resource('machinedeployments').namespace(request.namespace).check('patch').allowed()
      message: spec.crossplane.resourceRefs is Crossplane's and cannot be changed; apply or patch the object instead of replacing it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubernetesclusters.provider-cloudstack
spec:
  policyName: kubernetesclusters.provider-cloudstack
  validationActions: [Deny]
