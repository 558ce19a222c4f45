# Machines already made from a template would not follow an edit, so edits are refused.
# This is a policy, not a rule of the CRD, because ClusterClass finds out whether to
# replace a template by trying the edit as a dry run, and only a policy can see that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cloudstackmachinetemplates.provider-cloudstack
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta3]
        operations: [UPDATE]
        resources: [cloudstackmachinetemplates]
  matchConditions:
    - name: not-a-topology-dry-run
      expression: >-
        !(request.dryRun && has(object.metadata.annotations) &&
        'topology.cluster.x-k8s.io/dry-run' in object.metadata.annotations)
  variables:
    - name: new
      expression: object.spec.template.spec
    - name: old
      expression: oldObject.spec.template.spec
  validations:
    - expression: variables.new.offering == variables.old.offering
      message: offering cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.template == variables.old.template
      message: template cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?diskOffering.?name.orValue('') == variables.old.?diskOffering.?name.orValue('')
      message: diskOffering.name cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?diskOffering.?id.orValue('') == variables.old.?diskOffering.?id.orValue('')
      message: diskOffering.id cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?sshKey.orValue('') == variables.old.?sshKey.orValue('')
      message: sshKey cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?details.orValue({}) == variables.old.?details.orValue({})
      message: details cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?affinity.orValue('') == variables.old.?affinity.orValue('')
      message: affinity cannot be changed; make a template with a new name and point its owner at that
    - expression: variables.new.?affinityGroupIDs.orValue([]) == variables.old.?affinityGroupIDs.orValue([])
      message: affinityGroupIDs cannot be changed; make a template with a new name and point its owner at that
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cloudstackmachinetemplates.provider-cloudstack
spec:
  policyName: cloudstackmachinetemplates.provider-cloudstack
  validationActions: [Deny]
