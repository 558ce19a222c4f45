# Lets HTTPS into the tiers that use the list. With no number, it goes last.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: NetworkACLRule
metadata:
  name: https
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    aclRef:
      name: tier
    direction: Ingress
    protocol: tcp
    startPort: 443
