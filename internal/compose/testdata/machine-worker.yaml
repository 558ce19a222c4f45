children:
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
        affinityGroupIDs:
        - id-group
        dataDisk:
          offering:
            name: custom
          sizeGiB: 50
        details:
          rootDiskController: scsi
        displayName: prod-machine
        name: prod-x7k2p
        networks:
        - ip: 10.1.0.20
          networkID: id-network
        - name: storage
        offering:
          name: medium
        rootDiskSizeGiB: 40
        sshKeyPair: operators
        template:
          name: ubuntu
        userData:
          compression: None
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
    affinityGroupIDs:
    - id-group
    binding:
      vm:
        bootstrapSecret: prod-bootstrap
        cloudStackCluster: prod
        cluster: prod
        failureDomain: isolated
        machine: prod-machine
        networkID: id-network
        part: network-1
        providerConfig: prod-config-8f7c9e18
        zoneID: id-zone
    details:
      rootDiskController: scsi
    diskOffering:
      customSizeInGB: 50
      name: custom
    networks:
    - ip: 10.1.0.20
      name: isolated
    - name: storage
    offering:
      name: medium
    providerID: cloudstack:///id-prod-x7k2p
    rootDiskSizeInGB: 40
    sshKey: operators
    template:
      name: ubuntu
    uncompressedUserData: true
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
    status: Success
