---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: pendingdeletions.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    kind: PendingDeletion
    listKind: PendingDeletionList
    plural: pendingdeletions
    singular: pendingdeletion
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.object.kind
      name: KIND
      type: string
    - jsonPath: .spec.object.namespace
      name: FROM
      type: string
    - jsonPath: .spec.object.name
      name: OBJECT
      type: string
    - jsonPath: .status.reason
      name: REASON
      type: string
    - jsonPath: .spec.id
      name: ID
      priority: 1
      type: string
    - jsonPath: .status.message
      name: MESSAGE
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A PendingDeletion stands for a network, VPC or security group that CloudStack will not delete before it
          has expunged some destroyed VMs. The provider makes it, deletes the resource when it can, and removes it.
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
              config:
                description: Config is the provider config that the object had.
                properties:
                  account:
                    description: |-
                      Account is another account to act as, which needs an administrator's keys. A
                      ProviderConfig also needs the Secret's allowed-accounts annotation.
                    maxLength: 255
                    type: string
                  allowImport:
                    description: |-
                      AllowImport lets a managed resource take over the existing resource that its external
                      name points to. For a Secret in another namespace, a ProviderConfig needs the Secret's
                      allow-import annotation instead.
                    type: boolean
                  domain:
                    description: Domain is the path of the account's domain. ROOT/
                      may be left out.
                    maxLength: 1024
                    type: string
                  project:
                    description: Project is the name of the project to work in.
                    maxLength: 255
                    type: string
                  secretRef:
                    description: SecretRef names the Secret that holds the API URL
                      and keys.
                    properties:
                      name:
                        description: Name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace is the Secret's namespace. It defaults to a ProviderConfig's own; any other
                          needs the Secret's allowed-namespaces annotation.
                        maxLength: 63
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
                x-kubernetes-validations:
                - message: domain is used only with account; set account or remove
                    domain
                  rule: '!has(self.domain) || has(self.account)'
                - message: account, domain and project cannot be changed; make another
                    config
                  rule: has(self.account) == has(oldSelf.account) && (!has(self.account)
                    || self.account == oldSelf.account) && has(self.domain) == has(oldSelf.domain)
                    && (!has(self.domain) || self.domain == oldSelf.domain) && has(self.project)
                    == has(oldSelf.project) && (!has(self.project) || self.project
                    == oldSelf.project)
              id:
                description: ID is the resource's ID in CloudStack.
                maxLength: 64
                minLength: 1
                type: string
              object:
                description: Object is the managed resource that left it.
                properties:
                  kind:
                    description: Kind is its kind.
                    enum:
                    - Network
                    - VPC
                    - NodeSecurityGroup
                    type: string
                  name:
                    description: Name is its name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is the namespace that it was in.
                    maxLength: 63
                    type: string
                required:
                - kind
                - name
                - namespace
                type: object
              secretCopyRef:
                description: SecretCopyRef names the provider's copy of that Secret,
                  which serves once the original has gone.
                properties:
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: |-
                      Namespace is the Secret's namespace. It defaults to a ProviderConfig's own; any other
                      needs the Secret's allowed-namespaces annotation.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              secretUID:
                description: SecretUID tells the config's Secret from a later one
                  of its name.
                maxLength: 128
                type: string
            required:
            - config
            - id
            - object
            - secretCopyRef
            type: object
          status:
            description: Status is the observed state.
            properties:
              message:
                description: Message says what is awaited, or what has failed.
                type: string
              reason:
                description: Reason is AwaitingExpunge while all is well, and otherwise
                  a reason of the Blocked condition.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
