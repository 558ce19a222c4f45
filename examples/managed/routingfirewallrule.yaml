# Lets SSH into a routed network.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: RoutingFirewallRule
metadata:
  name: ssh
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    networkRef:
      name: routed
    direction: Ingress
    protocol: tcp
    startPort: 22
