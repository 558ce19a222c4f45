apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: CloudProfile
metadata:
  name: standard
spec:
  allowedNamespaces: [team]
  credentials: {namespace: platform, name: keys}
  project: teams
  zones:
    - name: zone1
  managementCIDRs: [192.0.2.1/32]
  sizes:
    - name: medium
    - {name: large, offering: Custom, rootDiskSizeInGB: 40, details: {cpuNumber: "8", memory: "16384"}}
  versions:
    - {version: v1.32.9, template: kube-v1.32.9}
    - {version: v1.33.5, template: kube-v1.33.5}
    - {version: v1.33.6, template: kube-v1.33.6}
    - {version: v1.34.3, template: kube-v1.34.3}
    - {version: v1.35.0, template: kube-v1.35.0}
  addOns:
    - {name: cni, manifest: "{apiVersion: v1, kind: Namespace, metadata: {name: cni}}"}
    - {name: storage, secretName: storage-driver}
  limits: {controlPlaneReplicas: 3, workers: 10, pools: 3}
