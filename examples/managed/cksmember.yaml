# Lists the VM as a control node of that cluster.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: CKSMember
metadata:
  name: web-1
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    cksClusterRef:
      name: web
    virtualMachineRef:
      name: web-1
    controlPlane: true
