apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata: {namespace: team-b, name: web}
spec: {profile: standard}
status:
  phase: Ready
  version: v1.33.5
  image: kube-v1.33.5
  controlPlane: {ready: 1, desired: 1}
  workers: {ready: 1, desired: 1}
  certificatesExpire: "2027-12-01T10:00:00Z"
  versionExpires: "2027-04-01T00:00:00Z"
  pending:
    - {cause: Rollout, message: image new, waitsFor: Window, notBefore: "2027-03-06T01:00:00Z", replaces: {controlPlane: 1, pools: [{name: a, machines: 1}]}}
  warnings:
    - {reason: VersionDeprecated, message: version v1.33.5 expires on 2027-04-01; upgrade before then}
---
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata: {namespace: team-a, name: web}
spec: {profile: standard}
---
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata: {namespace: team-b, name: web-1, labels: {cluster.x-k8s.io/cluster-name: web}}
status: {atProvider: {state: Running, cpus: 2, memoryMiB: 4096}}
---
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata: {namespace: team-b, name: web-2, labels: {cluster.x-k8s.io/cluster-name: web}}
status: {atProvider: {state: Running, cpus: 4, memoryMiB: 2560}}
---
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata: {namespace: team-a, name: web-1, labels: {cluster.x-k8s.io/cluster-name: web}}
status: {atProvider: {state: Stopped, cpus: 2, memoryMiB: 4096}}
---
apiVersion: cloudstack.m.crossplane.io/v1alpha1
kind: VirtualMachine
metadata: {namespace: team-b, name: of-no-cluster}
status: {atProvider: {state: Running, cpus: 8, memoryMiB: 8192}}
---
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: FleetRollout
metadata: {name: march}
spec: {profile: standard}
status:
  phase: Progressing
  wave: rest
  progress: 0/1
  message: waiting for team-b/web
  clusters:
    - {namespace: team-b, name: web, wave: rest, state: Waiting}
