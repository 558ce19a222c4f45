children:
  cks:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: CKSMember
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      labels:
        cloudstack.crossplane.io/part: attachments
        cluster.x-k8s.io/cluster-name: prod
      name: prod-x7k2p-cks
      namespace: team
    spec:
      forProvider:
        cksClusterRef:
          name: prod-cks
          policy:
            resolve: Always
        controlPlane: true
        virtualMachineRef:
          name: prod-x7k2p
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        id: id-prod-x7k2p-cks
        ownership: Owned
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  member-443-b:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerMember
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      labels:
        cloudstack.crossplane.io/part: attachments
        cluster.x-k8s.io/cluster-name: prod
      name: prod-x7k2p-member-443-b
      namespace: team
    spec:
      forProvider:
        loadBalancerRuleRef:
          name: prod-lb-443-b
          policy:
            resolve: Always
        virtualMachineRef:
          name: prod-x7k2p
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        id: id-prod-x7k2p-member-443-b
        ownership: Owned
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  member-6443-a:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerMember
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      labels:
        cloudstack.crossplane.io/part: attachments
        cluster.x-k8s.io/cluster-name: prod
      name: prod-x7k2p-member-6443-a
      namespace: team
    spec:
      forProvider:
        loadBalancerRuleRef:
          name: prod-lb-6443-a
          policy:
            resolve: Always
        virtualMachineRef:
          name: prod-x7k2p
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        id: id-prod-x7k2p-member-6443-a
        ownership: Owned
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  ssh-2200:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: PortForwardRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      labels:
        cloudstack.crossplane.io/part: attachments
        cluster.x-k8s.io/cluster-name: prod
      name: prod-x7k2p-ssh-2200
      namespace: team
    spec:
      forProvider:
        privatePort: 22
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        publicPort: 2200
        virtualMachineRef:
          name: prod-x7k2p
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        address: 203.0.113.10
        id: id-prod-x7k2p-ssh-2200
        ownership: Owned
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  vm:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: VirtualMachine
    metadata:
      annotations:
        crossplane.io/external-name: id-prod-x7k2p
      finalizers:
      - finalizer.managedresource.crossplane.io
      labels:
        cloudstack.crossplane.io/part: vm
        cluster.x-k8s.io/cluster-name: prod
      name: prod-x7k2p
      namespace: team
    spec:
      forProvider:
        affinityGroupRefs:
        - name: prod-affinity-65a0607c
          policy:
            resolve: Always
        displayName: prod-machine
        minimum:
          cpus: 2
          memoryMiB: 2048
        name: prod-x7k2p
        networks:
        - networkID: id-network
        offering:
          name: medium
        template:
          name: ubuntu
        userData:
          failureDomain: isolated
          hostname: prod-machine
          secretRef:
            key: value
            name: prod-bootstrap
        zone:
          id: id-zone
      managementPolicies:
      - Observe
      - Delete
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        cpus: 2
        id: id-prod-x7k2p
        memoryMiB: 4096
        nics:
        - address: 10.1.0.20
        ownership: Owned
        state: Running
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
composite:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
  kind: CloudStackMachine
  metadata:
    name: prod-x7k2p
    namespace: team
  spec:
    affinity: Anti
    binding:
      attachments:
        cksCluster: prod-cks
        loadBalancerRules:
        - prod-lb-6443-a
        - prod-lb-443-b
        ssh:
          port: 2200
          publicIP: prod-address
      vm:
        affinityGroup:
          affinity: anti
          name: prod-anti
          providerConfig: prod-config-8f7c9e18
        bootstrapSecret: prod-bootstrap
        cloudStackCluster: prod
        cluster: prod
        controlPlane: true
        failureDomain: isolated
        machine: prod-machine
        networkID: id-network
        part: network-1
        providerConfig: prod-config-8f7c9e18
        zoneID: id-zone
    offering:
      name: medium
    providerID: cloudstack:///id-prod-x7k2p
    template:
      name: ubuntu
  status:
    addresses:
    - address: 10.1.0.20
      type: InternalIP
    failureDomain: isolated
    initialization:
      provisioned: true
    instanceID: id-prod-x7k2p
    instanceState: Running
    ready: true
    ssh:
      host: 203.0.113.10
      port: 2200
    status: Success
