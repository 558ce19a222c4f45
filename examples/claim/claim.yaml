apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesClusterClaim
metadata:
  name: demo
spec:
  profile: default
  version: v1.33.5
  controlPlane:
    size: medium
    replicas: 1
  workers:
    - name: general
      size: medium
      replicas: 2
