# One team. For another, copy this file, replace the name, and add it to the profile.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  annotations:
    argocd.argoproj.io/sync-wave: "2"
    # Deleting the namespace would delete the team's clusters.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenant
  namespace: team-a
  annotations:
    argocd.argoproj.io/sync-wave: "2"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: provider-cloudstack:tenant
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: team-a
---
# Argo CD applies with its own rights, not the team's, so this is what confines the team's folder:
# one kind, in one namespace. In a shared project, a manifest could name another team's namespace.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: team-a
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  sourceRepos:
    - https://git.example.com/fleet.git
  destinations:
    - server: https://kubernetes.default.svc
      namespace: team-a
  namespaceResourceWhitelist:
    - group: platform.cloudstack.crossplane.io
      kind: KubernetesClusterClaim
  roles:
    - name: member
      description: See the team's Application, and sync it.
      groups: [team-a]
      policies:
        - p, proj:team-a:member, applications, get, team-a/*, allow
        - p, proj:team-a:member, applications, sync, team-a/*, allow
