# Leads port 2222 to SSH on the VM, once a FirewallRule opens it.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: PortForwardRule
metadata:
  name: web-1-ssh
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    publicIPRef:
      name: web
    virtualMachineRef:
      name: web-1
    publicPort: 2222
    privatePort: 22
