# The zone's first free public address. Set address to ask for a given one.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: PublicIP
metadata:
  name: web
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    networkRef:
      name: web
