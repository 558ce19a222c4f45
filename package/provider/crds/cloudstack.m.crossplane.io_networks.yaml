---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: networks.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - cloudstack
    kind: Network
    listKind: NetworkList
    plural: networks
    singular: network
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.atProvider.type
      name: TYPE
      type: string
    - jsonPath: .status.atProvider.cidr
      name: CIDR
      type: string
    - jsonPath: .status.atProvider.state
      name: STATE
      type: string
    - jsonPath: .status.conditions[?(@.type=='Blocked')].reason
      name: BLOCKED
      type: string
    - jsonPath: .status.atProvider.ownership
      name: OWNERSHIP
      priority: 1
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A Network is a guest network: isolated, routed or a VPC tier,
          or an existing one of any type.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is the desired state.
            properties:
              forProvider:
                description: ForProvider holds the settings that go to CloudStack.
                properties:
                  aclID:
                    description: ACLID is the CloudStack ID of an ACL list.
                    maxLength: 64
                    type: string
                  aclRef:
                    description: ACLRef names a NetworkACL in this namespace, which
                      fills in aclID.
                    properties:
                      name:
                        description: Name of the referenced object.
                        type: string
                      policy:
                        description: Policies for referencing.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  aclSelector:
                    description: ACLSelector picks a NetworkACL in this namespace,
                      which fills in aclRef.
                    properties:
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  cidrSize:
                    description: |-
                      CIDRSize is the prefix length of a routed network, whose subnet CloudStack picks.
                      It defaults to 24.
                    format: int32
                    maximum: 30
                    minimum: 8
                    type: integer
                  existingID:
                    description: |-
                      ExistingID is the ID of a network to use where useExisting finds none by name. When it is
                      set, none is created.
                    maxLength: 64
                    type: string
                  gateway:
                    description: |-
                      Gateway is the address of the network's router. A VPC tier without one gets the first
                      free /24 of its VPC.
                    format: ipv4
                    maxLength: 15
                    type: string
                  name:
                    description: Name is the network's name in CloudStack. It defaults
                      to the object's name.
                    maxLength: 255
                    pattern: ^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$
                    type: string
                  netmask:
                    description: Netmask goes with the gateway, for example 255.255.255.0.
                    format: ipv4
                    maxLength: 15
                    type: string
                    x-kubernetes-validations:
                    - message: must be a netmask with room for hosts, such as 255.255.255.0
                      rule: self.matches('^((255[.]){3}(0|128|192|224|240|248|252)|(255[.]){0,2}(128|192|224|240|248|252|254|255)([.]0)+)$')
                  networkDomain:
                    description: NetworkDomain is the DNS suffix of the network's
                      VMs.
                    maxLength: 190
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be a DNS name: labels of up to 63 letters, digits
                        and inner hyphens, joined by dots'
                      rule: size(self) == 0 || self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?([.][a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$')
                  offering:
                    description: |-
                      Offering is the network offering. It defaults to CloudStack's own for an isolated network
                      with source NAT, or for a VPC tier.
                    properties:
                      id:
                        description: ID is its CloudStack ID.
                        maxLength: 64
                        minLength: 1
                        type: string
                      name:
                        description: Name is its name in CloudStack.
                        maxLength: 255
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set name or id
                      rule: has(self.name) || has(self.id)
                  useExisting:
                    description: |-
                      UseExisting uses a network of this name if the zone has one; failing an exact match, letter
                      case is ignored. One that this installation did not make is borrowed: never changed or
                      deleted. One that it made is shared, and deleted with its last user. If there is none,
                      it is created with the name in lower case.
                    type: boolean
                  vpcID:
                    description: VPCID is the CloudStack ID of a VPC.
                    maxLength: 64
                    type: string
                  vpcRef:
                    description: VPCRef names a VPC in this namespace, which fills
                      in vpcID.
                    properties:
                      name:
                        description: Name of the referenced object.
                        type: string
                      policy:
                        description: Policies for referencing.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  vpcSelector:
                    description: VPCSelector picks a VPC in this namespace, which
                      fills in vpcRef.
                    properties:
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  zone:
                    description: Zone is the zone that holds it.
                    properties:
                      id:
                        description: ID is its CloudStack ID.
                        maxLength: 64
                        minLength: 1
                        type: string
                      name:
                        description: Name is its name in CloudStack.
                        maxLength: 255
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: set name or id
                      rule: has(self.name) || has(self.id)
                required:
                - zone
                type: object
                x-kubernetes-validations:
                - message: 'existingID needs useExisting: true'
                  rule: '!has(self.existingID) || (has(self.useExisting) && self.useExisting)'
                - message: name cannot be changed with useExisting; replace the resource
                  rule: '!(has(self.useExisting) && self.useExisting) || (has(self.name)
                    == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name))'
                - message: set gateway and netmask together
                  rule: has(self.gateway) == has(self.netmask)
                - message: zone cannot be changed; replace the resource
                  rule: has(self.zone) == has(oldSelf.zone) && (!has(self.zone) ||
                    self.zone == oldSelf.zone)
                - message: offering cannot be changed; replace the resource
                  rule: has(self.offering) == has(oldSelf.offering) && (!has(self.offering)
                    || self.offering == oldSelf.offering)
                - message: gateway cannot be changed; replace the resource
                  rule: has(self.gateway) == has(oldSelf.gateway) && (!has(self.gateway)
                    || self.gateway == oldSelf.gateway)
                - message: netmask cannot be changed; replace the resource
                  rule: has(self.netmask) == has(oldSelf.netmask) && (!has(self.netmask)
                    || self.netmask == oldSelf.netmask)
                - message: cidrSize cannot be changed; replace the resource
                  rule: has(self.cidrSize) == has(oldSelf.cidrSize) && (!has(self.cidrSize)
                    || self.cidrSize == oldSelf.cidrSize)
                - message: networkDomain cannot be changed; replace the resource
                  rule: has(self.networkDomain) == has(oldSelf.networkDomain) && (!has(self.networkDomain)
                    || self.networkDomain == oldSelf.networkDomain)
                - message: useExisting cannot be changed; replace the resource
                  rule: has(self.useExisting) == has(oldSelf.useExisting) && (!has(self.useExisting)
                    || self.useExisting == oldSelf.useExisting)
                - message: existingID cannot be changed; replace the resource
                  rule: has(self.existingID) == has(oldSelf.existingID) && (!has(self.existingID)
                    || self.existingID == oldSelf.existingID)
                - message: vpcID and vpcRef cannot be changed; replace the resource
                  rule: 'has(oldSelf.vpcRef) ? (has(self.vpcRef) && self.vpcRef.name
                    == oldSelf.vpcRef.name) : (!has(oldSelf.vpcID) || (has(self.vpcID)
                    && self.vpcID == oldSelf.vpcID))'
              managementPolicies:
                default:
                - '*'
                description: |-
                  THIS IS A BETA FIELD. It is on by default but can be opted out
                  through a Crossplane feature flag.
                  ManagementPolicies specify the array of actions Crossplane is allowed to
                  take on the managed and external resources.
                  See the design doc for more information: https://github.com/crossplane/crossplane/blob/499895a25d1a1a0ba1604944ef98ac7a1a71f197/design/design-doc-observe-only-resources.md?plain=1#L223
                  and this one: https://github.com/crossplane/crossplane/blob/444267e84783136daa93568b364a5f01228cacbe/design/one-pager-ignore-changes.md
                items:
                  description: |-
                    A ManagementAction represents an action that the Crossplane controllers
                    can take on an external resource.
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - '*'
                  type: string
                type: array
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: |-
                  ProviderConfigReference specifies how the provider that will be used to
                  create, observe, update, and delete this managed resource should be
                  configured.
                properties:
                  kind:
                    description: Kind of the referenced object.
                    type: string
                  name:
                    description: Name of the referenced object.
                    type: string
                required:
                - kind
                - name
                type: object
              writeConnectionSecretToRef:
                description: |-
                  WriteConnectionSecretToReference specifies the namespace and name of a
                  Secret to which any connection details for this managed resource should
                  be written. Connection details frequently include the endpoint, username,
                  and password required to connect to the managed resource.
                properties:
                  name:
                    description: Name of the secret.
                    type: string
                required:
                - name
                type: object
            required:
            - forProvider
            type: object
          status:
            description: Status is the observed state.
            properties:
              atProvider:
                description: AtProvider is what CloudStack last reported.
                properties:
                  aclGlobal:
                    description: ACLGlobal is true if that list is of no VPC. Only
                      root admins can change it, and others use it too.
                    type: boolean
                  aclID:
                    description: ACLID is the ID of a tier's ACL list.
                    type: string
                  aclName:
                    description: |-
                      ACLName is the name of a tier's ACL list. CloudStack's fixed lists are default_allow and
                      default_deny.
                    type: string
                  applying:
                    description: |-
                      Applying is true while CloudStack may have stored a change without putting it in force.
                      It lets a restarted provider apply the change again.
                    type: boolean
                  cidr:
                    description: CIDR is its address range.
                    type: string
                  claiming:
                    description: |-
                      Claiming names what the provider has asked CloudStack for and has yet to mark as its own.
                      It lets a restarted provider finish the job.
                    type: string
                  egressAllowedByDefault:
                    description: EgressAllowedByDefault is true where VMs can reach
                      out without egress rules.
                    type: boolean
                  gateway:
                    description: Gateway is the address of its router.
                    type: string
                  id:
                    description: ID is its CloudStack ID. It is empty while the resource
                      does not exist.
                    type: string
                  name:
                    description: Name is its name in CloudStack.
                    type: string
                  ownership:
                    description: |-
                      Ownership says whether it is deleted with this object (Owned), with its last user
                      (Shared), or never (Borrowed).
                    enum:
                    - Owned
                    - Shared
                    - Borrowed
                    type: string
                  services:
                    description: Services are the names of what it gives its VMs,
                      joined by commas. Before creation they are the offering's.
                    type: string
                  singlePurposeAddresses:
                    description: |-
                      SinglePurposeAddresses is true without conserve mode, where a public address serves only one of
                      source NAT, load balancing and port forwarding.
                    type: boolean
                  sourceNATAddress:
                    description: SourceNATAddress is the public address that traffic
                      from its VMs comes from.
                    type: string
                  state:
                    description: State is its state, in CloudStack's words.
                    type: string
                  type:
                    description: Type says how its VMs are reached. Before creation
                      it is what the offering will give.
                    enum:
                    - Isolated
                    - VPCTier
                    - Routed
                    - Shared
                    - L2
                    type: string
                  userDataProvider:
                    description: |-
                      UserDataProvider is what hands its VMs their user data, such as VirtualRouter or ConfigDrive.
                      Before creation it is what the offering will give.
                    type: string
                  vpcID:
                    description: VPCID is the ID of the VPC that it is a tier of.
                    type: string
                  zoneID:
                    description: ZoneID is the ID of its zone. It is reported before
                      creation too.
                    type: string
                  zoneNetworking:
                    description: ZoneNetworking is set for a zone whose networking
                      is not the ordinary advanced one.
                    enum:
                    - Basic
                    - NSX
                    type: string
                type: object
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time this condition transitioned from one
                        status to another.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        A Message containing details about this condition's last transition from
                        one status to another, if any.
                      type: string
                    observedGeneration:
                      description: |-
                        ObservedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: |-
                        Type of this condition. At most one of each condition type may apply to
                        a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              foreignRules:
                description: |-
                  ForeignRules are the other rules that filter its traffic: ACL items, routing firewall rules, and
                  egress rules that deny. Only a composed Network reports them.
                items:
                  description: ForeignRule is a rule in CloudStack that is not one
                    of a cluster's own.
                  properties:
                    cidrs:
                      description: CIDRs are the sources of incoming traffic, or the
                        destinations of outgoing traffic.
                      items:
                        type: string
                      type: array
                    deny:
                      description: Deny is true if it stops what it matches.
                      type: boolean
                    direction:
                      description: Direction is the way of the traffic that it matches.
                      enum:
                      - Ingress
                      - Egress
                      type: string
                    endPort:
                      description: EndPort is the last port that it matches.
                      format: int32
                      type: integer
                    id:
                      description: ID is its CloudStack ID.
                      type: string
                    managed:
                      description: Managed is true if it has a marker, and so goes
                        when some object does.
                      type: boolean
                    number:
                      description: Number orders the rules of an ACL list, of which
                        the first that matches decides.
                      format: int32
                      type: integer
                    protocol:
                      description: Protocol is tcp or all. Rules for other protocols
                        are left out.
                      type: string
                    startPort:
                      description: StartPort is the first port that it matches.
                      format: int32
                      type: integer
                  required:
                  - cidrs
                  - direction
                  - endPort
                  - id
                  - protocol
                  - startPort
                  type: object
                type: array
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt holds the value of the most recent
                  reconcile-requested-at annotation token that the controller has
                  processed. Users can compare this to the annotation to determine
                  whether a reconcile request has been handled.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the latest metadata.generation
                  which resulted in either a ready state, or stalled due to error
                  it can not recover from without human intervention.
                format: int64
                type: integer
              shieldedVMs:
                description: |-
                  ShieldedVMs counts the VMs on it that cannot reach out yet, and could with a cluster's egress rules. They are counted only
                  in a cluster's preflight.
                format: int32
                type: integer
              strayRules:
                description: StrayRules are the ACL items and routing firewall rules
                  that a composed Network has found, until they have an object or
                  are gone.
                items:
                  description: |-
                    StrayRule is a rule that lets traffic in and has a marker of the namespace, but no object. A restore leaves such rules,
                    if the spec has changed since the backup.
                  properties:
                    cidrs:
                      description: CIDRs are its sources.
                      items:
                        description: CIDR is an IPv4 range such as 192.0.2.0/24.
                        maxLength: 18
                        pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$
                        type: string
                      type: array
                    endPort:
                      description: EndPort is its last port.
                      format: int32
                      type: integer
                    id:
                      description: ID is its CloudStack ID.
                      type: string
                    kind:
                      description: Kind is the kind of object that made it.
                      type: string
                    privatePort:
                      description: PrivatePort is the port on the VMs that it leads
                        to.
                      format: int32
                      type: integer
                    protocol:
                      description: Protocol is its protocol.
                      type: string
                    startPort:
                      description: StartPort is its first port, or its public one.
                      format: int32
                      type: integer
                    virtualMachineID:
                      description: VirtualMachineID is the VM of a forwarded port.
                      type: string
                  required:
                  - id
                  - kind
                  - protocol
                  type: object
                type: array
              untrackedVMs:
                description: |-
                  UntrackedVMs are the VMs on it that were made for this namespace, and have no VirtualMachine.
                  They are looked for only while a composed Network may not be created.
                items:
                  type: string
                type: array
              virtualIPHolder:
                description: |-
                  VirtualIPHolder is Router if the network's router has the address of a cluster's endpoint, and Unknown if CloudStack
                  hides whether it does. It is looked for only in a cluster's preflight.
                enum:
                - Router
                - Unknown
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
