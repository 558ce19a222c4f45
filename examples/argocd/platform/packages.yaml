# The configuration alone would install the other two, but Crossplane would never upgrade them.
# Change the three versions in one commit. Each name is the package's repository without the host,
# with dashes for slashes: the compositions find the function by it.
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-cloudstack-provider-cloudstack
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  package: registry.example.com/provider-cloudstack/provider-cloudstack:v0.2.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: provider-cloudstack-function-cloudstack
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  package: registry.example.com/provider-cloudstack/function-cloudstack:v0.2.0
---
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: provider-cloudstack-configuration-cloudstack
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  package: registry.example.com/provider-cloudstack/configuration-cloudstack:v0.2.0
