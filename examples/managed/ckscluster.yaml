# Lists a cluster that is managed elsewhere in CloudStack's Kubernetes service.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: CKSCluster
metadata:
  name: web
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    networkRef:
      name: web
