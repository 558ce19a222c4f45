# Every setting that a cluster behind NAT can have. docs/reference/platform.md describes them.
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesClusterClaim
metadata:
  name: prod
spec:
  profile: default
  version: v1.33.5
  # A new value takes up the profile's current sizes, images and add-ons.
  revision: "1"
  # This is the default. Set it to false before you delete the claim.
  deletionProtection: true
  loadBalancers: true
  volumes: Keep
  clusterLabels:
    environment: production
  topologyLabels: true
  maintenance:
    window: {schedule: "0 2 * * SAT", duration: 4h, timeZone: Europe/Berlin}
    followPatches: true
    postponeUntil: "2027-01-10"
  # hibernated: true or false would win over this.
  hibernationSchedule: {sleep: "0 20 24 DEC *", wake: "0 6 27 DEC *", timeZone: Europe/Berlin}
  controlPlane:
    size: medium
    replicas: 3
    antiAffinity: Strict
  workers:
    - name: general
      size: medium
      replicas: 2
      zones: [zone1]
      antiAffinity: Soft
      rollout: {maxSurge: 2, maxUnavailable: 0, drainTimeoutSeconds: 600}
    - name: batch
      size: large
      autoscaling: {min: 1, max: 10}
      labels:
        node-role.kubernetes.io/batch: ""
        example.com/workload: batch
      taints:
        - {key: example.com/workload, value: batch, effect: NoSchedule}
  api:
    allowedCIDRs: [198.51.100.0/24]
  ssh:
    authorizedKeys:
      # Nobody has the private half of this key. Put your own here.
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAReplaceThisWithYourOwnPublicKeyAAAAAAAAAAA
    allowedCIDRs: [198.51.100.7/32]
