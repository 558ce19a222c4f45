# Opens HTTPS on the address to one range.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: FirewallRule
metadata:
  name: https
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    publicIPRef:
      name: web
    protocol: tcp
    startPort: 443
    cidrs:
      - 192.0.2.0/24
