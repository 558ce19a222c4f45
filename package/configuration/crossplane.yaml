apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-cloudstack
  annotations:
    app.kubernetes.io/version: v0.0.0-source
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: >-
      Kubernetes clusters on Apache CloudStack: Cluster API's infrastructure
      kinds as Crossplane composites.
spec:
  crossplane:
    version: ">=v2.4.0-0"
  # The three packages share their schemas, so they are released together and
  # pinned exactly. Building replaces the registry and the version.
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: registry.example.com/provider-cloudstack/provider-cloudstack
      version: v0.0.0-source
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: registry.example.com/provider-cloudstack/function-cloudstack
      version: v0.0.0-source
