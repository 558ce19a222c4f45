# For one cluster that is kept as plain Cluster API manifests, such as CAPC's, instead of a claim.
# Keep them all in one wave: each waits for another. Annotate the Cluster with
#
#   argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
#
# and the CloudStackCluster, the control plane and any credentials with
#
#   argocd.argoproj.io/sync-options: Prune=false,Delete=false
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: legacy
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: clusters/legacy
  destination:
    server: https://kubernetes.default.svc
    namespace: legacy
  syncPolicy:
    automated:
      selfHeal: true
      prune: true
      allowEmpty: true
    syncOptions:
      # Without it, each sync would write the empty endpoint host again.
      - RespectIgnoreDifferences=true
      # Cluster API takes a Cluster apart in order; foreground deletion would not wait for it.
      - PrunePropagationPolicy=background
