# Keeps its VMs on different hosts.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: AffinityGroup
metadata:
  name: web
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    type: host anti-affinity
