---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: publicips.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - cloudstack
    kind: PublicIP
    listKind: PublicIPList
    plural: publicips
    singular: publicip
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.atProvider.address
      name: ADDRESS
      type: string
    - jsonPath: .status.atProvider.sourceNAT
      name: SOURCE-NAT
      type: boolean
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
        description: A PublicIP is a public address, associated with a network or
          a VPC.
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
                  address:
                    description: |-
                      Address is the address to acquire; by default, a free one, from the account's dedicated range
                      if it has one. If the network or VPC already has it, it is used as it is.
                    format: ipv4
                    maxLength: 15
                    type: string
                  beside:
                    description: Beside is a free address that is meant for something
                      else. Without address, the nearest other one is acquired.
                    format: ipv4
                    maxLength: 15
                    type: string
                  exclusive:
                    description: Exclusive takes only a free address. One that is
                      in use, or reserved for the account, is neither shared nor borrowed.
                    type: boolean
                  networkID:
                    description: NetworkID is the CloudStack ID of a network.
                    maxLength: 64
                    type: string
                  networkRef:
                    description: NetworkRef names a Network in this namespace, which
                      fills in networkID.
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
                  networkSelector:
                    description: NetworkSelector picks a Network in this namespace,
                      which fills in networkRef.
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
                type: object
                x-kubernetes-validations:
                - message: name a network or a VPC, not both
                  rule: '!((has(self.networkID) || has(self.networkRef) || has(self.networkSelector))
                    && (has(self.vpcID) || has(self.vpcRef) || has(self.vpcSelector)))'
                - message: address cannot be changed once set; replace the resource
                  rule: '!has(oldSelf.address) || (has(self.address) && self.address
                    == oldSelf.address)'
                - message: vpcID and vpcRef cannot be changed; replace the resource
                  rule: 'has(oldSelf.vpcRef) ? (has(self.vpcRef) && self.vpcRef.name
                    == oldSelf.vpcRef.name) : (!has(oldSelf.vpcID) || (has(self.vpcID)
                    && self.vpcID == oldSelf.vpcID))'
                - message: networkID and networkRef cannot be changed; replace the
                    resource
                  rule: 'has(oldSelf.networkRef) ? (has(self.networkRef) && self.networkRef.name
                    == oldSelf.networkRef.name) : (!has(oldSelf.networkID) || (has(self.networkID)
                    && self.networkID == oldSelf.networkID))'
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
                  address:
                    description: Address is the public address.
                    type: string
                  applying:
                    description: |-
                      Applying is true while CloudStack may have stored a change without putting it in force.
                      It lets a restarted provider apply the change again.
                    type: boolean
                  claiming:
                    description: |-
                      Claiming names what the provider has asked CloudStack for and has yet to mark as its own.
                      It lets a restarted provider finish the job.
                    type: string
                  id:
                    description: ID is its CloudStack ID. It is empty while the resource
                      does not exist.
                    type: string
                  networkID:
                    description: NetworkID is the ID of the network that it serves.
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
                  sourceNAT:
                    description: |-
                      SourceNAT is true for the address that outgoing traffic uses. CloudStack releases that one
                      only with its network or VPC.
                    type: boolean
                  state:
                    description: State is its state, in CloudStack's words.
                    type: string
                  vpcID:
                    description: VPCID is the ID of the VPC that it serves.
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
                description: ForeignRules are the address's other firewall rules.
                  Only a composed PublicIP reports them.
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
              reserved:
                description: Reserved is true if the account had reserved the address.
                  It is then reserved again when it is released.
                type: boolean
              strayRules:
                description: StrayRules are the rules that a composed PublicIP has
                  found on its address, until they have an object or are gone.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
