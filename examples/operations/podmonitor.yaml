# For the Prometheus Operator. Add the labels that your Prometheus selects monitors by.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: provider-cloudstack
  namespace: crossplane-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: provider-cloudstack
  # Gives every series job="provider-cloudstack", which the alerts rely on.
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      # Otherwise the operator's own "endpoint" label displaces the one that names CloudStack.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: function-cloudstack
  namespace: crossplane-system
spec:
  selector:
    matchExpressions:
      - key: pkg.crossplane.io/function
        operator: Exists
  podMetricsEndpoints:
    - port: metrics
      # The function's name begins with its path in your registry.
      relabelings:
        - action: keep
          sourceLabels: [__meta_kubernetes_pod_label_pkg_crossplane_io_function]
          regex: .*function-cloudstack
