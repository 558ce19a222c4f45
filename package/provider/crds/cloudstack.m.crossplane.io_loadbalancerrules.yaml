---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: loadbalancerrules.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - cloudstack
    kind: LoadBalancerRule
    listKind: LoadBalancerRuleList
    plural: loadbalancerrules
    singular: loadbalancerrule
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
    - jsonPath: .spec.forProvider.publicPort
      name: PUBLIC-PORT
      type: integer
    - jsonPath: .spec.forProvider.privatePort
      name: PRIVATE-PORT
      type: integer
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
        description: A LoadBalancerRule spreads a public port over its members. It
          opens no firewall.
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
                  algorithm:
                    default: roundrobin
                    description: Algorithm picks the member for a connection.
                    enum:
                    - roundrobin
                    - leastconn
                    - source
                    type: string
                  cidrs:
                    description: |-
                      CIDRs limits the sources that the load balancer itself accepts; by default it accepts all.
                      From CloudStack 4.22 on, a change to one range or none is made in place. Any other change
                      makes the rule anew, which interrupts its connections. Joined by spaces, they may have 255 characters.
                    items:
                      description: CIDR is an IPv4 range such as 192.0.2.0/24.
                      maxLength: 18
                      pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$
                      type: string
                    maxItems: 128
                    type: array
                  members:
                    description: Members are all of the rule's members, so any other
                      is removed. Leave it out to use LoadBalancerMembers instead.
                    properties:
                      virtualMachineIDs:
                        description: VirtualMachineIDs are their CloudStack IDs.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 5000
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  name:
                    description: Name is the rule's name in CloudStack. It defaults
                      to the object's name.
                    maxLength: 255
                    pattern: ^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$
                    type: string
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
                  privatePort:
                    description: PrivatePort is the port on the VM.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  protocol:
                    default: tcp
                    description: Protocol is the transport protocol. CloudStack's
                      own router refuses udp.
                    enum:
                    - tcp
                    - udp
                    type: string
                  publicIPID:
                    description: PublicIPID is the CloudStack ID of a public IP address.
                    maxLength: 64
                    type: string
                  publicIPRef:
                    description: PublicIPRef names a PublicIP in this namespace, which
                      fills in publicIPID.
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
                  publicIPSelector:
                    description: PublicIPSelector picks a PublicIP in this namespace,
                      which fills in publicIPRef.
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
                  publicPort:
                    description: PublicPort is the port on the public address.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                required:
                - privatePort
                - publicPort
                type: object
                x-kubernetes-validations:
                - message: publicPort cannot be changed; replace the resource
                  rule: has(self.publicPort) == has(oldSelf.publicPort) && (!has(self.publicPort)
                    || self.publicPort == oldSelf.publicPort)
                - message: privatePort cannot be changed; replace the resource
                  rule: has(self.privatePort) == has(oldSelf.privatePort) && (!has(self.privatePort)
                    || self.privatePort == oldSelf.privatePort)
                - message: protocol cannot be changed; replace the resource
                  rule: has(self.protocol) == has(oldSelf.protocol) && (!has(self.protocol)
                    || self.protocol == oldSelf.protocol)
                - message: networkID and networkRef cannot be changed; replace the
                    resource
                  rule: 'has(oldSelf.networkRef) ? (has(self.networkRef) && self.networkRef.name
                    == oldSelf.networkRef.name) : (!has(oldSelf.networkID) || (has(self.networkID)
                    && self.networkID == oldSelf.networkID))'
                - message: set publicIPID, publicIPRef or publicIPSelector
                  rule: has(self.publicIPID) || has(self.publicIPRef) || has(self.publicIPSelector)
                - message: publicIPID and publicIPRef cannot be changed; replace the
                    resource
                  rule: 'has(oldSelf.publicIPRef) ? (has(self.publicIPRef) && self.publicIPRef.name
                    == oldSelf.publicIPRef.name) : (!has(oldSelf.publicIPID) || (has(self.publicIPID)
                    && self.publicIPID == oldSelf.publicIPID))'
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
                    description: Address is the public address that it listens on.
                    type: string
                  algorithm:
                    description: Algorithm is the algorithm in use.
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
                  members:
                    description: Members are its VMs, if the spec has members.
                    properties:
                      virtualMachineIDs:
                        description: VirtualMachineIDs are their CloudStack IDs.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 5000
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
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
                  state:
                    description: State is its state, in CloudStack's words.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
