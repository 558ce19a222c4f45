---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: virtualmachines.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - cloudstack
    kind: VirtualMachine
    listKind: VirtualMachineList
    plural: virtualmachines
    singular: virtualmachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.atProvider.state
      name: STATE
      type: string
    - jsonPath: .status.atProvider.nics[0].address
      name: ADDRESS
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
        description: |-
          A VirtualMachine is a CloudStack instance. Deleting it destroys the disks that were deployed
          with it. Volumes attached later are kept.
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
                  affinityGroupIDs:
                    description: AffinityGroupIDs are the IDs of the affinity groups
                      to join.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 32
                    type: array
                  affinityGroupRefs:
                    description: AffinityGroupRefs name AffinityGroups in this namespace,
                      which fill in affinityGroupIDs.
                    items:
                      description: A Reference to a named object.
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
                    maxItems: 32
                    type: array
                  affinityGroupSelector:
                    description: AffinityGroupSelector picks AffinityGroups in this
                      namespace, which fill in affinityGroupRefs.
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
                  dataDisk:
                    description: DataDisk adds one disk, which is destroyed with the
                      VM.
                    properties:
                      offering:
                        description: Offering is the disk offering.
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
                      sizeGiB:
                        description: SizeGiB is needed by a custom offering, and refused
                          by any other.
                        format: int64
                        minimum: 1
                        type: integer
                    required:
                    - offering
                    type: object
                  details:
                    additionalProperties:
                      description: DetailValue is the value of one VM setting. CloudStack
                        takes no tab, and no other control character but line ends.
                      maxLength: 5120
                      pattern: ^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$
                      type: string
                    description: |-
                      Details are passed to the deploy call. A custom offering is sized by cpuNumber, cpuSpeed
                      and memory.
                    maxProperties: 128
                    type: object
                  displayName:
                    description: DisplayName is what CloudStack's user interface shows.
                      It defaults to the name.
                    maxLength: 255
                    pattern: ^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$
                    type: string
                  minimum:
                    description: Minimum refuses to deploy with an offering that is
                      smaller.
                    properties:
                      cpus:
                        description: CPUs is a number of cores.
                        format: int32
                        minimum: 1
                        type: integer
                      memoryMiB:
                        description: MemoryMiB is an amount of memory.
                        format: int32
                        minimum: 1
                        type: integer
                    type: object
                  name:
                    description: Name is the VM's host name. It defaults to the object's
                      name.
                    maxLength: 63
                    pattern: ^[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?$
                    type: string
                  networks:
                    description: Networks gives the VM one NIC each, in order. The
                      first is its default.
                    items:
                      description: VirtualMachineNetwork is one NIC of a VM.
                      properties:
                        ip:
                          description: IP is a fixed address in the network's range.
                          format: ipv4
                          maxLength: 15
                          type: string
                        name:
                          description: Name finds the network in the VM's zone. An
                            ID wins over it.
                          maxLength: 255
                          type: string
                        networkID:
                          description: NetworkID is the CloudStack ID of the network.
                          maxLength: 64
                          type: string
                        networkRef:
                          description: NetworkRef names a Network in this namespace,
                            which fills in networkID.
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
                              description: MatchLabels ensures an object with matching
                                labels is selected.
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
                      - message: set name, networkID, networkRef or networkSelector
                        rule: has(self.name) || has(self.networkID) || has(self.networkRef)
                          || has(self.networkSelector)
                    maxItems: 16
                    minItems: 1
                    type: array
                  offering:
                    description: Offering is the service offering.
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
                  powerState:
                    description: |-
                      PowerState stops or starts a VM that has run, and keeps it so. Without it, a VM that somebody has stopped stays
                      stopped, and is not Ready.
                    enum:
                    - Running
                    - Stopped
                    type: string
                  reservedAddresses:
                    description: ReservedAddresses are addresses that no NIC may get,
                      such as a cluster's virtual IP.
                    items:
                      format: ipv4
                      maxLength: 15
                      type: string
                    maxItems: 32
                    type: array
                  rootDiskSizeGiB:
                    description: RootDiskSizeGiB overrides the template's disk size.
                    format: int64
                    minimum: 1
                    type: integer
                  securityGroupIDs:
                    description: SecurityGroupIDs are the IDs of the security groups
                      to join, in place of the account's default one.
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 16
                    type: array
                  sshKeyPair:
                    description: SSHKeyPair names a key pair registered in CloudStack.
                    maxLength: 255
                    type: string
                  template:
                    description: |-
                      Template is the image to boot. Among equal names, the caller's own template comes first, then a
                      featured one, then one that is shared with the caller.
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
                  userData:
                    description: UserData is handed to the guest at its first boot.
                    properties:
                      compression:
                        description: |-
                          Compression is applied before sending. By default only what cloud-init reads is compressed,
                          since Ignition and Talos cannot read gzip. Nothing is where the template adds user data of its own.
                        enum:
                        - Gzip
                        - None
                        type: string
                      failureDomain:
                        description: FailureDomain replaces each occurrence of the
                          text "ds.meta_data.failuredomain".
                        maxLength: 255
                        type: string
                      hostname:
                        description: Hostname replaces each "ds.meta_data.hostname"
                          placeholder in double braces.
                        maxLength: 255
                        type: string
                      secretRef:
                        description: SecretRef names a key of a Secret in this namespace.
                        properties:
                          key:
                            description: Key is the key in its data.
                            maxLength: 253
                            type: string
                          name:
                            description: Name is the Secret's name.
                            maxLength: 253
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      zoneLabel:
                        description: ZoneLabel replaces each occurrence of the text
                          "~cloudstack-zone-label~".
                        maxLength: 255
                        type: string
                    required:
                    - secretRef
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
                - networks
                - offering
                - template
                - zone
                type: object
                x-kubernetes-validations:
                - message: name cannot be changed; replace the resource
                  rule: 'has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name
                    : !has(oldSelf.name)'
                - message: zone cannot be changed; replace the resource
                  rule: 'has(self.zone) ? has(oldSelf.zone) && self.zone == oldSelf.zone
                    : !has(oldSelf.zone)'
                - message: offering cannot be changed; replace the resource
                  rule: 'has(self.offering) ? has(oldSelf.offering) && self.offering
                    == oldSelf.offering : !has(oldSelf.offering)'
                - message: template cannot be changed; replace the resource
                  rule: 'has(self.template) ? has(oldSelf.template) && self.template
                    == oldSelf.template : !has(oldSelf.template)'
                - message: reservedAddresses cannot be changed; replace the resource
                  rule: 'has(self.reservedAddresses) ? has(oldSelf.reservedAddresses)
                    && self.reservedAddresses == oldSelf.reservedAddresses : !has(oldSelf.reservedAddresses)'
                - message: dataDisk cannot be changed; replace the resource
                  rule: 'has(self.dataDisk) ? has(oldSelf.dataDisk) && self.dataDisk
                    == oldSelf.dataDisk : !has(oldSelf.dataDisk)'
                - message: rootDiskSizeGiB cannot be changed; replace the resource
                  rule: 'has(self.rootDiskSizeGiB) ? has(oldSelf.rootDiskSizeGiB)
                    && self.rootDiskSizeGiB == oldSelf.rootDiskSizeGiB : !has(oldSelf.rootDiskSizeGiB)'
                - message: sshKeyPair cannot be changed; replace the resource
                  rule: 'has(self.sshKeyPair) ? has(oldSelf.sshKeyPair) && self.sshKeyPair
                    == oldSelf.sshKeyPair : !has(oldSelf.sshKeyPair)'
                - message: details cannot be changed; replace the resource
                  rule: 'has(self.details) ? has(oldSelf.details) && self.details
                    == oldSelf.details : !has(oldSelf.details)'
                - message: userData cannot be changed; replace the resource
                  rule: 'has(self.userData) ? has(oldSelf.userData) && self.userData
                    == oldSelf.userData : !has(oldSelf.userData)'
                - message: networks cannot be changed; replace the resource
                  rule: 'size(self.networks) == size(oldSelf.networks) && self.networks.all(n,
                    oldSelf.networks.exists(o, (has(n.name) ? has(o.name) && n.name
                    == o.name : !has(o.name)) && (has(n.ip) ? has(o.ip) && n.ip ==
                    o.ip : !has(o.ip)) && (has(o.networkRef) || has(o.networkSelector)
                    || (has(n.networkID) ? has(o.networkID) && n.networkID == o.networkID
                    : !has(o.networkID)))))'
                - message: affinityGroupIDs cannot be changed; replace the resource
                  rule: 'has(oldSelf.affinityGroupRefs) || has(oldSelf.affinityGroupSelector)
                    || (has(self.affinityGroupIDs) ? has(oldSelf.affinityGroupIDs)
                    && self.affinityGroupIDs == oldSelf.affinityGroupIDs : !has(oldSelf.affinityGroupIDs))'
                - message: affinityGroupRefs cannot be changed; replace the resource
                  rule: 'has(oldSelf.affinityGroupSelector) || (has(self.affinityGroupRefs)
                    ? has(oldSelf.affinityGroupRefs) && self.affinityGroupRefs ==
                    oldSelf.affinityGroupRefs : !has(oldSelf.affinityGroupRefs))'
                - message: securityGroupIDs cannot be changed; replace the resource
                  rule: 'has(self.securityGroupIDs) ? has(oldSelf.securityGroupIDs)
                    && self.securityGroupIDs == oldSelf.securityGroupIDs : !has(oldSelf.securityGroupIDs)'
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
                  cpus:
                    description: CPUs is its number of cores.
                    format: int32
                    type: integer
                  displayName:
                    description: DisplayName is what CloudStack's user interface shows.
                    type: string
                  id:
                    description: ID is its CloudStack ID. It is empty while the resource
                      does not exist.
                    type: string
                  memoryMiB:
                    description: MemoryMiB is its memory.
                    format: int32
                    type: integer
                  name:
                    description: Name is its host name.
                    type: string
                  nics:
                    description: NICs are its network interfaces, in order.
                    items:
                      description: NIC is a network interface of a VM.
                      properties:
                        address:
                          description: Address is its IPv4 address.
                          type: string
                        mac:
                          description: MAC is its hardware address.
                          type: string
                        networkID:
                          description: NetworkID is the ID of its network.
                          type: string
                      type: object
                    type: array
                  offeringID:
                    description: OfferingID is the ID of its service offering.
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
                  templateID:
                    description: TemplateID is the ID of its template.
                    type: string
                  zoneID:
                    description: ZoneID is the ID of its zone.
                    type: string
                type: object
                x-kubernetes-map-type: atomic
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
              destroying:
                description: Destroying is set from just before a VM with disks is
                  destroyed until nothing of it is left.
                properties:
                  dataDiskID:
                    description: DataDiskID is the disk that was made with the VM,
                      to which nothing else leads once it is detached.
                    type: string
                  virtualMachineID:
                    description: VirtualMachineID is the VM, which ordinary users
                      no longer see once it is destroyed.
                    type: string
                required:
                - virtualMachineID
                type: object
              gotReservedAddress:
                description: GotReservedAddress is true once a VM has started with
                  a reserved address, and was discarded for it.
                type: boolean
              hasRun:
                description: HasRun is true once the VM has been seen running. From
                  then on it is never deployed again.
                type: boolean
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
