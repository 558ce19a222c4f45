# A private address space for tiers.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VPC
metadata:
  name: campus
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    cidr: 10.20.0.0/16
