---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterproviderconfigs.cloudstack.m.crossplane.io
spec:
  group: cloudstack.m.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    kind: ClusterProviderConfig
    listKind: ClusterProviderConfigList
    plural: clusterproviderconfigs
    singular: clusterproviderconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .spec.secretRef.name
      name: SECRET
      type: string
    - jsonPath: .spec.project
      name: PROJECT
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ClusterProviderConfig gives the managed resources of the namespaces it lists access to
          CloudStack.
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
              allowedNamespaces:
                description: |-
                  AllowedNamespaces lists the namespaces that may use this config; "*" allows all. An
                  empty list allows none.
                items:
                  maxLength: 63
                  type: string
                maxItems: 4096
                type: array
              domain:
                description: Domain is the path of the account's domain. ROOT/ may
                  be left out.
                maxLength: 1024
                type: string
              project:
                description: Project is the name of the project to work in.
                maxLength: 255
                type: string
              secretRef:
                description: SecretRef names the Secret that holds the API URL and
                  keys.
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
            - message: set secretRef.namespace
              rule: has(self.secretRef.__namespace__) && size(self.secretRef.__namespace__)
                > 0
            - message: domain is used only with account; set account or remove domain
              rule: '!has(self.domain) || has(self.account)'
            - message: account, domain and project cannot be changed; make another
                config
              rule: has(self.account) == has(oldSelf.account) && (!has(self.account)
                || self.account == oldSelf.account) && has(self.domain) == has(oldSelf.domain)
                && (!has(self.domain) || self.domain == oldSelf.domain) && has(self.project)
                == has(oldSelf.project) && (!has(self.project) || self.project ==
                oldSelf.project)
          status:
            description: Status is the observed state.
            properties:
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
              users:
                description: Users of this provider configuration.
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
