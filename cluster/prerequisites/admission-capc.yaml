# CAPC and this project own the same kinds. Installed together, Crossplane would take over CAPC's
# CRDs, and removing either would delete the other's objects. Each of these refuses one order of events.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capc-installed-first.provider-cloudstack
spec:
  # Until the API server has listed the roles, Fail would refuse every package. The policy below still holds then.
  failurePolicy: Ignore
  # The binding finds CAPC's roles. Without any, the policy does not apply. An API server caches all objects of a
  # parameter's kind: it has the roles already, but it would keep a second copy of every CRD.
  paramKind:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
  matchConstraints:
    resourceRules:
      - apiGroups: [pkg.crossplane.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [configurations]
      - apiGroups: [apiextensions.crossplane.io]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [compositeresourcedefinitions]
  validations:
    - expression: >-
        !('package' in object.spec && object.spec['package'].contains('configuration-cloudstack')) &&
        !object.metadata.name.matches('^cloudstack(clusters|machines)[.]infrastructure[.]cluster[.]x-k8s[.]io$')
      message: Cluster API Provider CloudStack (CAPC) is installed here and owns the same kinds; install provider-cloudstack on another management cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capc-installed-first.provider-cloudstack
spec:
  policyName: capc-installed-first.provider-cloudstack
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels:
        cluster.x-k8s.io/provider: infrastructure-cloudstack
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capc-crds.provider-cloudstack
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [customresourcedefinitions]
  matchConditions:
    - name: cloudstack-kinds
      expression: object.metadata.name.matches('^cloudstack[a-z]+[.]infrastructure[.]cluster[.]x-k8s[.]io$')
  variables:
    # CAPC's CRDs have older versions beside v1beta3, and ours have none.
    - name: isCAPC
      expression: object.spec.versions.exists(v, v.name in ['v1beta1', 'v1beta2'])
    - name: wasCAPC
      expression: oldObject != null && oldObject.spec.versions.exists(v, v.name in ['v1beta1', 'v1beta2'])
  validations:
    - expression: variables.isCAPC == variables.wasCAPC
      message: Cluster API Provider CloudStack (CAPC) and provider-cloudstack own the same kinds, and cannot share a management cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capc-crds.provider-cloudstack
spec:
  policyName: capc-crds.provider-cloudstack
  validationActions: [Deny]
