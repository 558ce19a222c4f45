# An ACL list for the tiers of a VPC.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: NetworkACL
metadata:
  name: tier
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    vpcRef:
      name: campus
