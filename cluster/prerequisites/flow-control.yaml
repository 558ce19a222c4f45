# Crossplane answers every change to a paused CloudStackMachine with a status update and an event, and has no
# setting against that. With few seats, those updates wait while the API server is busy, and each then answers
# many changes. The update that ends a rendering of a machine takes one of the seats too. The provider and
# Cluster API patch, so they are not held up.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: provider-cloudstack-machine-status
spec:
  type: Limited
  limited:
    # That is three seats on an API server with the default flags. A level without a share would serve no request at all.
    nominalConcurrencyShares: 1
    lendablePercent: 0
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 1000}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: provider-cloudstack-machine-status
spec:
  priorityLevelConfiguration:
    name: provider-cloudstack-machine-status
  # Just ahead of Kubernetes' own schema for service accounts.
  matchingPrecedence: 8000
  rules:
    # Crossplane's namespace differs between installations.
    - subjects:
        - kind: Group
          group: {name: "system:serviceaccounts"}
      resourceRules:
        - verbs: [update]
          apiGroups: [infrastructure.cluster.x-k8s.io]
          resources: [cloudstackmachines/status]
          namespaces: ["*"]
