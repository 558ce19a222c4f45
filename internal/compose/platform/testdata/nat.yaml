children:
  add-on.prod-cni-e566d8d3:
    apiVersion: v1
    data:
      manifest.yaml: '{apiVersion: v1, kind: Namespace, metadata: {name: cni}}'
    kind: ConfigMap
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: add-ons
      name: prod-cni-e566d8d3
      namespace: team
  bootstrap.prod-general-467512f4:
    apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-a6f2c660
      name: prod-general-467512f4
      namespace: team
    spec:
      template:
        spec:
          joinConfiguration:
            nodeRegistration:
              kubeletExtraArgs:
              - name: node-ip
                value: '{{ ds.meta_data.local_ipv4 }}'
              - name: node-labels
                value: node.kubernetes.io/instance-type=medium,topology.kubernetes.io/zone=~cloudstack-zone-label~
              - name: provider-id
                value: cloudstack:///{{ ds.meta_data.instance_id }}
              name: '{{ local_hostname }}'
          preKubeadmCommands:
          - swapoff -a
  cluster:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata:
      annotations:
        platform.cloudstack.crossplane.io/blueprint: '{"version":2,"podCIDR":"192.168.0.0/16","serviceCIDR":"10.96.0.0/12","topologyLabels":true,"services":{"loadBalancers":true},"infrastructure":{"failureDomains":[{"name":"zone1","acsEndpoint":{"name":"keys","namespace":"platform"},"project":"teams","zone":{"name":"zone1","network":{"name":"team.prod"}}}],"loadBalancer":{"allowedCIDRs":["198.51.100.0/24"]}},"managementCIDRs":["192.0.2.1/32"],"addOns":[{"name":"cni","digest":"7d48d84d"},{"name":"storage","secretName":"storage-driver"}],"controlPlane":{"size":{"name":"medium"},"image":{"version":"v1.33.5","template":"kube-v1.33.5"},"replicas":3,"setup":2},"workers":[{"name":"general","size":{"name":"medium"},"image":{"version":"v1.33.5","template":"kube-v1.33.5"},"replicas":2,"setup":2}],"workerImage":{"version":"v1.33.5","template":"kube-v1.33.5"},"encryption":{}}'
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: cluster
      name: prod
      namespace: team
    spec:
      clusterNetwork:
        pods:
          cidrBlocks:
          - 192.168.0.0/16
        services:
          cidrBlocks:
          - 10.96.0.0/12
      controlPlaneEndpoint:
        host: 198.51.100.7
        port: 6443
      controlPlaneRef:
        apiGroup: controlplane.cluster.x-k8s.io
        kind: KubeadmControlPlane
        name: prod
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: CloudStackCluster
        name: prod
    status:
      conditions:
      - lastTransitionTime: null
        message: ""
        reason: Available
        status: "True"
        type: Available
  control-plane:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlane
    metadata:
      annotations:
        platform.cloudstack.crossplane.io/rollout: e63568f6
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: control-plane
      name: prod
      namespace: team
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          dns:
            imageTag: v1.12.0
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: node-ip
              value: '{{ ds.meta_data.local_ipv4 }}'
            - name: node-labels
              value: node.kubernetes.io/instance-type=medium,topology.kubernetes.io/zone=~cloudstack-zone-label~
            - name: provider-id
              value: cloudstack:///{{ ds.meta_data.instance_id }}
            name: '{{ local_hostname }}'
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: node-ip
              value: '{{ ds.meta_data.local_ipv4 }}'
            - name: node-labels
              value: node.kubernetes.io/instance-type=medium,topology.kubernetes.io/zone=~cloudstack-zone-label~
            - name: provider-id
              value: cloudstack:///{{ ds.meta_data.instance_id }}
            name: '{{ local_hostname }}'
        preKubeadmCommands:
        - swapoff -a
      machineTemplate:
        spec:
          deletion:
            nodeDeletionTimeoutSeconds: 0
          infrastructureRef:
            apiGroup: infrastructure.cluster.x-k8s.io
            kind: CloudStackMachineTemplate
            name: prod-control-plane-a7b8b22a
      replicas: 3
      rollout:
        before:
          certificatesExpiryDays: 60
      version: v1.33.5
    status:
      availableReplicas: 3
      initialization:
        controlPlaneInitialized: true
      observedGeneration: 1
      readyReplicas: 3
      replicas: 3
      upToDateReplicas: 3
      version: v1.33.5
      versions:
      - replicas: 3
        version: v1.33.5
  health.control-plane:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineHealthCheck
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: control-plane
      name: prod-control-plane-30338c31
      namespace: team
    spec:
      checks:
        nodeStartupTimeoutSeconds: 1200
        unhealthyNodeConditions:
        - status: Unknown
          timeoutSeconds: 300
          type: Ready
        - status: "False"
          timeoutSeconds: 1200
          type: Ready
      clusterName: prod
      remediation:
        triggerIf:
          unhealthyInRange: '[0-1]'
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: prod
          cluster.x-k8s.io/control-plane: ""
  health.pool.general:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineHealthCheck
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-a6f2c660
      name: prod-general-79303c59
      namespace: team
    spec:
      checks:
        nodeStartupTimeoutSeconds: 1200
        unhealthyNodeConditions:
        - status: Unknown
          timeoutSeconds: 300
          type: Ready
        - status: "False"
          timeoutSeconds: 1200
          type: Ready
      clusterName: prod
      remediation:
        triggerIf:
          unhealthyInRange: '[0-1]'
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: prod
          cluster.x-k8s.io/deployment-name: prod-general-79303c59
  infrastructure:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackCluster
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: cluster
      name: prod
      namespace: team
    spec:
      deletionProtection: true
      failureDomains:
      - acsEndpoint:
          name: keys
          namespace: platform
        name: zone1
        project: teams
        zone:
          name: zone1
          network:
            name: team.prod
      loadBalancer:
        allowedCIDRs:
        - 198.51.100.0/24
        - 192.0.2.1/32
      services:
        loadBalancers: true
    status:
      conditions:
      - lastTransitionTime: null
        observedGeneration: 1
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  machine.prod-control-plane-a7b8b22a:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackMachineTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: control-plane
      name: prod-control-plane-a7b8b22a
      namespace: team
    spec:
      template:
        spec:
          affinity: soft-anti
          offering:
            name: medium
          template:
            name: kube-v1.33.5
  machine.prod-general-6537d1cc:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackMachineTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-a6f2c660
      name: prod-general-6537d1cc
      namespace: team
    spec:
      template:
        spec:
          affinity: soft-anti
          offering:
            name: medium
          template:
            name: kube-v1.33.5
  machines:
    apiVersion: platform.cloudstack.crossplane.io/v1alpha1
    kind: MachineIndex
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: cluster
      name: prod
      namespace: team
  pool.general:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata:
      annotations:
        platform.cloudstack.crossplane.io/rollout: 1a7f1cd4
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-a6f2c660
      name: prod-general-79303c59
      namespace: team
    spec:
      clusterName: prod
      replicas: 2
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: prod
          cluster.x-k8s.io/deployment-name: prod-general-79303c59
      template:
        metadata:
          labels:
            cluster.x-k8s.io/cluster-name: prod
            cluster.x-k8s.io/deployment-name: prod-general-79303c59
        spec:
          bootstrap:
            configRef:
              apiGroup: bootstrap.cluster.x-k8s.io
              kind: KubeadmConfigTemplate
              name: prod-general-467512f4
          clusterName: prod
          deletion:
            nodeDeletionTimeoutSeconds: 0
          infrastructureRef:
            apiGroup: infrastructure.cluster.x-k8s.io
            kind: CloudStackMachineTemplate
            name: prod-general-6537d1cc
          version: v1.33.5
    status:
      availableReplicas: 2
      observedGeneration: 1
      readyReplicas: 2
      replicas: 2
      upToDateReplicas: 2
      versions:
      - replicas: 2
        version: v1.33.5
composite:
  apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: KubernetesCluster
  metadata:
    name: prod
    namespace: team
  spec:
    api:
      allowedCIDRs:
      - 198.51.100.0/24
    controlPlane:
      size: medium
    profile: standard
    version: v1.33.5
    workers:
    - name: general
      replicas: 2
      size: medium
  status:
    addOns:
    - applied: true
      name: cni
      reason: Ready
      resource: prod-cni-d5af086f
    - applied: true
      name: storage
      reason: Ready
      resource: prod-storage-5a48e0ba
    conditions:
    - lastTransitionTime: null
      reason: Ready
      status: "True"
      type: ClusterReady
    - lastTransitionTime: null
      reason: Available
      status: "True"
      type: Ready
    controlPlane:
      desired: 3
      ready: 3
    deletionProtection: true
    endpoint: https://198.51.100.7:6443
    image: kube-v1.33.5
    kubeconfigSecret: prod-kubeconfig
    observedSpec:
      api:
        allowedCIDRs:
        - 198.51.100.0/24
      controlPlane:
        size: medium
      profile: standard
      version: v1.33.5
      workers:
      - name: general
        replicas: 2
        size: medium
    phase: Ready
    pools:
    - desired: 2
      name: general
      ready: 2
    provisioned: true
    summary:
      controlPlane: 3/3
      workers: 2/2
    targetVersion: v1.33.5
    version: v1.33.5
    workers:
      desired: 2
      ready: 2
profile:
  apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: CloudProfile
  metadata:
    name: standard
  spec:
    addOns:
    - manifest: '{apiVersion: v1, kind: Namespace, metadata: {name: cni}}'
      name: cni
    - name: storage
      secretName: storage-driver
    allowedNamespaces:
    - team
    credentials:
      name: keys
      namespace: platform
    limits:
      controlPlaneReplicas: 3
      pools: 3
      workers: 10
    managementCIDRs:
    - 192.0.2.1/32
    project: teams
    sizes:
    - name: medium
    - details:
        cpuNumber: "8"
        memory: "16384"
      name: large
      offering: Custom
      rootDiskSizeInGB: 40
    versions:
    - template: kube-v1.32.9
      version: v1.32.9
    - template: kube-v1.33.5
      version: v1.33.5
    - template: kube-v1.33.6
      version: v1.33.6
    - template: kube-v1.34.3
      version: v1.34.3
    - template: kube-v1.35.0
      version: v1.35.0
    zones:
    - name: zone1
