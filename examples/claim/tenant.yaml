# One team: its namespace, and the tenant role for its group there. The profile and the profile's
# Secret must list the namespace too.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: clusters
  namespace: team-a
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-cloudstack:tenant
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: team-a
---
# A profile's limits bound each cluster. This bounds their number: each claim makes one
# KubernetesCluster, and the role lets a team make those directly too.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: clusters
  namespace: team-a
spec:
  hard:
    count/kubernetesclusterclaims.platform.cloudstack.crossplane.io: "3"
    count/kubernetesclusters.platform.cloudstack.crossplane.io: "3"
