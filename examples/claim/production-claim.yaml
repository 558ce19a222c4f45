# A cluster from production-profile.yaml, which brings its sign-in, audit log, allow-list and protection.
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesClusterClaim
metadata:
  name: shop
spec:
  profile: production
  version: v1.34.3
  clusterLabels:
    environment: production
  controlPlane:
    size: medium
    replicas: 3
    antiAffinity: Strict
  workers:
    - name: general
      size: large
      autoscaling: {min: 1, max: 6}
      rollout: {maxSurge: 25%, drainTimeoutSeconds: 3600}
