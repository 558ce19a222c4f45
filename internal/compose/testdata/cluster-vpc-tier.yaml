children:
  acl-03a41c55:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACL
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-acl-03a41c55
      namespace: team
    spec:
      forProvider:
        name: tier-acl
        useExisting: true
        vpcID: id-prod-vpc-03a41c55
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-acl-03a41c55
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
  aclrule-5c265a28:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-5c265a28
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-03a41c55
        action: Allow
        cidrs:
        - 10.3.0.0/24
        - 192.0.2.0/24
        - 203.0.113.1/32
        direction: Ingress
        protocol: tcp
        startPort: 8443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-aclrule-5c265a28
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
  aclrule-a6ed1291:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-a6ed1291
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-03a41c55
        action: Allow
        direction: Egress
        protocol: all
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-aclrule-a6ed1291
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
  aclrule-e94060e4:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-e94060e4
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-03a41c55
        action: Allow
        cidrs:
        - 192.0.2.0/24
        direction: Ingress
        protocol: tcp
        startPort: 22
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-aclrule-e94060e4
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
  aclrule-f4aa1ad3:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-f4aa1ad3
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-03a41c55
        action: Allow
        cidrs:
        - 10.3.0.0/24
        - 192.0.2.0/24
        - 203.0.113.1/32
        direction: Ingress
        protocol: tcp
        startPort: 6443
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-aclrule-f4aa1ad3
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
        vpcID: id-prod-vpc-03a41c55
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        address: 203.0.113.10
        id: id-prod-address
        ownership: Owned
        vpcID: id-prod-vpc-03a41c55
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
  lb-443-adecba16:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-lb-443-adecba16
      namespace: team
    spec:
      forProvider:
        algorithm: roundrobin
        cidrs:
        - 10.3.0.0/24
        - 192.0.2.0/24
        - 203.0.113.1/32
        name: prod-443
        networkRef:
          name: prod-network-03a41c55
          policy:
            resolve: Always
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
        name: prod-config-fc904613
    status:
      atProvider:
        id: id-prod-lb-443-adecba16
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
  lb-6443-b9815e65:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: LoadBalancerRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: endpoint
        cluster.x-k8s.io/cluster-name: prod
      name: prod-lb-6443-b9815e65
      namespace: team
    spec:
      forProvider:
        algorithm: roundrobin
        cidrs:
        - 10.3.0.0/24
        - 192.0.2.0/24
        - 203.0.113.1/32
        name: Kubernetes_API_Server
        networkRef:
          name: prod-network-03a41c55
          policy:
            resolve: Always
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
        id: id-prod-lb-6443-b9815e65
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
  network-03a41c55:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-03a41c55
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-03a41c55
        name: tier
        useExisting: true
        vpcRef:
          name: prod-vpc-03a41c55
          policy:
            resolve: Always
        zone:
          name: zone
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-fc904613
    status:
      atProvider:
        aclID: id-prod-acl-03a41c55
        cidr: 10.3.0.0/24
        id: id-prod-network-03a41c55
        name: tier
        ownership: Owned
        sourceNATAddress: 203.0.113.1
        type: VPCTier
        vpcID: id-prod-vpc-03a41c55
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
  vpc-03a41c55:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: VPC
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-03a41c55
        cluster.x-k8s.io/cluster-name: prod
      name: prod-vpc-03a41c55
      namespace: team
    spec:
      forProvider:
        cidr: 10.3.0.0/16
        name: vpc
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
        id: id-prod-vpc-03a41c55
        ownership: Owned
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
        name: tier
        zone:
          name: zone
          network:
            name: tier
            vpc:
              cidr: 10.3.0.0/16
              name: vpc
    controlPlaneEndpoint:
      host: 203.0.113.10
      port: 6443
    failureDomains:
    - acsEndpoint:
        name: keys
      name: tier
      zone:
        name: zone
        network:
          name: tier
          vpc:
            cidr: 10.3.0.0/16
            name: vpc
    loadBalancer:
      additionalPorts:
      - port: 443
        targetPort: 8443
      allowedCIDRs:
      - 192.0.2.0/24
    ssh:
      enabled: true
  status:
    failureDomains:
    - attributes:
        MetaHashName: 392669d57e973fbc4a5b40c71af061ea
      controlPlane: true
      name: tier
    initialization:
      provisioned: true
    placements:
    - behindNAT: true
      failureDomain: tier
      networkID: id-prod-network-03a41c55
      networkName: tier
      part: network-03a41c55
      providerConfig: prod-config-fc904613
      zoneID: id-zone
    publicEndpoint:
      address: 203.0.113.10
      inVPC: true
      loadBalancerRules:
      - prod-lb-6443-b9815e65
      - prod-lb-443-adecba16
      publicIP: prod-address
    ready: true
