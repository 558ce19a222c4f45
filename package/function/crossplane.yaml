apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-cloudstack
  annotations:
    app.kubernetes.io/version: v0.0.0-source
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: >-
      Composes CloudStack managed resources for Cluster API clusters and machines.
spec:
  capabilities:
    - composition
  crossplane:
    version: ">=v2.4.0-0"
