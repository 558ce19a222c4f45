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
  network-b982be98:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-b982be98
      namespace: team
    spec:
      forProvider:
        name: routed-b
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
        cidr: 10.5.0.0/24
        id: id-prod-network-b982be98
        name: routed-b
        ownership: Owned
        type: Routed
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
  network-bf40c9b2:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-bf40c9b2
      namespace: team
    spec:
      forProvider:
        name: routed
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
        cidr: 10.4.0.0/24
        id: id-prod-network-bf40c9b2
        name: routed
        ownership: Owned
        type: Routed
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
  routing-00c44c8c:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-00c44c8c
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-bf40c9b2
          policy:
            resolve: Always
        protocol: udp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-00c44c8c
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
  routing-1bdec936:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-1bdec936
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 10.4.0.0/24
        direction: Ingress
        networkRef:
          name: prod-network-b982be98
          policy:
            resolve: Always
        protocol: all
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-1bdec936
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
  routing-9d10c4a7:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-9d10c4a7
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-b982be98
          policy:
            resolve: Always
        protocol: tcp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-9d10c4a7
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
  routing-9d76c698:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-9d76c698
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 192.0.2.0/24
        direction: Ingress
        networkRef:
          name: prod-network-b982be98
          policy:
            resolve: Always
        protocol: tcp
        startPort: 6443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-9d76c698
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
  routing-40bc1e5b:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-40bc1e5b
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-b982be98
          policy:
            resolve: Always
        protocol: icmp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-40bc1e5b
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
  routing-898cd58c:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-898cd58c
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-bf40c9b2
          policy:
            resolve: Always
        protocol: icmp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-898cd58c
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
  routing-56357101:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-56357101
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-bf40c9b2
          policy:
            resolve: Always
        protocol: tcp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-56357101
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
  routing-a5c188cf:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-a5c188cf
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 192.0.2.0/24
        direction: Ingress
        networkRef:
          name: prod-network-bf40c9b2
          policy:
            resolve: Always
        protocol: tcp
        startPort: 6443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-a5c188cf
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
  routing-b2f67c5c:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b982be98
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-b2f67c5c
      namespace: team
    spec:
      forProvider:
        direction: Egress
        networkRef:
          name: prod-network-b982be98
          policy:
            resolve: Always
        protocol: udp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-b2f67c5c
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
  routing-d8430a54:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: RoutingFirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-bf40c9b2
        cluster.x-k8s.io/cluster-name: prod
      name: prod-routing-d8430a54
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 10.5.0.0/24
        direction: Ingress
        networkRef:
          name: prod-network-bf40c9b2
          policy:
            resolve: Always
        protocol: all
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-routing-d8430a54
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
        host: api.example.com
        port: 6443
      failureDomains:
      - acsEndpoint:
          name: keys
        name: routed
        zone:
          name: zone
          network:
            name: routed
      - acsEndpoint:
          name: keys
        name: routed-b
        zone:
          name: zone
          network:
            name: routed-b
    controlPlaneEndpoint:
      host: api.example.com
      port: 6443
    failureDomains:
    - acsEndpoint:
        name: keys
      name: routed
      zone:
        name: zone
        network:
          name: routed
    - acsEndpoint:
        name: keys
      name: routed-b
      zone:
        name: zone
        network:
          name: routed-b
    loadBalancer:
      allowedCIDRs:
      - 192.0.2.0/24
  status:
    failureDomains:
    - attributes:
        MetaHashName: f1ea8291fee7e8a24ba3fdffbc246c7e
      controlPlane: true
      name: routed
    - attributes:
        MetaHashName: e0dd7f2171c003a3852dadd2346f67f1
      controlPlane: true
      name: routed-b
    initialization:
      provisioned: true
    placements:
    - failureDomain: routed
      networkID: id-prod-network-bf40c9b2
      networkName: routed
      part: network-bf40c9b2
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    - failureDomain: routed-b
      networkID: id-prod-network-b982be98
      networkName: routed-b
      part: network-b982be98
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    ready: true
