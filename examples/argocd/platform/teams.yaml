# An Application for each team's folder, in the project and the namespace of the same name.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: teams
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "3"
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example.com/fleet.git
        revision: main
        # The prefix keeps a folder from choosing a project such as "default".
        directories:
          - path: teams/team-*
  syncPolicy:
    # Removing or renaming a folder leaves its clusters running.
    preserveResourcesOnDeletion: true
  preservedFields:
    annotations:
      - argocd.argoproj.io/deletion-approved
  template:
    metadata:
      name: "{{.path.basename}}"
    spec:
      project: "{{.path.basename}}"
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: "{{.path.path}}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{.path.basename}}"
      syncPolicy:
        automated:
          selfHeal: true
          prune: true
          # Otherwise a team could not delete its last cluster.
          allowEmpty: true
        syncOptions:
          - PrunePropagationPolicy=background
        retry:
          limit: 5
          # A correction need not wait until the retries of a mistake are used up.
          refresh: true
