# Lets the network's VMs open TCP connections to anywhere.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: EgressRule
metadata:
  name: tcp
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    networkRef:
      name: web
    protocol: tcp
