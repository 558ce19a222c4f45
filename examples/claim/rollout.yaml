# Brings the clusters of a profile what it now offers. docs/fleet.md explains it.
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: FleetRollout
metadata:
  name: january-image
spec:
  profile: default
  waves:
    - name: canary
      selector:
        matchLabels: {environment: development}
    - name: staging
      selector:
        matchLabels: {environment: staging}
    # A wave without a selector has all that are left.
    - name: rest
  concurrency: 2
  waitBetweenWaves: 24h
