apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesClusterClaim
metadata:
  name: web
  annotations:
    # Removing this file deletes the cluster only once somebody confirms it in Argo CD.
    argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
spec:
  profile: production
  version: v1.33.5
  controlPlane:
    size: medium
    replicas: 3
  workers:
    - name: general
      size: medium
      replicas: 3
