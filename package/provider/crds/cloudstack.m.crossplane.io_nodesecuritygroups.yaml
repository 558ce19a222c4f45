---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodesecuritygroups.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - cloudstack
    kind: NodeSecurityGroup
    listKind: NodeSecurityGroupList
    plural: nodesecuritygroups
    singular: nodesecuritygroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.atProvider.name
      name: NAME-IN-CLOUD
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
          A NodeSecurityGroup is a security group whose members may send each other anything. It has no
          rules but those that this object asks for.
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
                  ingress:
                    description: Ingress is what others may send to the members. New
                      rules are added before old ones are removed.
                    items:
                      description: Opening is traffic that a security group admits.
                      properties:
                        cidrs:
                          description: CIDRs are the sources. They default to 0.0.0.0/0.
                          items:
                            description: CIDR is an IPv4 range such as 192.0.2.0/24.
                            maxLength: 18
                            pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$
                            type: string
                          maxItems: 128
                          type: array
                        port:
                          description: Port is the port to admit.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        protocol:
                          description: Protocol is the protocol to admit.
                          enum:
                          - tcp
                          - udp
                          - all
                          type: string
                      required:
                      - protocol
                      type: object
                      x-kubernetes-validations:
                      - message: tcp and udp need a port, and all takes none
                        rule: (self.protocol == 'all') != has(self.port)
                    maxItems: 256
                    type: array
                  name:
                    description: Name is the group's name in CloudStack. It defaults
                      to the object's name.
                    maxLength: 255
                    pattern: ^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: name cannot be changed; replace the resource
                  rule: has(self.name) == has(oldSelf.name) && (!has(self.name) ||
                    self.name == oldSelf.name)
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
