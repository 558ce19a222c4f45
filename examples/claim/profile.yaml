# What a platform team offers. The sandbox applies this profile, and a Secret for it:
#
#   kubectl -n crossplane-system create secret generic cloudstack-credentials \
#     --from-literal=api-url=... --from-literal=api-key=... --from-literal=secret-key=...
#   kubectl -n crossplane-system annotate secret cloudstack-credentials \
#     'cloudstack.crossplane.io/allowed-namespaces=*'
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: CloudProfile
metadata:
  name: default
spec:
  allowedNamespaces: ["*"]
  credentials:
    namespace: crossplane-system
    name: cloudstack-credentials
  # With no network named, each cluster gets an isolated one of its own.
  zones:
    - name: zone1
  managementCIDRs: [127.0.0.1/32]
  sizes:
    - name: small
    - name: medium
    - name: large
      rootDiskSizeInGB: 40
  # The simulator's one template serves any version. A real one holds exactly one.
  versions:
    - {version: v1.32.9, template: kube}
    - {version: v1.33.5, template: kube}
    - {version: v1.34.3, template: kube}
  addOns:
    # Simulated nodes run no Pods. For real ones, put your CNI's manifest here.
    - name: cni
      manifest: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: cni-config
          namespace: kube-system
        data:
          podCIDR: 192.168.0.0/16
  limits:
    controlPlaneReplicas: 5
    workers: 100
    pools: 8
