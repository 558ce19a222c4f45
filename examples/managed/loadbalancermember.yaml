# Puts the VM behind the rule, and follows the rule if that is made again.
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: LoadBalancerMember
metadata:
  name: web-1
spec:
  providerConfigRef:
    kind: ProviderConfig
    name: default
  forProvider:
    loadBalancerRuleRef:
      name: https
      policy:
        resolve: Always
    virtualMachineRef:
      name: web-1
