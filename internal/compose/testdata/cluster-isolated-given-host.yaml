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
        name: prod-config-9293a242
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
      networkID: id-prod-network-5cbca833
      networkName: isolated
      part: network-5cbca833
      providerConfig: prod-config-9293a242
      zoneID: id-zone
    publicEndpoint:
      address: 203.0.113.10
      loadBalancerRules:
      - prod-lb-6443-2c36ae2f
      publicIP: prod-address
    ready: true
