children:
  config-fc904613:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: ProviderConfig
    metadata:
      labels:
        cloudstack.crossplane.io/part: config
        cluster.x-k8s.io/cluster-name: prod
      name: prod-config-fc904613
      namespace: team
    spec:
      secretRef:
        name: keys
  network-563cfd17:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-563cfd17
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-563cfd17
      namespace: team
    spec:
      forProvider:
        name: shared
        useExisting: true
        zone:
          name: zone
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        cidr: 10.6.0.0/24
        id: id-shared
        name: shared
        ownership: Borrowed
        type: Shared
        zoneID: id-zone
      conditions:
      - lastTransitionTime: null
        reason: ReconcileSuccess
        status: "True"
        type: Synced
      - lastTransitionTime: null
        reason: Available
        status: "True"
        type: Ready
  network-f8d717e6:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-f8d717e6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-f8d717e6
      namespace: team
    spec:
      forProvider:
        name: shared-b
        useExisting: true
        zone:
          name: zone
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        cidr: 10.7.0.0/24
        id: id-shared-b
        name: shared-b
        ownership: Borrowed
        type: Shared
        zoneID: id-zone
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
  kind: CloudStackCluster
  metadata:
    name: prod
    namespace: team
  spec:
    binding:
      cluster: prod
      endpoint:
        host: 10.6.0.5
        port: 6443
      failureDomains:
      - acsEndpoint:
          name: keys
        name: shared
        zone:
          name: zone
          network:
            name: shared
      - acsEndpoint:
          name: keys
        name: shared-b
        zone:
          name: zone
          network:
            name: shared-b
    controlPlaneEndpoint:
      host: 10.6.0.5
      port: 6443
    failureDomains:
    - acsEndpoint:
        name: keys
      name: shared
      zone:
        name: zone
        network:
          name: shared
    - acsEndpoint:
        name: keys
      name: shared-b
      zone:
        name: zone
        network:
          name: shared-b
  status:
    failureDomains:
    - attributes:
        MetaHashName: 831826992d61fabb1d4b89bd5c632e32
      controlPlane: true
      name: shared
    - attributes:
        MetaHashName: 884f4e414b6d3e234bccbbbc8b1d8004
      controlPlane: true
      name: shared-b
    initialization:
      provisioned: true
    placements:
    - failureDomain: shared
      networkID: id-shared
      networkName: shared
      part: network-563cfd17
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    - failureDomain: shared-b
      networkID: id-shared-b
      networkName: shared-b
      part: network-f8d717e6
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    ready: true
