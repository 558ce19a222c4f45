# Spreads port 443 over its members. The FirewallRule is what opens the port.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: LoadBalancerRule
metadata:
  name: https
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    publicIPRef:
      name: web
    publicPort: 443
    privatePort: 8443
    algorithm: leastconn
