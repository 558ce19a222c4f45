# Lets the namespaces that it lists work in a project, with keys that they cannot read.
# A managed resource uses it with providerConfigRef: {kind: ClusterProviderConfig, name: team-a}.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: team-a
spec:
  secretRef:
    namespace: default
    name: cloudstack
  project: team-a
  allowedNamespaces:
    - team-a
