children:
  address:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: PublicIP
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-address
      namespace: team
    spec:
      forProvider:
        address: 203.0.113.10
        networkRef:
          name: prod-network-dcb66fff
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        address: 203.0.113.10
        id: id-prod-address
        networkID: id-prod-network-dcb66fff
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
  egress-9213303e:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-dcb66fff
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-9213303e
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-dcb66fff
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
        id: id-prod-egress-9213303e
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
  egress-bccaaec4:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-dcb66fff
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-bccaaec4
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-dcb66fff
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
        id: id-prod-egress-bccaaec4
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
  egress-e7bb2663:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-dcb66fff
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-e7bb2663
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-dcb66fff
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
        id: id-prod-egress-e7bb2663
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
  firewall-6443-13094af7:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-6443-13094af7
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 0.0.0.0/0
        endPort: 6443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        startPort: 6443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-firewall-6443-13094af7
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
  lb-6443-2c36ae2f:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-lb-6443-2c36ae2f
      namespace: team
    spec:
      forProvider:
        algorithm: roundrobin
        name: Kubernetes_API_Server
        privatePort: 6443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        publicPort: 6443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-lb-6443-2c36ae2f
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
  network-dcb66fff:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-dcb66fff
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-dcb66fff
      namespace: team
    spec:
      forProvider:
        name: isolated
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
        cidr: 10.1.0.0/24
        id: id-prod-network-dcb66fff
        name: isolated
        ownership: Owned
        sourceNATAddress: 203.0.113.1
        type: Isolated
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
        host: 203.0.113.10
        port: 6443
      failureDomains:
      - acsEndpoint:
          name: keys
        name: isolated
        zone:
          name: zone
          network:
            name: isolated
    controlPlaneEndpoint:
      host: 203.0.113.10
      port: 6443
    failureDomains:
    - acsEndpoint:
        name: keys
      name: isolated
      zone:
        name: zone
        network:
          name: isolated
  status:
    failureDomains:
    - attributes:
        MetaHashName: 9cb9c3ea6556dbeb7224c22cc8f8a26b
      controlPlane: true
      name: isolated
    initialization:
      provisioned: true
    placements:
    - behindNAT: true
      failureDomain: isolated
      networkID: id-prod-network-dcb66fff
      networkName: isolated
      part: network-dcb66fff
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    publicEndpoint:
      address: 203.0.113.10
      loadBalancerRules:
      - prod-lb-6443-2c36ae2f
      publicIP: prod-address
    ready: true
