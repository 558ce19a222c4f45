# Each object has generation 2. "want" is the health, and after a colon the start of its message.
- apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: KubernetesClusterClaim
  spec: &claim
    profile: default
    version: v1.33.5
    controlPlane: {size: medium}
    workers: [&pool {name: general, size: medium, replicas: 2}]
  fixtures:
    - {name: new, want: Progressing}
    - {name: provisioning, status: {phase: Provisioning, message: waiting, observedSpec: *claim}, want: "Progressing: waiting"}
    - {name: updating, status: {phase: Updating, observedSpec: *claim}, want: Progressing}
    - {name: refused, status: {phase: Refused, message: no such size, observedSpec: *claim}, want: "Degraded: no such size"}
    - {name: degraded, status: {phase: Degraded, message: bad keys, observedSpec: *claim}, want: "Degraded: bad keys"}
    - {name: ready, status: &ready {phase: Ready, observedSpec: *claim}, want: Healthy}
    - {name: asleep, spec: &asleep {<<: *claim, hibernated: true}, status: {phase: Hibernated, observedSpec: *asleep}, want: Healthy}
    - {name: told to sleep, spec: *asleep, status: *ready, want: Progressing}
    - {name: following no patches, spec: {<<: *claim, maintenance: {followPatches: false}}, status: *ready, want: Healthy}
    - name: with Crossplane's fields and empty values
      spec:
        <<: *claim
        compositionRef: {name: x}
        resourceRef: {name: x}
        revision: ""
        api: {allowedCIDRs: [], virtualIP: ""}
        workers: [{<<: *pool, labels: {}, taints: []}]
      status: *ready
      want: Healthy
    - {name: with a new version, spec: &upgraded {<<: *claim, version: v1.34.3}, status: *ready, want: Progressing}
    - {name: scaled to zero, spec: {<<: *claim, workers: [{<<: *pool, replicas: 0}]}, status: *ready, want: Progressing}
    - {name: without its pool, spec: {<<: *claim, workers: []}, status: *ready, want: Progressing}
    - {name: with an empty label, spec: {<<: *claim, workers: [{<<: *pool, labels: {gpu: ""}}]}, status: *ready, want: Progressing}
    - {name: corrected, spec: *upgraded, status: {phase: Refused, observedSpec: *claim}, want: Progressing}
    - name: paused
      status: {<<: *ready, conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}
      want: Suspended
    - name: not synced
      status: {<<: *ready, conditions: [{type: Synced, status: "False", reason: ReconcileError, message: no function}]}
      want: "Degraded: no function"
- apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: KubernetesCluster
  spec: {<<: *claim, crossplane: {resourceRefs: [{name: x}]}}
  fixtures:
    - {name: ready, status: *ready, want: Healthy}

- apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: FleetRollout
  fixtures:
    - {name: new, want: Progressing}
    - {name: under way, status: {observedGeneration: 2, phase: Progressing}, want: Healthy}
    - {name: stopped, status: {observedGeneration: 2, phase: Stopped, message: cluster a/b}, want: "Degraded: cluster a/b"}

- apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
  kind: CloudStackCluster
  fixtures:
    - {name: new, want: Progressing}
    - name: ready
      status:
        conditions:
          - &synced {type: Synced, status: "True", observedGeneration: 2}
          - &isReady {type: Ready, status: "True"}
          - &resources {type: ResourcesReady, status: "True", reason: Ready}
      want: Healthy
    - {name: edited, status: {conditions: [{<<: *synced, observedGeneration: 1}, *isReady, *resources]}, want: Progressing}
    - name: provisioning
      status: {conditions: [*synced, {type: ResourcesReady, status: "False", reason: Provisioning, message: waiting for Network}]}
      want: "Progressing: waiting for Network"
    - name: ready but blocked
      status: {conditions: [*synced, *isReady, {type: ResourcesReady, status: "False", reason: CloudStackError, message: refused}]}
      want: "Degraded: CloudStackError: refused"
    - name: with a broken machine
      status: {conditions: [*synced, *isReady, *resources, {type: MachinesHealthy, status: "False", reason: QuotaExceeded}]}
      want: "Degraded: QuotaExceeded"
    - {name: paused, status: {conditions: [*synced, *isReady, *resources, {type: Paused, status: "True"}]}, want: Suspended}
    - name: not synced
      status: {conditions: [{<<: *synced, status: "False", reason: ReconcileError, message: no function}, *isReady, *resources]}
      want: "Degraded: no function"
- apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
  kind: CloudStackMachine
  fixtures:
    - {name: waiting, status: {conditions: [{type: ResourcesReady, status: "False", reason: WaitingForBootstrapData}]}, want: Progressing}
    - {name: starting, status: {conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}, want: Progressing}
    - name: paused by its user
      finalizers: [composite.apiextensions.crossplane.io]
      status: {conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}
      want: Suspended

- apiVersion: cloudstack.m.crossplane.io/v1alpha1
  kind: LoadBalancerRule
  fixtures:
    - {name: new, want: Progressing}
    - {name: ready, status: {conditions: [*synced, *isReady]}, want: Healthy}
    - {name: edited, status: {conditions: [{<<: *synced, observedGeneration: 1}, *isReady]}, want: Progressing}
    - name: ready but blocked
      status: {conditions: [*synced, *isReady, {type: Blocked, status: "True", reason: Conflict, message: port taken}]}
      want: "Degraded: Conflict: port taken"
    - {name: paused, status: {conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}, want: Suspended}

- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  fixtures:
    - {name: new, want: Progressing}
    - name: provisioned
      status: {observedGeneration: 2, phase: Provisioned, conditions: [{type: Available, status: "False", message: no control plane}]}
      want: "Progressing: no control plane"
    - {name: available, status: {observedGeneration: 2, conditions: [&available {type: Available, status: "True"}]}, want: Healthy}
    - {name: edited, status: {observedGeneration: 1, conditions: [*available]}, want: Progressing}
    - {name: rolling, status: {observedGeneration: 2, conditions: [*available, {type: RollingOut, status: "True"}]}, want: Progressing}
    - {name: paused, spec: {paused: true}, want: Suspended}
    - name: with a broken topology
      status: {observedGeneration: 2, conditions: [*available, {type: TopologyReconciled, status: "False", reason: ReconcileFailed}]}
      want: Degraded
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  fixtures:
    - {name: v1beta1 provisioning, status: {observedGeneration: 2, conditions: [{type: Ready, status: "False"}]}, want: Progressing}
    - {name: v1beta1 available, status: {observedGeneration: 2, v1beta2: {conditions: [*available]}}, want: Healthy}

- apiVersion: controlplane.cluster.x-k8s.io/v1beta2
  kind: KubeadmControlPlane
  spec: {replicas: 3, version: v1.33.5}
  fixtures:
    - {name: new, want: Progressing}
    - name: ready
      status: &controlPlane {observedGeneration: 2, versions: [{version: v1.33.5, replicas: 3}], replicas: 3, readyReplicas: 3, upToDateReplicas: 3, conditions: [*available]}
      want: Healthy
    - {name: edited, status: {<<: *controlPlane, observedGeneration: 1}, want: Progressing}
    - {name: with a new version, spec: {replicas: 3, version: v1.34.3}, status: *controlPlane, want: Progressing}
    - name: between two versions
      status: {<<: *controlPlane, versions: [{version: v1.32.9, replicas: 1}, {version: v1.33.5, replicas: 2}]}
      want: Progressing
    - {name: surging, status: {<<: *controlPlane, replicas: 4}, want: "Progressing: of 4 machines, 3 are ready"}
    - {name: unavailable, status: {<<: *controlPlane, conditions: []}, want: Progressing}
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  spec: {replicas: 2}
  fixtures:
    - name: ready
      status: {observedGeneration: 2, replicas: 2, v1beta2: &workers {readyReplicas: 2, upToDateReplicas: 2, conditions: [*available]}}
      want: Healthy
    - {name: outdated, status: {observedGeneration: 2, phase: Running, replicas: 2, v1beta2: {<<: *workers, upToDateReplicas: 0}}, want: Progressing}
    - {name: empty, spec: {replicas: 0}, status: {observedGeneration: 2, v1beta2: {conditions: [*available]}}, want: Healthy}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineHealthCheck
  fixtures:
    - {name: booting, status: {observedGeneration: 2, expectedMachines: 2, currentHealthy: 1}, want: "Progressing: 1 of 2"}
    - {name: settled, status: {observedGeneration: 2, expectedMachines: 2, currentHealthy: 2}, want: Healthy}
    - {name: given up, status: {conditions: [{type: RemediationAllowed, status: "False", message: too many}]}, want: "Degraded: too many"}

- apiVersion: pkg.crossplane.io/v1
  kind: Configuration
  spec: {package: "registry.example.com/c:v2"}
  fixtures:
    - {name: new, want: Progressing}
    - name: installed
      status: &package
        currentIdentifier: registry.example.com/c:v2
        conditions: [&installed {type: Installed, status: "True"}, {type: Healthy, status: "True"}]
      want: Healthy
    - {name: edited, spec: {package: "registry.example.com/c:v3"}, status: *package, want: Progressing}
- apiVersion: pkg.crossplane.io/v1
  kind: Provider
  fixtures:
    - {name: starting, status: {conditions: [*installed, {type: Healthy, status: "False", message: no Pod}]}, want: "Progressing: no Pod"}

- apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: CloudProfile
  fixtures:
    - name: unchecked
      want: Progressing
    - name: checked before an edit
      status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
      want: Progressing
    - name: checked
      status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}
      want: Healthy
    - name: with a misspelt template
      status: {conditions: [{type: Ready, status: "False", observedGeneration: 2, message: "spec.versions[0].template"}]}
      want: "Degraded: spec.versions[0].template"
