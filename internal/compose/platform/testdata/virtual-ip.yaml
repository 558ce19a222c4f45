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
  bootstrap.prod-general-f314843a:
    apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-a6f2c660
      name: prod-general-f314843a
      namespace: team
    spec:
      template:
        spec:
          joinConfiguration:
            nodeRegistration:
              kubeletExtraArgs:
              - name: cloud-provider
                value: external
              - name: node-ip
                value: '{{ ds.meta_data.local_ipv4 }}'
              - name: provider-id
                value: cloudstack:///{{ ds.meta_data.instance_id }}
              name: '{{ local_hostname }}'
          preKubeadmCommands:
          - swapoff -a
          users:
          - name: ops
            shell: /bin/bash
            sshAuthorizedKeys:
            - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK
            sudo: ALL=(ALL) NOPASSWD:ALL
  bootstrap.prod-gpu-a34a8724:
    apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-24ca687b
      name: prod-gpu-a34a8724
      namespace: team
    spec:
      template:
        spec:
          joinConfiguration:
            nodeRegistration:
              kubeletExtraArgs:
              - name: cloud-provider
                value: external
              - name: node-ip
                value: '{{ ds.meta_data.local_ipv4 }}'
              - name: node-labels
                value: example.com/gpu=yes
              - name: provider-id
                value: cloudstack:///{{ ds.meta_data.instance_id }}
              name: '{{ local_hostname }}'
              taints:
              - effect: NoSchedule
                key: gpu
                value: "yes"
          preKubeadmCommands:
          - swapoff -a
          users:
          - name: ops
            shell: /bin/bash
            sshAuthorizedKeys:
            - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK
            sudo: ALL=(ALL) NOPASSWD:ALL
  cluster:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata:
      annotations:
        platform.cloudstack.crossplane.io/blueprint: '{"version":2,"podCIDR":"192.168.0.0/16","serviceCIDR":"10.96.0.0/12","externalCloudProvider":true,"infrastructure":{"controlPlaneEndpoint":{"host":"203.0.113.5"},"failureDomains":[{"name":"a","acsEndpoint":{"name":"keys","namespace":"platform"},"project":"teams","zone":{"name":"Zone
          A","network":{"name":"shared-a"}}},{"name":"b","acsEndpoint":{"name":"keys","namespace":"platform"},"project":"teams","zone":{"name":"b","network":{"name":"shared-b"}}}],"loadBalancer":{"type":"VirtualIP"}},"kubeVIPImage":"registry.example.com/kube-vip:v1","authorizedKeys":["ssh-ed25519
          AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK"],"addOns":[{"name":"cni","digest":"7d48d84d"},{"name":"storage","secretName":"storage-driver"}],"controlPlane":{"size":{"name":"medium"},"image":{"version":"v1.33.5","template":"kube-v1.33.5"},"replicas":3,"setup":2},"workers":[{"name":"general","size":{"name":"medium"},"image":{"version":"v1.33.5","template":"kube-v1.33.5"},"replicas":2,"setup":2},{"name":"gpu","size":{"name":"large","offering":"Custom","rootDiskSizeInGB":40,"details":{"cpuNumber":"8","memory":"16384"}},"image":{"version":"v1.33.5","template":"kube-v1.33.5"},"autoscaling":{"min":1,"max":5},"labels":{"example.com/gpu":"yes","node-role.kubernetes.io/gpu":""},"taints":[{"key":"gpu","value":"yes","effect":"NoSchedule"}],"setup":2}],"workerImage":{"version":"v1.33.5","template":"kube-v1.33.5"},"encryption":{}}'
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
        host: 203.0.113.5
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
        platform.cloudstack.crossplane.io/rollout: 8f0b57db
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: control-plane
      name: prod
      namespace: team
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          controllerManager:
            extraArgs:
            - name: cloud-provider
              value: external
          dns:
            imageTag: v1.12.0
        files:
        - content: |
            apiVersion: v1
            kind: Pod
            metadata:
              name: kube-vip
              namespace: kube-system
            spec:
              containers:
              - args:
                - manager
                env:
                - name: address
                  value: 203.0.113.5
                - name: port
                  value: "6443"
                - name: cp_enable
                  value: "true"
                - name: vip_arp
                  value: "true"
                - name: vip_leaderelection
                  value: "true"
                image: registry.example.com/kube-vip:v1
                name: kube-vip
                resources: {}
                securityContext:
                  capabilities:
                    add:
                    - NET_ADMIN
                    - NET_RAW
                volumeMounts:
                - mountPath: /etc/kubernetes/admin.conf
                  name: kubeconfig
              hostAliases:
              - hostnames:
                - kubernetes
                ip: 127.0.0.1
              hostNetwork: true
              volumes:
              - hostPath:
                  path: /etc/kubernetes/admin.conf
                name: kubeconfig
            status: {}
          owner: root:root
          path: /etc/kubernetes/manifests/kube-vip.yaml
          permissions: "0600"
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-ip
              value: '{{ ds.meta_data.local_ipv4 }}'
            - name: provider-id
              value: cloudstack:///{{ ds.meta_data.instance_id }}
            name: '{{ local_hostname }}'
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs:
            - name: cloud-provider
              value: external
            - name: node-ip
              value: '{{ ds.meta_data.local_ipv4 }}'
            - name: provider-id
              value: cloudstack:///{{ ds.meta_data.instance_id }}
            name: '{{ local_hostname }}'
        postKubeadmCommands:
        - 'sed -i ''s|path: /etc/kubernetes/super-admin.conf|path: /etc/kubernetes/admin.conf|''
          /etc/kubernetes/manifests/kube-vip.yaml'
        preKubeadmCommands:
        - swapoff -a
        - 'if [ -f /run/kubeadm/kubeadm.yaml ]; then sed -i ''s|path: /etc/kubernetes/admin.conf|path:
          /etc/kubernetes/super-admin.conf|'' /etc/kubernetes/manifests/kube-vip.yaml;
          fi'
        users:
        - name: ops
          shell: /bin/bash
          sshAuthorizedKeys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK
          sudo: ALL=(ALL) NOPASSWD:ALL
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
  health.pool.gpu:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineHealthCheck
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-24ca687b
      name: prod-gpu-8b319d94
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
          unhealthyInRange: '[0-2]'
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: prod
          cluster.x-k8s.io/deployment-name: prod-gpu-8b319d94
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
      controlPlaneEndpoint:
        host: 203.0.113.5
      deletionProtection: true
      failureDomains:
      - acsEndpoint:
          name: keys
          namespace: platform
        name: a
        project: teams
        zone:
          name: Zone A
          network:
            name: shared-a
      - acsEndpoint:
          name: keys
          namespace: platform
        name: b
        project: teams
        zone:
          name: b
          network:
            name: shared-b
      loadBalancer:
        type: VirtualIP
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
  machine.prod-gpu-49b2c9f3:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
    kind: CloudStackMachineTemplate
    metadata:
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-24ca687b
      name: prod-gpu-49b2c9f3
      namespace: team
    spec:
      template:
        spec:
          affinity: soft-anti
          details:
            cpuNumber: "8"
            memory: "16384"
          offering:
            name: Custom
          rootDiskSizeInGB: 40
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
        platform.cloudstack.crossplane.io/rollout: 7b00f19a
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
              name: prod-general-f314843a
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
  pool.gpu:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata:
      annotations:
        capacity.cluster-autoscaler.kubernetes.io/labels: example.com/gpu=yes,node-role.kubernetes.io/gpu=
        capacity.cluster-autoscaler.kubernetes.io/taints: gpu=yes:NoSchedule
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
        cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
        platform.cloudstack.crossplane.io/rollout: ebcb69ae
      generation: 1
      labels:
        cluster.x-k8s.io/cluster-name: prod
        platform.cloudstack.crossplane.io/part: pool-24ca687b
      name: prod-gpu-8b319d94
      namespace: team
    spec:
      clusterName: prod
      replicas: 1
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: prod
          cluster.x-k8s.io/deployment-name: prod-gpu-8b319d94
      template:
        metadata:
          labels:
            cluster.x-k8s.io/cluster-name: prod
            cluster.x-k8s.io/deployment-name: prod-gpu-8b319d94
            node-role.kubernetes.io/gpu: ""
        spec:
          bootstrap:
            configRef:
              apiGroup: bootstrap.cluster.x-k8s.io
              kind: KubeadmConfigTemplate
              name: prod-gpu-a34a8724
          clusterName: prod
          deletion:
            nodeDeletionTimeoutSeconds: 0
          infrastructureRef:
            apiGroup: infrastructure.cluster.x-k8s.io
            kind: CloudStackMachineTemplate
            name: prod-gpu-49b2c9f3
          version: v1.33.5
    status:
      availableReplicas: 1
      observedGeneration: 1
      readyReplicas: 1
      replicas: 1
      upToDateReplicas: 1
      versions:
      - replicas: 1
        version: v1.33.5
composite:
  apiVersion: platform.cloudstack.crossplane.io/v1alpha1
  kind: KubernetesCluster
  metadata:
    name: prod
    namespace: team
  spec:
    api:
      virtualIP: 203.0.113.5
    controlPlane:
      size: medium
    profile: standard
    ssh:
      authorizedKeys:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK
        laptop
    version: v1.33.5
    workers:
    - name: general
      replicas: 2
      size: medium
    - autoscaling:
        max: 5
        min: 1
      labels:
        example.com/gpu: "yes"
        node-role.kubernetes.io/gpu: ""
      name: gpu
      size: large
      taints:
      - effect: NoSchedule
        key: gpu
        value: "yes"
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
    endpoint: https://203.0.113.5:6443
    image: kube-v1.33.5
    kubeconfigSecret: prod-kubeconfig
    observedSpec:
      api:
        virtualIP: 203.0.113.5
      controlPlane:
        size: medium
      profile: standard
      ssh:
        authorizedKeys:
        - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK
          laptop
      version: v1.33.5
      workers:
      - name: general
        replicas: 2
        size: medium
      - autoscaling:
          max: 5
          min: 1
        labels:
          example.com/gpu: "yes"
          node-role.kubernetes.io/gpu: ""
        name: gpu
        size: large
        taints:
        - effect: NoSchedule
          key: gpu
          value: "yes"
    phase: Ready
    pools:
    - desired: 2
      name: general
      ready: 2
    - desired: 1
      name: gpu
      ready: 1
    provisioned: true
    summary:
      controlPlane: 3/3
      workers: 3/3
    targetVersion: v1.33.5
    version: v1.33.5
    workers:
      desired: 3
      ready: 3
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
    externalCloudProvider: true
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
    virtualIP:
      cidrs:
      - 203.0.113.0/28
      kubeVIPImage: registry.example.com/kube-vip:v1
    zones:
    - name: a
      network:
        name: shared-a
      zone: Zone A
    - name: b
      network:
        name: shared-b
