children:
  acl-b4c4e4a6:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACL
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-acl-b4c4e4a6
      namespace: team
    spec:
      forProvider:
        name: tier-acl
        useExisting: true
        vpcID: id-prod-vpc-b4c4e4a6
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-acl-b4c4e4a6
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
  aclrule-1c795880:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-1c795880
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-b4c4e4a6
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-aclrule-1c795880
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
  aclrule-6dca0581:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-6dca0581
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-b4c4e4a6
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-aclrule-6dca0581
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
  aclrule-06f8ea9d:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-06f8ea9d
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-b4c4e4a6
        action: Allow
        direction: Egress
        protocol: all
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-aclrule-06f8ea9d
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
  aclrule-e59a467c:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: NetworkACLRule
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-aclrule-e59a467c
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-b4c4e4a6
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-aclrule-e59a467c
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
        vpcID: id-prod-vpc-b4c4e4a6
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        address: 203.0.113.10
        id: id-prod-address
        ownership: Owned
        vpcID: id-prod-vpc-b4c4e4a6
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
          name: prod-network-b4c4e4a6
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
        name: prod-config-9293a242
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
          name: prod-network-b4c4e4a6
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
        name: prod-config-9293a242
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
  network-b4c4e4a6:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: Network
    metadata:
      annotations:
        cloudstack.crossplane.io/admitted: "true"
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-network-b4c4e4a6
      namespace: team
    spec:
      forProvider:
        aclID: id-prod-acl-b4c4e4a6
        name: tier
        useExisting: true
        vpcRef:
          name: prod-vpc-b4c4e4a6
          policy:
            resolve: Always
        zone:
          name: zone
      managementPolicies:
      - '*'
      providerConfigRef:
        kind: ProviderConfig
        name: prod-config-9293a242
    status:
      atProvider:
        aclID: id-prod-acl-b4c4e4a6
        cidr: 10.3.0.0/24
        id: id-prod-network-b4c4e4a6
        name: tier
        ownership: Owned
        sourceNATAddress: 203.0.113.1
        type: VPCTier
        vpcID: id-prod-vpc-b4c4e4a6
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
  vpc-b4c4e4a6:
    apiVersion: cloudstack.m.crossplane.io/v1alpha1
    kind: VPC
    metadata:
      finalizers:
      - finalizer.managedresource.crossplane.io
      - cloudstack.crossplane.io/hold
      labels:
        cloudstack.crossplane.io/part: network-b4c4e4a6
        cluster.x-k8s.io/cluster-name: prod
      name: prod-vpc-b4c4e4a6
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
        name: prod-config-9293a242
    status:
      atProvider:
        id: id-prod-vpc-b4c4e4a6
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
      networkID: id-prod-network-b4c4e4a6
      networkName: tier
      part: network-b4c4e4a6
      providerConfig: prod-config-9293a242
      zoneID: id-zone
    publicEndpoint:
      address: 203.0.113.10
      inVPC: true
      loadBalancerRules:
      - prod-lb-6443-b9815e65
      - prod-lb-443-adecba16
      openSSHPorts: 2200-3199
      publicIP: prod-address
    ready: true
