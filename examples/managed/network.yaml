# An isolated network behind its own NAT router.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: Network
metadata:
  name: web
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
---
# A routed network, whose subnet CloudStack picks.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: Network
metadata:
  name: routed
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    offering:
      name: DefaultRoutedNetworkOffering
    cidrSize: 26
---
# A tier, on the first free /24 of its VPC.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: Network
metadata:
  name: tier
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    vpcRef:
      name: campus
    aclRef:
      name: tier
---
# Somebody else's network: borrowed, so never changed or deleted.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: Network
metadata:
  name: shared
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    zone:
      name: zone1
    name: shared1
    useExisting: true
