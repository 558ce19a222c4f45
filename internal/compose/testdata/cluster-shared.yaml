children:
  config-9293a242:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: ProviderConfig
    metadata:
      labels:
        cloudstack.crossplane.io/part: config
        cluster.x-k8s.io/cluster-name: prod
      name: prod-config-9293a242
      namespace: team
    spec:
      secretRef:
        name: keys
        namespace: team
  network-138de1ff:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-138de1ff
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-138de1ff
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
        name: prod-config-9293a242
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
  network-288e5fba:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-288e5fba
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-288e5fba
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
        name: prod-config-9293a242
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
      part: network-138de1ff
      providerConfig: prod-config-9293a242
      zoneID: id-zone
    - failureDomain: shared-b
      networkID: id-shared-b
      networkName: shared-b
      part: network-288e5fba
      providerConfig: prod-config-9293a242
      zoneID: id-zone
    ready: true
