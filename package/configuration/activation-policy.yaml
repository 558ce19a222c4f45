# The provider is safe-start: Crossplane creates the CRD of a managed kind only
# once a policy activates it, and not every installation has a catch-all policy.
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: provider-cloudstack
spec:
  activate:
    - "*.cloudstack.m.crossplane.io"
