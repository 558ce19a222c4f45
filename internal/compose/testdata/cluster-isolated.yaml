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
          name: prod-network-5cbca833
          policy:
            resolve: Always
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        address: 203.0.113.10
        id: id-prod-address
        networkID: id-prod-network-5cbca833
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
  affinity-65a0607c:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: AffinityGroup
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: affinity
        cluster.x-k8s.io/cluster-name: prod
      name: prod-affinity-65a0607c
      namespace: team
    spec:
      forProvider:
        name: prod-anti
        type: host anti-affinity
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-8f7c9e18
    status:
      atProvider:
        id: id-prod-affinity-65a0607c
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
  cks:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: CKSCluster
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: cks
        cluster.x-k8s.io/cluster-name: prod
      name: prod-cks
      namespace: team
    spec:
      forProvider:
        name: prod - prod - team
        zone:
          id: id-zone
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-cks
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
  egress-59fc8d21:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-5cbca833
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-59fc8d21
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-5cbca833
          policy:
            resolve: Always
        protocol: tcp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-egress-59fc8d21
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
  egress-965bbf60:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-5cbca833
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-965bbf60
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-5cbca833
          policy:
            resolve: Always
        protocol: icmp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-egress-965bbf60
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
  egress-7241f983:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: EgressRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-5cbca833
        cluster.x-k8s.io/cluster-name: prod
      name: prod-egress-7241f983
      namespace: team
    spec:
      forProvider:
        networkRef:
          name: prod-network-5cbca833
          policy:
            resolve: Always
        protocol: udp
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-egress-7241f983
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
  firewall-443-32e3d725:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-443-32e3d725
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 203.0.113.1/32
        endPort: 443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        startPort: 443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-443-32e3d725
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
  firewall-443-e9aef5d5:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-443-e9aef5d5
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 192.0.2.0/24
        endPort: 443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        startPort: 443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-443-e9aef5d5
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
  firewall-443-f92171d6:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-443-f92171d6
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 10.1.0.0/24
        endPort: 443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        startPort: 443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-443-f92171d6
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
  firewall-2200-8e4e45f1:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-2200-8e4e45f1
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 192.0.2.0/24
        endPort: 3199
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        startPort: 2200
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-2200-8e4e45f1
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
  firewall-6443-bd2bfaf2:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-6443-bd2bfaf2
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 10.1.0.0/24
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-6443-bd2bfaf2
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
  firewall-6443-e7e054d7:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-6443-e7e054d7
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 203.0.113.1/32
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-6443-e7e054d7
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
  firewall-6443-fc9531ef:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: FirewallRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-firewall-6443-fc9531ef
      namespace: team
    spec:
      forProvider:
        cidrs:
        - 192.0.2.0/24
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-firewall-6443-fc9531ef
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
  lb-443-3fe8d66a:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-lb-443-3fe8d66a
      namespace: team
    spec:
      forProvider:
        algorithm: roundrobin
        name: prod-443
        privatePort: 8443
        protocol: tcp
        publicIPRef:
          name: prod-address
          policy:
            resolve: Always
        publicPort: 443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-lb-443-3fe8d66a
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
        name: prod-config-9293a242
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
  network-5cbca833:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-5cbca833
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-5cbca833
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
        name: prod-config-9293a242
    status:
      atProvider:
        cidr: 10.1.0.0/24
        id: id-prod-network-5cbca833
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
      affinityGroups:
      - affinity: anti
        name: prod-anti
        providerConfig: prod-config-8f7c9e18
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
    loadBalancer:
      additionalPorts:
      - port: 443
        targetPort: 8443
      allowedCIDRs:
      - 192.0.2.0/24
    ssh:
      enabled: true
    syncWithACS: true
  status:
    cloudStackClusterId: id-prod-cks
    failureDomains:
    - attributes:
        MetaHashName: 9cb9c3ea6556dbeb7224c22cc8f8a26b
      controlPlane: true
      name: isolated
    initialization:
      provisioned: true
    placements:
    - behindNAT: true
      cksCluster: prod-cks
      failureDomain: isolated
      networkID: id-prod-network-5cbca833
      networkName: isolated
      part: network-5cbca833
      providerConfig: prod-config-9293a242
      zoneID: id-zone
    publicEndpoint:
      address: 203.0.113.10
      loadBalancerRules:
      - prod-lb-6443-2c36ae2f
      - prod-lb-443-3fe8d66a
      openSSHPorts: 2200-3199
      publicIP: prod-address
    ready: true
